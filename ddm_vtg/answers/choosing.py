"""Choose which of a query's readings holds, by the evidence for each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..errors import DDMError, ModelError, VideoError
from ..query import Leaf, Overview, Pair, Plan, Query, Role, Seen, normalise
from ..results import WRITING
from ..video import stop_if_cancelled
from .combining import Combiner
from .everywhere import tracks_to_search, word_leaves
from .evidence import Evidence
from .marking import Marking
from .overview import overview
from .question import Question

QUOTATION_WORDS = 3  # From so many, words that are said or written just as typed are what was meant.
QUICK_TO_READ = 180  # Seconds. A longer video's writing is read for a bare name only if that is asked for.
TAKEN_WHOLE = "The sentence was taken as a plain description, since “{}” does not fit this video."
STANDS_IN = "Exactly that was not seen, so this is only where the picture fits the words."
NOT_SEARCHED = "One reading of the sentence ({}) could not be searched for. {}"
NAME_UNSEARCHED = "If this is a name, it may be written on screen, and the writing was not searched."


@dataclass(frozen=True)
class Choice:
    plan: Plan | None
    evidence: Evidence
    error: DDMError | None = None
    """Why it could not be searched for."""


def choose(question: Question, text: str, query: Query, marking: Marking) -> Choice:
    """The first reading that is found. If none is, the first that fits the video."""
    if query.is_name:
        return _by_name(question, query, marking)
    for leaf in _as_typed(question, text, query):
        choice = _attempt(question, leaf, marking)
        if question.finds(choice.evidence):
            return choice

    tried: list[Choice] = []
    for plan in query.plans(Role.PLAUSIBLE):
        choice = _attempt(question, plan, marking)
        if question.finds(choice.evidence):
            return _in_place_of(tried, choice)
        tried.append(choice)
    choice = _fittest(tried)
    stand_ins = query.plans(Role.STAND_IN)
    if choice.evidence.may_miss and stand_ins:
        return _or_stand_in(question, choice, _attempt(question, stand_ins[0], marking))
    if choice.error:
        raise choice.error
    return choice


def _as_typed(question: Question, text: str, query: Query) -> list[Leaf]:
    """The whole query as words that are said or written, since the grammar takes a line of dialogue apart."""
    whole = normalise(text)
    if query.readings[0].plan == Seen(whole) or len(whole.split()) < QUOTATION_WORDS:
        return []
    return list(word_leaves(whole, question.context, question.options).values())


def _by_name(question: Question, query: Query, marking: Marking) -> Choice:
    """Where the name is written, or else what the picture shows of it, as "Tower Bridge" may be."""
    written, seen = query.plans(Role.PLAUSIBLE)
    is_quick = question.crowd.seconds <= QUICK_TO_READ and question.context.has_pictures
    if is_quick or WRITING in tracks_to_search(question.context, question.options):
        choice = _attempt(question, written, marking)
        if question.finds(choice.evidence):
            return choice
        if not choice.evidence.may_miss:
            return Choice(seen, _evidence(question, seen, marking))
    evidence = replace(_evidence(question, seen, marking), may_miss=True, may_mislead=True)
    return Choice(seen, evidence.noted(NAME_UNSEARCHED))


def _in_place_of(tried: Sequence[Choice], choice: Choice) -> Choice:
    """A reading that is found, with what became of the likelier ones."""
    evidence = choice.evidence.noted(*_failures(tried))
    for each in tried:
        if each.evidence.unmet:
            evidence = evidence.noted(TAKEN_WHOLE.format(each.plan))
        elif isinstance(choice.plan, Seen):  # The likelier reading made sense, so this may be a fluke.
            evidence = replace(evidence, may_mislead=True).noted(STANDS_IN)
    return Choice(choice.plan, evidence)


def _fittest(tried: Sequence[Choice]) -> Choice:
    """Of readings that were all not found. If any of them may have missed it, so may the answer."""
    choice = min(tried, key=lambda each: (each.error is not None, each.evidence.unmet))
    evidence = replace(choice.evidence, may_miss=any(each.evidence.may_miss for each in tried))
    return replace(choice, evidence=evidence.noted(*_failures(tried)))


def _or_stand_in(question: Question, meant: Choice, stand_in: Choice) -> Choice:
    """What was meant may have been missed, so the picture has a say."""
    if question.finds(stand_in.evidence):
        evidence = replace(stand_in.evidence, calibrated=False, may_mislead=True)
        return Choice(stand_in.plan, evidence.noted(STANDS_IN, *_failures([meant])))
    may_miss = meant.error is not None or not question.rules_out(stand_in.evidence)
    return Choice(meant.plan, replace(meant.evidence, may_miss=may_miss))


def _failures(tried: Sequence[Choice]) -> list[str]:
    return [NOT_SEARCHED.format(each.plan, each.error) for each in tried if each.error]


def _attempt(question: Question, plan: Plan | None, marking: Marking) -> Choice:
    try:
        return Choice(plan, _evidence(question, plan, marking))
    except (ModelError, VideoError) as error:
        stop_if_cancelled()
        return Choice(plan, Evidence(may_miss=True), error)


def _evidence(question: Question, plan: Plan | None, marking: Marking) -> Evidence:
    if isinstance(plan, Overview):
        return overview(question)
    subject = _subject(plan)

    def ask(leaf: Leaf) -> Evidence:
        if marking.marked and leaf == subject:
            return marking.ask(question, leaf)
        return question.ask(leaf)

    return Combiner(question.video, ask, question.options.threshold).evidence(plan)


def _subject(plan: Plan | None) -> Leaf | None:
    """What marks are about: the dog of "the last dog". "The shot after the dog" has no such leaf."""
    if plan is None or isinstance(plan, Pair):
        return None
    return plan if isinstance(plan, Leaf) else _subject(plan.of)
