"""The one path from an index and a sentence to a prediction. Serving, training and evaluation all take it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..backbones import EncodedText
from ..index import VideoIndex
from .candidates import Candidate, rank_spans
from .tuning import Tuning
from .windows import ClipScores, score_clips

if TYPE_CHECKING:
    from ..checkpoint import Checkpoint

MOST_CANDIDATES = 20
BENCHMARK_IOU, BENCHMARK_SPANS = 0.7, 10


@dataclass(frozen=True)
class Prediction:
    """What the network makes of one question. Nothing in it is calibrated."""

    video: VideoIndex
    text: EncodedText
    scores: ClipScores
    tuning: Tuning

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Best first, and none overlaps another."""
        return self._ranked(0.0, MOST_CANDIDATES)

    def benchmark_spans(self) -> np.ndarray:
        """(K, 3) start, end and score, in seconds and best first. They may overlap, as benchmarks allow."""
        ranked, step = self._ranked(BENCHMARK_IOU, BENCHMARK_SPANS), self.video.clip_seconds
        return np.array([(span.start * step, span.end * step, span.score) for span in ranked])

    def _ranked(self, overlap: float, limit: int) -> list[Candidate]:
        length = self.video.duration / self.video.clip_seconds
        return rank_spans(self.scores, length, self.tuning, overlap, limit)


def predict(model: "Checkpoint", video: VideoIndex, text: EncodedText, attention: bool = False) -> Prediction:
    scores = score_clips(model.network, model.normalise(video.features), text, model.tuning, attention)
    return Prediction(video, text, scores, model.tuning)
