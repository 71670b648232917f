"""Files that a visitor takes away. Their names hold nothing that a visitor wrote."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import gradio as gr

from ddm_vtg.errors import QueryError
from ddm_vtg.export import chapters, format_time, save_moments, write_cut
from ddm_vtg.results import Answer
from ddm_vtg.speech import Transcript
from ddm_vtg.video import Limits

from ..server.state import Span
from ..server.videos import Video
from ..server.visit import Visit
from ..server.work import Slot
from . import cards
from .wiring import Parts, Wiring, notice, panel

FORMATS = {"JSON": "json", "CSV": "csv", "WebVTT chapters": "vtt", "SRT": "srt"}
TIMELINES = {"OTIO": "otio", "EDL": "edl", "Final Cut XML": "xml"}
SUFFIXES = (*FORMATS.values(), *TIMELINES.values())
WITH_VERDICTS = ("json", "csv")


def cut(video: Video, spans: Sequence[Span], limits: Limits, name: str = "") -> Path:
    stem = name or "moment-" + format_time(spans[0][0]).replace(":", "-")
    with video.files.new(name or "cut", f"{stem}.mp4") as path:
        return write_cut(video.path, spans, path, limits=limits)


def moments_file(video: Video, answers: Sequence[Answer], suffix: str) -> Path:
    """It names the visitor's file as they know it, for their editor to find, and not the server's copy."""
    named = [
        replace(x, recording=x.recording and replace(x.recording, path=video.upload.name)) for x in answers
    ]
    with video.files.new("moments", f"moments.{suffix}") as path:
        return save_moments(named, path)


def transcript_file(video: Video, transcript: Transcript) -> Path:
    with video.files.new("transcript", "transcript.srt") as path:
        return transcript.save(path)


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
        for title, formats in (
            ("Save the moments as", FORMATS),
            ("Or as a timeline for an editor", TIMELINES),
        ):
            with gr.Row(elem_classes="line"):
                panel(cards.hint(title), elem_classes="fit")
                for label, suffix in formats.items():
                    button = gr.Button(label, size="sm", scale=0)
                    wiring.on([button.click], place, partial(self.save, suffix=suffix))
        self.link = panel(elem_id=place)

    def save(self, visit: Visit, suffix: str) -> None:
        visit.need_video()
        _check(self.answers(visit), suffix)
        visit.work.retry(self.slot)
        self.choose(visit, suffix)

    def plan(self, visit: Visit, result: str, suffix: str) -> None:
        """`result` is the id of the answers."""
        video, answers = visit.video, self.answers(visit)
        if video and answers and suffix:
            visit.work.need(
                self.slot, (result, suffix), lambda _: moments_file(video, _check(answers, suffix), suffix)
            )

    def draw(self, visit: Visit) -> Parts:
        job = visit.work[self.slot]
        refusal, path = notice(visit, self.place, job, "Saving…"), job.value
        if refusal or path is None:
            return {self.link: refusal}
        return {self.link: cards.download(path, f"Download {path.name}", visit.stamps.get(self.place))}


def _check(answers: Sequence[Answer], suffix: str) -> Sequence[Answer]:
    if not answers:
        raise QueryError("There is nothing to save yet: ask for a moment first.")
    if suffix not in WITH_VERDICTS and not chapters(answers):
        raise QueryError(
            "Nothing was found, so that file would be empty. JSON and CSV hold the nearest guesses."
        )
    return answers
