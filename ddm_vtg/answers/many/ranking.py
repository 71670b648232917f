"""One ranking of moments across many videos. One video is the smallest case of it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ...errors import DDMError
from ...index import VideoIndex
from ...query import Dates, Query, Role, Written, normalise
from ...results import FOUND, UNSURE, Answer, Hit
from ...senses import Context
from ...video import stop_if_cancelled
from ..chances import Crowd
from ..choosing import QUICK_TO_READ
from ..deciding import answer_of, decide, read_query
from ..everywhere import word_leaves
from ..evidence import Evidence
from ..marking import Marking
from ..options import Options
from ..question import Question
from ..replies import reply
from .shortlist import best_of, shortlist

LOOKED_AT = 5  # The second look is taken at this many of the leading videos.
OTHER_DATE = "This video was filmed on {0.day} {0:%B %Y}, and not {1}."
NO_DATE = "No date of filming is known for {}, so {}."


def rank_videos(
    contexts: Sequence[Context],
    text: str,
    options: Options,
    marking: Marking,
    top: int | None = None,
    only: VideoIndex | None = None,
) -> list[tuple[VideoIndex, Answer]]:
    """The answers of the `top` likeliest videos, or that of the `only` one that is wanted among them all."""
    query = read_query(text, options, contexts[0].finder)
    searched, note = _by_date(contexts, query.dates)
    if not searched:
        return [(each.video, _off_date(each, text, query, options, note)) for each in contexts[:top]]
    if only is not None and all(each.video is not only for each in searched):
        return [(only, _off_date(next(x for x in contexts if x.video is only), text, query, options, note))]
    scenes = sum(each.finder.signs(each.video).scenes for each in searched)
    crowd = Crowd(scenes, sum(each.video.duration for each in searched))
    questions = [Question(replace(each, scenes=scenes), options, crowd) for each in searched]
    questions = _likeliest(questions, text, query, marking, top or len(questions), only)

    def answer(question: Question) -> Answer:
        stop_if_cancelled()
        return _dated(decide(question, text, query, marking), query, question.video, note)

    wanted = [each for each in questions if only is None or each.video is only]
    if len(wanted) == 1:
        return [(wanted[0].video, answer(wanted[0]))]
    answers = {each: answer(each.without_looks()) for each in wanted}
    kept = sorted(answers, key=lambda each: -answers[each].presence)[:top]
    for each in kept[:LOOKED_AT] if options.verify else ():
        answers[each] = answer(each)
    return [(each.video, answers[each]) for each in kept]


def ranked(answers: Sequence[tuple[VideoIndex, Answer]]) -> list[Hit]:
    hits = [Hit(video, answer, moment) for video, answer in answers for moment in answer.moments]
    return sorted(hits, key=lambda hit: -hit.moment.relevance)


def _likeliest(
    questions: list[Question], text: str, query: Query, marking: Marking, top: int, only: VideoIndex | None
) -> list[Question]:
    """The `top` for each reading by the picture, and as many by a right mark or by words."""
    if len(questions) <= top:
        return questions
    chosen, options = {each for each in questions if each.video is only}, questions[0].options
    plans = query.plans(Role.PLAUSIBLE)
    if query.is_name and questions[0].crowd.seconds > QUICK_TO_READ:  # The writing is then not read unasked.
        plans = [plan for plan in plans if not isinstance(plan, Written)]
    for plan in plans:
        shortlisted = shortlist(questions, plan, top)
        if shortlisted is None:
            return questions
        chosen.update(shortlisted)
    if any(marked.right for marked in marking.marked):
        chosen.update(each for each in questions if marking.of(each.video).right)
        alike = {each: marking.look_alikes(each, "right").presence for each in questions}
        chosen.update(each for each in best_of(alike, top) if alike[each] >= options.threshold)
    if options.everywhere:
        worded = {each: _by_words(each, normalise(text)) for each in questions}
        chosen.update(each for each in best_of(worded, top) if worded[each] >= options.threshold)
    return [each for each in questions if each in chosen]


def _by_words(question: Question, text: str) -> float:
    best = 0.0
    for leaf in word_leaves(text, question.context, question.options).values():
        with suppress(DDMError):  # The video's own answer will say so, if it is given.
            best = max(best, question.ask(leaf).presence)
        stop_if_cancelled()
    return best


def _by_date(contexts: Sequence[Context], dates: Dates | None) -> tuple[Sequence[Context], str]:
    """Those that were filmed then, and a note on those with no date. If none has one, all are searched."""
    if dates is None:
        return contexts, ""
    known = [(each, when) for each in contexts if (when := each.video.recorded)]
    if not known:
        videos = "this video" if len(contexts) == 1 else "any of these videos"
        return contexts, NO_DATE.format(videos, f"“{dates}” could not be checked")
    unknown = len(contexts) - len(known)
    note = NO_DATE.format(f"{unknown} of the {len(contexts)} videos", "only the others were searched")
    return [each for each, when in known if when in dates], note if unknown else ""


def _dated(answer: Answer, query: Query, video: VideoIndex, note: str) -> Answer:
    if not note:
        return answer
    answer = replace(answer, warnings=(note, *answer.warnings))
    if video.recorded or answer.verdict != FOUND:
        return answer
    answer = replace(answer, verdict=UNSURE)
    return replace(answer, reply=reply(query.wanted, answer) or answer.reply)


def _off_date(context: Context, text: str, query: Query, options: Options, note: str) -> Answer:
    when = context.video.recorded
    evidence = Evidence(
        notes=(OTHER_DATE.format(when, query.dates), note) if when else (note,), may_miss=not when
    )
    understood = query.understood_as(query.readings[0].plan)
    answer = answer_of(evidence, Question(context, options), text, understood)
    return replace(answer, reply=reply(query.wanted, answer))
