"""Answers as text for a terminal."""

from collections.abc import Sequence

from ..index import VideoIndex
from ..query import normalise
from ..results import Answer, Hit, Moment, by_network, in_part
from ..speech import Transcript
from ..writing import CANNOT_READ

MOST_ROWS = 10  # For a folder.


def plain(text: str) -> str:
    """Without the control characters by which a query or a file name could steer the terminal."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in text)


def one_video(answer: Answer) -> str:
    how = {"speech": "said in this video", "writing": "written anywhere"}.get(
        answer.moments[0].source, "in this video"
    )
    verdict = "found" if answer.found else f"not {how}; these are the nearest guesses"
    if not answer.found and CANNOT_READ in answer.warnings:
        verdict = "these words cannot be read"
    verdict = f"only in part: {plain(in_part(answer))}" if in_part(answer) else verdict
    parts = ", ".join(f"{plain(part.text)} {part.presence:.2f}" for part in answer.parts)
    rows = [_heading(answer), *(_row(rank, moment) for rank, moment in enumerate(answer.moments, 1))]
    if 0 < len(answer.occurrences) < len(answer.moments):
        rows = [[*row, "a runner-up" * (n > len(answer.occurrences))] for n, row in enumerate(rows)]
    times = ", ".join(f"{_time(m.start)}-{_time(m.end)}" for m in answer.occurrences)
    doubts = (
        f", blurred edges (aleatoric) {answer.aleatoric:.2f}, unfamiliar (epistemic) {answer.epistemic:.2f}"
    )
    return "\n".join(
        [
            f'"{plain(answer.query)}": {verdict}',
            *[f"  {plain(answer.reply)}"] * bool(answer.reply),
            *_understood(answer),
            *_aligned(rows),
            *_words(answer.moments),
            *[f"  {len(answer.occurrences)} times: {times}"] * (len(answer.occurrences) > 1),
            f"  Presence {answer.presence:.2f}"
            + doubts * by_network(answer)
            + ", after a second look" * answer.verified,
            *[f"  Parts: {parts}"] * (len(answer.parts) > 1),
            *(f"  Warning: {plain(warning)}" for warning in answer.warnings),
        ]
    )


def many_videos(hits: Sequence[Hit], names: dict[VideoIndex, str]) -> str:
    found, best = [hit for hit in hits if hit.moment in hit.answer.occurrences], hits[0].answer
    shown = (found or hits)[:MOST_ROWS]
    verdict = "found" if found else "in none of these videos; these are the nearest guesses"
    rows = [[*_heading(best), "Video"]]
    rows += [[*_row(rank, hit.moment), plain(names[hit.video])] for rank, hit in enumerate(shown, 1)]
    lines = _words([hit.moment for hit in shown])
    warnings = dict.fromkeys(
        plain(f"  Warning, {names[x.video]}: {w}") for x in shown for w in x.answer.warnings
    )
    more = [f"  and {len(found) - MOST_ROWS} more: --json lists them all"] * (len(found) > MOST_ROWS)
    return "\n".join(
        [f'"{plain(best.query)}": {verdict}', *_understood(best), *_aligned(rows), *lines, *more, *warnings]
    )


def transcript(said: Transcript) -> str:
    lines = (f"{_time(line.start)}-{_time(line.end)}  {plain(line.text)}" for line in said.lines)
    return "\n".join(lines) or "No speech was found in this video."


def _words(moments: Sequence[Moment]) -> list[str]:
    return [
        f"  {rank} {'reads' if m.source == 'writing' else 'says'}: {plain(m.line)}"
        for rank, m in enumerate(moments, 1)
        if m.line
    ]


def _understood(answer: Answer) -> list[str]:
    return [f"  Read as: {plain(answer.understood)}"] * (answer.understood != normalise(answer.query))


def _heading(answer: Answer) -> list[str]:
    level = f"{100 * answer.level:g}%"
    return ["#", "Start", "End", "Confidence", f"Start band ({level})", f"End band ({level})"]


def _row(rank: int, moment: Moment) -> list[str]:
    bands = ["-".join(map(_time, band)) for band in (moment.start_band, moment.end_band)]
    return [str(rank), _time(moment.start), _time(moment.end), f"{moment.confidence:.0%}", *bands]


def _time(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{tenths / 10:04.1f}" if hours else f"{minutes}:{tenths / 10:04.1f}"


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
