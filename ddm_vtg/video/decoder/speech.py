"""The child process's job for speech: the sound as a speech model takes it."""

import av
import numpy as np

from .jobs import Messages
from .sound import RATE, Sound
from .source import Source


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
