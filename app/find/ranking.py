"""The question, put to several videos: the best answer of each, in one ranking."""

from dataclasses import replace

from ddm_vtg.results import Answer

from ..server.state import Question
from ..server.videos import Video
from ..server.visit import Visit
from ..server.work import Job, Slot
from ..tabs.asking import Asking
from .answers import ANSWER, like_photo

Ranking = dict[Video, Answer]
"""The best first. It holds the videos in which something is found, or else a few nearest guesses."""
RANKING = Slot[Ranking]("ranking")
TOP, GUESSES = 60, 3


def ranking_on_show(visit: Visit) -> Ranking:
    """Without the videos that have gone since it was made."""
    here = visit.videos
    return {video: x for video, x in (visit.work[RANKING].value or {}).items() if video.upload.file in here}


def plan_ranking(visit: Visit, question: Question) -> None:
    videos, asking = visit.searched, Asking.of(visit)

    def rank(job: Job[Ranking]) -> Ranking:
        ranking = _rank(visit, question, asking, videos)
        best = next((video for video, answer in ranking.items() if answer.found), None)
        with visit.lock:
            now = visit.state.question
            if (
                best is not None
                and job.wanted
                and now
                and not now.opened
                and best.upload.file in visit.videos
            ):
                visit.show(best)
        return ranking

    # What belongs to the open video is left out, so that opening another does not empty the list.
    settings = replace(asking, subtitles=None, tracks=())
    origin = (question.query, question.like, question.literal, settings, visit.state.subfolder)
    again = (visit.marks.of(question.query), visit.state.tracks)
    read = hash(tuple((x.upload.file, x.complete, x.widest is None, x.subtitles_seen) for x in videos))
    key, answer = visit.work[ANSWER].latest
    visit.work.need(RANKING, origin, rank, again, later=(read, key if answer and answer.partial else ""))


def _rank(visit: Visit, question: Question, asking: Asking, videos: list[Video]) -> Ranking:
    if not (indexes := {index: video for video in videos if (index := video.widest)}):
        return {}
    if question.like:
        answers = dict(zip(indexes.values(), like_photo(visit, question, asking, list(indexes)), strict=True))
    else:
        options = asking.options(question.query, literal=question.literal)
        hits = visit.host.models.get().search(indexes, question.query, top=TOP, **options)
        answers = {indexes[hit.video]: hit.answer for hit in hits}
    ordered = sorted(answers, key=lambda video: -answers[video].presence)
    found = [video for video in ordered if answers[video].found]
    return {video: answers[video] for video in found[:TOP] or ordered[:GUESSES]}
