"""What is written in a video's picture, and when. Only the regions that change are read again."""

import contextlib
import itertools
import math
from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..index import VideoIndex
from ..runtime import Shared
from ..video import Limits, frames_from
from .layout import CELL, INK, changed_regions, in_passages, meet
from .ocr import Box, Reader, Reading
from .store import Made, Track, in_steps

RATE = 1  # Pictures a second.
MIN_SIDE, MAX_SIDE = 640, 1600  # Pixels, of a picture's longer side.

Area = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the upright picture."""


class Row(NamedTuple):
    """Words that stand close together on one line."""

    text: str
    """Empty if they could not be read."""
    box: Area | None = None
    """Version 1 of the track did not keep it."""
    clear: bool = False
    """Whether the reader was sure of its letters."""


class Passage(NamedTuple):
    """A block of rows, for as long as it stays on screen."""

    start: float
    """The time of the first picture that shows it. The rows' boxes are as they were then."""
    end: float
    """The time of the first picture that does not, or infinity."""
    rows: tuple[Row, ...]

    @property
    def text(self) -> str:
        return "\n".join(row.text for row in self.rows)


class WritingTrack(Track[tuple[Passage, ...]]):
    """It stores a picture's time and passages whenever their words have changed.

    A passage is stored as a list of [text, box, clear]. Version 1 stored it as one text, with line breaks.
    """

    suffix, version, doing = ".writing", 2, "Reading the writing on screen"

    def __init__(self) -> None:
        self._reader: Shared[Reader] = Shared()

    def read(self, rows: tuple[Any, ...]) -> tuple[Passage, ...]:
        """In the order in which they appear."""
        passages: list[Passage] = []
        on_show: dict[object, int] = {}  # Where each is in that list.
        for (start, stored), (end, _) in itertools.pairwise([*rows, (math.inf, ())]):
            before, on_show = on_show, {}
            for each in stored:
                key = each if isinstance(each, str) else _identity(each)
                if key in on_show:
                    continue
                if key in before:
                    on_show[key] = before[key]
                    passages[before[key]] = passages[before[key]]._replace(end=float(end))
                else:
                    on_show[key] = len(passages)
                    passages.append(Passage(float(start), float(end), _rows(each)))
        return tuple(passages)

    def make(self, video: VideoIndex, made: Made) -> Generator[Made, None, None]:
        frames = frames_from(video.file(), made.until, RATE, MAX_SIDE, Limits.admitted())
        with contextlib.closing(frames):
            yield from in_steps(made, self._screens(frames), every=2)

    def _screens(self, frames: Iterator[tuple[float, np.ndarray]]) -> Iterator[tuple[float, list[Any]]]:
        """Each picture's time, and what there is to store for it."""
        import cv2

        known: np.ndarray | None = None  # Each part of the picture, as it was when it was last read.
        readings: list[Reading] = []
        shown = None
        for time, picture in frames:
            if (scale := MIN_SIDE / max(picture.shape)) > 1:
                picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
            grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
            regions = changed_regions(known, grey, [reading.box for reading in readings])
            if known is None:
                known = grey
            for region in regions:
                left, top, right, bottom = region
                readings = [reading for reading in readings if not meet(reading.box, region)]
                readings += self._read_region(picture, region)
                known[top:bottom, left:right] = grey[top:bottom, left:right]
            new = []
            if regions:
                passages = [[_stored(row, grey.shape) for row in rows] for rows in in_passages(readings)]
                if (showing := set(map(_identity, passages))) != shown:
                    shown, new = showing, [[round(time, 3), passages]]
            yield time, new

    def _read_region(self, picture: np.ndarray, region: Box) -> list[Reading]:
        left, top, right, bottom = region
        part = picture[top:bottom, left:right]
        if min(part.shape[:2]) < CELL or np.ptp(part) < INK:
            return []
        readings = self._reader.get(None, Reader).read(part)
        offset = np.array([left, top, left, top])
        return [reading._replace(box=tuple((offset + reading.box).tolist())) for reading in readings]


def _stored(reading: Reading, shape: tuple[int, ...]) -> list[Any]:
    height, width = shape
    box = np.clip(np.divide(reading.box, (width, height, width, height)), 0, 1)
    return [reading.text, box.round(3).tolist(), reading.clear]


def _identity(stored: list[Any]) -> object:
    """What makes a passage the same as one in the picture before: its words, or else roughly its place."""
    words = "\n".join(text for text, _, _ in stored)
    return words or tuple(round(edge, 1) for edge in stored[0][1])


def _rows(stored: str | list[Any]) -> tuple[Row, ...]:
    if isinstance(stored, str):
        return tuple(map(Row, stored.split("\n")))
    return tuple(
        Row(str(text), (left, top, right, bottom), bool(clear))
        for text, (left, top, right, bottom), clear in stored
    )
