"""Under a fixed camera, the stretches in which something is there, between those of the empty scene.

The network ranks the few best seconds of such a video. These say how far each visit reaches.
"""

import itertools
from collections.abc import Sequence

import numpy as np

SHORTEST_SHOT = 15  # Clips.
SAMPLES = 200  # Frames that are tried as the empty scene.
RETURNS = 3  # It must be seen this many separate times.
NEAR = 0.4  # A frame shows it if it is within this share of how far the shot's frames stray from it.


def find_visits(frames: np.ndarray, shots: Sequence[float]) -> list[np.ndarray]:
    """For each shot that has an empty scene, (K, 2) clips: it and the visits, in turn.

    `shots` is in clips.
    """
    found = []
    for first, stop in itertools.pairwise([0, *(round(shot) for shot in shots), len(frames)]):
        if stop - first < SHORTEST_SHOT:
            continue
        shot = frames[first:stop]
        distances = 1 - shot[:: -(-len(shot) // SAMPLES)] @ shot.T
        near = distances < NEAR * np.quantile(distances, 0.9, axis=1, keepdims=True)
        returns = (near[:, 1:] & ~near[:, :-1]).sum(1) + near[:, 0]
        tightness = (
            (distances * near).sum(1)
            / np.maximum(near.sum(1), 1)
            / (np.quantile(distances, 0.9, axis=1) + 1e-6)
        )
        empty = int(np.argmax(returns * (1 - tightness / NEAR)))
        if returns[empty] >= RETURNS:
            edges = first + np.array([0, *np.flatnonzero(np.diff(near[empty])) + 1, len(shot)])
            found.append(np.stack([edges[:-1], edges[1:]], 1))
    return found
