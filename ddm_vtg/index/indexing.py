"""Turn a video file into a `VideoIndex`, a chunk at a time."""

import contextlib
import itertools
import math
import os
from collections.abc import Callable, Generator
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from ..backbones import Backbone
from ..errors import VideoError
from ..video import Limits, Recording, child, fit, sha256_of, stamp_of
from .cache import SHOTS_VERSION, IndexCache
from .rows import Rows
from .skim import Aim, Skim
from .stills import RUN_ROWS
from .store import FACTS, Store
from .video_index import VideoIndex

READERS = ("pyav", "decord")
FIRST_ROWS = 128  # At most, in the first chunk: a GPU that is lent by the call must be claimed soon.
SAVE_GROWTH = 1.05  # Saving only when the index has grown by this much keeps the total written linear.
SHOTS_LAG = 3.0  # Seconds. The shots of a partial index are final up to this long before its end.


def index_chunks(
    path: str | os.PathLike[str],
    backbone: Backbone,
    *,
    clip_seconds: float = 1.0,
    cache: IndexCache | None = None,
    limits: Limits | None = None,
    reader: str = "pyav",
    elsewhere: Callable[[Store, Backbone, Limits], VideoIndex | None] | None = None,
    aim: Aim | None = None,
) -> Generator[VideoIndex, None, None]:
    """Yield a growing partial index after each chunk, and the whole one last. Closing it cancels.

    A child process decodes the next chunk while the backbone works on this one. If
    `elsewhere` has an index of the file, that is yielded instead. While `aim` has a question, each partial
    index is followed by a skimmed one. An index from before cells were kept is yielded at once, as a skimmed
    one, and stands for the partial ones until the file has been read again.
    """
    if reader not in READERS:
        raise VideoError(f"There is no reader named {reader!r}: choose {' or '.join(READERS)}.")
    if not 0.01 <= clip_seconds < math.inf:
        raise VideoError("A clip must be at least a hundredth of a second long.")
    limits = Limits.chosen(limits)
    file = limits.check_file(path)
    store = Store(cache, file, clip_seconds, reader)
    if (stored := elsewhere and elsewhere(store, backbone, limits)) is None:
        store.find(backbone)
        stored = store.whole(limits)
    if stored is not None:
        yield stored
        return
    older = store.without_cells(backbone, limits)
    with contextlib.closing(_read(store, backbone, limits, None if older else aim)) as chunks:
        if older is None:
            yield from chunks
            return
        rough = replace(older, partial=True, skimmed=True, expected_duration=older.duration)
        yield rough
        for index in chunks:
            yield rough if index.partial else index


def _read(
    store: Store, backbone: Backbone, limits: Limits, aim: Aim | None
) -> Generator[VideoIndex, None, None]:
    """Decode and encode what the `store` lacks."""
    file, clip_seconds, reader = store.file, store.clip_seconds, store.reader
    done = store.saved_rows
    most_rows = RUN_ROWS * math.ceil(backbone.batch_size / RUN_ROWS)
    chunk_rows = min(FIRST_ROWS, most_rows)
    options: dict[str, Any] = {
        "size": backbone.frame_size,
        "mode": (backbone.frame_fit, backbone.frame_resample),
    }
    options |= {"clip_seconds": clip_seconds, "first_row": done, "reader": reader}
    job = child.run("clips", file, limits, ahead=most_rows + 2, **options)
    with contextlib.closing(job):
        start, _ = next(job)
        store.size, store.facts = tuple(start["shape"]), {name: start[name] for name in FACTS}
        recording, resumed = store.recording(), done * clip_seconds - SHOTS_LAG
        known = store.found.index.shots if store.found else ()
        known = None if store.found and store.found.version < SHOTS_VERSION else known
        shots = None if known is None else [time for time in known if time < resumed]
        every = Rows.empty(start["rows"], backbone)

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
        resumable, skim = None, Skim(backbone, aim, limits)
        try:
            while True:
                # The last chunk takes the closing message with it.
                last = start["rows"] - done <= chunk_rows
                messages = list(itertools.islice(job, None if last else chunk_rows))
                chunk_rows = min(8 * chunk_rows, most_rows)
                if frames := [message for message in messages if message[0]["kind"] == "frame"]:
                    every[done : done + len(frames)] = skim.encode(frames)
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
                yield from skim.across(so_far(), start["rows"])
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
    yield store.finish(whole)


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
