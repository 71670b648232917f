"""The one stage that decides: which reading holds, what counts as found, and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import DDMError, ModelError, VideoError
from ..index import VideoIndex
from ..query import (
    GUESS,
    Lasting,
    Leaf,
    Nth,
    Overview,
    Plan,
    Query,
    Reading,
    Role,
    Seen,
    Written,
    leaves,
    looks_to_the_end,
    normalise,
    read,
    wording_warnings,
)
from ..results import ABSENT, FOUND, UNSURE, WRITING, Answer
from ..senses import Finder
from ..spans import Span, shared, subtracted
from ..uncertainty import Doubts, footage_warning
from ..video import stop_if_cancelled
from .combining import Combiner
from .everywhere import word_leaves
from .evidence import Evidence, exact, trimmed
from .looking import NO_LOOK
from .marking import Marking
from .options import Options
from .question import Question
from .replies import SCENES, reply

USUAL_VERDICTS = (0.2, 0.85)  # For a checkpoint that has none fitted.
LEAST_RUNNER_UP = 0.1  # Beside occurrences, a guess is listed from this relevance.
QUOTATION_WORDS = 3  # From so many, words that are said or written just as typed are what was meant.
QUICK_TO_READ = 180  # Seconds. A longer video's writing is read for a bare name only if that is asked for.
CURVES = ("aleatoric_curve", "epistemic_curve", "head_aleatoric", "head_epistemic")
SKIMMED = "This is from a quick first reading of the video, which can miss a short moment."
UNFINISHED = "Only part of the video has been read, so its end, or the last time, may be still to come."
TAKEN_WHOLE = "Read as “{}”, it does not fit this video, so the sentence is taken whole, as a description."
STANDS_IN = "That itself was not seen, so this is only where the picture fits the words."
NOT_SEARCHED = "It could not be searched for as “{}”. {}"
NEEDS_LOOK = "This is the moment. To answer the question, take the second look: Look closer, or verify."


@dataclass(frozen=True)
class Choice:
    reading: Reading
    evidence: Evidence


def read_query(text: str, options: Options, finder: Finder) -> Query:
    if options.literal:
        whole = normalise(text)
        return Query((Reading(Seen(whole)),), "", (), wording_warnings(text, [whole]), None)
    return read(text, lambda words: finder.encode(normalise(words)).pieces)


def decide(
    question: Question, text: str, query: Query, marking: Marking, within: Span | None = None
) -> Answer:
    """With `within`, only what lies in that stretch is answered for."""
    video, plan = question.video, query.readings[0].plan
    choice = _choose(question, _readings(question, text, query), marking)
    evidence, chosen = choice.evidence, choice.reading.plan
    if within is not None:
        evidence = evidence.with_moments(
            trimmed(m, within) for m in evidence.moments if shared(m.span, within)
        )
    if marking.marked:
        wants_one = isinstance(chosen, Nth) or (isinstance(chosen, Lasting) and bool(chosen.extreme))
        evidence = marking.obeyed(evidence, video, only=wants_one).noted(marking.note(video))
    notes = [*evidence.notes, *query.warnings]
    if video.partial and not video.skimmed and looks_to_the_end(plan):
        notes.append(UNFINISHED)
    understood = evidence.reading or str(chosen or "the whole video")
    if query.dates:
        understood += f", filmed {query.dates}"
    if query.slips:
        understood += f" ({', '.join(query.slips)})"
    if not evidence.moments and marking.marked:
        rest = subtracted((0, video.duration), marking.of(video).wrong)[:1]
        evidence = replace(evidence, moments=tuple(exact(*span, 0.0) for span in rest))
    is_meant = choice.reading.role is Role.PLAUSIBLE
    answer = answer_of(replace(evidence, notes=tuple(notes)), question, text, understood, is_meant)
    answer = replace(answer, marked=bool(marking.marked))
    wanted = SCENES if isinstance(chosen, Overview) else query.wanted
    if wanted == GUESS and answer.found:
        return _with_guess(answer, question)
    return replace(answer, reply=reply(wanted, answer))


def _readings(question: Question, text: str, query: Query) -> list[Reading]:
    readings, whole = list(query.readings), Seen(normalise(text))
    by_words = word_leaves(whole.text, question.context, question.options)
    if readings[:2] == [Reading(Written(whole.text)), Reading(whole)]:  # It is a bare name.
        is_quick = question.crowd.seconds <= QUICK_TO_READ and question.context.has_pictures
        return readings if is_quick and WRITING not in by_words else readings[1:]
    if readings[0].plan != whole and len(whole.text.split()) >= QUOTATION_WORDS:
        # The grammar takes a line of dialogue apart, and mends its names, so it is also tried as typed.
        return [*(Reading(leaf, Role.UNLIKELY) for leaf in by_words.values()), *readings]
    return readings


def _choose(question: Question, readings: Sequence[Reading], marking: Marking) -> Choice:
    """The first reading that is found. If none is, the first that was meant and fits the video."""
    threshold, tried, failures = question.options.threshold, list[Choice](), dict[str, DDMError]()
    for reading in readings:
        may_miss = bool(failures) or any(each.evidence.may_miss for each in tried)
        if (reading.role is Role.STAND_IN and not may_miss) or (
            reading.role is Role.UNLIKELY and (tried or failures)
        ):
            continue
        try:
            evidence = _evidence(question, reading.plan, marking)
        except (ModelError, VideoError) as error:
            stop_if_cancelled()
            if reading.role is not Role.UNLIKELY:
                failures[NOT_SEARCHED.format(reading.plan, error)] = error
            continue
        evidence = evidence.noted(*failures)
        if evidence.presence >= threshold:
            if reading.role is Role.STAND_IN:
                return Choice(reading, replace(evidence, calibrated=False).noted(STANDS_IN))
            unmet = (TAKEN_WHOLE.format(each.reading.plan) for each in tried if each.evidence.unmet)
            return Choice(Reading(reading.plan), evidence.noted(*unmet))
        if reading.role is Role.STAND_IN and tried:  # Nor does the picture fit, so nothing was missed.
            tried[0] = replace(tried[0], evidence=replace(tried[0].evidence, may_miss=bool(failures)))
        elif reading.role is not Role.UNLIKELY:
            tried.append(Choice(reading, replace(evidence, may_miss=evidence.may_miss or bool(failures))))
    if not tried:
        raise next(iter(failures.values()))
    return min(tried, key=lambda each: each.evidence.unmet)


def _evidence(question: Question, plan: Plan | None, marking: Marking) -> Evidence:
    subject = next(leaves(plan), None) if marking.marked and _has_subject(plan) else None

    def ask(leaf: Leaf) -> Evidence:
        return marking.ask(question, leaf) if leaf == subject else question.ask(leaf)

    return Combiner(question.video, ask, question.options.threshold).evidence(plan)


def _has_subject(plan: Plan | None) -> bool:
    """Whether its moments are some of one leaf's: those of "the last dog" are, but not the shot after it."""
    return isinstance(plan, Leaf) or (
        plan is not None and not hasattr(plan, "other") and _has_subject(plan.of)
    )


