"""A plan's evidence, from that of its leaves. The result is never surer than they are."""

import itertools
import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from ..backbones import unit
from ..index import VideoIndex
from ..query import Beside, During, Lasting, Leaf, Nth, Pair, Plan, Seen, Without
from ..results import Moment
from ..senses import Evidence, Span, exact

SHORTEST = 1.0  # Seconds. A shorter gap or remnant is only the blur of an edge.
SAME_PLACE = 0.9  # A cosine.
NEARBY, FURTHEST = 3.0, 10.0  # Seconds of "what comes after", where no change of shot says how much.


class Asker(Protocol):
    video: VideoIndex

    def ask(self, leaf: Leaf, within: Span | None = None, hidden: tuple[Span, ...] = ()) -> Evidence: ...


def combine(plan: Plan | None, asker: Asker) -> Evidence:
    """None is the whole video."""
    match plan:
        case None:
            return Evidence((exact(0, asker.video.duration),), 1, 1.0, np.ones(len(asker.video.features)))
        case Nth():
            return _nth(plan, asker)
        case During():
            return _during(plan, asker)
        case Beside():
            return _beside(plan, asker)
        case Without():
            return _without(plan, asker)
        case Pair():
            return _pair(plan, asker)
        case Lasting():
            return _lasting(plan, asker)
    return asker.ask(plan)


def _or_shots(plan: Plan | None, asker: Asker) -> Evidence:
    """None is the shots, as people count them: a flash, such as a first frame of black, is not one."""
    video, every, edges = asker.video, combine(plan, asker), [0.0]
    for time in video.known_shots:
        if min(time - edges[-1], video.duration - time) >= SHORTEST / 2:
            edges.append(time)
    return (
        every
        if plan
        else only(video, every, [exact(*x, 0.8) for x in itertools.pairwise([*edges, video.duration])])
    )


def _nth(plan: Nth, asker: Asker) -> Evidence:
    every = _or_shots(plan.of, asker)
    counted = every.occurrences[:: 1 if plan.place > 0 else -1]
    if len(counted) < abs(plan.place):
        times = {1: "once", 2: "twice"}.get(len(counted), f"{len(counted)} times")
        return _none(every, f"It happens only {times}." * every.there)
    chosen = counted[abs(plan.place) - 1]
    # The count is off if one that was counted is false, or if a weaker guess on the way is true.
    passed = [m for m in every.moments[every.passing :] if (m.start < chosen.start) == (plan.place > 0)]
    sure = min(m.confidence for m in counted[: abs(plan.place)]) * math.prod(1 - m.confidence for m in passed)
    return only(asker.video, every, [replace(chosen, confidence=round(sure, 4))])


def _during(plan: During, asker: Asker) -> Evidence:
    video, duration = asker.video, asker.video.duration
    low, high = max(plan.start.of(duration), 0), min(plan.end.of(duration), duration)
    if low >= high:
        return replace(
            _none(combine(plan.of, asker), f"The video lasts only {duration:.0f} seconds."), unmet=True
        )
    if plan.of is None:
        return only(video, combine(None, asker), [exact(low, high)])
    there = _within(plan.of, (low, high), asker, plan.trims)
    if plan.trims or not there.passing:
        return there
    aim = duration if plan.end.share == 1 else 0 if low == 0 == plan.start.seconds else (low + high) / 2
    return only(video, there, sorted(there.occurrences, key=lambda m: max(m.start - aim, aim - m.end, 0)))


def _within(plan: Plan, span: Span, asker: Asker, trims: bool) -> Evidence:
    """What happens in the span.

    If the whole video's evidence has nothing there, that stretch is asked alone.
    """
    every = combine(plan, asker)
    inside = [
        m for m in every.occurrences if _shared(m, exact(*span)) >= min(SHORTEST, (m.end - m.start) / 2)
    ]
    if not inside and isinstance(plan, Seen) and every.there and span[1] - span[0] >= SHORTEST:
        part = asker.ask(plan, span)
        # It was not among the best in the video, so it may well be a look-alike.
        inside = part.weighed(lambda chance: chance / 2).occurrences
        every = replace(every, presence=min(every.presence, part.presence**2))
    inside = [trimmed(m, *span) for m in inside] if trims else inside
    return only(asker.video, every, _by_chance(inside))


def _beside(plan: Beside, asker: Asker) -> Evidence:
    video, anchor, after = asker.video, combine(plan.anchor, asker), plan.side == "after"
    if not anchor.there:
        return replace(
            _none(anchor, f"“{plan.anchor}” was not found, so nothing comes {plan.side} it."), unmet=True
        )
    marks = anchor.moments[: anchor.passing]
    if plan.of is None:
        stretches = (_next_to(mark, after, plan.seconds, video) for mark in marks)
        return only(video, anchor, [m for m in stretches if m.end - m.start >= SHORTEST / 2])
    span = (marks[0].end, video.duration) if after else (0, marks[0].start)
    there = _within(plan.of, span, asker, trims=False)
    # One that mostly overlaps the anchor is the anchor itself, as the red car is a car.
    kept = [m for m in there.occurrences if 2 * _shared(m, marks[0]) < m.end - m.start]
    kept = kept or [m for m in there.occurrences if _shared(m, exact(*span)) >= NEARBY]
    nearest_first = [trimmed(m, *span) for m in (kept if after else kept[::-1])]
    capped = [replace(m, confidence=round(m.confidence * marks[0].confidence, 4)) for m in nearest_first]
    return replace(only(video, there, capped, anchor), unmet=not capped)


