"""Turn a video file into a `VideoIndex`, a chunk at a time."""

import contextlib
import itertools
import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from ..backbones import Backbone
from ..errors import VideoError
from ..video import Limits, Recording, child, clip_count, fit, sha256_of, stamp_of, stop_if_cancelled
from .cache import SHOTS_VERSION, IndexCache
from .key_frames import Aim, Skim
from .rows import Rows, fitting_of
from .stills import RUN_ROWS
from .store import Store
from .video_index import VideoIndex

READERS = ("pyav", "decord")
FIRST_ROWS = 128  # At most, in the first chunk: a GPU that is lent by the call must be claimed soon.
SAVE_GROWTH = 1.05  # Saving only when the index has grown by this much keeps the total written linear.
SHOTS_LAG = 3.0  # Seconds. The shots of a partial index are final up to this long before its end.
WORTH_A_SKIM = 120  # Rows. With fewer to go, the whole index is not long in coming.
SKIM_UPDATES = 20  # How often a skim takes in the rows that have been read in order since.

Elsewhere = Callable[[Store, Backbone, Limits], VideoIndex | None]


def index_chunks(
    path: str | os.PathLike[str],
    backbone: Backbone,
    *,
    clip_seconds: float = 1.0,
    cache: IndexCache | None = None,
    limits: Limits | None = None,
    reader: str = "pyav",
    elsewhere: Elsewhere | None = None,
    aim: Aim | None = None,
) -> Generator[VideoIndex, None, None]:
    """Yield a growing partial index after each chunk, and the whole one last. Closing it cancels.

    A child process decodes the next chunk while the backbone works on this one. If
    `elsewhere` has an index of the file, that is yielded instead. While `aim` has a question, a long video's
    skim is yielded too, whenever it has improved. An index from before cells were kept is yielded at once, as
    a skimmed one, and stands for the partial ones until the file has been read again.
    """
    limits = Limits.chosen(limits)
    store, stored = _opened(path, backbone, clip_seconds, cache, limits, reader, elsewhere)
    if stored is not None and not stored.partial:
        yield stored
        return
    with contextlib.closing(_read(store, backbone, limits, None if stored else aim)) as chunks:
        if stored is None:
            yield from chunks
            return
        yield stored
        for index in chunks:
            yield stored if index.partial else index


def skim(
    path: str | os.PathLike[str],
    backbone: Backbone,
    *,
    clip_seconds: float = 1.0,
    cache: IndexCache | None = None,
    limits: Limits | None = None,
    reader: str = "pyav",
    elsewhere: Elsewhere | None = None,
    directions: np.ndarray | None = None,
) -> VideoIndex:
    """An index of all of the video, soon: the stored one if there is one, and otherwise a `skimmed` one.

    That is made from key frames, and stays in the cache until `index_chunks` has made the whole index. With a
    question's (N, D) `directions`, more frames are read where they point. A `Supervisor` can cancel it.
    """
    limits = Limits.chosen(limits)
    store, stored = _opened(path, backbone, clip_seconds, cache, limits, reader, elsewhere)
    if stored is not None:
        return stored
    rough, begun = Skim(store, backbone, limits), store.found.index if store.found else None
    deque(rough.read_across(), maxlen=0)
    if directions is not None:
        deque(rough.read_closer(directions, store.saved_rows), maxlen=0)
    return rough.index(begun)


def _opened(
    path: str | os.PathLike[str],
    backbone: Backbone,
    clip_seconds: float,
    cache: IndexCache | None,
    limits: Limits,
    reader: str,
    elsewhere: Elsewhere | None,
) -> tuple[Store, VideoIndex | None]:
    """The file's place in the cache, and any index of all of it. One that lacks cells counts as skimmed."""
    if reader not in READERS:
        raise VideoError(f"There is no reader named {reader!r}: choose {' or '.join(READERS)}.")
    if not 0.01 <= clip_seconds < math.inf:
        raise VideoError("A clip must be at least a hundredth of a second long.")
    store = Store(cache, limits.check_file(path), clip_seconds, reader)
    if (stored := elsewhere and elsewhere(store, backbone, limits)) is None:
        store.find(backbone)
        stored = store.whole(limits)
    if stored is None and (older := store.without_cells(backbone, limits)):
        stored = replace(older, partial=True, skimmed=True, expected_duration=older.duration)
    return store, stored


