"""Answer a plan from the answers to its parts. The result is never surer than they are."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from ..results import Answer, Moment
from .plans import Beside, During, Nth, Plan, Said, Seen, Without

Span = tuple[float, float]
SHORTEST = 1.0  # Seconds. A shorter gap or remnant is only the blur of an edge.
NEARBY, FURTHEST = 3.0, 10.0  # Seconds of "what comes after", where no change of shot says how much.
EXACT = 0.99


class Asker(Protocol):
    """Its answers list their occurrences whether or not they are found."""

    duration: float
    shots: tuple[float, ...]

    def ask(self, part: Seen | Said, within: Span | None = None) -> Answer: ...

    def blank(self) -> Answer:
        """For a query that is about times alone."""


def answer_plan(plan: Plan | None, asker: Asker) -> Answer:
    """`found` and `threshold` are left for the caller to set."""
    match plan:
        case None:
            return _with(asker.blank(), [_exact(0, asker.duration)])
        case Nth():
            return _nth(plan, asker)
        case During():
            return _during(plan, asker)
        case Beside():
            return _beside(plan, asker)
        case Without():
            return _without(plan, asker)
    return asker.ask(plan)


def shifted(answer: Answer, by: float) -> Answer:
    """On a clock that began `by` seconds earlier. The curves are left as they are."""

    def later(m: Moment) -> Moment:
        first, last = ((low + by, high + by) for low, high in (m.start_band, m.end_band))
        begins, ends = (b and replace(b, centre=b.centre + by) for b in (m.start_belief, m.end_belief))
        m = replace(m, start_band=first, end_band=last, start_belief=begins, end_belief=ends)
        return replace(m, start=round(m.start + by, 6), end=round(m.end + by, 6))

    moments, occurrences = (tuple(map(later, each)) for each in (answer.moments, answer.occurrences))
    return replace(answer, duration=answer.duration + by, moments=moments, occurrences=occurrences)


def _nth(plan: Nth, asker: Asker) -> Answer:
    if plan.of is None:
        edges = [0.0, *asker.shots, asker.duration]
        answer = _with(asker.blank(), [_exact(*span, 0.8) for span in itertools.pairwise(edges)])
    else:
        answer = answer_plan(plan.of, asker)
    counted = answer.occurrences if plan.place > 0 else answer.occurrences[::-1]
    if len(counted) < abs(plan.place):
        times = {1: "once", 2: "twice"}.get(len(counted), f"{len(counted)} times")
        return _none(answer, f"It happens only {times}." if answer.presence >= 0.5 else "")
    chosen = counted[abs(plan.place) - 1]
    # The count is off if one that was counted is false, or if a weaker guess on the way is true.
    passed = [m for m in answer.moments if (m.start < chosen.start) == (plan.place > 0) and m != chosen]
    doubts = math.prod(1 - m.confidence for m in passed if not any(_shared(m, each) for each in counted))
    sure = min(m.confidence for m in counted[: abs(plan.place)]) * doubts
    return _with(answer, [replace(chosen, confidence=round(sure, 4))])


def _during(plan: During, asker: Asker) -> Answer:
    low, high = max(plan.start.of(asker.duration), 0), min(plan.end.of(asker.duration), asker.duration)
    if low >= high:
        return _none(answer_plan(plan.of, asker), f"The video lasts only {asker.duration:.0f} seconds.")
    if plan.of is None:
        return _with(asker.blank(), [_exact(low, high)])
    answer = _within(plan.of, (low, high), asker, plan.trims)
    if plan.trims or not answer.occurrences:
        return answer
    aim = asker.duration if plan.end.share == 1 else 0 if low == 0 == plan.start.seconds else (low + high) / 2
    return _with(answer, sorted(answer.occurrences, key=lambda m: max(m.start - aim, aim - m.end, 0)))


def _within(plan: Plan, span: Span, asker: Asker, trims: bool) -> Answer:
    """What happens in the span.

    If the whole video's answer has nothing there, that stretch is asked alone.
    """
    answer = answer_plan(plan, asker)
    inside = [
        m for m in answer.occurrences if _shared(m, _exact(*span)) >= min(SHORTEST, (m.end - m.start) / 2)
    ]
    if not inside and isinstance(plan, Seen) and answer.presence >= 0.5 and span[1] - span[0] >= SHORTEST:
        part = asker.ask(plan, span)
        # It was not among the best in the video, so it may well be a look-alike.
        inside = [replace(m, confidence=round(m.confidence / 2, 4)) for m in part.occurrences]
        answer = replace(answer, presence=min(answer.presence, part.presence**2))
    inside = [_trimmed(m, *span) for m in inside] if trims else inside
    return _with(answer, sorted(inside, key=lambda m: -m.confidence))


def _beside(plan: Beside, asker: Asker) -> Answer:
    anchor, after = answer_plan(plan.anchor, asker), plan.side == "after"
    if anchor.presence < 0.5 or not anchor.occurrences:
        return _none(anchor, f"“{plan.anchor}” was not found, so nothing comes {plan.side} it.")
    marks = sorted(anchor.occurrences, key=lambda m: -m.confidence)
    if plan.of is None:
        stretches = (_next_to(mark, after, plan.seconds, asker) for mark in marks)
        return _with(anchor, [m for m in stretches if m.end - m.start >= SHORTEST / 2])
    span = (marks[0].end, asker.duration) if after else (0, marks[0].start)
    answer = _within(plan.of, span, asker, trims=False)
    # One that mostly overlaps the anchor is the anchor itself, as the red car is a car.
    kept = [m for m in answer.occurrences if 2 * _shared(m, marks[0]) < m.end - m.start]
    kept = kept or [m for m in answer.occurrences if _shared(m, _exact(*span)) >= NEARBY]
    nearest_first = [_trimmed(m, *span) for m in (kept if after else kept[::-1])]
    capped = [replace(m, confidence=round(m.confidence * marks[0].confidence, 4)) for m in nearest_first]
    return _with(answer, capped, anchor)


def _next_to(mark: Moment, after: bool, seconds: float | None, asker: Asker) -> Moment:
    edge, sign = (mark.end, 1) if after else (mark.start, -1)
    gaps = sorted(
        gap for shot in (0, *asker.shots, asker.duration) if (gap := sign * (shot - edge)) > -SHORTEST
    )
    at_a_change = bool(gaps) and gaps[0] < SHORTEST
    near = gaps[0] if at_a_change and not seconds else 0.0
    reach = next((gap for gap in gaps if gap >= near + (SHORTEST / 2 if at_a_change else NEARBY)), FURTHEST)
    reach = seconds or (reach if at_a_change else min(reach, FURTHEST))
    start, end = sorted(round(min(max(edge + sign * x, 0), asker.duration), 6) for x in (near, reach))
    low, high = mark.end_band if after else mark.start_band
    moment = _exact(start, end, mark.confidence)
    band = (min(low, start if after else end), max(high, start if after else end))
    return replace(moment, start_band=band) if after else replace(moment, end_band=band)


def _without(plan: Without, asker: Asker) -> Answer:
    answer, absent = answer_plan(plan.of, asker), answer_plan(plan.absent, asker)
    if absent.presence < 0.5:
        sure = 1 - absent.presence
        kept = [replace(m, confidence=round(m.confidence * sure, 4)) for m in answer.occurrences]
        return _with(
            replace(answer, presence=round(min(answer.presence, sure), 4)),
            sorted(kept, key=lambda m: -m.confidence),
        )
    chances, step, pieces = np.array(absent.saliency), absent.clip_seconds, []
    for moment in answer.occurrences:
        rest = [moment]
        for other in absent.occurrences:
            rest = [piece for each in rest for piece in _around(each, other)]
        pieces += [piece for piece in rest if piece.end - piece.start >= SHORTEST]

    def doubted(m: Moment) -> Moment:
        there = chances[min(round(m.start / step), len(chances) - 1) : max(round(m.end / step), 1)]
        return replace(m, confidence=round(m.confidence * (1 - float(there.mean() if len(there) else 0)), 4))

    ranked = sorted(map(doubted, pieces), key=lambda m: -m.confidence * min(m.end - m.start, FURTHEST))
    shown = answer if plan.of else replace(absent, saliency=tuple((1 - chances).round(4).tolist()))
    return _with(shown, ranked, absent)


def _around(moment: Moment, hole: Moment) -> list[Moment]:
    """What is left of a moment. Each new edge is only as sure as the hole's."""
    if not _shared(moment, hole):
        return [moment]
    left = replace(moment, confidence=min(moment.confidence, hole.confidence))
    before = replace(left, end=hole.start, end_band=hole.start_band, end_belief=hole.start_belief)
    after = replace(left, start=hole.end, start_band=hole.end_band, start_belief=hole.end_belief)
    return [piece for piece in (before, after) if piece.start < piece.end]


