"""The jobs that give frames as a backbone takes them. `fitting` is always a `Fitting`, as a list."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from av.video.frame import VideoFrame
from PIL import Image

from ...errors import VideoError
from ...spans import nearest_of
from ..pixels import Fitted, Fitting, fit
from ..recording import TOLERANCE, clip_count
from .display import Display
from .fields import Timed
from .jobs import Messages, facts_of, shown_size, unsearched_tracks
from .shots import Shots
from .source import THREADS, Source
from .survey import Survey, survey

RESUME_RUN_UP = 7.0  # Seconds. A stream without true key frames needs a while to show a whole picture.
OVERSAMPLING = 2  # A reduced picture keeps at least so many pixels, each way, for one of the backbone's.
DECORD_FORMATS = {"mov", "matroska", "avi"}  # On others, such as MPEG-TS, decord returns the wrong frames.
REFUSAL = "decord cannot read this video, so use the default reader, PyAV."


def clips(
    source: Source, clip_seconds: float, first_row: int, fitting: Sequence[Any], reader: str
) -> Messages:
    """A `start`, then the frame in the middle of each clip from `first_row` on, then an `end`.

    Those two say which new shots have been found since the last message.
    """
    _hasten(source, Fitting(*fitting))
    found, watcher = survey(source), Shots()
    rows = clip_count(found.duration, clip_seconds)
    times = np.minimum((np.arange(first_row, rows) + 0.5) * clip_seconds, found.duration)
    yield _start(source, found), b""

    def new_shots() -> list[float]:
        new, watcher.found = watcher.found, []
        return new

    if first_row and reader != "decord":
        source.skip_to(float(times[0]) - RESUME_RUN_UP)
    source.hold_last_frame(found.picture_end, found.duration)
    frames, count = watcher.watching(source.frames()), first_row
    if reader == "decord":
        pictures = _by_decord(source, frames, found, times, Fitting(*fitting))
    else:
        pictures = _fitted(source, source.sample(times.tolist(), frames), Fitting(*fitting))
    for image, box in pictures:
        count += 1
        yield {"kind": "frame", "damaged": source.damaged, "shots": new_shots(), "box": box}, image.tobytes()
    deque(frames, maxlen=0)

    duration = found.duration if count == rows else min(source.end, found.duration)
    warnings = unsearched_tracks(source)
    if found.cut_short or count < rows:
        warnings.append(f"The file is cut short: only its first {duration:.1f} seconds can be read.")
    elif source.damaged or found.damaged:
        warnings.append("Parts of the video are damaged, so a moment in them may be missed.")
    closing = {"kind": "end", "duration": round(max(duration, TOLERANCE), 6), "warnings": warnings}
    yield closing | {"shots": new_shots()}, b""


def some_clips(source: Source, rows: Sequence[int], clip_seconds: float, fitting: Sequence[Any]) -> Messages:
    """The frames that `clips` gives for these rows, which ascend. Those past the end are left out."""
    gaps = np.diff(rows) * clip_seconds
    for run in np.split(np.array(rows), np.flatnonzero(gaps > 3 * RESUME_RUN_UP) + 1):
        times = ((run + 0.5) * clip_seconds).tolist()
        near = Source(source.path, source.limits, source.beat)
        _hasten(near, Fitting(*fitting))
        near.skip_to(times[0])
        pictures = _fitted(near, near.sample(times), Fitting(*fitting))
        for row, (image, box) in zip(run.tolist(), pictures, strict=False):
            yield {"kind": "frame", "row": row, "box": box}, image.tobytes()
        near.container.close()


def spread_key_frames(
    source: Source, spacing: float, clip_seconds: float, fitting: Sequence[Any]
) -> Messages:
    """A `start`, and then the key frame that is nearest to the middle of every `spacing` seconds."""
    found = survey(source)
    yield _start(source, found), b""
    if len(keys := found.key_times):
        middles = np.arange(min(spacing, found.duration) / 2, found.duration, spacing)
        nearest = keys[nearest_of(keys, middles)]
        yield from key_frames(source, nearest.tolist(), [], clip_seconds, fitting)


def key_frames(
    source: Source,
    times: Sequence[float],
    known_rows: Sequence[int],
    clip_seconds: float,
    fitting: Sequence[Any],
) -> Messages:
    """The first from each of the `times` on, unless its row is known.

    Its row is the first whose own frame is not before it, since a key frame often begins a shot.
    """
    known = set(known_rows)
    rows: deque[int] = deque()

    def row_of(time: float) -> int:
        return max(math.ceil((time - TOLERANCE) / clip_seconds - 0.5), 0)

    def frames() -> Iterator[tuple[VideoFrame, bool]]:
        for time, frame in source.key_frames(times, wanted=lambda time: row_of(time) not in known):
            rows.append(row_of(time))
            yield frame, True

    for image, box in _fitted(source, frames(), Fitting(*fitting)):
        yield {"kind": "frame", "row": rows.popleft(), "box": box}, image.tobytes()


def _start(source: Source, found: Survey) -> dict[str, Any]:
    stored_size = [source.stream.codec_context.width, source.stream.codec_context.height]
    start = {"kind": "start", "duration": found.duration, "shape": stored_size, "shown": shown_size(source)}
    return start | facts_of(source)


def _reduction(shown: tuple[int, int], fitting: Fitting) -> int:
    """How many times smaller a large picture is made as its colours are converted. Others get 1."""
    if fitting.exact:
        return 1
    return max(min(shown) // (OVERSAMPLING * max(fitting.width, fitting.height)), 1)


def _hasten(source: Source, fitting: Fitting) -> None:
    """A picture that will be reduced does without the filter that hides the edges of its blocks.

    That is only in frames from which no other is decoded, since elsewhere the error would add up.
    """
    if _reduction((source.codec.width, source.codec.height), fitting) > 1:
        source.codec.options = {"skip_loop_filter": "noref"}


def _picture(display: Display, frame: VideoFrame, fitting: Fitting) -> tuple[Image.Image, tuple[int, int]]:
    """The upright picture, reduced if it is large, and its size in square pixels."""
    width, height = shown = display.size(frame)
    if (reduction := _reduction(shown, fitting)) == 1:
        return display.image(frame), shown
    reduced = width // reduction, height // reduction
    return display.image(frame, reduced), reduced


def _fitted(source: Source, frames: Iterable[tuple[VideoFrame, bool]], fitting: Fitting) -> Iterator[Fitted]:
    """`frames` are as `Source.sample` gives them."""
    size = (fitting.width, fitting.height)
    display = previous = None
    resizing: deque[Future[Fitted]] = deque()
    with ThreadPoolExecutor(THREADS // 2 or 1) as pool:  # Resizing a large picture would hold up the decoder.
        for frame, begun in frames:
            display = display or Display(source.stream, frame)
            if (frame, begun) != previous:
                previous = (frame, begun)
                image, shown = _picture(display, frame, fitting) if begun else (Image.new("RGB", size), size)
                fitted = pool.submit(fit, image, shown, size, fitting.mode, fitting.resample)
            resizing.append(fitted)
            if len(resizing) > THREADS // 2:
                yield resizing.popleft().result()
        yield from (fitted.result() for fitted in resizing)


def _by_decord(
    source: Source, frames: Timed, found: Survey, times: np.ndarray, fitting: Fitting
) -> Iterator[Fitted]:
    _, first = next(frames)
    shown, size = Display(source.stream, first).size(first), (fitting.width, fitting.height)
    for image in _decord_images(source, found, times):
        yield fit(image or Image.new("RGB", size), shown, size, fitting.mode, fitting.resample)


def _decord_images(source: Source, found: Survey, times: np.ndarray) -> Iterator[Image.Image | None]:
    """The picture at each time, which decord turns upright itself; None before the picture begins."""
    try:
        import decord
    except ImportError:
        raise VideoError("The decord reader is not installed: run `pip install decord`.") from None
    if source.format not in DECORD_FORMATS:
        raise VideoError(REFUSAL)
    try:
        reader = decord.VideoReader(str(source.path))
        if len(reader) != len(found.pts):
            raise VideoError(REFUSAL)
        for time, number in zip(times, found.showing(times), strict=True):
            if time + TOLERANCE < source.first_time:
                yield None
                continue
            pixels = reader[int(number)].asnumpy()
            source.limits.check_picture(pixels.shape[1], pixels.shape[0])
            yield Image.fromarray(pixels)
    except (RuntimeError, decord.DECORDError):
        raise VideoError(REFUSAL) from None
