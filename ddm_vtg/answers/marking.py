"""A question under the user's marks: each is obeyed exactly, and what looks like one rises or falls."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from ..backbones import unit
from ..index import VideoIndex, to_shots
from ..query import Lasting, Leaf, Nth, Pair, Plan, Seen
from ..results import Answer, Moment
from ..senses import EVEN, Asked, Evidence, Span, exact, nothing, seen
from .combining import SHORTEST, merged, trimmed
from .examples import Examples, Marked, Pull, clips_of, overlapping
from .judging import Judge
from .question import Finding, Question, Reading

RISE, FALL = 1.5, 2.0  # Logits, for a moment that looks just like a right or a wrong one.
SUREST = 0.9  # Of a moment that only its likeness speaks for.
BEHIND = 0.02  # How much worse than a right example it may match a sentence that the network knows.
WORTH_LISTING = 0.1
MEANT = 0.95  # The presence at which its finds stand, although it misses what is marked right.
SHAPED = "Your marks shaped this answer: {}. The confidence of the other moments is a rough score."


class Marking:
    """One query's marks, in any number of videos."""

    def __init__(self, marked: Sequence[Marked], asked: Callable[[VideoIndex], Asked]) -> None:
        self.marked, self._asked = marked, asked
        self._examples: dict[str, Examples] = {}
        self._pulls: dict[VideoIndex, Pull] = {}
        self._matches: dict[str, float] = {}

    def of(self, video: VideoIndex) -> Marked:
        """A file's marks hold for its index at any stage of reading."""
        same = (x for x in self.marked if x.video is video or _stages(x.video, video))
        if (own := next(same, None)) is None or own.video is video:
            return own or Marked(video)
        right, wrong = (
            [(a, min(b, video.duration)) for a, b in x if a < video.duration] for x in (own.right, own.wrong)
        )
        return Marked(video, tuple(right), tuple(wrong))

    def find(self, asked: Asked, video: VideoIndex, query: str, literal: bool) -> Finding:
        if not self.marked:
            return Question(asked).find(query, literal)
        question = _MarkedQuestion(asked, self, own := self.of(video))
        finding = question.find(query, literal)
        evidence = _without(finding.evidence, own.wrong, video)
        if own.right:
            evidence = _with(
                replace(evidence, passing=0) if question.wants_one else evidence, own.right, video
            )
        counts = {name: sum(len(getattr(x, name)) for x in self.marked) for name in ("right", "wrong")}
        said = " and ".join(f"{count} {name}" for name, count in counts.items() if count)
        said += "" if own.right or own.wrong else ", in other videos"
        return finding._replace(evidence=replace(evidence.noted(SHAPED.format(said)), calibrated=False))

    def answer(self, judge: Judge, finding: Finding) -> Answer:
        answer = judge.answer(*finding)
        return replace(answer, marked=True) if self.marked else answer

    def pull(self, asked: Asked) -> Pull:
        video, model = asked.video, asked.finder.checkpoint
        if model.backbone not in self._examples:
            self._examples[model.backbone] = Examples(model, self.marked)
        if video not in self._pulls:
            self._pulls[video] = self._examples[model.backbone].pull(video)
        return self._pulls[video]

    def least_match(self, description: str) -> float:
        """Minus infinity for words that the network does not know: it misses what is marked right."""
        if description not in self._matches:
            matches = []
            for each in (each for each in self.marked if each.right):
                evidence, match = (
                    seen(asked := self._asked(each.video), description),
                    _match(asked, description),
                )
                for span in each.right:
                    if evidence.there and any(_mostly_shared(m, span) for m in evidence.occurrences):
                        matches.append(float(match[clips_of(span, each.video)].mean()))
            self._matches[description] = min(matches, default=-math.inf) - BEHIND
        return self._matches[description]


