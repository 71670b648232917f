"""Moments with their chances, before a verdict is reached, and how moments are cut and joined."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..index import VideoIndex
from ..results import PICTURE, Moment, Part
from ..spans import Span, merged, overlapping, subtracted
from ..uncertainty import Doubts

SHORTEST = 1.0  # Seconds. A shorter gap or remnant is only the blur of an edge.


@dataclass(frozen=True)
class Evidence:
    moments: tuple[Moment, ...] = ()
    """The most relevant first. None overlaps another."""
    source: str = PICTURE
    saliency: np.ndarray | None = None
    """(L,). Without one, the moments stand for it."""
    doubts: Doubts | None = None
    notes: tuple[str, ...] = ()
    parts: tuple[Part, ...] = ()
    calibrated: bool = True
    verified: bool = False
    may_miss: bool = False
    """Whether something could not be searched, so that finding nothing proves nothing."""
    may_mislead: bool = False
    """Whether part of what was asked was not checked, so that finding something proves nothing."""
    unmet: bool = False
    """Whether the plan took for granted something that this video lacks."""
    reading: str = ""
    """How a leaf was taken in the end, if not as its plan says."""

    @property
    def presence(self) -> float:
        return self.moments[0].relevance if self.moments else 0.0

    def occurrences(self, threshold: float) -> list[Moment]:
        """In time order."""
        return sorted((m for m in self.moments if m.relevance >= threshold), key=lambda m: m.start)

    def guesses(self, threshold: float) -> list[Moment]:
        return [m for m in self.moments if m.relevance < threshold]

    def curve(self, video: VideoIndex) -> np.ndarray:
        if self.saliency is not None:
            return self.saliency
        curve = np.zeros(len(video.features))
        for moment in reversed(self.moments):
            curve[video.clips_in(moment.span)] = moment.relevance
        return curve

    def noted(self, *notes: str) -> "Evidence":
        return replace(self, notes=tuple(dict.fromkeys((*notes, *self.notes))))

    def with_moments(self, moments: Iterable[Moment]) -> "Evidence":
        return replace(self, moments=apart(moments))


def exact(start: float, end: float, relevance: float = 1.0) -> Moment:
    """A span that was named, and not found."""
    start, end, middle = float(start), float(end), (start + end) / 2
    return Moment(start, end, relevance, (start, start), (end, end), relevance=relevance, peak=middle)


def at_most(moment: Moment, chance: float) -> Moment:
    chance = round(chance, 4)
    return replace(moment, relevance=min(moment.relevance, chance), confidence=min(moment.confidence, chance))


def trimmed(moment: Moment, span: Span) -> Moment:
    """The part of it that lies in a span which it overlaps."""
    low, high = span
    if moment.start < low:
        moment = replace(
            moment, start=low, start_band=(low, max(low, moment.start_band[1])), start_belief=None
        )
    if moment.end > high:
        moment = replace(moment, end=high, end_band=(min(high, moment.end_band[0]), high), end_belief=None)
    if not moment.start <= moment.peak <= moment.end:
        moment = replace(moment, peak=(moment.start + moment.end) / 2, box=None)
    return moment


def outside(moment: Moment, holes: Sequence[Span]) -> list[Moment]:
    """What is left of it without the `holes`, which are in order and apart. Slivers are dropped."""
    pieces = subtracted(moment.span, holes)
    if pieces == [moment.span]:
        return [moment]
    return [trimmed(moment, piece) for piece in pieces if piece[1] - piece[0] >= SHORTEST]


def from_to(first: Moment, last: Moment) -> Moment:
    """`first`, with the end of `last`."""
    return replace(first, end=last.end, end_band=last.end_band, end_belief=last.end_belief)


def united(moments: Sequence[Moment]) -> list[Moment]:
    """In time order. Those that overlap become one, which is as sure as the surest."""
    spans = merged(moment.span for moment in moments)
    groups: list[list[Moment]] = [[] for _ in spans]
    for moment in moments:
        groups[overlapping(spans, moment.span).start].append(moment)
    return [_as_one(group) for group in groups]


def separate_times(
    occurrences: Sequence[Moment], cuts: Sequence[float], gap: float = SHORTEST
) -> list[Moment]:
    """Pictures that follow on from each other in one shot, at most `gap` seconds apart, show one time."""
    groups = [[moment] for moment in occurrences[:1]]
    for earlier, moment in itertools.pairwise(occurrences):
        follows_on = moment.source == earlier.source == PICTURE and moment.start - earlier.end <= gap
        if follows_on and not any(earlier.end <= cut <= moment.start for cut in cuts):
            groups[-1].append(moment)
        else:
            groups.append([moment])
    return [_as_one(group) for group in groups]


def _as_one(group: Sequence[Moment]) -> Moment:
    first, last = min(group, key=lambda m: m.start), max(group, key=lambda m: m.end)
    best = max(group, key=lambda m: m.relevance)
    best = replace(best, start=first.start, start_band=first.start_band, start_belief=first.start_belief)
    return from_to(best, last)


def apart(moments: Iterable[Moment]) -> tuple[Moment, ...]:
    """The most relevant first. Each gives up what it shares with those before it."""
    kept: list[Moment] = []
    taken: list[Span] = []
    for moment in sorted(moments, key=lambda m: -m.relevance):
        for piece in outside(moment, taken):
            taken.insert(overlapping(taken, piece.span).start, piece.span)
            kept.append(piece)
    return tuple(kept)
