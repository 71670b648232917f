"""One ranking of moments across many videos."""

from collections.abc import Sequence
from dataclasses import replace

from ..index import VideoIndex
from ..results import Answer, Hit
from ..senses import Asked
from .judging import Judge
from .question import Question

LOOKED_AT = 5  # The second look is taken at this many of the leading videos.


def rank_videos(each: Sequence[Asked], query: str, judge: Judge, literal: bool) -> list[Answer]:
    """An answer for each. Among videos a moment is right only if its video is, so presence weighs on it."""
    scenes = sum(asked.finder.signs(asked.video).scenes for asked in each)

    def answer(asked: Asked, verify: bool) -> Answer:
        found = Question(replace(asked, scenes=scenes, verify=verify)).find(query, literal)
        share = found.evidence.presence if len(each) > 1 else 1
        return judge.answer(*found._replace(evidence=found.evidence.weighed(lambda chance: chance * share)))

    answers = [answer(asked, False) for asked in each]
    for n in sorted(range(len(each)), key=lambda n: -answers[n].presence)[:LOOKED_AT]:
        answers[n] = answer(each[n], True) if each[n].verify else answers[n]
    return answers


def ranked(answers: Sequence[tuple[VideoIndex, Answer]]) -> list[Hit]:
    """What is found comes first, and then the most confident."""
    hits = [Hit(video, answer, moment) for video, answer in answers for moment in answer.moments]
    return sorted(hits, key=lambda hit: (not hit.answer.found, -hit.moment.confidence))