def _next_to(mark: Moment, after: bool, seconds: float | None, video: VideoIndex) -> Moment:
    edge, sign = (mark.end, 1) if after else (mark.start, -1)
    gaps = sorted(
        gap for shot in (0, *video.known_shots, video.duration) if (gap := sign * (shot - edge)) > -SHORTEST
    )
    at_a_change = bool(gaps) and gaps[0] < SHORTEST
    near = gaps[0] if at_a_change and not seconds else 0.0
    reach = next((gap for gap in gaps if gap >= near + (SHORTEST / 2 if at_a_change else NEARBY)), FURTHEST)
    reach = seconds or (reach if at_a_change else min(reach, FURTHEST))
    start, end = sorted(round(min(max(edge + sign * x, 0), video.duration), 6) for x in (near, reach))
    low, high = mark.end_band if after else mark.start_band
    moment = exact(start, end, mark.confidence)
    band = (min(low, start if after else end), max(high, start if after else end))
    return replace(moment, start_band=band) if after else replace(moment, end_band=band)


def _without(plan: Without, asker: Asker) -> Evidence:
    video, absent = asker.video, combine(plan.absent, asker)
    hidden = tuple((m.start, m.end) for m in absent.occurrences if absent.there)
    # Among all the frames, the best roads would be those with cars on them.
    whole = asker.ask(plan.of, hidden=hidden) if isinstance(plan.of, Seen) else combine(plan.of, asker)
    if plan.place and whole.moments:  # It is the holes that give the edges, so the place need only be there.
        presence = max(combine(plan.of, asker).presence, whole.presence)
        gain = presence / max(whole.moments[0].confidence, 1e-4)
        whole = replace(whole.weighed(lambda chance: min(chance * gain, 1)), presence=presence)
    if not absent.there:
        sure = 1 - absent.presence
        whole = replace(
            whole.weighed(lambda chance: chance * sure), presence=round(min(whole.presence, sure), 4)
        )
        return only(video, whole, whole.moments[: whole.passing])
    absent = replace(absent, parts=())  # They are what must not be there.
    step, holes, pieces = video.clip_seconds, absent.occurrences, []
    chances, ends = absent.curve(len(video.features), step), [hole.end for hole in holes]
    places = merged([_its_shots(m, video) for m in whole.occurrences]) if plan.place else whole.occurrences
    for moment in places:
        rest = [moment]
        for hole in holes[bisect_right(ends, moment.start) :]:
            if not rest or hole.start >= moment.end:
                break
            rest[-1:] = _around(rest[-1], hole)
        pieces += [piece for piece in rest if piece.end - piece.start >= SHORTEST]
    if plan.place:
        pieces = _alike(pieces, whole.occurrences, video)

    def doubted(m: Moment) -> Moment:
        there = chances[min(round(m.start / step), len(chances) - 1) : max(round(m.end / step), 1)]
        return replace(m, confidence=round(m.confidence * (1 - float(there.mean() if len(there) else 0)), 4))

    ranked = sorted(map(doubted, pieces), key=lambda m: -m.confidence * min(m.end - m.start, FURTHEST))
    return only(video, whole if plan.of else replace(absent, saliency=1 - chances), ranked, absent)


def _its_shots(m: Moment, video: VideoIndex) -> Moment:
    edges = (0.0, *(x for x in video.known_shots if x >= SHORTEST / 2), video.duration)
    start = max(x for x in edges if x <= min(m.start + SHORTEST / 2, (m.start + m.end) / 2))
    return exact(
        start, min(x for x in edges if x >= max(m.end - SHORTEST / 2, (m.start + m.end) / 2)), m.confidence
    )


def _alike(pieces: list[Moment], found: Sequence[Moment], video: VideoIndex) -> list[Moment]:
    """Those in which the place was found, and those that look the same. The camera may have moved on."""
    step, rows = video.clip_seconds, unit(video.features)
    looks = unit(
        np.array(
            [rows[min(int(m.start / step), len(rows) - 1) : int(m.end / step) + 1].mean(0) for m in pieces]
        )
    )
    sure = [any(_shared(m, x) for x in found) for m in pieces]
    return [
        m
        for m, look in zip(pieces, looks, strict=True)
        if any(sure) and (looks[sure] @ look).max() > SAME_PLACE
    ]


