"""The verifier, and what it has made of each frame."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import numpy as np

from ..index import VideoIndex
from ..runtime import Shared, Turns, local_folder
from ..tracks import Tracks
from ..video import Limits, frames_at, stop_if_cancelled
from .verifier import DEFAULT_VERIFIER, FILES, Verifier

T = TypeVar("T")
W = TypeVar("W", bound=Hashable)


class SecondLook:
    """Loads its verifier at the first look. A frame is encoded once, for all later queries."""

    def __init__(
        self, verifier: str | Verifier = DEFAULT_VERIFIER, device: str | None = None, exact: bool = False
    ) -> None:
        self.name = verifier if isinstance(verifier, str) else verifier.name
        self._given, self._device, self._exact = verifier, device, exact
        self._verifier: Shared[Verifier] = Shared()
        self._turns = Turns()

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

    def scores(
        self, tracks: Tracks, video: VideoIndex, time: float, sentences: tuple[str, ...]
    ) -> list[float]:
        """For each sentence, the log of the odds that the frame at `time` shows it."""
        return self._ask(tracks, video, time, sentences, self.verifier().agreements)

    def reply(self, tracks: Tracks, video: VideoIndex, time: float, question: str) -> str:
        return self._ask(tracks, video, time, question, self.verifier().reply)

    def _ask(
        self, tracks: Tracks, video: VideoIndex, time: float, words: W, of: Callable[[np.ndarray, W], T]
    ) -> T:
        verifier, (file, at) = self.verifier(), video.place(time)

        def encode() -> np.ndarray:
            return verifier.encode(frames_at(file, [at], verifier.frame_height, Limits.admitted()))[0]

        def ask() -> T:
            with self._turns:
                stop_if_cancelled()
                return of(tracks.remember(video, (self.name, time), encode), words)

        return tracks.remember(video, (self.name, time, words), ask)
