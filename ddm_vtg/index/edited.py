"""An index whose rows are pieces of other videos, or whose pictures were altered."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..video import Limits, frames_at
from .video_index import VideoIndex


class Piece(NamedTuple):
    at: float
    """When it begins in the edited video."""
    source: VideoIndex
    first: float
    last: float
    """The times in the source at which it begins and ends. If they fall, it plays backwards."""

    @property
    def pace(self) -> int:
        return -1 if self.last < self.first else 1


@dataclass(frozen=True, eq=False)
class Edited(VideoIndex):
    pieces: tuple[Piece, ...] = ()
    effect: Callable[[list[np.ndarray]], list[np.ndarray]] = list

    def place(self, time: float) -> tuple[Path, float]:
        piece = next((each for each in reversed(self.pieces) if each.at <= time), self.pieces[0])
        return piece.source.place(piece.first + piece.pace * (time - piece.at))


def pieces_of(video: VideoIndex) -> tuple[Piece, ...]:
    return video.pieces if isinstance(video, Edited) else (Piece(0.0, video, 0.0, video.duration),)


def pictures(video: VideoIndex, times: Sequence[float], height: int) -> list[np.ndarray]:
    """What the index shows at each time, read from its files."""
    shown = [
        frame
        for file, places in itertools.groupby(map(video.place, times), lambda place: place[0])
        for frame in frames_at(file, [time for _, time in places], height, Limits.admitted())
    ]
    return video.effect(shown) if isinstance(video, Edited) else shown
