"""A compact copy of a video's whole-frame vectors, by which hundreds of hours are scanned at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..backbones import load_codebook, unit

SAME_SCENE = 0.8  # The cosine from which two frames show one scene.
SCENE_SAMPLES = 256
CLIPS_A_SCENE = 8  # About how long a scene of edited footage lasts.
ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class Outline:
    codes: np.ndarray
    """(L, CODE_SIZE) int8, as a cell's."""
    rivals: np.ndarray
    """(L,)"""
    scenes: float

    @classmethod
    def of(cls, features: np.ndarray) -> Self:
        codebook = load_codebook()
        parts = [
            unit(features[first : first + ROWS_AT_ONCE]) for first in range(0, len(features), ROWS_AT_ONCE)
        ]
        codes = np.concatenate([codebook.codes(frames).astype(np.int8) for frames in parts])
        rivals = np.concatenate([codebook.rivals(frames) for frames in parts])
        return cls(codes, rivals.astype(np.float16), count_scenes(features))


def count_scenes(features: np.ndarray) -> float:
    """About how many different things a video shows, from an even sample of its frames."""
    count = min(SCENE_SAMPLES, len(features))
    frames = unit(features[np.linspace(0, len(features) - 1, count).astype(int)])
    alike = np.maximum((frames @ frames.T > SAME_SCENE).sum(1), 1)
    # A scene that the sample met only once stands for others that it passed over.
    passed_over = (alike == 1).sum() * max(len(features) / count / CLIPS_A_SCENE - 1, 0)
    return float((1 / alike).sum() + passed_over)
