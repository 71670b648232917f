"""A pass over a file's packets, without decoding, for what its header may not tell the truth about."""

import math
from dataclasses import dataclass

import numpy as np
from av.stream import Stream

from ...errors import VideoError
from .container import open_container, read_packets
from .source import TOLERANCE, Source

STATED_FORMATS = {"mov", "matroska", "avi", "flv"}  # Their headers state a length; others' are estimated.
MAX_RATE = 1000  # Frames a second, averaged over the longest video allowed.


@dataclass(frozen=True)
class Survey:
    pts: np.ndarray
    """Every frame's timestamp, ascending, in the stream's own unit."""
    times: np.ndarray
    """The same, in seconds on the player's clock."""
    duration: float
    cut_short: bool

    def showing(self, times: np.ndarray) -> np.ndarray:
        """The number of the frame on show at each time."""
        return np.maximum(np.searchsorted(self.times, times + TOLERANCE, side="right") - 1, 0)


def survey(source: Source) -> Survey:
    """Raises `VideoError` as soon as the packets pass the length limit."""
    with open_container(source.path) as container:
        picture = source.stream.index
        streams: list[Stream] = [container.streams[picture], *container.streams.audio]
        ticks = {stream.index: float(stream.time_base or 1) for stream in streams}
        pts: list[int] = []
        duration = reach = 0.0
        latest = -math.inf
        torn = False
        for packet in read_packets(container, streams, source.beat):
            torn = packet.is_corrupt
            tick = ticks[packet.stream_index]
            start, length = (packet.pts or 0) * tick, max(packet.duration or 0, 0) * tick or source.period
            reach = max(reach, start + length)
            if packet.stream_index == picture and not packet.is_discard:
                pts.append(packet.pts or 0)
                # MP4 stores lengths in decoding order: the last frame shown lasts as long as the last stored.
                latest = max(latest, start)
                duration = round(latest + length - source.origin, 6)
                source.limits.check_seconds(max(duration - TOLERANCE, len(pts) / MAX_RATE))
    if not pts or duration <= 0:
        raise VideoError("The video has no frames, so it is probably cut short or damaged.")
    ordered = np.sort(np.array(pts, np.int64))
    cut_short = torn or _ends_early(source, reach, duration)
    return Survey(ordered, ordered * source.tick - source.origin, duration, cut_short)


def _ends_early(source: Source, reach: float, duration: float) -> bool:
    """`reach` is where the last picture or sound ends, in the file's own time."""
    if source.format == "mpegts":  # Made of packets of one size.
        return all(source.path.stat().st_size % size for size in (188, 192, 204))
    if source.format not in STATED_FORMATS:
        return False
    slack = max(0.5, 3 * source.period)
    if source.format == "avi":
        return duration < source.stream.frames * source.tick - slack
    if source.format == "mov" and source.stream.duration:
        return duration - source.first_time < source.stream.duration * source.tick - slack
    return not source.container.streams.subtitles and reach < (source.container.duration or 0) / 1e6 - slack
