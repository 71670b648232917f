"""While a question waits on a long video, look across all of it first, and then where the question points."""

import contextlib
import hashlib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ..backbones import Backbone, unit
from ..errors import ModelError, VideoError
from ..video import Limits, child, stop_if_cancelled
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
        self._rows: dict[int, np.ndarray] = {}
        self._by_pixels: dict[bytes, np.ndarray] = {}
        self._aimed: set[bytes] = set()

    def encode(self, frames: np.ndarray, keep: bool = False) -> np.ndarray:
        chosen, rows = np.unique(stand_ins(frames, exact=self._backbone.exact), return_inverse=True)
        keys = [hashlib.blake2b(frames[n]).digest() if keep or self._by_pixels else b"" for n in chosen]
        new, features = (
            np.array([x not in self._by_pixels for x in keys]),
            np.empty((len(keys), self._backbone.dim), np.float32),
        )
        if new.any():
            features[new] = self._backbone.encode_frames(frames[chosen[new]])
        for n in np.flatnonzero(~new):
            features[n] = self._by_pixels[keys[n]]
        if not np.isfinite(features).all():
            raise ModelError(f"The backbone {self._backbone.name} gave features that are not numbers.")
        self._by_pixels |= zip(keys, features, strict=True) if keep else ()
        return features[rows]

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
        features, unread = np.empty((rows, self._backbone.dim), np.float32), np.arange(rows) >= done
        features[:done] = read.features
        for row in (row for row in self._rows if row >= done):
            features[row], unread[row] = self._rows[row], False
        known = np.flatnonzero(~unread)
        nearest = known[np.searchsorted((known[1:] + known[:-1]) / 2, np.arange(rows))]
        yield replace(
            read, features=features[nearest], duration=read.expected_duration or read.duration, skimmed=True
        )

    def _closer(self, aim: np.ndarray, done: int, rows: int) -> list[int]:
        if not (ahead := [row for row in self._rows if row >= done]):
            return []
        wanted: set[int] = set()
        for scores in aim @ unit(np.array([self._rows[row] for row in ahead])).T:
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
                frames = np.frombuffer(bytearray().join(pixels for _, pixels in batch), np.uint8)
                features = self.encode(frames.reshape(len(batch), *backbone.frame_size, 3), keep=True)
                self._rows |= zip((int(header["time"] / step) for header, _ in batch), features, strict=True)
                yield read
