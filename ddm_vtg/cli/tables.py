"""Answers as text for a terminal."""

from collections.abc import Sequence

from ..index import VideoIndex
from ..query import normalise
from ..results import ABSENT, FOUND, Answer, Hit, Moment, by_network, in_part
from ..speech import Transcript
from ..writing import CANNOT_READ

MOST_ROWS = 10  # For a folder.
LINE_IS = {"picture": "shows", "speech": "says", "writing": "reads"}
NOWHERE = {"speech": "said in this video", "writing": "written anywhere"}


def plain(text: str) -> str:
    """Without the control characters by which a query or a file name could steer the terminal."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in text)


def one_video(answer: Answer) -> str:
    rows = [_heading(answer), *(_row(rank, moment) for rank, moment in enumerate(answer.moments, 1))]
    if answer.found:
        rows = [[*row, "a runner-up" if n > len(answer.occurrences) else ""] for n, row in enumerate(rows)]
    lines = [f'"{plain(answer.query)}": {_verdict(answer)}']
    if answer.reply:
        lines.append(f"  {plain(answer.reply)}")
    lines += [*_understood(answer), *_aligned(rows), *_words(answer.moments)]
    if len(answer.occurrences) > 1:
        times = ", ".join(f"{_time(m.start)}-{_time(m.end)}" for m in answer.occurrences)
        lines.append(f"  {len(answer.occurrences)} times: {times}")
    if by_network(answer):
        lines.append(
            f"  Blurred edges (aleatoric) {answer.aleatoric:.2f}, "
            f"unfamiliar (epistemic) {answer.epistemic:.2f}"
        )
    if answer.verified:
        lines.append("  This is after a second look.")
    if len(answer.parts) > 1:
        lines.append(
            "  Parts: " + ", ".join(f"{plain(part.text)} {part.presence:.0%}" for part in answer.parts)
        )
    return "\n".join([*lines, *(f"  Warning: {plain(warning)}" for warning in answer.warnings)])


def _verdict(answer: Answer) -> str:
    if some := in_part(answer):
        return f"only in part: {plain(some)}"
    if answer.found:
        return "found" if answer.verdict == FOUND else "unsure; it may be here"
    if CANNOT_READ in answer.warnings:
        return "unsure; these words cannot be read"
    if answer.verdict != ABSENT:
        return "unsure; it was not found, and these are the nearest guesses"
    return f"not {NOWHERE.get(answer.moments[0].source, 'in this video')}; these are the nearest guesses"


def many_videos(hits: Sequence[Hit], names: dict[VideoIndex, str]) -> str:
    """One row for each video: its best moment, and how many times it happens there."""
    bests: dict[VideoIndex, Hit] = {}
    for hit in hits:
        bests.setdefault(hit.video, hit)
    found, best = [hit for hit in bests.values() if hit.answer.found], hits[0].answer
    shown = (found or list(bests.values()))[:MOST_ROWS]
    verdict = (
        "in none of these videos; these are the nearest guesses" if best.verdict == ABSENT else _verdict(best)
    )
    lines = [f'"{plain(best.query)}": {verdict}', *_understood(best)]
    rows = [[*_heading(best), "Times", "Video"]]
    for rank, hit in enumerate(shown, 1):
        rows.append([*_row(rank, hit.moment), str(len(hit.answer.occurrences)), plain(names[hit.video])])
    lines += [*_aligned(rows), *_words([hit.moment for hit in shown])]
    if found:
        count = f"at least {len(found)}" if len(found) == len(bests) < len(names) else len(found)
        more = ": --json lists them all" if len(found) > MOST_ROWS else "."
        lines.append(f"  It is in {count} of {len(names)} {'video' if len(names) == 1 else 'videos'}{more}")
    warned: dict[str, list[str]] = {}
    for hit in shown:
        for warning in hit.answer.warnings:
            warned.setdefault(warning, []).append(names[hit.video])
    for warning, videos in warned.items():
        where = "" if len(videos) == len(shown) > 1 else f", {', '.join(videos)}"
        lines.append(plain(f"  Warning{where}: {warning}"))
    return "\n".join(lines)


def transcript(said: Transcript) -> str:
    lines = (f"{_time(line.start)}-{_time(line.end)}  {plain(line.text)}" for line in said.lines)
    return "\n".join(lines) or "No speech was found in this video."


def _words(moments: Sequence[Moment]) -> list[str]:
    return [f"  {rank} {LINE_IS[m.source]}: {plain(m.line)}" for rank, m in enumerate(moments, 1) if m.line]


def _understood(answer: Answer) -> list[str]:
    return [] if answer.understood == normalise(answer.query) else [f"  Read as: {plain(answer.understood)}"]


def _heading(answer: Answer) -> list[str]:
    level = f"{100 * answer.level:g}%"
    relevance = "Relevance" if answer.calibrated else "Rough score"
    return ["#", "Start", "End", relevance, f"Start band ({level})", f"End band ({level})"]


def _row(rank: int, moment: Moment) -> list[str]:
    bands = ["-".join(map(_time, band)) for band in (moment.start_band, moment.end_band)]
    return [str(rank), _time(moment.start), _time(moment.end), f"{moment.relevance:.0%}", *bands]


def _time(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{tenths / 10:04.1f}" if hours else f"{minutes}:{tenths / 10:04.1f}"


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
