"""What the product is compared with: the backbone's own cosines, with no network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from ddm_vtg.backbones import LOGIT_SCALE, SMALL, WINDOWS, load_codebook, unit
from ddm_vtg.index import Rows, VideoIndex
from ddm_vtg.model import cell_logits
from ddm_vtg.spans import Span, runs

BEST_SECONDS, SMOOTHING = 3, 3
SHARE_OF_THE_WAY = 0.6  # From the median to the best.

Curve = Callable[[Rows, np.ndarray], np.ndarray]
"""From a video's rows and a sentence of length 1 to a score for each second."""


class Guess(NamedTuple):
    score: float
    """Of the video: the mean of its best seconds."""
    spans: list[Span]
    """The best first."""


def cosines(rows: Rows, sentence: np.ndarray) -> np.ndarray:
    return unit(rows.features) @ sentence


def six_cues(rows: Rows, sentence: np.ndarray) -> np.ndarray:
    """(L, 6): the whole frame, its best window and its best small cell, each with and without rivals."""
    assert rows.cells is not None
    whole, logits = LOGIT_SCALE * cosines(rows, sentence), cell_logits(rows.cells, sentence[None])[:, 0]
    parts = [x[:, part].max(1) for x in (logits, logits - rows.cells["rivals"]) for part in (WINDOWS, SMALL)]
    return np.stack([whole, whole - load_codebook().rivals(unit(rows.features)), *parts], 1)


@dataclass(frozen=True)
class SixWeights:
    weights: np.ndarray

    @classmethod
    def fitted(cls, photos: Sequence[Rows], things: np.ndarray, shown: np.ndarray) -> "SixWeights":
        """`things` is (K, D), and `shown` (photos, K), with -1 where that is not known."""
        from sklearn.linear_model import LogisticRegression

        every = Rows.joined(photos)
        table = np.stack([six_cues(every, thing) for thing in things], 1)
        return cls(LogisticRegression(max_iter=500).fit(table[shown >= 0], shown[shown >= 0]).coef_[0])

    def __call__(self, rows: Rows, sentence: np.ndarray) -> np.ndarray:
        return six_cues(rows, sentence) @ self.weights


def guess(curve: np.ndarray, video: VideoIndex) -> Guess:
    """Its spans are the seconds of the smoothed curve that stand well above the median."""
    smooth, step = uniform_filter1d(curve, SMOOTHING, mode="nearest"), video.clip_seconds
    level = np.median(smooth) + SHARE_OF_THE_WAY * (smooth.max() - np.median(smooth))
    ranked = sorted(runs(smooth >= min(level, smooth.max())), key=lambda run: -smooth[slice(*run)].max())
    spans = [(first * step, min(stop * step, video.duration)) for first, stop in ranked]
    return Guess(float(np.sort(curve)[-BEST_SECONDS:].mean()), spans)
