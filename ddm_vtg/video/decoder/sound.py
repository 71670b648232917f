"""Read a file's sound by position on the player's clock."""

import contextlib
import re
from collections.abc import Iterator
from typing import cast

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition, Stream

from .clock import Packets
from .container import open_container, picture_stream
from .source import SEEKABLE_FORMATS, Source

RATE = 48_000
DRIFT = RATE // 25  # Samples. A piece this near to the end of the last one follows it without a click.
NO_CLIPPING = {"rematrix_maxval": "1"}  # Without it, a downmix to floats simply adds the channels up.
MOST_TRACKS = 8
INSTEAD = Disposition.comment | Disposition.dub | Disposition.visual_impaired | Disposition.hearing_impaired
SAME_LANGUAGE = {
    "und": "",
    "ger": "deu",
    "fre": "fra",
    "dut": "nld",
    "chi": "zho",
    "cze": "ces",
    "gre": "ell",
}
SAME_LANGUAGE |= {"per": "fas", "rum": "ron", "slo": "slk", "ice": "isl", "may": "msa", "wel": "cym"}
RUN_UP = 1.0  # Seconds decoded before the first sample wanted, for the decoder to settle.


def language_of(stream: Stream) -> str:
    """Empty if it is not given."""
    code = (stream.language or "").lower()
    return SAME_LANGUAGE.get(code, code)


def title_of(stream: Stream) -> str:
    named = ("title", "name", "handler_name")
    return " ".join(value for key, value in stream.metadata.items() if key.lower() in named).lower()


def sound_streams(container: InputContainer) -> list[AudioStream]:
    """The one that a player plays, and then those that are heard with it.

    A recorder writes its desktop and its microphones in one codec. A film's other tracks are in another
    language or codec, or say what they are.
    """
    readable = [stream for stream in container.streams.audio if stream.codec_context is not None]
    readable.sort(key=lambda stream: not stream.disposition & Disposition.default)

    def kind(stream: AudioStream) -> object:
        return language_of(stream), stream.codec_context.name, stream.codec_context.channels > 2

    return readable[:1] + [
        stream
        for stream in readable[1:MOST_TRACKS]
        if kind(stream) == kind(readable[0]) and not stream.disposition & INSTEAD
        if not re.search(r"comment|descri|\bdub", title_of(stream))
    ]


def sound_stream(container: InputContainer) -> AudioStream | None:
    return next(iter(sound_streams(container)), None)


class Sound:
    """Stereo samples from `start` seconds on, with silence wherever the file has none."""

    def __init__(self, source: Source, start: float) -> None:
        self.tracks = [_Track(source, stream.index, start) for stream in sound_streams(source.container)]

    def read(self, count: int) -> np.ndarray:
        """The next (2, `count`) float32 samples."""
        samples = sum((track.read(count) for track in self.tracks), np.zeros((2, count), np.float32))
        if len(self.tracks) > 1:  # The sum is rounded off where it would clip.
            over = np.maximum(np.abs(samples) - 0.8, 0)
            samples += np.sign(samples) * (0.2 * np.tanh(over / 0.2) - over)
        return samples.clip(-1, 1)


class _Track:
    def __init__(self, source: Source, index: int, start: float) -> None:
        self.position = round(start * RATE)
        self._pieces = _pieces(source, index, start - RUN_UP)
        self._piece = next(self._pieces, None)

    def read(self, count: int) -> np.ndarray:
        samples = np.zeros((2, count), np.float32)
        while self._piece is not None:
            at, piece = self._piece[0] - self.position, self._piece[1]
            low, high = max(at, 0), min(at + piece.shape[1], count)
            if low < high:
                samples[:, low:high] = piece[:, low - at : high - at]
            if at + piece.shape[1] > count:
                break
            self._piece = next(self._pieces, None)
        self.position += count
        return np.nan_to_num(samples)


def _pieces(source: Source, index: int, start: float) -> Iterator[tuple[int, np.ndarray]]:
    """Each decoded piece of sound, with the position of its first sample."""
    with open_container(source.path) as container:
        stream = cast(AudioStream, container.streams[index])
        tick = float(stream.time_base or 1)
        if start > 0 and source.format in SEEKABLE_FORMATS:
            with contextlib.suppress(av.FFmpegError):
                container.seek(int((start + source.origin) * av.time_base))
        resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}
        position = None
        for packet in Packets(container, picture_stream(container), [stream], source.beat):
            if packet.stream_index != stream.index or (packet.pts or 0) * tick - source.origin < start:
                continue
            with contextlib.suppress(av.FFmpegError, ValueError):
                for frame in stream.codec_context.decode(packet):
                    stated = round(((frame.pts or 0) * tick - source.origin) * RATE)
                    if position is None or (frame.pts is not None and abs(stated - position) > DRIFT):
                        position = stated
                    kind = (frame.format.name, frame.layout.name, frame.sample_rate)
                    if kind not in resamplers:
                        resamplers[kind] = av.AudioResampler("fltp", "stereo", RATE, options=NO_CLIPPING)
                    frame.pts = None
                    for resampled in resamplers[kind].resample(frame):
                        yield position, resampled.to_ndarray()
                        position += resampled.samples
