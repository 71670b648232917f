"""A pass over a file's packets, without decoding, for what its header may not tell the truth about."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av.logging
import numpy as np
from av.stream import Stream

from ...errors import VideoError
from .clock import Packets
from .container import open_container, stated_seconds
from .sound import sound_stream
from .source import TOLERANCE, Source

# Their headers state a length; others' are estimated.
STATED_FORMATS = {"mov", "matroska", "avi", "flv", "asf", "mxf", "nut", "ogg", "rm"}
SLACK = 0.5  # Seconds by which one stream may outlast another, or a header overstate, and nothing be amiss.
FRAGMENT, LONGEST_FRAGMENT = b"moof\0\0\0\x10mfhd", 2**26  # How one begins, and bytes.
MAX_RATE = 1000  # Frames a second, averaged over the longest video allowed.


@dataclass(frozen=True)
class Survey:
    pts: np.ndarray
    """Every frame's timestamp, ascending, in the stream's own unit."""
    times: np.ndarray
    """The same, in seconds on the player's clock."""
    key_times: np.ndarray
    """Those of the key frames."""
    picture_end: float
    duration: float
    """As a player has it: the last picture stays on show while the sound goes on."""
    cut_short: bool
    damaged: bool

    def showing(self, times: np.ndarray) -> np.ndarray:
        """The number of the frame on show at each time."""
        return np.maximum(np.searchsorted(self.times, times + TOLERANCE, side="right") - 1, 0)


def survey(source: Source) -> Survey:
    """Raises `VideoError` as soon as the packets pass the length limit."""
    with open_container(source.path) as container, _errors() as errors:
        picture = source.stream.index
        sounds: list[Stream] = list(filter(None, [sound_stream(container)]))
        ticks = {stream.index: float(stream.time_base or 1) for stream in (source.stream, *sounds)}
        packets = Packets(container, container.streams[picture], sounds, source.beat)
        pts: list[int] = []
        keys: list[int] = []
        duration = reach = 0.0
        latest = -math.inf
        torn, last_byte = False, 0
        for packet in packets:
            torn, last_byte = packet.is_corrupt, max(last_byte, (packet.pos or 0) + packet.size)
            tick = ticks[packet.stream_index]
            start, length = (packet.pts or 0) * tick, max(packet.duration or 0, 0) * tick or source.period
            reach = max(reach, start + length)
            if packet.stream_index == picture and not packet.is_discard:
                pts.append(packet.pts or 0)
                if packet.is_keyframe:
                    keys.append(packet.pts or 0)
                # MP4 stores lengths in decoding order: the last frame shown lasts as long as the last stored.
                latest = max(latest, start)
                duration = round(latest + length - source.origin, 6)
                source.limits.check_seconds(max(duration - TOLERANCE, len(pts) / MAX_RATE))
    if not pts or duration <= 0:
        raise VideoError("The video has no frames, so it is probably cut short or damaged.")
    ordered = np.sort(np.array(pts, np.int64))
    times = ordered * source.tick - source.origin
    cut_short = torn or packets.broken_off or _ends_early(source, reach, duration)
    cut_short = cut_short or (source.format == "mov" and _fragments_left(source.path, last_byte))
    whole = (
        round(reach - source.origin, 6)
        if reach - source.origin > duration + SLACK and not cut_short
        else duration
    )
    source.limits.check_seconds(whole - TOLERANCE)
    skipped = any(name == source.container.format.name for _, name, _ in errors)
    key_times = np.sort(keys) * source.tick - source.origin
    return Survey(ordered, times, key_times, duration, whole, cut_short, packets.damaged or skipped)


@contextmanager
def _errors() -> Iterator[list[tuple[int, str, str]]]:
    """FFmpeg's log is the only sign that it has skipped a damaged stretch of a Matroska file."""
    av.logging.set_level(av.logging.ERROR)
    try:
        with av.logging.Capture() as errors:
            yield errors
    finally:
        av.logging.set_level(None)  # Logging through Python can deadlock a decoder's threads.


def _fragments_left(path: Path, read: int) -> bool:
    """Where bytes are missing from a fragmented file, FFmpeg ends without a word, and states that length."""
    with path.open("rb") as file:
        file.seek(read)
        return path.stat().st_size > 1.02 * read and FRAGMENT in file.read(LONGEST_FRAGMENT)


def _ends_early(source: Source, reach: float, duration: float) -> bool:
    """`reach` is where the last packet ends, in the file's own time. `duration` is the picture's."""
    stream, slack = source.stream, max(SLACK, 3 * source.period)
    if source.format == "mpegts":  # Made of packets of one size.
        return all(source.path.stat().st_size % size for size in (188, 192, 204))
    if source.format not in STATED_FORMATS:
        return False
    if source.format == "avi":
        return duration < stream.frames * source.tick - slack
    if source.format == "mov" and stream.duration:
        return duration - source.first_time < stream.duration * source.tick - slack
    if (seconds := stated_seconds(stream)) is not None:
        stated = min(seconds, (source.container.duration or 0) / 1e6)
        return duration + max(source.origin, 0) < stated - slack
    others = source.container.streams.subtitles or source.container.streams.audio[1:]
    return not others and reach < (source.container.duration or 0) / 1e6 - slack
