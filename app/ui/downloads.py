"""Files that a visitor takes away. Their names hold only letters and digits of what a visitor wrote."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ddm_vtg import views
from ddm_vtg.errors import QueryError
from ddm_vtg.export import (
    Stretch,
    chapters,
    check_start,
    format_time,
    joined,
    recording_of,
    save_moments,
    save_stretches,
    write_cut,
    write_text,
)
from ddm_vtg.lab import MatchMap
from ddm_vtg.results import Answer, Hit
from ddm_vtg.spans import Span
from ddm_vtg.speech import Transcript
from ddm_vtg.video import Limits, Recording

from ..server.folders import Files
from ..server.videos import Video
from ..server.visit import Visit
from ..server.work import Slot
from . import links
from .wiring import Parts, Wiring, notice, panel

FORMATS = {"JSON": "json", "CSV": "csv", "WebVTT chapters": "vtt", "SRT": "srt"}
TIMELINES = {"OTIO": "otio", "EDL": "edl", "Premiere or Resolve XML": "xml"}
SUFFIXES = (*FORMATS.values(), *TIMELINES.values())
WITH_VERDICTS = ("json", "csv")


def file_name(video: Video, what: str, suffix: str) -> str:
    """Such as park-a-dog.csv."""
    return "-".join(filter(None, map(_plain, (Path(video.upload.name).stem, what)))) + f".{suffix}"


def _plain(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.encode(errors="replace")[:60].decode(errors="ignore")).strip("-")


def cut(files: Files, video: Video, spans: Sequence[Span], limits: Limits, name: str = "") -> Path:
    """Reels are kept apart from cuts, so that neither takes the place of the other."""
    reel = name in ("highlights", "summary")
    when = "" if reel else "all" if len(spans) > 1 else format_time(spans[0][0])
    with files.new(name if reel else "cut", file_name(video, f"{name[:40]} {when}", "mp4")) as path:
        return write_cut(video.path, spans, path, limits=limits)


def as_known(files: Mapping[Video, Recording]) -> dict[Video, Recording]:
    """Each upload as the visitor knows it, for their editor to find, and not as the server's copy."""
    known, taken = {}, set[str]()
    for number, (video, file) in enumerate(files.items(), 1):
        path = file.path if video.upload.shared else video.upload.name
        if path in taken:  # Two cameras may give one name.
            path = f"{number}/{path}"
        taken.add(path)
        known[video] = replace(file, path=path)
    return known


def piece(
    files: Files,
    picks: Sequence[tuple[Video, float, float, str]],
    name: str,
    suffix: str,
    height: int | None = None,
) -> Path:
    """Each pick is a video, a start, an end and what a timeline calls it. The videos need not be indexed."""
    videos = dict.fromkeys(video for video, *_ in picks)
    recordings = {video: recording_of(video.index or video.path) for video in videos}
    for video, start, _, _ in picks:  # Here, as the server's copy of an upload has another name.
        check_start(start, recordings[video].duration, video.upload.name)
    if suffix != "mp4":
        recordings = as_known(recordings)
    with _joining(files, videos, "piece", f"{_plain(name) or 'piece'}.{suffix}") as path:
        stretches = [Stretch(recordings[video], start, end, label) for video, start, end, label in picks]
        return save_stretches(stretches, path, height, overwrite=False)


def gathered(files: Files, hits: Sequence[tuple[Video, Hit]], suffix: str) -> Path:
    """Hits in several videos as one reel, or as one timeline or list. They are put video by video."""
    if not hits:
        raise QueryError("There is nothing to put together: nothing was found.")
    query, answers = hits[0][1].answer.query, {video: hit.answer for video, hit in hits}
    moments = {video: tuple(hit.moment for each, hit in hits if each is video) for video in answers}
    if suffix == "mp4":
        spans = {video: joined((m.start, m.end) for m in own) for video, own in moments.items()}
        return piece(
            files, [(video, *span, query) for video in spans for span in spans[video]], query, suffix
        )
    known = as_known({video: x.recording for video, x in answers.items() if x.recording})
    chosen = [
        replace(answers[video], found=True, moments=own, occurrences=own, recording=known.get(video))
        for video, own in moments.items()
    ]
    with _joining(files, answers, "piece", f"{_plain(query) or 'piece'}.{suffix}") as path:
        return save_moments(chosen, path)


def moments_file(files: Files, video: Video, answers: Sequence[Answer], suffix: str) -> Path:
    named = [replace(x, recording=x.recording and as_known({video: x.recording})[video]) for x in answers]
    what = answers[0].query if len(answers) == 1 else "chapters"
    with files.new("moments", file_name(video, what, suffix)) as path:
        return save_moments(named, path)


def transcript_file(files: Files, video: Video, transcript: Transcript) -> Path:
    with files.new("transcript", file_name(video, "transcript", "srt")) as path:
        return transcript.save(path)


def map_file(files: Files, match: MatchMap) -> Path:
    with files.new("map", "map.json") as path:
        return write_text(path, match.to_json(), overwrite=False)


def marks_file(files: Files, videos: Iterable[Video], table: str) -> Path:
    with _joining(files, videos, "marks", "marks.csv") as path:
        return write_text(path, table, overwrite=False)


@contextlib.contextmanager
def _joining(files: Files, videos: Iterable[Video], kind: str, name: str) -> Iterator[Path]:
    """A path to fill from several videos. It is deleted when any upload among them is."""
    with files.new(kind, name) as path:
        for video in set(videos):
            if not video.upload.shared:
                video.joined.append(path.parent)
        yield path


class SaveButtons:
    """A button for each format of a tab's answers, and a link that is kept current."""

    def __init__(
        self,
        wiring: Wiring,
        place: str,
        answers: Callable[[Visit], Sequence[Answer]],
        choose: Callable[[Visit, str], None],
    ) -> None:
        """`choose` puts the suffix in the visit's state."""
        self.place, self.slot, self.answers, self.choose = place, Slot[Path](place), answers, choose
        self.buttons, self.link = panel(elem_id=f"{place}-buttons"), panel(elem_id=place)
        wiring.on_act(place, place, self.save)

    def save(self, visit: Visit, suffix: str) -> None:
        visit.need_video()
        if suffix not in SUFFIXES:
            raise QueryError("The moments cannot be saved in that form.")
        _check(self.answers(visit), suffix)
        visit.work.retry(self.slot)
        self.choose(visit, suffix)

    def plan(self, visit: Visit, result: str, suffix: str) -> None:
        """`result` is the id of the answers."""
        video, answers = visit.video, self.answers(visit)
        if video and answers and suffix:
            visit.work.need(
                self.slot,
                (result, suffix),
                lambda _: moments_file(visit.files_for(video), video, _check(answers, suffix), suffix),
            )

    def draw(self, visit: Visit) -> Parts:
        job = visit.work[self.slot]
        refusal, path = notice(visit, self.place, job, "Saving…"), job.value
        link = refusal or links.download(
            visit.link(path), f"Download {path and path.name}", visit.stamps.get(self.place)
        )
        buttons = (views.chip(label, self.place, suffix) for label, suffix in (FORMATS | TIMELINES).items())
        row = views.chips(views.hint("Save the list as"), *buttons) if self.answers(visit) else ""
        return {self.buttons: row, self.link: link}


def _check(answers: Sequence[Answer], suffix: str) -> Sequence[Answer]:
    if not answers:
        raise QueryError("There is nothing to save yet: ask for a moment first.")
    if suffix not in WITH_VERDICTS and not chapters(answers):
        raise QueryError(
            "Nothing was found, so that file would be empty. JSON and CSV hold the nearest guesses."
        )
    return answers