class _Skims:
    """The skims that go between the chunks while a question waits."""

    def __init__(self, store: Store, backbone: Backbone, limits: Limits, aim: Aim | None) -> None:
        self._new_skim = partial(Skim, store, backbone, limits, own_slot=False)
        self._aim = aim
        self._skim: Skim | None = None
        self._aimed: set[bytes] = set()
        self._rows_given = 0

    def after(self, begun: VideoIndex, rows: int) -> Iterator[VideoIndex]:
        """`begun` again after each batch, so that the work can be stopped, and last any better skim."""
        done = len(begun.features)
        if self._aim is None or (self._skim is None and rows - done < WORTH_A_SKIM):
            return
        if (directions := self._aim()) is None:
            return
        if directions.tobytes() not in self._aimed:
            self._aimed.add(directions.tobytes())
            self._skim = self._skim or self._new_skim()
            try:
                for _ in itertools.chain(self._skim.read_across(), self._skim.read_closer(directions, done)):
                    yield begun
            except VideoError:  # The reading in order will come to the damage, and say what it is.
                stop_if_cancelled()
                self._aim = None
                return
        elif done < self._rows_given + rows / SKIM_UPDATES:
            return
        assert self._skim is not None
        self._rows_given = done
        yield self._skim.index(begun)


def _read(
    store: Store, backbone: Backbone, limits: Limits, aim: Aim | None
) -> Generator[VideoIndex, None, None]:
    """Decode and encode what the `store` lacks."""
    file, clip_seconds, reader = store.file, store.clip_seconds, store.reader
    done = store.saved_rows
    most_rows = RUN_ROWS * math.ceil(backbone.batch_size / RUN_ROWS)
    chunk_rows = min(FIRST_ROWS, most_rows)
    options: dict[str, Any] = {"clip_seconds": clip_seconds, "first_row": done, "reader": reader}
    job = child.run("clips", file, limits, ahead=most_rows + 2, fitting=fitting_of(backbone), **options)
    with contextlib.closing(job):
        start, _ = next(job)
        store.learn(start)
        count = clip_count(start["duration"], clip_seconds)
        recording, resumed = store.recording(), done * clip_seconds - SHOTS_LAG
        known = store.found.index.shots if store.found else ()
        known = None if store.found and store.found.version < SHOTS_VERSION else known
        shots = None if known is None else [time for time in known if time < resumed]
        every = Rows.empty(count, backbone)

        def so_far() -> VideoIndex:
            rows = every[:done]
            rows.features.flags.writeable = False  # Every partial index is a view of the one array.
            index = VideoIndex(
                rows.features, done * clip_seconds, backbone.name, clip_seconds, file, True, start["duration"]
            )
            return replace(
                index, shots=None if shots is None else tuple(shots), recording=recording, cells=rows.cells
            )

        if store.found is not None:
            every[:done] = store.found.index.rows
            yield so_far()
        resumable, skims = None, _Skims(store, backbone, limits, aim)
        try:
            while True:
                # The last chunk takes the closing message with it.
                last = count - done <= chunk_rows
                messages = list(itertools.islice(job, None if last else chunk_rows))
                chunk_rows = min(8 * chunk_rows, most_rows)
                if frames := [message for message in messages if message[0]["kind"] == "frame"]:
                    every[done : done + len(frames)] = Rows.decoded(frames, backbone)
                    done += len(frames)
                if shots is not None:
                    shots += [time for header, _ in messages for time in header["shots"] if time >= resumed]
                closing = messages[-1][0]
                if closing["kind"] == "end":
                    resumable = None
                    break
                if not closing["damaged"]:  # Past damage, what is decoded depends on where decoding began.
                    resumable = so_far()
                    if done >= store.saved_rows * SAVE_GROWTH:
                        store.save(resumable)
                yield so_far()
                yield from skims.after(so_far(), count)
        finally:
            if resumable is not None and len(resumable.features) > store.saved_rows:
                store.save(resumable)

    whole = replace(
        so_far(),
        features=every.features[:done].copy(),
        duration=closing["duration"],
        warnings=tuple(closing["warnings"]),
    )
    whole = replace(whole, partial=False, expected_duration=None)
    whole = with_shots(whole, limits) if whole.shots is None else whole
    yield store.finish(whole, backbone)


def with_shots(index: VideoIndex, limits: Limits | None = None) -> VideoIndex:
    """An index from before shots were kept, with them. Its file is decoded again, and nothing is encoded."""
    file = index.file()
    [(found, _)] = child.run("shots", file, Limits.chosen(limits))
    recording = index.recording or Recording.of(file, sha256_of(file), stamp_of(file), found)
    return replace(index, shots=tuple(found["shots"]), recording=recording)


def index_frames(frames: list[np.ndarray], duration: float, backbone: Backbone, seconds: float) -> VideoIndex:
    """An index of RGB pictures that are `seconds` apart. Every one is encoded."""
    size, step = backbone.frame_size[::-1], backbone.batch_size
    images = map(Image.fromarray, frames)
    fitted = [fit(x, x.size, size, backbone.frame_fit, backbone.frame_resample) for x in images]
    pixels, boxes = np.array([each.image for each in fitted]), [each.box for each in fitted]
    starts = range(0, len(pixels), step)
    rows = Rows.joined([Rows.encoded(pixels[n : n + step], boxes[n : n + step], backbone) for n in starts])
    return VideoIndex(rows.features, duration, backbone.name, seconds, cells=rows.cells)
