"""What a search of the writing gives. Times are seconds on the video's clock."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

from ..tracks import Area, Row

MAX_GAP = 1.2  # Seconds. Writing that is misread in one picture has not gone.
MATCHES = 0.5  # The match score from which a quotation counts as written.


@dataclass(frozen=True)
class Stretch:
    """A time for which some writing is on screen."""

    start: float
    end: float
    line: str
    """The words as they were read. Empty if they could not be."""
    box: Area | None
    """Where they are, as shares of the upright picture. None if the track is of version 1."""
    peak: float
    """A time at which they are in that box."""


@dataclass(frozen=True)
class Place(Stretch):
    """A stretch in which a quotation is written, or something like it."""

    score: float
    """From 0 to 1: how well the words match. Under a half they are other words. It is not a chance."""
    exact: bool
    """Whether the letters are the quotation's, apart from case, accents, spaces and punctuation."""


S = TypeVar("S", bound=Stretch)


def joined(best_first: Iterable[S]) -> list[S]:
    """Stretches that overlap or nearly touch become one, with the words of the best. In time order."""
    groups: list[tuple[int, S]] = []  # Each with the rank of the stretch whose words it has.
    for rank, stretch in sorted(enumerate(best_first), key=lambda each: each[1].start):
        if groups and stretch.start - groups[-1][1].end < MAX_GAP:
            held_rank, held = groups.pop()
            best = stretch if rank < held_rank else held
            stretch = replace(best, start=held.start, end=max(held.end, stretch.end))
            rank = min(rank, held_rank)
        groups.append((rank, stretch))
    return [stretch for _, stretch in groups]


def box_around(rows: Iterable[Row]) -> Area | None:
    boxes = [row.box for row in rows if row.box is not None]
    if not boxes:
        return None
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
