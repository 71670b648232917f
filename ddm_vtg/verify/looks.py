"""Which frames the verifier is shown, and its memory of them."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..backbones.hub import local_folder
from ..backbones.lazy import Shared
from ..inference import Prediction
from ..video import Limits, frames_at, stamp_of
from .verifier import DEFAULT_VERIFIER, Verifier

RIVAL = 0.3  # The second candidate is shown if it has this share of the best one's score.
APART = 2  # Clips. Otherwise the best one is shown again, if it has a clip this far from the first.
FRAMES_REMEMBERED = 2000  # About 100 kB each.

Frame = tuple[Path, tuple[int, int], float]
"""A file, its stamp and a time."""


class Look(NamedTuple):
    rank: int
    """Of the candidate that the frame is from."""
    score: float


def clips_to_show(prediction: Prediction) -> list[tuple[int, int]]:
    """Up to two, each after its candidate's rank: the best-matching clip of each leading candidate."""
    scores, (best, *others) = prediction.scores, prediction.candidates
    match = scores.saliency if scores.match is None else scores.match

    def ranked(clips: slice) -> list[int]:
        first = min(clips.start, len(match) - 1)
        return (first + np.argsort(-match[first : clips.stop], kind="stable")).tolist()

    first, *rest = ranked(best.clips)
    if others and others[0].score >= RIVAL * best.score:
        return [(0, first), (1, ranked(others[0].clips)[0])]
    return [(0, first), *[(0, clip) for clip in rest if abs(clip - first) >= APART][:1]]


class Looker:
    """Loads its verifier at the first look. A frame is encoded once, for all later queries."""

    def __init__(
        self, verifier: str | Verifier = DEFAULT_VERIFIER, device: str | None = None, exact: bool = False
    ) -> None:
        self.name = verifier if isinstance(verifier, str) else verifier.name
        self._given, self._device, self._exact = verifier, device, exact
        self._verifier: Shared[Verifier] = Shared()
        self._encoded: dict[Frame, np.ndarray] = {}
        self._scores: dict[tuple[Frame, str], float] = {}
        self._lock = threading.Lock()

    @property
    def downloaded(self) -> bool:
        return not isinstance(self._given, str) or local_folder(self._given) is not None

    def verifier(self) -> Verifier:
        def load() -> Verifier:
            from .smolvlm import SmolVlm

            return (
                SmolVlm(self._given, self._device, self._exact)
                if isinstance(self._given, str)
                else self._given
            )

        return self._verifier.get(None, load)

    def scores(self, frames: Sequence[tuple[Path, float]], sentence: str) -> list[float]:
        """For each file and time, the log of the odds that it shows `sentence`.

        One look is taken at a time.
        """
        verifier, keys = self.verifier(), [(file, stamp_of(file), time) for file, time in frames]
        with self._lock:
            if unasked := [key for key in dict.fromkeys(keys) if (key, sentence) not in self._scores]:
                self._encode(verifier, sorted(set(unasked) - self._encoded.keys()))
                for key in unasked:  # One by one, so that a score never depends on what else was asked.
                    [self._scores[key, sentence]] = verifier.agreement([self._encoded[key]], sentence)
            scores = [self._scores[key, sentence] for key in keys]
            _trim(self._encoded)
            _trim(self._scores)
        return scores

    def _encode(self, verifier: Verifier, keys: list[Frame]) -> None:
        pictures = []
        for file in dict.fromkeys(key[0] for key in keys):
            times = [time for each, _, time in keys if each == file]
            pictures += frames_at(file, times, verifier.frame_height, Limits.admitted())
        self._encoded |= zip(keys, verifier.encode(pictures) if keys else (), strict=True)


def _trim(memory: dict[Any, Any]) -> None:
    while len(memory) > FRAMES_REMEMBERED:
        del memory[next(iter(memory))]