class _MarkedQuestion(Question):
    """The marks are about the plan's subject: the dog of "the last dog after the bird"."""

    def __init__(self, asked: Asked, marking: Marking, own: Marked) -> None:
        super().__init__(asked)
        self.marking, self.own = marking, own
        self.subject: Leaf | None = None
        self.wants_one = False

    def read(self, query: str, literal: bool = False) -> Reading:
        reading = super().read(query, literal)
        self.subject = subject_of(reading.plan)
        plan = reading.plan
        self.wants_one = isinstance(plan, Nth) or (isinstance(plan, Lasting) and bool(plan.extreme))
        return reading

    def ask(self, leaf: Leaf, within: Span | None = None, hidden: tuple[Span, ...] = ()) -> Evidence:
        if leaf != self.subject:
            return super().ask(leaf, within, hidden)
        if not isinstance(leaf, Seen):
            return _without(super().ask(leaf, within, hidden), self.own.wrong, self.video)
        unseen = tuple((m.start, m.end) for m in merged([exact(*x) for x in (*hidden, *self.own.wrong)]))
        evidence = _without(super().ask(leaf, within, unseen), self.own.wrong, self.video)
        up, down = self.marking.pull(self.asked)
        evidence = _pulled(evidence, up, down, self.asked)
        if not any(each.right for each in self.marking.marked):
            return evidence
        least = self.marking.least_match(leaf.text)
        if least == -math.inf and evidence.presence < MEANT:  # To the network, the words are only noise.
            doubted = evidence.weighed(lambda chance: chance * WORTH_LISTING)
            evidence = replace(doubted, presence=round(min(evidence.presence, 1 - MEANT), 4))
        if up.max() < EVEN:
            return evidence
        middles = (np.arange(len(up)) + 0.5) * self.video.clip_seconds
        low, high = within or self.asked.span
        up = up * (_match(self.asked, leaf.text) >= least) * (low <= middles) * (middles < high)
        return _look_alikes(evidence, up, self.own, self.video, known=least > -math.inf)


def subject_of(plan: Plan | None) -> Leaf | None:
    while not isinstance(plan, Leaf | Pair | None):
        plan = plan.of
    return None if isinstance(plan, Pair) else plan


def _stages(a: VideoIndex, b: VideoIndex) -> bool:
    return (
        a.recording is not None
        and a.recording == b.recording
        and (a.partial or b.partial or a.duration == b.duration)
    )


def _match(asked: Asked, description: str) -> np.ndarray:
    return unit(asked.video.features) @ unit(asked.finder.encode(description).sentence)


def _shared(m: Moment, span: Span) -> float:
    return max(min(m.end, span[1]) - max(m.start, span[0]), 0)


def _touches(m: Moment, spans: Sequence[Span]) -> bool:
    """`spans` are in order and apart."""
    return any(_shared(m, span) for span in overlapping(spans, m.start, m.end))


def _mostly_shared(m: Moment, span: Span) -> bool:
    return 2 * _shared(m, span) >= min(m.end - m.start, span[1] - span[0])


def _outside(moment: Moment, spans: Sequence[Span]) -> list[Moment]:
    pieces = [moment]
    for low, high in overlapping(spans, moment.start, moment.end):
        if pieces and _shared(last := pieces[-1], (low, high)):
            around = (trimmed(last, 0, low), trimmed(last, high, math.inf))
            pieces[-1:] = [m for m in around if m.end - m.start >= SHORTEST]
    return pieces


def _listed(
    evidence: Evidence, passing: Sequence[Moment], others: Sequence[Moment], presence: float
) -> Evidence:
    """Best first, and a runner-up no surer than an occurrence."""
    ranked = [m for group in (passing, others) for m in sorted(group, key=lambda m: -m.confidence)]
    ceilings = np.minimum.accumulate([m.confidence for m in ranked]).tolist()
    moments = tuple(replace(m, confidence=round(x, 4)) for m, x in zip(ranked, ceilings, strict=True))
    return replace(
        evidence, moments=moments, passing=max(len(passing), presence >= EVEN), presence=round(presence, 4)
    )


def _without(evidence: Evidence, wrong: Sequence[Span], video: VideoIndex) -> Evidence:
    """No moment overlaps a wrong span. Words that are partly in one go whole."""
    if not wrong:
        return evidence
    curve = evidence.curve(len(video.features), video.clip_seconds).copy()
    for span in wrong:
        curve[clips_of(span, video)] = 0
    evidence = replace(evidence, saliency=curve)
    if not any(_touches(m, wrong) for m in evidence.moments):
        return evidence
    passing, others = (
        [x for m in group for x in _outside(m, wrong) if x == m or not m.line]
        for group in (evidence.moments[: evidence.passing], evidence.moments[evidence.passing :])
    )
    if not passing and not others:
        rest = _outside(whole := exact(0, video.duration), wrong) or [whole]
        return _listed(evidence, (), nothing((rest[0].start, rest[0].end)).moments, 0.0)
    presence = evidence.presence if passing else min(evidence.presence, others[0].confidence)
    return _listed(evidence if passing else replace(evidence, parts=(), guess=""), passing, others, presence)


