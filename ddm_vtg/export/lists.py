"""Moments as files for other programs: lists, chapters, subtitles and editors' timelines."""

import csv
import html
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..arguments import instance, listed, number, path_of
from ..errors import DDMError
from ..files import cause_of, drafted
from ..results import Answer, Hit, Moment, on_show
from . import timelines
from .chapters import by_file, chapters, in_sequence, occurrences, one_line, title_of
from .piece import Piece
from .times import Timecode, format_time, stamp
from .xmeml import xmeml

FORMAT_VERSION = 1
SHORTEST_CUT = 0.1  # Seconds.
OUR_ENDING = "\n" * 7  # So that chapters saved beside their video are not taken for what is said in it.
COLUMNS = (
    *("query", "found", "presence", "rank", "start", "end", "confidence"),
    *("start_low", "start_high", "end_low", "end_high", "partial", "file", "start_timecode", "end_timecode"),
    *("occurrence", "number", "verdict", "relevance", "calibrated", "peak"),
    *("box_left", "box_top", "box_right", "box_bottom"),
)
MARKUP, JOINED = re.compile(r"<|\{|\\|--(?=>)"), "\\g<0>\N{WORD JOINER}"


def moment_span(
    moment: Moment,
    duration: float,
    *,
    nudge_start: float = 0,
    nudge_end: float = 0,
    pad_to_bands: bool = False,
) -> tuple[float, float]:
    """The (start, end) to cut, inside the video. A nudge is in seconds, and a positive one means later."""
    instance("moment", moment, Moment)
    duration, nudge_start, nudge_end = (
        number("duration", duration),
        number("nudge_start", nudge_start),
        number("nudge_end", nudge_end),
    )
    start, end = (moment.start_band[0], moment.end_band[1]) if pad_to_bands else (moment.start, moment.end)
    start, end = max(start + nudge_start, 0.0), min(end + nudge_end, duration)
    if end - start < min(SHORTEST_CUT, moment.end - moment.start) - 1e-9:
        raise DDMError("Those nudges leave nothing of the moment: its end must come after its start.")
    return start, end


def check_suffix(out: Path) -> None:
    if out.suffix.lower() not in (suffixes := (*RENDERERS, *TIMELINES)):
        raise DDMError(f"Moments can be saved as {', '.join(suffixes)}, and {out.name} is none of those.")


def save_moments(
    answers: Answer | Iterable[Answer | Hit], out: str | Path, *, overwrite: bool = False
) -> Path:
    """Write the answers to `out`, in the format that its suffix names.

    JSON and CSV hold every moment, beside the verdict. The others hold only the occurrences of what was
    found, and say in their names if the verdict is unsure.
    """
    out = path_of("out", out)
    given = [answers] if isinstance(answers, Answer) else listed("answers", answers)
    given = list({id(x.answer): x.answer for x in given if isinstance(x, Hit)}.values()) or given
    check_suffix(out)
    suffix, given = out.suffix.lower(), [instance("Each of answers", each, Answer) for each in given]
    text = TIMELINES[suffix](Piece.of_answers(given)) if suffix in TIMELINES else RENDERERS[suffix](given)
    if suffix in (".vtt", ".srt"):
        text = text.rstrip("\n") + OUR_ENDING
    return write_text(out, text, overwrite)


def check_free(out: Path, overwrite: bool) -> None:
    if not overwrite and (out.exists() or out.is_symlink()):
        raise DDMError(f"{out} exists already: choose another name, or ask to overwrite it.")


def write_text(out: Path, text: str, overwrite: bool) -> Path:
    check_free(out, overwrite)
    try:
        with drafted(out) as draft:
            draft.write_bytes(text.encode(errors="replace"))
    except OSError as error:
        raise DDMError(f"{out} cannot be written: {cause_of(error)}.") from error
    return out


def _json(answers: Sequence[Answer]) -> str:
    document = {"version": FORMAT_VERSION, "answers": [answer.to_dict() for answer in answers]}
    if len(by_file(answers)) > 1:
        document["files"] = [answer.recording and answer.recording.path for answer in answers]
    return json.dumps(document, ensure_ascii=False) + "\n"


def _csv(answers: Sequence[Answer]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for answer in answers:
        writer.writerows(_rows(answer))
    return "\N{BYTE ORDER MARK}" + text.getvalue()  # Without the mark, Excel does not read it as UTF-8.


def _rows(answer: Answer) -> Iterator[list[object]]:
    """By `COLUMNS`. A moment's number is the one that the page gives it, if the page lists it."""
    recording, passing = answer.recording, set(occurrences(answer))
    clock, name = recording and Timecode.of(recording), Path(recording.path if recording else "").name
    numbers = {moment: number for number, moment in enumerate(on_show(answer), 1)}
    for rank, m in enumerate(answer.moments, 1):
        row: list[object] = [_cell(answer.query), _truth(answer.found), round(answer.presence, 3), rank]
        row += [round(x, 3) for x in (m.start, m.end, m.confidence, *m.start_band, *m.end_band)]
        row += [_truth(answer.partial), _cell(name)]
        row += [clock.at(time) if clock else "" for time in m.span]
        row += [_truth(m in passing), numbers.get(m, ""), answer.verdict, m.relevance]
        yield [*row, _truth(answer.calibrated), round(m.peak, 3), *(m.box or [""] * 4)]


def _truth(value: bool) -> str:
    return str(value).lower()


def _cell(text: str) -> str:
    """A spreadsheet would run some as formulas."""
    text = one_line(text)
    return "'" + text if text.startswith(("=", "+", "-", "@")) else text


def _captions(answers: Sequence[Answer]) -> list[tuple[float, float, str]]:
    """For several files, times are those of the editor's timeline across them."""
    if len(by_file(answers)) < 2:
        return [(start, end, one_line(title_of(answer))) for start, end, answer, _ in chapters(answers)]
    captions, clock = [], 0.0
    for start, end, answer, _ in in_sequence(answers):
        name = Path(answer.recording.path if answer.recording else "").name
        text = one_line(f"{title_of(answer)} ({name}, {format_time(start)})")
        captions.append((clock, clock := clock + end - start, text))
    return captions


def _vtt(answers: Sequence[Answer]) -> str:
    blocks = [
        f"{n}\n{stamp(start)} --> {stamp(end)}\n{html.escape(text, quote=False)}\n"
        for n, (start, end, text) in enumerate(_captions(answers), 1)
    ]
    ends = sorted({answer.duration for answer in answers if answer.partial})
    notes = [f"NOTE Partial: only the first {format_time(end)} was searched.\n" for end in ends]
    return "\n".join(["WEBVTT\n", *notes, *(blocks or ["NOTE Nothing was found, so there is no chapter.\n"])])


def subrip(captions: Iterable[tuple[float, float, str]]) -> str:
    """SubRip has no escapes, so a word joiner keeps players from reading the text as tags or times."""
    return "\n".join(
        f"{n}\n{stamp(start, ',')} --> {stamp(end, ',')}\n{MARKUP.sub(JOINED, one_line(text))}\n"
        for n, (start, end, text) in enumerate(captions, 1)
    )


def _srt(answers: Sequence[Answer]) -> str:
    if not (captions := _captions(answers)):
        raise DDMError("Nothing was found, so the subtitles would be empty.")
    return subrip(captions)


RENDERERS = {".json": _json, ".csv": _csv, ".vtt": _vtt, ".srt": _srt}
TIMELINES = {".otio": timelines.otio, ".edl": timelines.edl, ".xml": xmeml}
