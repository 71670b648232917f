"""Join the occurrences of two things: one beside the other, without it, with it, or either."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...query import Beside
from ...results import Moment
from ...spans import overlapping, shared
from ..evidence import SHORTEST, Evidence, at_most, exact, from_to, outside, trimmed, united
from .scope import FLASH, Scope

FURTHEST = 10.0  # Seconds of "what comes after", where no change of shot says how much.
EDGE_ERROR = 2 * SHORTEST  # Seconds by which the edge of a moment may well be off.
NO_ANCHOR = "What it should come {} was not found ({})."
NEVER_AT_ONCE = "Both were found, but never at the same time."
NOT_IN_TURN = "Both were found, but not in that order."


def beside(scope: Scope, plan: Beside, every: Evidence, anchors: Evidence) -> Evidence:
    """As in "the car after the bus". The nearest to the likeliest anchor leads."""
    anchor = next(iter(anchors.moments), exact(0, scope.video.duration))
    side = {"before": (0, anchor.start), "after": (anchor.end, scope.video.duration)}[plan.side]
    # One that hardly reaches past the anchor is the anchor itself, as the red car is a car.
    there = [m for m in every.moments if shared(m.span, side) > min((m.end - m.start) / 2, EDGE_ERROR)]
    there = [at_most(trimmed(m, side), anchor.relevance) for m in there]
    moments = scope.ordered(there, lambda m: abs(m.start - anchor.start))
    return _anchored(scope, plan, scope.joined(moments, every, anchors), anchors)


def next_to(scope: Scope, plan: Beside, anchors: Evidence) -> Evidence:
    """As in "the shot before the bus", for each time that the bus is there."""
    found = anchors.occurrences(scope.threshold)
    stretches = [_stretch_next_to(scope, plan, anchor) for anchor in found or anchors.moments]
    moments = united([m for m in stretches if m.end - m.start >= FLASH])
    return _anchored(scope, plan, scope.joined(moments, anchors), anchors)


def _anchored(scope: Scope, plan: Beside, evidence: Evidence, anchors: Evidence) -> Evidence:
    if anchors.presence >= scope.threshold:
        return evidence
    return replace(evidence, unmet=True).noted(NO_ANCHOR.format(plan.side, plan.anchor))


def _stretch_next_to(scope: Scope, plan: Beside, anchor: Moment) -> Moment:
    edge, direction = {"before": (anchor.start, -1), "after": (anchor.end, 1)}[plan.side]
    if plan.seconds:
        distances = [0, plan.seconds]
    else:
        distances = _next_shot(sorted(direction * (time - edge) for time in scope.shot_edges()))
    times = np.clip(edge + direction * np.array(distances), 0, scope.video.duration).round(6)
    stretch = replace(exact(times.min(), times.max(), anchor.relevance), confidence=anchor.confidence)
    return _with_edge_of(stretch, anchor)


def _next_shot(cuts: Sequence[float]) -> list[float]:
    """How far from the anchor it begins and ends, given how far each change of shot is.

    If the anchor does not end with its own shot, what is left of that shot comes next.
    """
    ahead = [distance for distance in cuts if distance > -SHORTEST]
    if len(ahead) > 1 and ahead[0] < EDGE_ERROR:
        return ahead[:2]
    return [0, min(ahead[0], FURTHEST)]


def without(scope: Scope, every: Evidence, unwanted: Evidence) -> Evidence:
    holes, guesses = unwanted.occurrences(scope.threshold), unwanted.guesses(scope.threshold)
    spans, pieces = [hole.span for hole in holes], []
    for moment in every.moments:
        for piece in outside(moment, spans):
            for hole in holes[overlapping(spans, (piece.start - FLASH, piece.end + FLASH))]:
                piece = _with_edge_of(piece, hole)
            doubt = max((m.relevance for m in guesses if shared(m.span, piece.span)), default=0.0)
            pieces.append(at_most(piece, 1 - doubt))
    longest_first = scope.ordered(pieces, lambda m: -min(m.end - m.start, FURTHEST) * m.relevance)
    # Missing the unwanted thing makes a false find, and the other way round. Its parts are not the answer's.
    inverse = replace(unwanted, may_miss=unwanted.may_mislead, may_mislead=unwanted.may_miss, parts=())
    return scope.joined(longest_first, every, inverse)


def either(scope: Scope, first: Evidence, second: Evidence) -> Evidence:
    found = united(first.occurrences(scope.threshold) + second.occurrences(scope.threshold))
    guesses = first.guesses(scope.threshold) + second.guesses(scope.threshold)
    leader, other = sorted((first, second), key=lambda each: -each.presence)
    leader = replace(leader, saliency=np.maximum(first.curve(scope.video), second.curve(scope.video)))
    return scope.joined(found + guesses, leader, replace(other, parts=()))


def at_once(scope: Scope, first: Evidence, second: Evidence) -> Evidence:
    others = sorted(second.moments, key=lambda m: m.start)
    spans, moments = [other.span for other in others], []
    for one in first.moments:
        for other in others[overlapping(spans, one.span)]:
            if shared(one.span, other.span) >= FLASH:
                moments.append(at_most(trimmed(one, other.span), other.relevance))
    return _both(scope, moments, first, second, NEVER_AT_ONCE)


def in_turn(scope: Scope, first: Evidence, second: Evidence) -> Evidence:
    """From each of the first to the next of the second, unless the first comes again in between."""
    ones, others, moments = _found_or_best(scope, first), _found_or_best(scope, second), []
    for one, again in itertools.zip_longest(ones, ones[1:]):
        other = next((each for each in others if each.start > one.start and each.end > one.end), None)
        if other and (again is None or other.start <= again.start):
            moments.append(at_most(from_to(one, other), other.relevance))
    return _both(scope, moments, first, second, NOT_IN_TURN)


def _found_or_best(scope: Scope, evidence: Evidence) -> Sequence[Moment]:
    return evidence.occurrences(scope.threshold) or evidence.moments[:1]


def _both(
    scope: Scope, moments: Sequence[Moment], first: Evidence, second: Evidence, why_not: str
) -> Evidence:
    evidence = scope.joined(united(moments), first, second)
    if evidence.presence < scope.threshold <= min(first.presence, second.presence):
        return evidence.noted(why_not)
    return evidence


def _with_edge_of(moment: Moment, neighbour: Moment) -> Moment:
    """The edge that it has in common with its neighbour is only as sure as the neighbour's."""
    if neighbour.start < moment.start:
        low, high = neighbour.end_band
        return replace(moment, start_band=(min(low, moment.start), max(high, moment.start)))
    low, high = neighbour.start_band
    return replace(moment, end_band=(min(low, moment.end), max(high, moment.end)))