def _with(evidence: Evidence, right: Sequence[Span], video: VideoIndex) -> Evidence:
    """The right spans lead, as they were given. Whatever overlaps one was a guess at it."""

    worded = [m for m in evidence.moments if m.line]

    def as_given(span: Span) -> Moment:
        guess = next((m for m in worded if _shared(m, span)), exact(*span))
        return replace(exact(*span, 1.0), source=guess.source, line=guess.line)

    count = evidence.passing * evidence.there
    passing, others = (
        [m for m in group if m.confidence and not _touches(m, right)]
        for group in (evidence.moments[:count], evidence.moments[count:])
    )
    curve = evidence.curve(len(video.features), video.clip_seconds) * (1.0 if evidence.there else 0.4)
    for m in evidence.moments:
        if _touches(m, right):
            curve[clips_of((m.start, m.end), video)] = 0
    for span in right:
        curve[clips_of(span, video)] = 1
    others = [m for m in others if m.confidence >= WORTH_LISTING]
    return _listed(
        replace(evidence, saliency=curve, parts=()), [*map(as_given, right), *passing], others, 1.0
    )


def _shifted(chance: float | np.ndarray, by: float | np.ndarray) -> np.ndarray:
    return expit(logit(np.clip(chance, 0, 0.99)) + by)


def _pulled(evidence: Evidence, up: np.ndarray, down: np.ndarray, asked: Asked) -> Evidence:
    """The network's own moments, each moved by how much of it looks like a mark."""
    shifts, video, needed = RISE * up - FALL * down, asked.video, asked.finder.checkpoint.tuning.occurrence
    if np.abs(shifts).max() < 0.05:
        return evidence
    moved = []
    for rank, m in enumerate(evidence.moments):
        shift = float(shifts[clips_of((m.start, m.end), video)].mean()) * (m.source == "picture")
        chance = float(_shifted(m.confidence, shift))
        passes = chance >= needed or (rank < evidence.passing and shift > -FALL / 2)
        moved.append((replace(m, confidence=chance), passes, shift))
    passing, others = ([m for m, passes, _ in moved if passes == x] for x in (True, False))
    # The thing is there only if something is left that is no twin of a wrong mark.
    presence = evidence.presence if passing else min(evidence.presence, max(m.confidence for m in others))
    curve = _shifted(evidence.curve(len(up), video.clip_seconds), np.minimum(shifts, 0))
    return _listed(replace(evidence, saliency=curve), passing, others, presence)


def _look_alikes(evidence: Evidence, up: np.ndarray, own: Marked, video: VideoIndex, known: bool) -> Evidence:
    """With the stretches that look like a right mark.

    If the sentence is `known` to the network, its own moments keep their edges.
    """
    step, count = video.clip_seconds, evidence.passing * evidence.there
    marks, found = sorted((*own.right, *own.wrong)), list[Moment]()
    for first, stop in (
        np.flatnonzero(np.diff(up >= EVEN, prepend=False, append=False)).reshape(-1, 2).tolist()
    ):
        start, end = to_shots(first * step, min(stop * step, video.duration), video)
        bands = [(max(edge - step, 0), min(edge + step, video.duration)) for edge in (start, end)]
        whole = Moment(start, end, SUREST * float(up[first:stop].mean()), bands[0], bands[1])
        if known and any(_shared(m, (start, end)) for m in evidence.moments[:count]):
            continue
        # What is left beside a mark is mostly what the user trimmed from it.
        pieces = _outside(whole, marks)
        found += [
            m for m in pieces if m.end - m.start > (step if m == whole else math.inf if known else 2 * step)
        ]
    found += [exact(*span, 1.0) for span in own.right]
    if not found:
        return evidence
    taken = [(m.start, m.end) for m in merged(found)]
    passing, others = (
        [m for m in group if m.confidence and not _touches(m, taken)]
        for group in (evidence.moments[:count], evidence.moments[count:])
    )
    curve = evidence.curve(len(up), step) * (1.0 if evidence.there else 0.4)
    for m in found:
        clips = clips_of((m.start, m.end), video)
        curve[clips] = np.maximum(curve[clips], up[clips])
    presence = max(evidence.presence, *(m.confidence / SUREST for m in found))
    return _listed(
        replace(evidence, saliency=curve, parts=()), [*found, *passing], others, min(presence, 1.0)
    )
