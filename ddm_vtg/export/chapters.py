"""Answers as one list of named stretches, which the page shows and the chapter and subtitle files hold."""

from collections.abc import Sequence
from typing import NamedTuple

from ..results import UNSURE, Answer, Moment


class Chapter(NamedTuple):
    start: float
    end: float
    answer: Answer
    moment: Moment


def occurrences(answer: Answer) -> tuple[Moment, ...]:
    """An answer that was stored, or made by hand, may not list them: its best moment then stands alone."""
    return answer.occurrences or answer.moments[: answer.found]


def title_of(answer: Answer) -> str:
    """What its moments are called in a file that has no other place for a verdict."""
    return f"{answer.query} (unsure)" if answer.verdict == UNSURE else answer.query


def chapters(answers: Sequence[Answer]) -> list[Chapter]:
    """Every occurrence, in time order.

    One chapter may lie inside another, but none partly overlaps another (WebVTT 4.5.1): the more confident
    keeps the seconds that both claim.
    """
    every = [(answer, moment) for answer in answers for moment in occurrences(answer)]
    kept: list[Chapter] = []
    for answer, moment in sorted(every, key=lambda pair: -pair[1].relevance):
        start, end = moment.start, moment.end
        while rival := next(
            (c for c in kept if c.start < start < c.end < end or start < c.start < end < c.end), None
        ):
            start, end = (rival.end, end) if rival.start < start else (start, rival.start)
        kept.append(Chapter(start, end, answer, moment))
    return sorted(kept, key=lambda chapter: (chapter.start, -chapter.end))


def by_file(answers: Sequence[Answer]) -> list[list[Answer]]:
    """In the order in which the files first appear."""
    groups: dict[object, list[Answer]] = {}
    for answer in answers:
        groups.setdefault(answer.recording and answer.recording.path, []).append(answer)
    return list(groups.values())


def in_sequence(answers: Sequence[Answer]) -> list[Chapter]:
    """Every occurrence whole, file by file, as an editor's timeline plays them."""
    return [
        piece
        for group in by_file(answers)
        for piece in sorted(
            (Chapter(m.start, m.end, a, m) for a in group for m in occurrences(a)), key=lambda c: c[:2]
        )
    ]


def one_line(text: str) -> str:
    """Without line breaks, or the control characters that XML refuses."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
