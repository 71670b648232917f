"""One ranking of moments across many videos."""

from collections.abc import Sequence
from dataclasses import replace

from ..index import VideoIndex
from ..query import normalise
from ..results import Answer, Hit
from ..senses import EVEN, Asked
from ..video import stop_if_cancelled
from .aiming import aim_of
from .everywhere import by_words
from .judging import Judge
from .marking import Marking
from .question import reading_of

LOOKED_AT = 5  # The second look is taken at this many of the leading videos.


def rank_videos(
    each: Sequence[tuple[VideoIndex, Asked]],
    query: str,
    judge: Judge,
    literal: bool,
    marking: Marking,
    top: int | None = None,
    only: VideoIndex | None = None,
) -> list[Hit]:
    """Among videos a moment is right only if its video is, so presence weighs on it.

    A video's answer is the same with `top` as without, and if it is the `only` one that is answered for.
    """
    scenes = sum(asked.finder.signs(asked.video).scenes for _, asked in each)

    def answer(n: int, verify: bool) -> Answer:
        stop_if_cancelled()
        video, asked = each[n]
        found = marking.find(replace(asked, scenes=scenes, verify=verify), video, query, literal)
        share = found.evidence.presence if len(each) > 1 else 1
        weighed = found._replace(evidence=found.evidence.weighed(lambda chance: chance * share))
        return marking.answer(judge, weighed)

    top = top or len(each)
    own = [n for n, (video, _) in enumerate(each) if video is only]
    answers = {n: answer(n, False) for n in own or _likeliest(each, query, literal, marking, top)}
    kept = sorted(answers, key=lambda n: (not answers[n].found, -answers[n].moments[0].confidence))[:top]
    for n in sorted(sorted(kept), key=lambda n: -answers[n].presence)[:LOOKED_AT]:
        answers[n] = answer(n, True) if each[n][1].verify else answers[n]
    return ranked([(each[n][0], answers[n]) for n in sorted(kept)])


def _likeliest(
    each: Sequence[tuple[VideoIndex, Asked]], query: str, literal: bool, marking: Marking, top: int
) -> list[int]:
    """The `top` by the backbone, and as many by a right mark or by words. All, if the picture cannot tell."""
    every = list(range(len(each)))
    if len(each) <= top:
        return every
    chosen: set[int] = set()
    for finder in {asked.finder for _, asked in each}:  # Two backbones' scores do not compare.
        own = [n for n in every if each[n][1].finder is finder]
        aim = aim_of(reading_of(query, literal, finder).plan, finder)
        if not len(aim.directions):
            return every
        chosen.update(sorted(own, key=lambda n: -aim.score(each[n][0].features))[:top])
    if any(marked.right for marked in marking.marked):
        alike = [2.0 if marking.of(video).right else marking.pull(asked).up.max() for video, asked in each]
        chosen.update(sorted((n for n in every if alike[n] >= EVEN), key=lambda n: -alike[n])[:top])
    if each[0][1].everywhere:
        worded = [
            max((x.presence for x in by_words(asked, normalise(query))[0]), default=0) for _, asked in each
        ]
        chosen.update(sorted((n for n in every if worded[n] >= EVEN), key=lambda n: -worded[n])[:top])
    return sorted(chosen)


def ranked(answers: Sequence[tuple[VideoIndex, Answer]]) -> list[Hit]:
    """What is found comes first, and then the most confident."""
    hits = [Hit(video, answer, moment) for video, answer in answers for moment in answer.moments]
    return sorted(hits, key=lambda hit: (not hit.answer.found, -hit.moment.confidence))
