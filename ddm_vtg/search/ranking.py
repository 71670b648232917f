"""One ranking of moments across many videos."""

from collections.abc import Sequence
from dataclasses import replace

from ..results import Answer, Hit
from .question import Question

LOOKED_AT = 5  # The second look is taken at this many of the leading videos.


def rank_videos(questions: Sequence[Question], query: str, strictness: float, verify: bool) -> list[Hit]:
    """What is found comes first, and then the most confident."""
    scenes = sum(question.finder.signs(question.video).scenes for question in questions)

    def asked(question: Question, closely: bool) -> Answer:
        answer = replace(question, scenes=scenes, verify=closely).answer(query, strictness)
        return _weighed(answer) if len(questions) > 1 else answer

    answers = [asked(question, False) for question in questions]
    for n in sorted(range(len(answers)), key=lambda n: -answers[n].presence)[: LOOKED_AT * verify]:
        answers[n] = asked(questions[n], True)
    return ranked(
        [
            Hit(q.video, answer, m)
            for q, answer in zip(questions, answers, strict=True)
            for m in answer.moments
        ]
    )


def ranked(hits: Sequence[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (not hit.answer.found, -hit.moment.confidence))


def _weighed(answer: Answer) -> Answer:
    """Among videos, a moment is right only if its video is, so its confidence takes in the presence."""
    moments, occurrences = (
        tuple(replace(m, confidence=round(m.confidence * answer.presence, 4)) for m in each)
        for each in (answer.moments, answer.occurrences)
    )
    return replace(answer, moments=moments, occurrences=occurrences)
