"""A plan's evidence, from that of its leaves. Chances multiply, or the least is taken."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..export import format_time
from ..index import VideoIndex
from ..query import Beside, During, Lasting, Leaf, Nth, Pair, Plan, Without
from ..results import Moment
from ..spans import overlapping, shared
from .evidence import SHORTEST, Evidence, at_most, exact, from_to, outside, trimmed, united
from .replies import how_often

FURTHEST = 10.0  # Seconds of "what comes after", where no change of shot says how much.


@dataclass(frozen=True)
class Combiner:
    video: VideoIndex
    ask: Callable[[Leaf], Evidence]
    threshold: float

    def evidence(self, plan: Plan | None) -> Evidence:
        """None is the whole video."""
        if plan is None:
            return Evidence((exact(0, self.video.duration),))
        if isinstance(plan, Leaf):
            return self.ask(plan)
        ways: dict[type, Callable[..., Evidence]] = {
            Nth: self._nth,
            During: self._during,
            Beside: self._beside,
            Without: self._without,
            Pair: self._pair,
            Lasting: self._lasting,
        }
        return ways[type(plan)](plan)

    def _or_shots(self, plan: Plan | None) -> Evidence:
        """None is the shots."""
        if plan is not None:
            return self.evidence(plan)
        return Evidence(tuple(itertools.starmap(exact, itertools.pairwise(self._shot_edges()))))

    def _shot_edges(self) -> list[float]:
        """As people count shots: a flash, such as a first frame of black, is not one."""
        edges = [0.0]
        for time in self.video.known_shots:
            if min(time - edges[-1], self.video.duration - time) >= SHORTEST / 2:
                edges.append(time)
        return [*edges, self.video.duration]

    def _nth(self, plan: Nth) -> Evidence:
        every, count, forwards = self._or_shots(plan.of), abs(plan.place), plan.place > 0
        found, guesses = every.occurrences(self.threshold), every.guesses(self.threshold)
        if len(found) < count:
            # It would take that many of the guesses to be true as well.
            none = self._joined(guesses[count - len(found) - 1 :], every)
            return none.noted(f"It happens only {how_often(len(found))}.") if found else none
        counted = (found if forwards else found[::-1])[:count]
        # The count is off if one that was counted is false, or if a guess on the way is true.
        passed = [1 - m.relevance for m in guesses if (m.start < counted[-1].start) == forwards]
        return self._joined([at_most(counted[-1], min([m.relevance for m in counted] + passed))], every)

    def _during(self, plan: During) -> Evidence:
        duration = self.video.duration
        span = max(plan.start.of(duration), 0), min(plan.end.of(duration), duration)
        if span[0] >= span[1]:
            return Evidence(unmet=True, notes=(f"The video ends at {format_time(duration)}.",))
        if plan.of is None:
            return Evidence((exact(*span),))
        every = self.evidence(plan.of)
        inside = [m for m in every.moments if shared(m.span, span) >= min(SHORTEST, (m.end - m.start) / 2)]
        if plan.trims:
            return self._joined([trimmed(m, span) for m in inside], every)
        aim = duration if plan.end.share == 1 else sum(span) / 2 if span[0] else 0
        return self._joined(self._nearest_first(inside, lambda m: max(m.start - aim, aim - m.end, 0)), every)

    def _beside(self, plan: Beside) -> Evidence:
        anchors, after = self.evidence(plan.anchor), plan.side == "after"
        found = anchors.occurrences(self.threshold)
        if plan.of is None:
            nearby = [x for m in found or anchors.moments for x in self._next_to(m, after, plan.seconds)]
            evidence = self._joined(united(nearby), anchors)
        else:
            every, anchor = self.evidence(plan.of), (anchors.moments or (exact(0, self.video.duration),))[0]
            span = (anchor.end, self.video.duration) if after else (0, anchor.start)
            # One that mostly overlaps the anchor is the anchor itself, as the red car is a car.
            there = [
                m for m in every.moments if shared(m.span, span) > min((m.end - m.start) / 2, 2 * SHORTEST)
            ]
            there = [at_most(trimmed(m, span), anchor.relevance) for m in there]
            evidence = self._joined(
                self._nearest_first(there, lambda m: abs(m.start - anchor.start)), every, anchors
            )
        if found:
            return evidence
        return replace(evidence, unmet=True).noted(
            f"“{plan.anchor}” was not found, so nothing comes {plan.side} it."
        )

    def _next_to(self, anchor: Moment, after: bool, seconds: float | None) -> list[Moment]:
        """So many seconds, or else the neighbouring shot, or as much as is left of the anchor's own."""
        edge, sign = (anchor.end, 1) if after else (anchor.start, -1)
        gaps = sorted(gap for time in self._shot_edges() if (gap := sign * (time - edge)) > -SHORTEST)
        near, far = 0.0, seconds or min([*gaps, FURTHEST])
        if not seconds and len(gaps) > 1 and gaps[0] < 2 * SHORTEST:  # The anchor ends with its shot.
            near, far = gaps[:2]
        start, end = sorted(
            np.clip([edge + sign * near, edge + sign * far], 0, self.video.duration).round(6).tolist()
        )
        if end - start < SHORTEST / 2:
            return []
        moment = replace(exact(start, end, anchor.relevance), confidence=anchor.confidence)
        return [_beside_edge(moment, anchor, after)]

    def _without(self, plan: Without) -> Evidence:
        every, unwanted = self.evidence(plan.of), self.evidence(plan.absent)
        holes, guesses = unwanted.occurrences(self.threshold), unwanted.guesses(self.threshold)
        spans, pieces = [hole.span for hole in holes], []
        starting, ending = {hole.start: hole for hole in holes}, {hole.end: hole for hole in holes}
        for piece in (piece for moment in every.moments for piece in outside(moment, spans)):
            for hole, after in ((ending.get(piece.start), True), (starting.get(piece.end), False)):
                piece = _beside_edge(piece, hole, after) if hole else piece
            doubt = max((m.relevance for m in guesses if shared(m.span, piece.span)), default=0.0)
            pieces.append(at_most(piece, 1 - doubt))
        longest_first = self._nearest_first(pieces, lambda m: -min(m.end - m.start, FURTHEST) * m.relevance)
        # The parts of what must not be there are no parts of the answer.
        return self._joined(longest_first, every, replace(unwanted, parts=()))

    def _pair(self, plan: Pair) -> Evidence:
        first, second = self.evidence(plan.of), self.evidence(plan.other)
        ones, others = first.occurrences(self.threshold), second.occurrences(self.threshold)
        if plan.join == "or":
            leader, other = sorted((first, second), key=lambda each: -each.presence)
            guesses = first.guesses(self.threshold) + second.guesses(self.threshold)
            either = replace(leader, saliency=np.maximum(first.curve(self.video), second.curve(self.video)))
            return self._joined([*united(ones + others), *guesses], either, replace(other, parts=()))
        join = _at_once if plan.join == "with" else _in_turn
        both = self._joined(
            united(list(join(ones or first.moments[:1], others or second.moments[:1]))), first, second
        )
        if ones and others and not both.moments:
            return both.noted(
                "Both are found, but " + ("never at once." if plan.join == "with" else "not in that order.")
            )
        return both

    def _lasting(self, plan: Lasting) -> Evidence:
        every = self._or_shots(plan.of)
        found = every.occurrences(self.threshold)
        kept = [m for m in found or every.moments if plan.least < m.end - m.start < plan.most]
        if plan.extreme:
            kept = sorted(kept, key=lambda m: plan.extreme * (m.start - m.end))[:1]
        evidence = self._joined(kept, every)
        return (
            evidence.noted("It happens, but never for that long or short.")
            if found and not kept
            else evidence
        )

    def _nearest_first(self, moments: Sequence[Moment], distance: Callable[[Moment], float]) -> list[Moment]:
        """The occurrences in that order, each no likelier than the one before, and then the guesses."""
        ordered = sorted(
            moments, key=lambda m: (0, distance(m)) if m.relevance >= self.threshold else (1, -m.relevance)
        )
        return list(map(at_most, ordered, itertools.accumulate((m.relevance for m in ordered), min)))

    def _joined(self, moments: Iterable[Moment], main: Evidence, *others: Evidence) -> Evidence:
        """These moments, with all that is known of the evidence that they come from. Its curve ends at them.

        No weights were fitted to joined answers, so they are not calibrated.
        """
        sources, evidence = (main, *others), main.with_moments(moments)
        inside = np.zeros(len(self.video.features))
        for moment in evidence.moments:
            inside[self.video.clips_in(moment.span)] = 1
        return replace(
            evidence,
            saliency=main.curve(self.video) * inside,
            doubts=next(filter(None, (each.doubts for each in sources)), None),
            notes=tuple(dict.fromkeys(note for each in sources for note in each.notes)),
            parts=tuple(dict.fromkeys(part for each in sources for part in each.parts)),
            calibrated=False,
            verified=any(each.verified for each in sources),
            may_miss=any(each.may_miss for each in sources),
            reading="",
        )


def _beside_edge(moment: Moment, neighbour: Moment, after: bool) -> Moment:
    """The edge that it has in common with its neighbour is only as sure as the neighbour's."""
    if after:
        low, high = neighbour.end_band
        return replace(moment, start_band=(min(low, moment.start), max(high, moment.start)))
    low, high = neighbour.start_band
    return replace(moment, end_band=(min(low, moment.end), max(high, moment.end)))


def _at_once(ones: Sequence[Moment], others: Sequence[Moment]) -> Iterable[Moment]:
    spans = [other.span for other in others]
    for one in ones:
        for other in others[overlapping(spans, one.span)]:
            if shared(one.span, other.span) >= SHORTEST / 2:
                yield at_most(trimmed(one, other.span), other.relevance)


def _in_turn(ones: Sequence[Moment], others: Sequence[Moment]) -> Iterable[Moment]:
    """From each of the first to the next of the second, unless the first comes again in between."""
    for one, again in itertools.zip_longest(ones, ones[1:]):
        other = next((each for each in others if each.start > one.start and each.end > one.end), None)
        if other and (again is None or other.start <= again.start):
            yield at_most(from_to(one, other), other.relevance)
