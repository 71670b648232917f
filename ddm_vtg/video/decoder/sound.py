"""Read a file's sound by position on the player's clock."""

import contextlib
from collections.abc import Iterator

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition

from .clock import Packets
from .container import open_container, picture_stream
from .source import SEEKABLE_FORMATS, Source

RATE = 48_000
DRIFT = RATE // 25  # Samples. A piece this near to the end of the last one follows it without a click.
NO_CLIPPING = {"rematrix_maxval": "1"}  # Without it, a downmix to floats simply adds the channels up.
RUN_UP = 1.0  # Seconds decoded before the first sample wanted, for the decoder to settle.


def sound_stream(container: InputContainer) -> AudioStream | None:
    readable = [stream for stream in container.streams.audio if stream.codec_context is not None]
    return max(readable, key=lambda stream: bool(stream.disposition & Disposition.default), default=None)


class Sound:
    """Stereo samples from `start` seconds on, with silence wherever the file has none."""

    def __init__(self, source: Source, start: float) -> None:
        self.position = round(start * RATE)
        self._pieces = _pieces(source, start - RUN_UP)
        self._piece = next(self._pieces, None)

    def read(self, count: int) -> np.ndarray:
        """The next (2, `count`) float32 samples."""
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
        return np.nan_to_num(samples).clip(-1, 1)


def _pieces(source: Source, start: float) -> Iterator[tuple[int, np.ndarray]]:
    """Each decoded piece of sound, with the position of its first sample."""
    with open_container(source.path) as container:
        stream = sound_stream(container)
        if stream is None:
            return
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