def answer_of(
    evidence: Evidence, question: Question, text: str, understood: str, is_meant: bool = True
) -> Answer:
    """Evidence for something that was not quite meant is never surer than "unsure"."""
    video, finder, threshold = question.video, question.context.finder, question.options.threshold
    calibration, occurrences = finder.checkpoint.calibration, evidence.occurrences(threshold)
    moments = evidence.moments or (replace(exact(0, video.duration, 0.0), source=evidence.source),)
    moments = moments[:1] + tuple(
        m
        for n, m in enumerate(moments[1:])
        if m.relevance >= LEAST_RUNNER_UP or (n < 2 and evidence.presence < 0.5) or m in occurrences
    )
    absent_under, found_from = (calibration and calibration.verdicts) or USUAL_VERDICTS
    verdict = UNSURE
    if evidence.presence >= max(found_from, threshold) and is_meant:
        verdict = FOUND
    elif evidence.presence < min(absent_under, threshold) and not evidence.may_miss and _is_all_read(video):
        verdict = ABSENT

    notes = [*evidence.notes, finder.note, *video.warnings]
    if video.skimmed:
        notes.append(SKIMMED)
    if calibration and evidence.doubts:
        notes.insert(0, footage_warning(finder.signs(video), calibration))
    doubts = evidence.doubts or Doubts(0.0, 0.0, dict.fromkeys(CURVES, np.zeros(len(video.features))))
    curves = doubts.curves | {"saliency": evidence.curve(video)}
    rounded: dict[str, Any] = {name: tuple(x.astype(float).round(4).tolist()) for name, x in curves.items()}
    return Answer(
        query=text,
        understood=understood,
        duration=video.duration,
        verdict=verdict,
        found=bool(occurrences),
        presence=evidence.presence,
        threshold=threshold,
        moments=moments,
        occurrences=tuple(occurrences),
        level=question.options.level,
        aleatoric=doubts.aleatoric,
        epistemic=doubts.epistemic,
        warnings=tuple(dict.fromkeys(filter(None, notes))),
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


def _is_all_read(video: VideoIndex) -> bool:
    return not video.partial and (video.recording is None or video.recording.picture_tracks == 1)


def _with_guess(answer: Answer, question: Question) -> Answer:
    """With the second look's reply to a question about the best moment's best frame."""
    senses, note = question.context.senses, NEEDS_LOOK
    if question.options.verify:
        try:
            guess = senses.second_look.reply(
                senses.tracks, question.video, answer.moments[0].peak, normalise(answer.query)
            )
            return replace(answer, reply=reply(GUESS, answer, guess))
        except DDMError as error:
            note = NO_LOOK.format(error)
    return replace(answer, warnings=tuple(dict.fromkeys((note, *answer.warnings))))