def _pair(plan: Pair, asker: Asker) -> Evidence:
    video, first, second = asker.video, combine(plan.of, asker), combine(plan.other, asker)
    if plan.join == "or":
        leader, other = sorted((first, second), key=lambda each: -each.presence)
        if not other.there:
            return leader
        curves = [each.curve(len(video.features), video.clip_seconds) for each in (first, second)]
        either = replace(leader, saliency=np.maximum(*curves))
        return only(
            video,
            either,
            _by_chance(merged(first.occurrences + second.occurrences)),
            replace(other, presence=1.0),
        )
    joined = []
    for a, following in itertools.zip_longest(first.occurrences, first.occurrences[1:]):
        if plan.join == "with":
            shared = (b for b in second.occurrences if _shared(a, b) >= SHORTEST / 2)
            joined += [
                _from_to(max(a, b, key=lambda m: m.start), min(a, b, key=lambda m: m.end)) for b in shared
            ]
        elif (b := next((b for b in second.occurrences if b.start > a.start and b.end > a.end), None)) and (
            following is None or b.start <= following.start
        ):
            joined.append(_from_to(a, b, 1 if b.start - a.end < FURTHEST else 0.5))
    both = only(video, replace(first, saliency=None), _by_chance(merged(joined)), second)
    why = "Both are found, but " + ("never at once." if plan.join == "with" else "not in that order.")
    return both.noted(why * (not joined and first.there and second.there))


def _from_to(first: Moment, last: Moment, share: float = 1) -> Moment:
    chance = round(first.confidence * last.confidence ** (first is not last) * share, 4)
    return replace(first, end=last.end, end_band=last.end_band, end_belief=last.end_belief, confidence=chance)


def merged(moments: Sequence[Moment]) -> list[Moment]:
    """In time order. Those that overlap are one, as sure as the surest."""
    whole: list[Moment] = []
    for m in sorted(moments, key=lambda m: m.start):
        if whole and m.start < whole[-1].end:
            last = whole.pop()
            m = replace(
                _from_to(last, max(last, m, key=lambda x: x.end)),
                confidence=max(last.confidence, m.confidence),
            )
        whole.append(m)
    return whole


def _by_chance(moments: Sequence[Moment]) -> list[Moment]:
    return sorted(moments, key=lambda m: -m.confidence)


def _lasting(plan: Lasting, asker: Asker) -> Evidence:
    every = _or_shots(plan.of, asker)
    kept = [m for m in every.moments[: every.passing] if plan.least < m.end - m.start < plan.most]
    if plan.extreme and kept:
        kept = [max(kept, key=lambda m: plan.extreme * (m.end - m.start))]
    return only(asker.video, every, kept).noted(
        "It happens, but never for that long or short." * (every.there and not kept)
    )


def _around(moment: Moment, hole: Moment) -> list[Moment]:
    """What is left of a moment. Each new edge is only as sure as the hole's."""
    if not _shared(moment, hole):
        return [moment]
    left = replace(moment, confidence=min(moment.confidence, hole.confidence))
    before = replace(left, end=hole.start, end_band=hole.start_band, end_belief=hole.start_belief)
    after = replace(left, start=hole.end, start_band=hole.end_band, start_belief=hole.end_belief)
    return [piece for piece in (before, after) if piece.start < piece.end]


def only(video: VideoIndex, evidence: Evidence, ranked: Sequence[Moment], *others: Evidence) -> Evidence:
    """With these occurrences, which are best first, and no surer than the `others`.

    Its curve ends at them.
    """
    parts = (evidence, *others)
    epistemic = max((part.doubts.epistemic for part in parts if part.doubts), default=0.0)
    evidence = replace(
        evidence,
        presence=min(part.presence for part in parts),
        doubts=evidence.doubts and replace(evidence.doubts, epistemic=epistemic),
        notes=tuple(dict.fromkeys(text for part in parts for text in part.notes)),
        parts=tuple(dict.fromkeys(each for part in parts for each in part.parts)),
        footage=evidence.footage or next((part.footage for part in others if part.footage), ""),
        calibrated=all(part.calibrated for part in parts),
    )
    if not ranked:
        return _none(evidence)
    ceilings = np.minimum.accumulate([m.confidence for m in ranked]).tolist()
    moments = tuple(replace(m, confidence=ceiling) for m, ceiling in zip(ranked, ceilings, strict=True))
    curve = evidence.curve(len(video.features), video.clip_seconds)
    middles, inside = (np.arange(len(curve)) + 0.5) * video.clip_seconds, np.zeros(len(curve), bool)
    for first, stop in np.searchsorted(middles, [(m.start, m.end) for m in moments]):
        inside[first:stop] = True
    return replace(evidence, moments=moments, passing=len(moments), saliency=curve * inside)


def _none(evidence: Evidence, why: str = "") -> Evidence:
    return replace(evidence.weighed(lambda _: 0.0).noted(why), presence=0.0, passing=0, saliency=None)


def trimmed(m: Moment, low: float, high: float) -> Moment:
    if m.start < low:
        m = replace(m, start=low, start_band=(low, max(low, m.start_band[1])), start_belief=None)
    if m.end > high:
        m = replace(m, end=high, end_band=(min(high, m.end_band[0]), high), end_belief=None)
    return m


def _shared(a: Moment, b: Moment) -> float:
    return max(min(a.end, b.end) - max(a.start, b.start), 0)
