"""Encode previews and cuts as H.264 and AAC in MP4."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.video.frame import VideoFrame
from av.video.reformatter import Colorspace, VideoReformatter
from PIL import Image, ImageOps

from ...errors import VideoError
from .container import open_container
from .display import Display, matrix_of
from .sound import RATE, Sound, sound_stream
from .source import FASTEST, Source
from .survey import Survey, survey

BT709 = 1
Spans = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Quality:
    max_side: int
    max_pixels: int
    min_rate: int
    max_rate: int
    preset: str
    crf: int


PREVIEW = Quality(max_side=1280, max_pixels=960 * 540, min_rate=5, max_rate=30, preset="ultrafast", crf=26)
CUT = Quality(max_side=4096, max_pixels=4096 * 2160, min_rate=1, max_rate=FASTEST, preset="veryfast", crf=19)


def write(source: Source, out: str, spans: Spans | None, then: Sequence[tuple[str, Spans]] = ()) -> None:
    """Write the spans, and `then` those of other files, as a cut. Without any, write a preview of it all."""
    found = survey(source)
    duration = found.duration
    for start, _ in spans or ():
        if start >= duration:
            raise VideoError(
                f"The span starts at {start:g} seconds, after the video's end at {duration:.1f}."
            )
    with av.open(f"file:{out}", "w", format="mp4", options={"movflags": "+faststart"}) as container:
        source.skip_to(
            spans[0][0] if spans else 0
        )  # The picture's shape may change, so the first span sets it.
        writer = _Writer(container, source, found, spans[0][0] if spans else 0, CUT if spans else PREVIEW)
        if any(map(_has_sound, (source.path, *(Path(path) for path, _ in then)))):
            writer.audio = container.add_stream("aac", RATE, {"aac_coder": "fast"}, layout="stereo")
        for start, end in spans or [(0.0, duration)]:
            writer.add(start, min(end, duration))
        for path, own in then:
            writer.source = other = Source(Path(path), source.limits, source.beat)
            writer.found, writer.display = survey(other), Display(other.stream, next(other.frames())[1])
            for start, end in own:
                writer.add(start, min(end, writer.found.duration))
        writer.finish()


def _has_sound(path: Path) -> bool:
    with open_container(path) as container:
        return sound_stream(container) is not None


class _Writer:
    """Writes at a constant frame rate, and after each frame exactly as much sound, so they cannot drift."""

    def __init__(
        self, container: OutputContainer, source: Source, found: Survey, start: float, quality: Quality
    ) -> None:
        self.container, self.source, self.found = container, source, found
        first, _ = next(source.sample([start + source.period / 2]))
        self.display = Display(source.stream, first)
        self.size = _frame_size(self.display.size(first), quality)
        self.rate = _frame_rate(source.rate, quality)
        options = {"preset": quality.preset, "crf": str(quality.crf), "g": str(math.ceil(2 * self.rate))}
        self.video = container.add_stream("libx264", self.rate, options)
        codec = self.video.codec_context
        codec.width, codec.height, codec.pix_fmt = *self.size, "yuv420p"
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        codec.thread_type = "AUTO"
        self.audio: AudioStream | None = None
        self.reformatter = VideoReformatter()
        self.frames = self.samples = 0

    def add(self, start: float, end: float) -> None:
        source = Source(self.source.path, self.source.limits, self.source.beat)
        source.skip_to(start)
        source.hold_last_frame(self.found.picture_end, self.found.duration)
        sound = Sound(source, start)
        count = max(round((end - start) * self.rate), 1)
        previous = None
        for shown in source.sample(start + (n + 0.5) / float(self.rate) for n in range(count)):
            if shown != previous:
                previous, frame = shown, self._convert(*shown)
            frame.pts, frame.time_base = self.frames, 1 / self.rate
            frame.pict_type = av.video.frame.PictureType.NONE
            self.container.mux(self.video.encode(frame))
            self.frames += 1
            self._add_sound(sound)
            if self.frames % math.ceil(self.rate) == 0:
                source.beat()
        source.container.close()

    def _convert(self, frame: VideoFrame, begun: bool) -> VideoFrame:
        width, height = self.size
        shown = self.display.size(frame)
        scale = min(width / shown[0], height / shown[1])
        inner = (max(round(shown[0] * scale), 1), max(round(shown[1] * scale), 1))
        if width - inner[0] <= 4 and height - inner[1] <= 4:
            inner = self.size
        if not begun:
            frame = VideoFrame.from_image(Image.new("RGB", self.size))
        elif self.display.turns or self.display.hdr or self.display.transparent or inner != self.size:
            frame = VideoFrame.from_image(ImageOps.pad(self.display.image(frame, inner), self.size))
        return self.reformatter.reformat(
            frame, width, height, "yuv420p", matrix_of(frame), Colorspace.ITU709, dst_color_range="MPEG"
        )

    def _add_sound(self, sound: Sound) -> None:
        if self.audio is None:
            return
        samples = sound.read(round(self.frames / self.rate * RATE) - self.samples)
        frame = av.AudioFrame.from_ndarray(samples, format="fltp", layout="stereo")
        frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), self.samples
        self.container.mux(self.audio.encode(frame))
        self.samples += samples.shape[1]

    def finish(self) -> None:
        self.container.mux(self.video.encode(None))
        if self.audio is not None:
            self.container.mux(self.audio.encode(None))


def _frame_size(shown: tuple[int, int], quality: Quality) -> tuple[int, int]:
    """Even on both sides, as H.264 in a browser needs."""
    scale = min(1, quality.max_side / max(shown), math.sqrt(quality.max_pixels / (shown[0] * shown[1])))
    return max(round(shown[0] * scale) // 2 * 2, 2), max(round(shown[1] * scale) // 2 * 2, 2)


def _frame_rate(rate: Fraction, quality: Quality) -> Fraction:
    """The source's rate, or past the limits a whole multiple or fraction of it, so that motion stays even."""
    if rate < quality.min_rate:
        return rate * math.ceil(quality.min_rate / rate)
    return (rate / math.ceil(rate / (quality.max_rate + 1))).limit_denominator(1001)
