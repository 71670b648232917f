"""Turn a video file into a `VideoIndex`, a chunk at a time."""

import contextlib
import itertools
import math
import os
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..backbones import Backbone
from ..errors import ModelError, VideoError
from ..files import cause_of
from ..video import Limits, child, fit
from .cache import Entry, IndexCache
from .stills import RUN_ROWS, stand_ins
from .video_index import VideoIndex

READERS = ("pyav", "decord")
SAVE_GROWTH = 1.05  # Saving only when the index has grown by this much keeps the total written linear.


def index_chunks(
    path: str | os.PathLike[str],
    backbone: Backbone,
    *,
    clip_seconds: float = 1.0,
    cache: IndexCache | None = None,
    limits: Limits | None = None,
    reader: str = "pyav",
) -> Generator[VideoIndex, None, None]:
    """Yield a growing partial index after each chunk, and the whole one last. Closing it cancels.

    A child process decodes the next chunk while `backbone.encode_frames` works on this one.
    """
    if reader not in READERS:
        raise VideoError(f"There is no reader named {reader!r}: choose {' or '.join(READERS)}.")
    if not 0.01 <= clip_seconds < math.inf:
        raise VideoError("A clip must be at least a hundredth of a second long.")
    limits = Limits.chosen(limits)
    file = limits.check_file(path)
    store = _Store(cache, file, backbone, clip_seconds, reader)
    if store.found is not None:
        limits.check_picture(*store.found.picture)
        limits.check_seconds(store.found.index.expected_duration or store.found.index.duration)
        if not store.found.index.partial:
            yield replace(store.found.index, path=file)
            return

    done = store.saved_rows
    chunk_rows = RUN_ROWS * math.ceil(backbone.batch_size / RUN_ROWS)
    options: dict[str, Any] = {
        "size": backbone.frame_size,
        "mode": (backbone.frame_fit, backbone.frame_resample),
    }
    options |= {"clip_seconds": clip_seconds, "first_row": done, "reader": reader}
    job = child.run("clips", file, limits, ahead=chunk_rows + 2, **options)
    with contextlib.closing(job):
        start, _ = next(job)
        store.picture = tuple(start["picture"])
        features = np.empty((start["rows"], backbone.dim), np.float32)

        def so_far() -> VideoIndex:
            rows = features[:done]
            rows.flags.writeable = False  # Every partial index is a view of the one array.
            return VideoIndex(
                rows, done * clip_seconds, backbone.name, clip_seconds, file, True, start["duration"]
            )

        if store.found is not None:
            features[:done] = store.found.index.features
            yield so_far()
        resumable = None
        try:
            while True:
                # The last chunk takes the closing message with it.
                last = start["rows"] - done <= chunk_rows
                messages = list(itertools.islice(job, None if last else chunk_rows))
                pixels = [payload for header, payload in messages if header["kind"] == "frame"]
                if pixels:
                    frames = np.frombuffer(bytearray().join(pixels), np.uint8)
                    frames = frames.reshape(len(pixels), *backbone.frame_size, 3)
                    features[done : done + len(frames)] = _encode(backbone, frames)
                    done += len(frames)
                closing = messages[-1][0]
                if closing["kind"] == "end":
                    resumable = None
                    break
                if not closing["damaged"]:  # Past damage, what is decoded depends on where decoding began.
                    resumable = so_far()
                    if done >= store.saved_rows * SAVE_GROWTH:
                        store.save(resumable)
                yield so_far()
        finally:
            if resumable is not None and len(resumable.features) > store.saved_rows:
                store.save(resumable)

    warnings = tuple(closing["warnings"])
    whole = VideoIndex(features[:done].copy(), closing["duration"], backbone.name, clip_seconds, file)
    yield replace(whole, warnings=warnings + store.save(replace(whole, warnings=warnings)))


def index_frames(frames: list[np.ndarray], duration: float, backbone: Backbone, seconds: float) -> VideoIndex:
    """An index of RGB pictures that are `seconds` apart. Every one is encoded."""
    size, step = backbone.frame_size[::-1], backbone.batch_size
    pixels = np.array(
        [
            fit(x, x.size, size, backbone.frame_fit, backbone.frame_resample)
            for x in map(Image.fromarray, frames)
        ]
    )
    parts = [backbone.encode_frames(pixels[n : n + step]) for n in range(0, len(pixels), step)]
    return VideoIndex(np.concatenate(parts), duration, backbone.name, seconds)


def _encode(backbone: Backbone, frames: np.ndarray) -> np.ndarray:
    chosen, rows = np.unique(stand_ins(frames, exact=backbone.exact), return_inverse=True)
    features = backbone.encode_frames(frames[chosen])
    if not np.isfinite(features).all():
        raise ModelError(f"The backbone {backbone.name} gave features that are not numbers.")
    return features[rows]


class _Store:
    """One video's place in the cache. Without a cache it finds and saves nothing."""

    def __init__(
        self, cache: IndexCache | None, file: Path, backbone: Backbone, clip_seconds: float, reader: str
    ) -> None:
        self.cache, self.file = cache, file
        self.found: Entry | None = None
        self.picture = (0, 0)
        self.saved_rows = 0
        if cache is None:
            return
        self.stamp = self._stamp()
        precision = backbone.precision if backbone.exact else f"{backbone.precision}, stills shared"
        try:
            self.key = cache.key(
                file, backbone=backbone.name, precision=precision, clip_seconds=clip_seconds, reader=reader
            )
        except OSError as error:
            raise VideoError(f"The file cannot be read: {str(error.strerror).lower()}.") from None
        self.found = cache.load(self.key)
        if self.found is not None:
            self.saved_rows = len(self.found.index.features)

    def _stamp(self) -> tuple[int, int] | None:
        with contextlib.suppress(OSError):
            status = self.file.stat()
            return status.st_size, status.st_mtime_ns
        return None

    def save(self, index: VideoIndex) -> tuple[str, ...]:
        """A warning if the disk refuses: the index in memory is still good."""
        if self.cache is None or self._stamp() != self.stamp:  # The file has changed since it was keyed.
            return ()
        self.saved_rows = len(index.features)
        try:
            self.cache.save(self.key, Entry(index, self.picture))
        except OSError as error:
            return (f"The index could not be saved for next time: {cause_of(error)}.",)
        return ()
