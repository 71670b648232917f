"""Encode previews and cuts as H.264 and AAC in MP4."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import av
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.video.frame import VideoFrame
from av.video.reformatter import Colorspace, VideoReformatter
from av.video.stream import VideoStream
from PIL import Image, ImageOps

from ...errors import VideoError
from .container import open_container
from .display import Display, matrix_of
from .sound import RATE, Sound, sound_stream
from .source import FASTEST, Source
from .survey import Survey, survey

BT709 = 1
ROUNDING = 1e-6  # Of a frame. A time that falls this short of a frame's start is meant to be on it.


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
DRAFT = replace(CUT, preset="ultrafast", crf=23)


def write_preview(source: Source, out: str) -> None:
    found = survey(source)
    with _mp4(out) as container:
        writer = _Writer(container, PREVIEW, _frame_rate(source.rate, PREVIEW), _has_sound(source.path))
        writer.add(source, found, 0.0, found.duration)
        writer.finish()


def write_cut(
    source: Source,
    out: str,
    spans: Sequence[tuple[str, float, float]],
    rate: tuple[int, int] | None,
    draft_size: tuple[int, int] | None,
) -> None:
    """`source` is the first span's file. The options are those of `write_file_spans`."""
    surveys: dict[str, Survey] = {}
    for path, start, _ in spans:
        if path not in surveys:
            own = Source(Path(path), source.limits, source.beat)
            with own.container:
                surveys[path] = survey(own)
        if start >= (duration := surveys[path].duration):
            raise VideoError(
                f"The span starts at {start:g} seconds, after the video's end at {duration:.1f}."
            )
    with _mp4(out) as container:
        writer = _Writer(
            container,
            DRAFT if draft_size else CUT,
            Fraction(*rate) if rate else _frame_rate(source.rate, CUT),
            any(_has_sound(Path(path)) for path in surveys),
            draft_size,
        )
        for path, start, end in spans:
            own, found = Source(Path(path), source.limits, source.beat), surveys[path]
            if draft_size:  # Only where no other frame builds on the result, or the errors would pile up.
                own.codec.options = {"skip_loop_filter": "noref"}
            writer.add(own, found, start, end if rate else min(end, found.duration), as_editors=bool(rate))
        writer.finish()


def _mp4(out: str) -> OutputContainer:
    return av.open(f"file:{out}", "w", format="mp4", options={"movflags": "+faststart"})


def _has_sound(path: Path) -> bool:
    with open_container(path) as container:
        return sound_stream(container) is not None


class _Writer:
    """Writes at a constant frame rate, and after each frame exactly as much sound, so they cannot drift."""

    def __init__(
        self,
        container: OutputContainer,
        quality: Quality,
        rate: Fraction,
        has_sound: bool,
        size: tuple[int, int] | None = None,
    ) -> None:
        """Without a `size`, the first frame sets it."""
        self.container, self.quality, self.rate = container, quality, rate
        options = {"preset": quality.preset, "crf": str(quality.crf), "g": str(math.ceil(2 * rate))}
        self.video: VideoStream = container.add_stream("libx264", rate, options)
        codec = self.video.codec_context
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        codec.pix_fmt, codec.thread_type = "yuv420p", "AUTO"
        self.audio: AudioStream | None = None
        if has_sound:
            self.audio = container.add_stream("aac", RATE, {"aac_coder": "fast"}, layout="stereo")
        self._wanted_size = size
        self.reformatter = VideoReformatter()
        self.frames = self.samples = 0

    def add(self, source: Source, found: Survey, start: float, end: float, as_editors: bool = False) -> None:
        """`source` must not have been read yet. It is closed afterwards."""
        source.skip_to(start)
        source.hold_last_frame(found.picture_end, found.duration)
        sound = Sound(source, start)
        count = max(round((end - start) * self.rate), 1)
        display = previous = None
        for shown in source.sample(self._times(source, start, count, as_editors)):
            display = display or Display(source.stream, shown[0])
            if not self.frames:
                self.size = _frame_size(self._wanted_size or display.size(shown[0]), self.quality)
                self.video.codec_context.width, self.video.codec_context.height = self.size
            if shown != previous:
                previous, frame = shown, self._convert(display, *shown)
            frame.pts, frame.time_base = self.frames, 1 / self.rate
            frame.pict_type = av.video.frame.PictureType.NONE
            self.container.mux(self.video.encode(frame))
            self.frames += 1
            self._add_sound(sound)
            if self.frames % math.ceil(self.rate) == 0:
                source.beat()
        source.container.close()

    def _times(self, source: Source, start: float, count: int, as_editors: bool) -> Iterator[float]:
        """When to look at the source for each frame. A frame's middle is safe from rounded timestamps."""
        period = 1 / float(self.rate)
        for n in range(count):
            if as_editors:  # They show the source's frame that is on show as their own begins.
                own_frame = math.floor((start + n * period) / source.period + ROUNDING)
                yield (own_frame + 0.5) * source.period
            else:
                yield start + (n + 0.5) * period

    def _convert(self, display: Display, frame: VideoFrame, begun: bool) -> VideoFrame:
        width, height = self.size
        shown = display.size(frame)
        scale = min(width / shown[0], height / shown[1])
        inner = (max(round(shown[0] * scale), 1), max(round(shown[1] * scale), 1))
        if width - inner[0] <= 4 and height - inner[1] <= 4:
            inner = self.size
        if not begun:
            frame = VideoFrame.from_image(Image.new("RGB", self.size))
        elif display.turns or display.hdr or display.transparent or inner != self.size:
            frame = VideoFrame.from_image(ImageOps.pad(display.image(frame, inner), self.size))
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
