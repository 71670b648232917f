"""Decode the frame that is on show at given times."""

import contextlib
import heapq
import itertools
import math
import os
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import cast

import av
from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from ...errors import VideoError
from ..limits import Limits
from ..recording import TOLERANCE
from .clock import BROADCAST_FORMATS, Packets
from .container import format_of, open_container, picture_stream
from .fields import Deinterlacer, Timed

TIMED_FORMATS = {"mov", "matroska", "mpegts", "flv"}  # These store when each frame is shown.
SEEKABLE_FORMATS = {"mov", "matroska"}
ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own leave the transparency out.
LATE_START = 0.25  # Seconds. A picture that starts sooner than this after the sound starts the clock.
FAR_START = 60.0  # Seconds. A header's start that is this far from the first packet's is a wrong timestamp.
SOONER_READ = 2.5  # Seconds of packets that are sooner read than jumped over.
MAX_HELD_BYTES = 64 * 2**20
FASTEST = 240  # Frames a second. A file that says more has no steady rate.
MAX_REORDER = 32
THREADS = min(os.cpu_count() or 1, 8)


class NoFrameError(VideoError):
    pass


def _has_alpha(stream: VideoStream) -> bool:
    return any(key.lower() == "alpha_mode" and value == "1" for key, value in stream.metadata.items())


