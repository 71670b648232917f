"""Which way each region of the picture moves, so that one thing can be followed among others."""

import contextlib
from base64 import b64decode, b64encode
from collections.abc import Generator, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..backbones import GRID
from ..index import VideoIndex
from ..video import Limits, frames_from
from .motion import RATE, SIDE, on_own_clock
from .store import Made, Track, Tracks, in_steps

REGIONS = GRID * GRID
STORED = np.dtype("<f2")


class Regions(NamedTuple):
    """For N steps, and the frame's GRID x GRID regions. Where nothing moves, all is 0 but the times."""

    times: np.ndarray
    """(N, 2): each step's start and end."""
    speeds: np.ndarray
    """(N, 2, REGIONS): right and down, in shares of the picture's longer side a second."""
    detail: np.ndarray
    """(N, REGIONS): the mean slope of the brightness, in levels a pixel."""


class RegionsTrack(Track[np.ndarray]):
    """A row has a step's start and end, and then the numbers of its regions as text, if anything moves."""

    suffix, version, doing = ".flow", 1, "Following the motion"

    def read(self, rows: tuple[Any, ...]) -> np.ndarray:
        table = np.zeros((len(rows), 2 + 3 * REGIONS), np.float32)
        for row, (start, end, packed) in zip(table, rows, strict=True):
            row[:2] = start, end
            if packed:
                row[2:] = np.frombuffer(b64decode(packed), STORED)
        return table

    def make(self, video: VideoIndex, made: Made) -> Generator[Made, None, None]:
        frames = frames_from(video.file(), made.until, RATE, SIDE, Limits.admitted())
        with contextlib.closing(frames):
            yield from in_steps(made, _rows(frames), every=20)


def _rows(frames: Iterator[tuple[float, np.ndarray]]) -> Iterator[tuple[float, list[list[object]]]]:
    from . import flow

    for (start, before), (end, after) in pairwise((time, flow.grey(picture)) for time, picture in frames):
        packed = ""
        if (regions := flow.by_region(before, after, GRID)) is not None:
            regions[:2] /= end - start
            packed = b64encode(regions.astype(STORED).tobytes()).decode()
        yield end, [[round(start, 4), round(end, 4), packed]]


def regions_of(tracks: Tracks, video: VideoIndex) -> Regions:
    rows = on_own_clock(video, lambda source: tracks.get(RegionsTrack(), source), range(2, 2 + 2 * REGIONS))
    values = rows[:, 2:].reshape(-1, 3, REGIONS)
    return Regions(rows[:, :2].astype(float).round(3), values[:, :2], values[:, 2])
