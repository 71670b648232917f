"""A few things to ask of a video: everyday sights that it really shows, each in another scene."""

import numpy as np

from ..backbones import load_sights, unit
from ..senses import Asked, seen

TRIED, SURE, LIKELY = (
    10,
    0.9,
    0.5,
)  # Sentences put to the network; the presence and confidence that they need.
SAME_SCENE = 0.85  # The cosine of two frames.


def suggestions(asked: Asked, count: int = 3) -> list[str]:
    """In time order. There are none for a backbone that `scripts/make_banks.py` has not been run for."""
    if (stored := load_sights(asked.video.backbone)) is None:
        return []
    sights, vectors = stored.sentences, stored.everyday
    rows, step = unit(asked.video.features), asked.video.clip_seconds
    scores, chosen = rows @ (vectors - vectors.mean(0)).T, dict[str, float]()
    scores = np.minimum(scores, np.vstack([scores[1:], scores[-1:]]))  # A single frame is too brief.
    for _ in range(TRIED):
        row, sight = np.unravel_index(scores.argmax(), scores.shape)
        if len(chosen) == count or scores[row, sight] < 0:
            break
        evidence, scores[:, sight] = seen(asked, sights[sight]), -1
        best = evidence.moments[0]
        if evidence.presence >= SURE and best.confidence >= LIKELY and best.start not in chosen.values():
            chosen[sights[sight]] = best.start
            scores[rows @ rows[row] > SAME_SCENE] = -1
            for m in evidence.occurrences:
                scores[round(m.start / step) : round(m.end / step)] = -1
    return sorted(chosen, key=chosen.__getitem__)
