"""A rough index of a whole video, from its key frames, and a closer reading where a question points.

A key frame decodes without any other frame, so a skim takes about a tenth of the time of indexing.
"""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..backbones import LOGIT_SCALE, Backbone, load_codebook, unit
from ..spans import nearest_of
from ..video import Limits, child, clip_count
from .rows import Rows, fitting_of
from .store import Store
from .video_index import VideoIndex

SPACING = 8.0  # Seconds between the key frames that are read at first.
FURTHEST = 8.0  # Seconds. A place with no key frame this near is reached by decoding up to it.
CLOSE_SPACING, CLOSE_PLACES = 2.0, 20  # Then key frames are read this close, round so many best matches.
WHOLE_REACH, WHOLE_PLACES = 7, 4  # Last, every row is read this far either side of so many.
SPREAD = "spread key frames"  # The job that begins with the facts of the file.

Aim = Callable[[], np.ndarray | None]
"""Gives the waiting question's directions, as (N, D), or None if no question is waiting."""


class Skim:
    """Its readings yield after each batch of frames, so that the caller can stop them."""

    def __init__(self, store: Store, backbone: Backbone, limits: Limits, own_slot: bool = True) -> None:
        """`store` is the whole index's. The skim is kept beside it, until that is finished."""
        self._store, self._backbone, self._limits = store.for_skim(backbone), backbone, limits
        self._own_slot = own_slot
        self._rows: dict[int, Rows] = {}
        """Those that have been read, from a key frame or from their own."""
        self._exact: set[int] = set()
        """Those of them that were read from their own frame."""
        self._stored = self._store.skimmed(limits)

    def read_across(self) -> Iterator[None]:
        """Read one frame in every few seconds, unless the cache has them."""
        if self._stored is not None:
            return
        yield from self._read(SPREAD, spacing=SPACING)
        step = self._store.clip_seconds
        wanted = np.arange(min(SPACING / 2, self._duration / 2), self._duration, SPACING)
        if self._rows:
            known = np.array(sorted(self._rows))
            wanted = wanted[np.abs(known[nearest_of(known, wanted / step)] * step - wanted) > FURTHEST]
        yield from self._read_rows(min(int(time / step), self._count - 1) for time in wanted)
        self._stored = self._store.keep_skim(self._filled(), sorted(self._rows))

    def read_closer(self, directions: np.ndarray, first_row: int = 0) -> Iterator[None]:
        """Read more frames round the best matches of (N, D) `directions`, from `first_row` on."""
        step = self._store.clip_seconds
        offsets = np.arange(CLOSE_SPACING - SPACING, SPACING, CLOSE_SPACING)
        places = self._best_places(directions, first_row, CLOSE_PLACES, apart=0)
        times = {(row - 0.5) * step + offset for row in places for offset in offsets.tolist() if offset}
        yield from self._read("key frames", times=sorted(times), known_rows=sorted(self._known_rows()))

        places = self._best_places(directions, first_row, WHOLE_PLACES, apart=WHOLE_REACH)
        around = {row + offset for row in places for offset in range(-WHOLE_REACH, WHOLE_REACH + 1)}
        yield from self._read_rows(row for row in around - self._exact if first_row <= row < self._count)

    def index(self, begun: VideoIndex | None = None) -> VideoIndex:
        """Its first rows are those of the partial index `begun`."""
        if self._stored is not None and begun is None and not self._exact:
            return self._stored
        self._known_rows()
        return self._filled(begun)

    @property
    def _duration(self) -> float:
        return self._store.facts["duration"]

    @property
    def _count(self) -> int:
        return clip_count(self._duration, self._store.clip_seconds)

    def _known_rows(self) -> dict[int, Rows]:
        if not self._rows and self._stored is not None and self._store.found is not None:
            self._rows = {row: self._stored.rows[row : row + 1] for row in self._store.found.rows_read}
        return self._rows

    def _filled(self, begun: VideoIndex | None = None) -> VideoIndex:
        known, store = np.array(sorted(self._rows)), self._store
        nearest = nearest_of(known, np.arange(self._count))
        rows = Rows.joined([self._rows[row] for row in known.tolist()])[nearest]
        index = VideoIndex(
            rows.features,
            self._duration,
            self._backbone.name,
            store.clip_seconds,
            store.file,
            partial=True,
            expected_duration=self._duration,
            recording=store.recording(),
            skimmed=True,
            cells=rows.cells,
        )
        if begun is None:
            return index
        rows[: len(begun.features)] = begun.rows
        return replace(index, shots=begun.shots)

    def _best_places(self, directions: np.ndarray, first_row: int, count: int, apart: int) -> set[int]:
        """For each direction, so many of the rows that have been read, more than `apart` from each other."""
        rows = sorted(row for row in self._known_rows() if row >= first_row)
        if not rows:
            return set()
        frames = unit(np.vstack([self._rows[row].features for row in rows]))
        scores = LOGIT_SCALE * directions @ frames.T
        if self._backbone.has_cells:  # Some frames match any words well.
            scores -= load_codebook().rivals(frames) / 2
        places: set[int] = set()
        for own_scores in scores:
            best: list[int] = []
            for number in np.argsort(-own_scores, kind="stable").tolist():
                if all(abs(rows[number] - other) > apart for other in best):
                    best.append(rows[number])
                if len(best) == count:
                    break
            places.update(best)
        return places

    def _read_rows(self, wanted: Iterable[int]) -> Iterator[None]:
        if rows := sorted(wanted):
            yield from self._read("some clips", rows=rows)
            self._exact.update(rows)

    def _read(self, name: str, **options: Any) -> Iterator[None]:
        backbone, store = self._backbone, self._store
        job = child.run(
            name,
            store.file,
            self._limits,
            ahead=backbone.batch_size + 2,
            own_slot=self._own_slot,
            clip_seconds=store.clip_seconds,
            fitting=fitting_of(backbone),
            **options,
        )
        with contextlib.closing(job):
            if name == SPREAD:
                store.learn(next(job)[0])
            while batch := list(itertools.islice(job, backbone.batch_size)):
                encoded = Rows.decoded(batch, backbone)
                for number, (header, _) in enumerate(batch):
                    self._rows[min(header["row"], self._count - 1)] = encoded[number : number + 1]
                yield
