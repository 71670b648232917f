"""Answers as one list of named stretches, which the page shows and the chapter and subtitle files hold."""

from collections.abc import Sequence
from typing import NamedTuple

from ..results import Answer, Moment


class Chapter(NamedTuple):
    start: float
    end: float
    answer: Answer
    moment: Moment


def occurrences(answer: Answer) -> tuple[Moment, ...]:
    """An answer that was stored, or made by hand, may not list them: its best moment then stands alone."""
    return answer.occurrences or answer.moments[: answer.found]


def chapters(answers: Sequence[Answer]) -> list[Chapter]:
    """Every occurrence, in time order.

    One chapter may lie inside another, but none partly overlaps another (WebVTT 4.5.1): the more confident
    keeps the seconds that both claim.
    """
    every = [(answer, moment) for answer in answers for moment in occurrences(answer)]
    kept: list[Chapter] = []
    for answer, moment in sorted(every, key=lambda pair: -pair[1].confidence):
        start, end = moment.start, moment.end
        while rival := next(
            (c for c in kept if c.start < start < c.end < end or start < c.start < end < c.end), None
        ):
            start, end = (rival.end, end) if rival.start < start else (start, rival.start)
        kept.append(Chapter(start, end, answer, moment))
    return sorted(kept, key=lambda chapter: (chapter.start, -chapter.end))
