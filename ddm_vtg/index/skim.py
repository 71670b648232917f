"""While a question waits on a long video, look across all of it first, and then where the question points."""

import contextlib
import hashlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..backbones import Backbone, unit
from ..errors import VideoError
from ..video import Limits, child, stop_if_cancelled
from .rows import Rows
from .stills import RUN_ROWS, stand_ins
from .video_index import VideoIndex

EVERY, PLACES, AROUND = 4, 12, 5  # One row in so many is read, and then so many rows either side of the best.
FEWEST_LEFT = 120  # Rows. With fewer to go, the whole index is not long in coming.

Aim = Callable[[], np.ndarray | None]
"""Gives the waiting question's directions, as (N, D), or None if no question is waiting."""


class Skim:
    """It also encodes for the reading in order, so that no frame is encoded twice."""

    def __init__(self, backbone: Backbone, aim: Aim | None, limits: Limits) -> None:
        self._backbone, self._aim, self._limits = backbone, aim, limits
        self._rows: dict[int, Rows] = {}
        self._by_pixels: dict[bytes, Rows] = {}
        self._aimed: set[bytes] = set()

    def encode(self, messages: Sequence[tuple[dict[str, Any], bytes]], keep: bool = False) -> Rows:
        """One row for each of the decoder's frames."""
        frames = np.frombuffer(bytearray().join(pixels for _, pixels in messages), np.uint8)
        frames = frames.reshape(len(messages), *self._backbone.frame_size, 3)
        chosen, places = np.unique(stand_ins(frames, exact=self._backbone.exact), return_inverse=True)
        keys = [hashlib.blake2b(frames[n].data).digest() if keep or self._by_pixels else b"" for n in chosen]
        new = np.array([key not in self._by_pixels for key in keys])
        rows = Rows.empty(len(chosen), self._backbone)
        if new.any():
            boxes = [messages[n][0]["box"] for n in chosen[new]]
            rows[new] = Rows.encoded(frames[chosen[new]], boxes, self._backbone)
        for n, key in enumerate(keys):
            if not new[n]:
                rows[[n]] = self._by_pixels[key]
            elif keep:
                self._by_pixels[key] = rows[[n]]
        return rows[places]

    def across(self, read: VideoIndex, rows: int) -> Iterator[VideoIndex]:
        """`read` again after each batch, so that the work can be stopped, and last the skimmed index."""
        done = len(read.features)
        if not self._aim or (rows - done < FEWEST_LEFT and not self._rows) or (aim := self._aim()) is None:
            return
        try:
            if not self._aimed:
                yield from self._read(read, range(done + EVERY // 2, rows, EVERY))
            if aim.tobytes() not in self._aimed:
                self._aimed.add(aim.tobytes())
                yield from self._read(read, self._closer(aim, done, rows))
        except VideoError:  # The reading in order will come to the damage, and say what it is.
            stop_if_cancelled()
            self._aim = None
            return
        every, unread = Rows.empty(rows, self._backbone), np.arange(rows) >= done
        every[:done] = read.rows
        for row in (row for row in self._rows if row >= done):
            every[[row]], unread[row] = self._rows[row], False
        known = np.flatnonzero(~unread)
        nearest = known[np.searchsorted((known[1:] + known[:-1]) / 2, np.arange(rows))]
        duration = read.expected_duration or read.duration
        yield replace(read.with_rows(every[nearest]), duration=duration, skimmed=True)

    def _closer(self, aim: np.ndarray, done: int, rows: int) -> list[int]:
        if not (ahead := [row for row in self._rows if row >= done]):
            return []
        wanted: set[int] = set()
        for scores in aim @ unit(np.vstack([self._rows[row].features for row in ahead])).T:
            for n in np.argsort(-scores, kind="stable")[:PLACES].tolist():
                wanted.update(range(max(ahead[n] - AROUND, done), min(ahead[n] + AROUND + 1, rows)))
        return sorted(wanted - self._rows.keys())

    def _read(self, read: VideoIndex, rows: range | list[int]) -> Iterator[VideoIndex]:
        if not rows:
            return
        step, backbone = read.clip_seconds, self._backbone
        job = child.run(
            "some clips",
            read.file(),
            self._limits,
            ahead=RUN_ROWS + 2,
            own_slot=False,
            times=[(row + 0.5) * step for row in rows],
            size=backbone.frame_size,
            mode=(backbone.frame_fit, backbone.frame_resample),
        )
        with contextlib.closing(job):
            while batch := list(itertools.islice(job, RUN_ROWS)):
                encoded = self.encode(batch, keep=True)
                for n, (header, _) in enumerate(batch):
                    self._rows[int(header["time"] / step)] = encoded[[n]]
                yield read