def _with(answer: Answer, ranked: Sequence[Moment], *others: Answer) -> Answer:
    """`ranked` is best first. The match curve is kept only inside it."""
    parts = (answer, *others)
    answer = replace(
        answer,
        presence=min(part.presence for part in parts),
        epistemic=max(part.epistemic for part in parts),
        warnings=tuple(dict.fromkeys(text for part in parts for text in part.warnings)),
        calibrated=all(part.calibrated for part in parts),
    )
    if not ranked:
        return _none(answer, "")
    ceilings = np.minimum.accumulate([m.confidence for m in ranked]).tolist()
    moments = tuple(replace(m, confidence=ceiling) for m, ceiling in zip(ranked, ceilings, strict=True))
    middles = (np.arange(len(answer.saliency)) + 0.5) * answer.clip_seconds
    inside = np.any([(m.start <= middles) & (middles < m.end) for m in moments], axis=0)
    saliency = tuple((np.array(answer.saliency) * inside).tolist())
    return replace(
        answer, moments=moments, occurrences=tuple(sorted(moments, key=lambda m: m.start)), saliency=saliency
    )


def _none(answer: Answer, why: str) -> Answer:
    guesses = tuple(replace(m, confidence=0.0) for m in answer.moments)
    warnings = (why, *answer.warnings) if why else answer.warnings
    return replace(
        answer,
        presence=0.0,
        moments=guesses,
        occurrences=(),
        warnings=warnings,
        saliency=(0.0,) * len(answer.saliency),
    )


def _exact(start: float, end: float, confidence: float = EXACT) -> Moment:
    return Moment(float(start), float(end), confidence, (start, start), (end, end))


def _trimmed(m: Moment, low: float, high: float) -> Moment:
    if m.start < low:
        m = replace(m, start=low, start_band=(low, max(low, m.start_band[1])), start_belief=None)
    if m.end > high:
        m = replace(m, end=high, end_band=(min(high, m.end_band[0]), high), end_belief=None)
    return m


def _shared(a: Moment, b: Moment) -> float:
    return max(min(a.end, b.end) - max(a.start, b.start), 0)
