"""The child process's jobs for speech: the sound as a speech model takes it, and the subtitle track."""

import contextlib

import av
import numpy as np
from av.stream import Disposition
from av.subtitles.subtitle import AssSubtitle

from .container import open_container
from .jobs import Messages
from .sound import RATE, Sound
from .source import Source

TEXT_CODECS = {"subrip", "srt", "ass", "ssa", "mov_text", "webvtt", "text"}  # The others are pictures.


def sound(source: Source, start: float, end: float, seconds: float, rate: int) -> Messages:
    stereo, resampler = Sound(source, start), av.AudioResampler("flt", "mono", rate)
    left = max(round((end - start) * RATE), 1)
    while left:
        samples = stereo.read(min(round(seconds * RATE), left))
        left -= samples.shape[1]
        frame = av.AudioFrame.from_ndarray(samples.mean(0, keepdims=True), "flt", "mono")
        frame.sample_rate = RATE
        frames = resampler.resample(frame) + ([] if left else resampler.resample(None))
        yield (
            {"kind": "sound", "last": not left},
            b"".join(np.asarray(x.to_ndarray()).tobytes() for x in frames),
        )


def subtitles(source: Source) -> Messages:
    """A forced track holds only the foreign lines. Of the others, one in the sound's language comes first."""
    cues = []
    with open_container(source.path) as container:
        spoken = {stream.language for stream in container.streams.audio}
        tracks = [
            stream
            for stream in container.streams.subtitles
            if stream.codec_context and stream.codec_context.name in TEXT_CODECS
            if not stream.disposition & Disposition.forced
        ]
        tracks.sort(key=lambda x: (x.language not in spoken, not x.disposition & Disposition.default))
        with contextlib.suppress(av.FFmpegError):
            for packet in container.demux(tracks[0]) if tracks else ():
                source.beat()
                if packet.pts is None or not packet.size:
                    continue
                start, length = (float((x or 0) * packet.time_base) for x in (packet.pts, packet.duration))
                with contextlib.suppress(av.FFmpegError):
                    rows = [x.ass.split(b",", 8)[-1] for x in packet.decode() if isinstance(x, AssSubtitle)]
                    text = b"\\N".join(rows).decode(errors="replace")
                    cues.append((start - source.origin, start - source.origin + length, text))
    yield {"kind": "subtitles", "cues": cues}, b""
