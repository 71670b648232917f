"""The work that answers the question for the open video, and which of its moments is the chosen one."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ddm_vtg.answers import Offer, Options, offers
from ddm_vtg.errors import QueryError
from ddm_vtg.grounder import aim
from ddm_vtg.index import VideoIndex
from ddm_vtg.results import Answer, Moment, on_show
from ddm_vtg.spans import Span, iou

from ..server.state import Question
from ..server.videos import Video
from ..server.visit import Visit
from ..server.work import Job, Slot
from ..tabs.asking import Asking, calls_for_look
from .speech import TRANSCRIPT

ANSWER = Slot[Answer]("answer")
SECOND_LOOK = Slot[Answer]("second look")
OFFERS = Slot[tuple[Offer, ...]]("offers")
SAME_MOMENT = 0.5  # The IoU from which a moment whose edges have moved is still the same one.


def shown(visit: Visit) -> Job[Answer]:
    """The job whose answer is on show."""
    return visit.work[SECOND_LOOK] if visit.work[SECOND_LOOK].value else visit.work[ANSWER]


def answered(visit: Visit) -> tuple[Question, Answer]:
    question, answer = visit.state.question, shown(visit).value
    if question is None or answer is None:
        raise QueryError("There is no answer yet: ask for a moment first.")
    return question, answer


def moment_near(answer: Answer, span: Span) -> Moment | None:
    """The listed moment that was at these times when the visitor pressed it."""
    listed = on_show(answer)
    overlaps = iou(np.array([span]), np.array([moment.span for moment in listed]))[0]
    return listed[int(overlaps.argmax())] if overlaps.max() >= SAME_MOMENT else None


def chosen_moment(question: Question, answer: Answer) -> Moment:
    """The best, until another is chosen, and again if that one is no longer listed."""
    return (question.chosen and moment_near(answer, question.chosen)) or answer.moments[0]


def photo_of(visit: Visit, question: Question) -> Path:
    return visit.folder / question.like


def like_photo(visit: Visit, question: Question, asking: Asking, indexes: list[VideoIndex]) -> list[Answer]:
    """The answer for each index, where the question is a photo."""
    if not (photo := photo_of(visit, question)).is_file():
        raise QueryError("The picture that you asked with is no longer on the server: choose it again.")
    model = visit.host.models.get()
    answers = (model.find_like(x, photo, level=asking.level, strictness=asking.strictness) for x in indexes)
    return [replace(answer, query=question.query, understood="") for answer in answers]


def plan_answer(visit: Visit, video: Video, question: Question) -> None:
    asking, models = Asking.of(visit), visit.host.models

    def ask(index: VideoIndex, verify: bool = False) -> Answer:
        if question.like:
            return like_photo(visit, question, asking, [index])[0]
        # The more that is searched, the more chances there are of a look-alike, so the others count too.
        others = [x for each in visit.searched if each is not video and (x := each.widest)]
        options = asking.options(question.query, verify, question.literal)
        right, wrong = options.pop("right"), options.pop("wrong")
        chosen = Options.checked(**options)
        return models.get().answers([index, *others], question.query, chosen, right, wrong, only=index)[0][1]

    def answers(job: Job[Answer]) -> Iterator[Answer]:
        skims = not video.complete and not question.like
        directions = aim(models.get(), question.query, question.literal) if skims else None
        yield from map(ask, video.growing(lambda: job.wanted, directions))

    def second_look(job: Job[Answer]) -> Answer:
        return ask(video.so_far(lambda: job.wanted), verify=True)

    origin = (video.upload, question.query, question.like, question.literal, asking)
    is_transcribed = visit.state.transcript and visit.work[TRANSCRIPT].value is not None
    again = (video.starts, visit.marks.of(question.query), is_transcribed, visit.state.subfolder)
    others_read = sum(each.widest is not None for each in visit.searched if each is not video)
    key, quick = visit.work.need(ANSWER, origin, answers, again, later=others_read).latest
    if quick is None:
        return
    if not question.like and not question.literal and (index := video.widest):
        visit.work.need(OFFERS, origin, lambda _: offers(models.get().senses, index, quick), again=key)
    if calls_for_look(visit.state, quick):
        visit.work.need(SECOND_LOOK, key, second_look)
