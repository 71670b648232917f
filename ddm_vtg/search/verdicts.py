"""Answers that the network has no part in, and the verdict that every answer gets last."""

from collections.abc import Sequence
from dataclasses import replace

from ..index import VideoIndex
from ..results import Answer, Moment
from ..uncertainty import threshold_at

NEAREST_GUESSES = 3


def plain_answer(
    video: VideoIndex, level: float, ranked: Sequence[Moment] = (), presence: float = 0.0
) -> Answer:
    """`ranked` is best first. Those nearly as confident as the best, or over a half, are occurrences."""
    whole = (0.0, video.duration)
    ranked = ranked or [Moment(*whole, 0.0, whole, whole)]
    sure = [
        m for m in ranked if m.confidence >= min(max(0.5, 0.8 * ranked[0].confidence), ranked[0].confidence)
    ]
    flat = (0.0,) * len(video.features)
    return Answer(
        query="",
        duration=video.duration,
        found=False,
        presence=round(presence, 4),
        threshold=0.5,
        moments=tuple(
            m
            for n, m in enumerate(ranked)
            if m.confidence >= 0.25 or n < (1 if presence >= 0.5 else NEAREST_GUESSES)
        ),
        level=level,
        aleatoric=0.0,
        epistemic=0.0,
        warnings=video.warnings,
        clip_seconds=video.clip_seconds,
        saliency=flat,
        aleatoric_curve=flat,
        epistemic_curve=flat,
        head_aleatoric=flat,
        head_epistemic=flat,
        partial=video.partial,
        occurrences=tuple(sorted(sure, key=lambda m: m.start)),
        shots=video.known_shots,
        recording=video.recording,
    )


def judged(answer: Answer, query: str, understood: str, strictness: float) -> Answer:
    threshold = threshold_at(strictness)
    found = answer.presence >= threshold
    answer = replace(answer, query=query, understood=understood, threshold=threshold, found=found)
    return answer if found else replace(answer, occurrences=())


def noted(answer: Answer, *notes: str) -> Answer:
    return replace(answer, warnings=tuple(dict.fromkeys([*notes, *answer.warnings])))
