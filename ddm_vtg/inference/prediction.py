"""The one path from an index and a sentence to a prediction. Serving, training and evaluation all take it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..backbones import EncodedText, unit
from ..errors import ModelError
from ..index import VideoIndex
from ..model import Matches, Network
from .candidates import Candidate, rank_spans
from .tuning import Tuning
from .windows import ClipScores, score_clips

FEWEST_CANDIDATES = 20
BENCHMARK_IOU, BENCHMARK_SPANS = 0.7, 10


@dataclass(frozen=True)
class Model:
    """The part of a checkpoint that makes predictions."""

    network: Network
    backbone: str
    """The encoder whose features it reads; empty if it was trained on features of unknown origin."""
    clip_seconds: float = 1.0
    streams: dict[str, int] = field(default_factory=dict)
    """The name and the number of columns of each feature stream, in the order that they are joined."""
    tuning: Tuning = field(default_factory=Tuning)

    def normalise(self, features: np.ndarray) -> np.ndarray:
        """(L, D) features as stored, to what the network reads."""
        if features.ndim != 2 or features.shape[1] != self.network.config.video_dim or not len(features):
            raise ModelError(
                f"This checkpoint reads rows of {self.network.config.video_dim} features, "
                f"but was given an array of shape {features.shape}."
            )
        if not np.isfinite(features).all():
            raise ModelError("The video's features hold values that are not finite: index it again.")
        return normalise_streams(features, list(self.streams.values()))


def normalise_streams(features: np.ndarray, columns: list[int]) -> np.ndarray:
    """Give each stream's part of each row unit length."""
    if len(columns) < 2:
        return unit(features)
    return np.hstack([unit(stream) for stream in np.split(features, np.cumsum(columns)[:-1], axis=1)])


@dataclass(frozen=True)
class Prediction:
    """What the network makes of one question. Nothing in it is calibrated."""

    video: VideoIndex
    text: EncodedText
    scores: ClipScores
    tuning: Tuning

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Best first, and none overlaps another. Every likely span is among them, however many there are."""
        return self._ranked(0.0, FEWEST_CANDIDATES)

    def benchmark_spans(self) -> np.ndarray:
        """(K, 3) start, end and score, in seconds and best first. They may overlap, as benchmarks allow."""
        ranked, step = self._ranked(BENCHMARK_IOU, BENCHMARK_SPANS)[:BENCHMARK_SPANS], self.video.clip_seconds
        return np.array([(span.start * step, span.end * step, span.score) for span in ranked])

    def _ranked(self, overlap: float, count: int) -> list[Candidate]:
        length = self.video.duration / self.video.clip_seconds
        return rank_spans(self.scores, length, self.tuning, overlap, count)


def predict(
    model: Model,
    video: VideoIndex,
    text: EncodedText,
    things: Sequence[EncodedText] = (),
    attention: bool = False,
) -> Prediction:
    """`things` are those that the sentence names, if it says more than the name of one."""
    frames, matcher = model.normalise(video.features), model.network.matcher
    matches = None if matcher is None else Matches.of(matcher, video.rows, text, things)
    scores = score_clips(model.network, frames, text, model.tuning, attention, matches)
    return Prediction(video, text, scores, model.tuning)
