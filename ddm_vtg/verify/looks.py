"""Which frames the verifier is shown, and its memory of them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..inference import Prediction
from ..runtime import Shared, Turns, local_folder
from ..video import Limits, frames_at, stamp_of, stop_if_cancelled
from .verifier import DEFAULT_VERIFIER, FILES, Verifier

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
        self._lock = Turns()

    @property
    def downloaded(self) -> bool:
        return not isinstance(self._given, str) or local_folder(self._given, FILES) is not None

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
        return [self._score(verifier, key, sentence) for key in keys]

    def _score(self, verifier: Verifier, key: Frame, sentence: str) -> float:
        """One by one, so that a score never depends on what else was asked."""
        with self._lock:
            if (score := self._scores.get((key, sentence))) is None:
                if (encoded := self._encoded.get(key)) is None:
                    [encoded] = verifier.encode(
                        frames_at(key[0], [key[2]], verifier.frame_height, Limits.admitted())
                    )
                [score] = verifier.agreement([encoded], sentence)
                stop_if_cancelled()  # Or a video that was removed meanwhile would be remembered again.
                self._encoded[key], self._scores[key, sentence] = encoded, score
                _trim(self._encoded)
                _trim(self._scores)
        return score

    def forget(self, file: Path) -> None:
        """Drop all that was made of a file's frames. It waits for no look."""
        for key in list(self._encoded):
            if key[0] == file:
                self._encoded.pop(key, None)
        for asked in list(self._scores):
            if asked[0][0] == file:
                self._scores.pop(asked, None)


def _trim(memory: dict[Any, Any]) -> None:
    while len(memory) > FRAMES_REMEMBERED:
        memory.pop(list(memory)[0], None)  # noqa: RUF015
