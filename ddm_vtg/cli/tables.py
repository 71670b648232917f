"""Answers as text for a terminal."""

from collections.abc import Sequence

from ..results import Answer, Moment

MOST_ROWS = 10  # For a folder.


def plain(text: str) -> str:
    """Without the control characters by which a query or a file name could steer the terminal."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in text)


def one_video(answer: Answer) -> str:
    verdict = "found" if answer.found else "not in this video; these are the nearest guesses"
    rows = [_heading(answer), *(_row(rank, moment) for rank, moment in enumerate(answer.moments, 1))]
    return "\n".join(
        [
            f'"{plain(answer.query)}": {verdict}',
            *_aligned(rows),
            f"  Presence {answer.presence:.2f}, blurred edges (aleatoric) {answer.aleatoric:.2f}, "
            f"unfamiliar (epistemic) {answer.epistemic:.2f}",
            *(f"  Warning: {plain(warning)}" for warning in answer.warnings),
        ]
    )


def many_videos(query: str, ranked: Sequence[tuple[str, Answer, Moment]]) -> str:
    """`ranked` holds each moment with its video's name and its answer, best first."""
    found = [hit for hit in ranked if hit[1].found]
    shown = (found or ranked)[:MOST_ROWS]
    verdict = "found" if found else "in none of these videos; these are the nearest guesses"
    rows = [[*_heading(shown[0][1]), "Video"]]
    rows += [[*_row(rank, moment), plain(name)] for rank, (name, _, moment) in enumerate(shown, 1)]
    warnings = dict.fromkeys(plain(f"  Warning, {name}: {w}") for name, a, _ in shown for w in a.warnings)
    more = [f"  and {len(found) - MOST_ROWS} more: --json lists them all"] * (len(found) > MOST_ROWS)
    return "\n".join([f'"{plain(query)}": {verdict}', *_aligned(rows), *more, *warnings])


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
