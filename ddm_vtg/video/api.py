"""What the rest of the project asks of a video file."""

import contextlib
import math
import os
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..arguments import listed, number, path_of
from ..errors import VideoError
from ..files import cause_of, drafted
from . import child
from .limits import Limits

PathLike = str | os.PathLike[str]
Others = Sequence[tuple[Path, Sequence[tuple[float, float]]]]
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


def probe(path: PathLike, limits: Limits | None = None) -> VideoInfo:
    """Read the header and the first frame. Raises `VideoError` for a file that cannot be indexed."""
    limits = Limits.chosen(limits)
    [(header, _)] = child.run("probe", limits.check_file(path), limits)
    return VideoInfo(**header["info"])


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
    return _write(path, out, None, limits)


def write_spans(
    path: PathLike,
    spans: Iterable[tuple[float, float]],
    out: PathLike,
    overwrite: bool = False,
    limits: Limits | None = None,
    then: Others = (),
) -> Path:
    """Write the (start, end) spans in the order given, and `then` those of other files, as one MP4."""
    pairs = [listed("Each of spans", span, VideoError) for span in listed("spans", spans, VideoError)]
    if any(len(pair) != 2 for pair in pairs):
        raise VideoError("Each of spans must be a start and an end, in seconds.")
    wanted = [(number("start", start, VideoError), number("end", end, VideoError)) for start, end in pairs]
    if not wanted:
        raise VideoError("There is no span to cut.")
    for start, end in wanted:
        if not 0 <= start < end:
            raise VideoError(f"The span from {start:g} to {end:g} seconds is not a stretch of the video.")
    if not overwrite and os.path.lexists(path_of("out", out, VideoError)):
        raise VideoError(f"{os.fspath(out)!r} already exists.")
    return _write(path, out, wanted, limits, then)


def _write(
    path: PathLike,
    out: PathLike,
    spans: list[tuple[float, float]] | None,
    limits: Limits | None,
    then: Others = (),
) -> Path:
    """`out` appears whole or not at all."""
    limits = Limits.chosen(limits)
    file, target = limits.check_file(path), path_of("out", out, VideoError)
    try:
        if target.exists() and any(map(target.samefile, [file, *(other for other, _ in then)])):
            raise VideoError("The output would replace the video that it is made from.")
        target.parent.mkdir(parents=True, exist_ok=True)
        others = [(str(limits.check_file(other)), own) for other, own in then]
        with drafted(target) as draft:
            for header, _ in child.run("write", file, limits, out=str(draft), spans=spans, then=others):
                raise OSError(header["errno"], os.strerror(header["errno"]))
    except OSError as error:
        raise VideoError(f"{target.name!r} could not be written: {cause_of(error)}.") from None
    return target
