"""Decode the frame that is on show at given times."""

import heapq
import itertools
import math
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import av
from av.video.frame import VideoFrame

from ...errors import VideoError
from ..limits import Limits
from .container import format_of, open_container, picture_stream, read_packets

TIMED_FORMATS = {"mov", "matroska", "mpegts", "flv"}  # These store when each frame is shown.
SEEKABLE_FORMATS = {"mov", "matroska"}
SKIPPING_CODECS = {"h264", "hevc"}
TOLERANCE = 0.002  # Seconds. Matroska rounds times to the millisecond.
LATE_START = 0.25  # Seconds. A picture that starts sooner than this after the sound starts the clock.
MAX_HELD_BYTES = 64 * 2**20
MAX_REORDER = 32
THREADS = min(os.cpu_count() or 1, 8)


class Source:
    """One pass over a file's picture. Times are seconds on the player's clock."""

    def __init__(self, path: Path, limits: Limits, beat: Callable[[], None] = lambda: None) -> None:
        self.path, self.limits, self.beat = path, limits, beat
        self.container = open_container(path)
        self.format = format_of(self.container)
        self.stream = picture_stream(self.container)
        self.codec = self.stream.codec_context
        limits.check_picture(self.codec.width, self.codec.height)
        self.codec.thread_type = "AUTO"
        self.codec.thread_count = THREADS
        self.tick = float(self.stream.time_base or 1)
        self.period = 1 / float(self.stream.guessed_rate or self.stream.average_rate or 25)

        packets = read_packets(self.container, [self.stream], beat)
        first = next(packets, None)
        if first is None:
            raise VideoError("The video has no frames, so it is probably cut short or damaged.")
        self.packets: Iterator[av.Packet] = itertools.chain([first], packets)
        self.origin, self.first_time = self._find_start(first)
        self.damaged = False
        """Whether a packet has failed to decode, since the first that did."""
        self.end = 0.0
        """When the latest frame decoded stops being shown."""

    def _find_start(self, first: av.Packet) -> tuple[float, float]:
        """The file's own time at which the clock starts, and the clock's time at the first picture."""
        known = self.stream.start_time is not None and self.format in TIMED_FORMATS
        shown = ((self.stream.start_time if known else first.pts) or 0) * self.tick
        decoded = shown if first.dts is None else min(shown, first.dts * self.tick)
        heard = [
            float(sound.start_time * sound.time_base)
            for sound in self.container.streams.audio
            if sound.start_time is not None and sound.time_base
        ]
        if heard and decoded - min(heard) > LATE_START:
            return min(heard), shown - min(heard)
        return shown, 0.0

    def time_of(self, pts: int | None) -> float:
        return (pts or 0) * self.tick - self.origin

    def skip_to(self, time: float) -> None:
        """Drop the packets before the last key frame at or before `time`. Call it before decoding."""
        if time <= self.first_time:
            return
        if self.format in SEEKABLE_FORMATS:
            self._seek(time)
        held: list[av.Packet] = []
        size = 0
        for packet in self.packets:
            late = self.time_of(packet.pts) > time
            if packet.is_keyframe and not late:
                held, size = [], 0
            held.append(packet)
            size += packet.size
            if late or size > MAX_HELD_BYTES:
                break
        self.packets = itertools.chain(held, self.packets)

    def _seek(self, time: float) -> None:
        """Jump by the file's index, and go back to the start if that does not land where it should."""
        try:
            self.container.seek(int((time + self.origin) / self.tick), stream=self.stream)
            packets = read_packets(self.container, [self.stream], self.beat)
            first = next(packets, None)
        except (av.FFmpegError, OverflowError):
            first = None
        if first is not None and first.is_keyframe and self.time_of(first.pts) <= time + TOLERANCE:
            self.packets = itertools.chain([first], packets)
        else:
            self.container = open_container(self.path)
            self.packets = read_packets(self.container, [picture_stream(self.container)], self.beat)

    def frames(self, needed: Callable[[int], bool] | None = None) -> Iterator[tuple[float, VideoFrame]]:
        """Frames and their times. One whose `pts` is not `needed` is left out if nothing depends on it."""
        timed = self.format in TIMED_FORMATS
        if not timed or self.codec.name not in SKIPPING_CODECS:
            needed = None
        waiting: list[int] = []  # Where the format has no such times, frames take the packets' in order.
        started = False
        for packet in itertools.chain(self.packets, [None]):
            if packet is not None:
                skip = needed is not None and started and not needed(packet.pts or 0)
                self.codec.skip_frame = "NONREF" if skip else "DEFAULT"
                if not timed:
                    push = heapq.heappush if len(waiting) < MAX_REORDER else heapq.heappushpop
                    push(waiting, packet.pts or 0)
            try:
                frames = self.codec.decode(packet)
            except av.FFmpegError:
                self.limits.check_picture(self.codec.width, self.codec.height)
                self.damaged |= started
                continue
            for frame in frames:
                self.limits.check_picture(frame.width, frame.height)
                self.damaged |= started and frame.is_corrupt
                started = True
                if frame.interlaced_frame:  # Its two fields may be two packets.
                    needed = None
                pts = heapq.heappop(waiting) if waiting else frame.pts
                time = self.end if pts is None else self.time_of(pts)
                self.limits.check_seconds(time)
                self.end = max(self.end, time + (max(frame.duration, 0) * self.tick or self.period))
                yield time, frame
        if not started:
            raise VideoError("No frame of the video can be decoded, so it is probably damaged or encrypted.")

    def sample(
        self, times: Iterable[float], needed: Callable[[int], bool] | None = None
    ) -> Iterator[tuple[VideoFrame, bool]]:
        """For each of the ascending `times`, the frame on show and whether the picture has begun by then.

        It stops where the video does, but always gives a frame for the first time.
        """
        frames = self.frames(needed)
        _, current = next(frames)
        upcoming = next(frames, None)
        for count, time in enumerate(times):
            while upcoming is not None and upcoming[0] <= time + TOLERANCE:
                current, upcoming = upcoming[1], next(frames, None)
            if upcoming is None and count and time > self.end + TOLERANCE:
                return
            yield current, min(time, math.inf if upcoming else self.end) + TOLERANCE >= self.first_time
