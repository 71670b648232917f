"""The one stage that decides: which reading holds, what counts as found, and the verdict."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import DDMError
from ..query import (
    GUESS,
    Changed,
    Lasting,
    Nth,
    Overview,
    Query,
    leaves,
    looks_to_the_end,
    normalise,
    read,
    read_literally,
)
from ..results import ABSENT, FOUND, UNSURE, Answer, Moment
from ..senses import Finder
from ..spans import Span, shared, subtracted
from ..uncertainty import Doubts, footage_warning
from .chances import GUESSES
from .choosing import Choice, choose
from .evidence import Evidence, exact, trimmed
from .looking import NO_LOOK
from .marking import Marking
from .options import LOOSEST_THRESHOLD, USUAL_THRESHOLD, Options
from .question import Question
from .replies import SCENES, reply

CURVES = ("aleatoric_curve", "epistemic_curve", "head_aleatoric", "head_epistemic")
SKIMMED = "This is from a quick first reading of the video, which can miss a short moment."
UNFINISHED = "Only part of the video has been read, so its end, or the last time, may be still to come."
NEEDS_LOOK = "This is only the moment. A reply needs the second look: press Look closer, or ask to verify."


def read_query(text: str, options: Options, finder: Finder) -> Query:
    if options.literal:
        return read_literally(text)
    return read(text, lambda words: finder.encode(normalise(words)).pieces)


def decide(
    question: Question, text: str, query: Query, marking: Marking, within: Span | None = None
) -> Answer:
    """With `within`, only what lies in that stretch is answered for."""
    choice = choose(question, text, query, marking)
    evidence = choice.evidence.noted(*query.warnings)
    if within is not None:
        inside = [trimmed(m, within) for m in evidence.moments if shared(m.span, within)]
        evidence = evidence.with_moments(inside)
    if question.video.partial and not question.video.skimmed and looks_to_the_end(choice.plan):
        evidence = replace(evidence, may_mislead=True).noted(UNFINISHED)
    if marking.marked:
        evidence = _under_marks(replace(choice, evidence=evidence), question, marking)
    answer = answer_of(evidence, question, text, query.understood_as(evidence.reading or choice.plan))
    return _with_reply(replace(answer, marked=bool(marking.marked)), question, query, choice)


def _under_marks(choice: Choice, question: Question, marking: Marking) -> Evidence:
    video, plan = question.video, choice.plan
    own = marking.of(video)
    wants_one = isinstance(plan, Nth) or (isinstance(plan, Lasting) and bool(plan.extreme))
    evidence = marking.obeyed(choice.evidence, video, only=wants_one).noted(marking.note(video))
    # An answer always has a guess, and even that must not lie in a wrong span.
    unmarked = tuple(exact(*span, 0.0) for span in subtracted((0, video.duration), own.wrong)[:1])
    may_mislead = evidence.may_mislead and not own.right
    return replace(evidence, moments=evidence.moments or unmarked, may_mislead=may_mislead)


def answer_of(evidence: Evidence, question: Question, text: str, understood: str) -> Answer:
    video, threshold = question.video, question.options.threshold
    doubts = evidence.doubts or Doubts(0.0, 0.0, dict.fromkeys(CURVES, np.zeros(len(video.features))))
    curves = doubts.curves | {"saliency": evidence.curve(video)}
    rounded: dict[str, Any] = {name: tuple(x.astype(float).round(4).tolist()) for name, x in curves.items()}
    return Answer(
        query=text,
        understood=understood,
        duration=video.duration,
        verdict=_verdict(evidence, question),
        found=question.finds(evidence),
        presence=evidence.presence,
        threshold=threshold,
        moments=_listed(evidence, question),
        occurrences=tuple(evidence.occurrences(threshold)),
        level=question.options.level,
        aleatoric=doubts.aleatoric,
        epistemic=doubts.epistemic,
        warnings=_warnings(evidence, question),
        clip_seconds=video.clip_seconds,
        partial=video.partial,
        skimmed=video.skimmed,
        calibrated=evidence.calibrated,
        verified=evidence.verified,
        parts=evidence.parts,
        shots=video.known_shots,
        recording=video.recording,
        **rounded,
    )


def _verdict(evidence: Evidence, question: Question) -> str:
    if question.is_sure_of(evidence):
        return FOUND
    return ABSENT if question.rules_out(evidence) else UNSURE


def _listed(evidence: Evidence, question: Question) -> tuple[Moment, ...]:
    """Whatever some strictness finds, so that none changes the list.

    If the usual one finds nothing, the nearest guesses are listed too. With no guess, the whole video is.
    """
    likely = tuple(moment for moment in evidence.moments if moment.relevance >= LOOSEST_THRESHOLD)
    if evidence.presence >= USUAL_THRESHOLD:
        return likely
    whole = replace(exact(0, question.video.duration, 0.0), source=evidence.source)
    return evidence.moments[: max(len(likely), GUESSES)] or (whole,)


def _warnings(evidence: Evidence, question: Question) -> tuple[str, ...]:
    video, finder = question.video, question.context.finder
    warnings = [*evidence.notes, finder.note, *video.warnings]
    if video.skimmed:
        warnings.append(SKIMMED)
    if finder.checkpoint.calibration and evidence.doubts:
        warnings.insert(0, footage_warning(finder.signs(video), finder.checkpoint.calibration))
    return tuple(dict.fromkeys(filter(None, warnings)))


def _with_reply(answer: Answer, question: Question, query: Query, choice: Choice) -> Answer:
    if isinstance(choice.plan, Overview):
        return replace(answer, reply=reply(SCENES, answer))
    if query.wanted == GUESS and answer.found:
        return _with_guess(answer, question)
    is_change = any(isinstance(leaf, Changed) for leaf in leaves(choice.plan))
    return replace(answer, reply=reply(query.wanted, answer, is_change))


def _with_guess(answer: Answer, question: Question) -> Answer:
    """With the second look's reply to a question about the best moment's best frame."""
    senses, note = question.context.senses, NEEDS_LOOK
    if question.options.verify:
        try:
            peak, asked = answer.moments[0].peak, normalise(answer.query)
            guess = senses.second_look.reply(senses.tracks, question.video, peak, asked)
            return replace(answer, reply=f"A guess, from one frame: {guess}.")
        except DDMError as error:
            note = NO_LOOK.format(error)
    return replace(answer, warnings=tuple(dict.fromkeys((note, *answer.warnings))))