class Source:
    """One pass over a file's picture. Times are seconds on the player's clock."""

    def __init__(self, path: Path, limits: Limits, beat: Callable[[], None] = lambda: None) -> None:
        self.path, self.limits, self.beat = path, limits, beat
        self.container = open_container(path)
        self.format = format_of(self.container)
        self.stream = picture_stream(self.container)
        self.codec = self.stream.codec_context
        stated, coded = self.stream.sample_aspect_ratio, self.codec.sample_aspect_ratio
        self._stated_aspect = stated if stated != coded else None  # A container may overrule its codec.
        limits.check_picture(self.codec.width, self.codec.height)
        if alpha := ALPHA_DECODERS.get(self.codec.name if _has_alpha(self.stream) else ""):
            self.codec = cast(VideoCodecContext, av.CodecContext.create(alpha, "r"))
        self.codec.thread_type = "AUTO"
        self.codec.thread_count = THREADS
        self.tick = float(self.stream.time_base or 1)
        rates = (
            rate for rate in (self.stream.guessed_rate, self.stream.average_rate) if rate and rate <= FASTEST
        )
        self.rate = Fraction(next(rates, 25 if not self.stream.guessed_rate else 60)).limit_denominator(
            1001
        ) or Fraction(1)
        self.period = 1 / float(self.rate)

        packets = iter(Packets(self.container, self.stream, [], beat))
        first = next(packets, None)
        if first is None:
            raise VideoError("The video has no frames, so it is probably cut short or damaged.")
        self.packets: Iterator[av.Packet] = itertools.chain([first], packets)
        self.origin, self.first_time = self._find_start(first)
        self.damaged = False
        """Whether a packet has failed to decode, since the first that did."""
        self.end = 0.0
        """When the latest frame decoded stops being shown."""
        self.interlaced = False
        self._hold = (math.inf, 0.0)

    def _find_start(self, first: av.Packet) -> tuple[float, float]:
        """The file's own time at which the clock starts, and the clock's time at the first picture."""
        known = self.stream.start_time is not None and self.format in TIMED_FORMATS
        known = known and abs((self.stream.start_time or 0) - (first.pts or 0)) * self.tick < FAR_START
        shown = ((self.stream.start_time if known else first.pts) or 0) * self.tick
        decoded = shown if first.dts is None else min(shown, first.dts * self.tick)
        heard = [
            float(sound.start_time * sound.time_base)
            for sound in self.container.streams.audio
            if sound.start_time is not None and sound.time_base
        ]
        latest = FAR_START if self.format in BROADCAST_FORMATS else math.inf
        if heard and LATE_START < decoded - min(heard) < latest:
            return min(heard), shown - min(heard)
        return shown, 0.0

    def hold_last_frame(self, picture_end: float, until: float) -> None:
        """If the frames do reach `picture_end`, the last stays on show `until`."""
        self._hold = picture_end - max(0.5, 3 * self.period), until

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
            packets = iter(Packets(self.container, self.stream, [], self.beat))
            first = next(packets, None)
        except (av.FFmpegError, OverflowError):
            first = None
        if first is not None and first.is_keyframe and self.time_of(first.pts) <= time + TOLERANCE:
            self.packets = itertools.chain([first], packets)
        else:
            self.container = open_container(self.path)
            self.packets = iter(Packets(self.container, picture_stream(self.container), [], self.beat))

    def frames(self) -> Iterator[tuple[float, VideoFrame]]:
        """Progressive frames and their times. Each frame's `opaque` is the shape of its pixels."""
        return self._progressive(self._decoded(self.packets))

    def key_frames(
        self, times: Iterable[float], wanted: Callable[[float], bool]
    ) -> Iterator[tuple[float, VideoFrame]]:
        """The first key frame from each of the ascending `times` on, if it is `wanted`. None comes twice.

        One that shows no picture by itself is left out.
        """
        self.codec.thread_type = "SLICE"  # Threads that each take a frame have nothing to share out.
        reached = -math.inf
        for time in times:
            if time <= reached + TOLERANCE:
                continue
            if self.format in SEEKABLE_FORMATS and time > max(reached, 0) + SOONER_READ:
                self._seek(time + TOLERANCE)
            keys = (packet for packet in self.packets if packet.is_keyframe)
            packet = next((key for key in keys if self.time_of(key.pts) >= time - TOLERANCE), None)
            if packet is None:
                return
            reached = self.time_of(packet.pts)
            if wanted(reached):
                with contextlib.suppress(NoFrameError):
                    yield from list(self._progressive(self._decoded([packet])))[:1]
                self.codec.flush_buffers()

    def _progressive(self, frames: Timed) -> Timed:
        fields = Deinterlacer()
        for time, frame in frames:
            yield from fields.push(
                time, frame, float(self._stated_aspect or self.codec.sample_aspect_ratio or 1)
            )
        yield from fields.flush()

    def _decoded(self, packets: Iterable[av.Packet]) -> Timed:
        timed = self.format in TIMED_FORMATS
        waiting: list[int] = []  # Where the format has no such times, frames take the packets' in order.
        started = False
        for packet in itertools.chain(packets, [None]):
            if packet is not None and not timed:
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
                self.interlaced |= frame.interlaced_frame
                pts = heapq.heappop(waiting) if waiting else frame.pts
                time = self.end if pts is None else self.time_of(pts)
                self.limits.check_seconds(time)
                self.end = max(self.end, time + (max(frame.duration, 0) * self.tick or self.period))
                yield time, frame
        if not started:
            raise NoFrameError(
                "No frame of the video can be decoded, so it is probably damaged or encrypted."
            )

    def sample(
        self, times: Iterable[float], frames: Iterator[tuple[float, VideoFrame]] | None = None
    ) -> Iterator[tuple[VideoFrame, bool]]:
        """For each of the ascending `times`, the frame on show and whether the picture has begun by then.

        It stops where the video does, but always gives a frame for the first time.
        """
        frames = frames or self.frames()
        _, current = next(frames)
        upcoming = next(frames, None)
        for count, time in enumerate(times):
            while upcoming is not None and upcoming[0] <= time + TOLERANCE:
                current, upcoming = upcoming[1], next(frames, None)
            end = max(self.end, self._hold[1] * (self.end >= self._hold[0]))
            if upcoming is None and count and time > end + TOLERANCE:
                return
            yield current, min(time, math.inf if upcoming else self.end) + TOLERANCE >= self.first_time
