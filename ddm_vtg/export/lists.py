"""Moments as files for other programs: JSON, CSV and WebVTT chapters."""

import csv
import html
import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..arguments import instance, listed, number, path_of
from ..errors import DDMError
from ..files import cause_of, drafted
from ..results import Answer, Moment
from .chapters import chapters

FORMAT_VERSION = 1
SHORTEST_CUT = 0.1  # Seconds.


def format_time(seconds: float) -> str:
    """m:ss, or h:mm:ss from an hour up, to the nearest second."""
    minutes, second = divmod(max(int(seconds + 0.5), 0), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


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
    if out.suffix.lower() not in RENDERERS:
        raise DDMError(f"Moments can be saved as .json, .csv or .vtt, and {out.name} is none of those.")


def save_moments(answers: Answer | Iterable[Answer], out: str | Path, *, overwrite: bool = False) -> Path:
    """Write the answers to `out`, in the format that its suffix names: .json, .csv or .vtt.

    JSON and CSV hold every moment, beside `found`. Chapters cannot carry a verdict, so they hold only the
    occurrences of what was found.
    """
    out = path_of("out", out)
    given = [answers] if isinstance(answers, Answer) else listed("answers", answers)
    check_suffix(out)
    render = RENDERERS[out.suffix.lower()]
    data = render([instance("Each of answers", each, Answer) for each in given]).encode(errors="replace")
    if not overwrite and (out.exists() or out.is_symlink()):
        raise DDMError(f"{out} exists already: choose another name, or ask to overwrite it.")
    try:
        with drafted(out) as draft:
            draft.write_bytes(data)
    except OSError as error:
        raise DDMError(f"{out} cannot be written: {cause_of(error)}.") from error
    return out


def _json(answers: Sequence[Answer]) -> str:
    document = {"version": FORMAT_VERSION, "answers": [answer.to_dict() for answer in answers]}
    return json.dumps(document, ensure_ascii=False) + "\n"


def _csv(answers: Sequence[Answer]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    bands = ["start_low", "start_high", "end_low", "end_high"]
    writer.writerow(["query", "found", "presence", "rank", "start", "end", "confidence", *bands, "partial"])
    for answer in answers:
        query = _one_line(answer.query)
        if query.startswith(("=", "+", "-", "@")):  # A spreadsheet would run it as a formula.
            query = "'" + query
        for rank, m in enumerate(answer.moments, 1):
            numbers = [round(x, 3) for x in (m.start, m.end, m.confidence, *m.start_band, *m.end_band)]
            writer.writerow(
                [
                    query,
                    str(answer.found).lower(),
                    round(answer.presence, 3),
                    rank,
                    *numbers,
                    str(answer.partial).lower(),
                ]
            )
    return "\N{BYTE ORDER MARK}" + text.getvalue()  # Without the mark, Excel does not read it as UTF-8.


def _vtt(answers: Sequence[Answer]) -> str:
    blocks = [
        f"{n}\n{_stamp(start)} --> {_stamp(end)}\n{html.escape(_one_line(answer.query), quote=False)}\n"
        for n, (start, end, answer, _) in enumerate(chapters(answers), 1)
    ]
    ends = sorted({answer.duration for answer in answers if answer.partial})
    notes = [f"NOTE Partial: only the first {format_time(end)} was searched.\n" for end in ends]
    return "\n".join(["WEBVTT\n", *notes, *(blocks or ["NOTE Nothing was found, so there is no chapter.\n"])])


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _stamp(seconds: float) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}.{milliseconds:03}"


RENDERERS = {".json": _json, ".csv": _csv, ".vtt": _vtt}
