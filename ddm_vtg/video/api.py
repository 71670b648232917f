"""What the rest of the project asks of a video file."""

import contextlib
import math
import os
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..arguments import listed, number, path_of
from ..errors import VideoError
from ..files import cause_of, drafted
from . import child
from .limits import Limits
from .recording import Recording, stamp_of

PathLike = str | os.PathLike[str]
Caption = tuple[float, float, str]
"""Its start, its end and its text in SubStation's form."""
SPEECH_RATE = 16_000
SUBTITLE_SECONDS = 30  # The longest that a subtitle file may take to read.


@dataclass(frozen=True)
class VideoInfo:
    duration: float | None
    """Seconds, as the header has it where it does. The index holds the true length."""
    width: int
    """Of the upright picture, in square pixels."""
    height: int
    plays_in_browser: bool
    """Whether browsers play the file as it is, on the timeline's clock. If not, use `write_preview`."""
    rate: Sequence[int]
    timecode: str
    has_sound: bool
    has_subtitles: bool
    channels: Sequence[int]
    sample_rate: int
    picture_tracks: int
    created: str
    """These eight are as in `Recording`."""


class FileSpan(NamedTuple):
    path: PathLike
    start: float
    end: float


def probe(path: PathLike, limits: Limits | None = None) -> VideoInfo:
    """Read the header and the first frame. Raises `VideoError` for a file that cannot be indexed."""
    limits = Limits.chosen(limits)
    [(header, _)] = child.run("probe", limits.check_file(path), limits)
    return VideoInfo(**header["info"])


def describe(path: PathLike, limits: Limits | None = None) -> Recording:
    """What an index records of a file, without indexing it. It is not hashed, so `sha256` is empty."""
    limits = Limits.chosen(limits)
    file = limits.check_file(path)
    [(facts, _)] = child.run("facts", file, limits)
    return Recording.of(file, "", stamp_of(file), facts)


def frames_at(
    path: PathLike, times: Iterable[float], height: int, limits: Limits | None = None
) -> list[np.ndarray]:
    """The picture on show at each time, as upright (`height`, W, 3) uint8 RGB. Past the end, the last one."""
    limits = Limits.chosen(limits)
    file, asked = limits.check_file(path), [float(time) for time in times]
    if height < 1 or not all(map(math.isfinite, asked)):
        raise VideoError("Thumbnails need a height above zero and times that are numbers.")
    if not asked:
        return []
    ordered = sorted(set(asked))
    messages = child.run("thumbnails", file, limits, times=ordered, height=int(height))
    pictures = dict(zip(ordered, (payload for _, payload in messages), strict=True))
    return [np.frombuffer(pictures[time], np.uint8).reshape(int(height), -1, 3).copy() for time in asked]


def frames_from(
    path: PathLike, start: float, rate: float, side: int, limits: Limits | None = None
) -> Generator[tuple[float, np.ndarray], None, None]:
    """Up to `rate` pictures a second, each after its time, and no larger than `side` either way."""
    limits = Limits.chosen(limits)
    job = child.run("frames", limits.check_file(path), limits, ahead=4, start=start, rate=rate, side=side)
    with contextlib.closing(job):
        for header, payload in job:
            yield header["time"], np.frombuffer(payload, np.uint8).reshape(header["height"], -1, 3)


def sound_blocks(
    path: PathLike, start: float, end: float, seconds: float, limits: Limits | None = None
) -> Generator[tuple[np.ndarray, bool], None, None]:
    """(tracks, samples) of float32 at `SPEECH_RATE`, `seconds` at a time, and whether each is the last."""
    limits = Limits.chosen(limits)
    options: dict[str, Any] = {"start": start, "end": end, "seconds": seconds, "rate": SPEECH_RATE}
    with contextlib.closing(child.run("sound", limits.check_file(path), limits, ahead=1, **options)) as job:
        for header, payload in job:
            yield np.frombuffer(payload, np.float32).reshape(header["tracks"], -1), header["last"]


def subtitle_captions(path: PathLike, limits: Limits | None = None) -> tuple[list[Caption], bool]:
    """Those of the file's subtitle track, if it has one, and whether its language is not the sound's."""
    limits = Limits.chosen(limits)
    [(header, _)] = child.run("subtitles", limits.check_file(path), limits)
    return [(start, end, text) for start, end, text in header["captions"]], header["foreign"]


def subtitle_file_captions(path: Path) -> tuple[list[Caption], str]:
    """Those of a subtitle file, and the encoding that it was read in."""
    [(header, _)] = child.run("subtitle file", path.absolute(), Limits(decode_seconds=SUBTITLE_SECONDS))
    return [(start, end, text) for start, end, text in header["captions"]], header["encoding"]


def write_preview(path: PathLike, out: PathLike, limits: Limits | None = None) -> Path:
    """Write the whole video as a small H.264 and AAC MP4, upright and on the timeline's clock."""
    limits = Limits.chosen(limits)
    return _write([limits.check_file(path)], out, limits)


def write_spans(
    path: PathLike,
    spans: Iterable[tuple[float, float]],
    out: PathLike,
    overwrite: bool = False,
    limits: Limits | None = None,
) -> Path:
    """Write the (start, end) spans in the order given, as one MP4."""
    pairs = [listed("Each of spans", span, VideoError) for span in listed("spans", spans, VideoError)]
    if any(len(pair) != 2 for pair in pairs):
        raise VideoError("Each of spans must be a start and an end, in seconds.")
    wanted = [(number("start", start, VideoError), number("end", end, VideoError)) for start, end in pairs]
    if not wanted:
        raise VideoError("There is no span to cut.")
    for start, end in wanted:
        if not 0 <= start < end:
            raise VideoError(f"The span from {start:g} to {end:g} seconds is not a stretch of the video.")
    return write_file_spans([FileSpan(path, start, end) for start, end in wanted], out, overwrite, limits)


def write_file_spans(
    spans: Sequence[FileSpan],
    out: PathLike,
    overwrite: bool = False,
    limits: Limits | None = None,
    rate: Fraction | None = None,
    draft_size: tuple[int, int] | None = None,
) -> Path:
    """Write spans of any files as one MP4, at the size and rate of the first.

    Given a `rate`, whose frames the spans begin and end on, it shows the frames that an editor's timeline
    would. Given a `draft_size`, it has that width and height, and speed counts for more than quality.
    """
    if not overwrite and os.path.lexists(path_of("out", out, VideoError)):
        raise VideoError(f"{os.fspath(out)!r} already exists.")
    limits = Limits.chosen(limits)
    files = [limits.check_file(span.path) for span in spans]
    options: dict[str, Any] = {
        "spans": [(str(file), span.start, span.end) for file, span in zip(files, spans, strict=True)],
        "rate": None if rate is None else rate.as_integer_ratio(),
        "draft_size": draft_size,
    }
    return _write(files, out, limits, **options)


def _write(files: Sequence[Path], out: PathLike, limits: Limits, **options: Any) -> Path:
    """`out` appears whole or not at all."""
    target = path_of("out", out, VideoError)
    try:
        if target.exists() and any(map(target.samefile, files)):
            raise VideoError("The output would replace the video that it is made from.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with drafted(target) as draft:
            for header, _ in child.run("write", files[0], limits, out=str(draft), **options):
                raise OSError(header["errno"], os.strerror(header["errno"]))
    except OSError as error:
        raise VideoError(f"{target.name!r} could not be written: {cause_of(error)}.") from None
    return target
