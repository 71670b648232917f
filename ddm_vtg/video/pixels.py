"""Pictures that are already in memory, and so need no child process."""

from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

TICK = Fraction(1, 1000)


def fit(
    image: Image.Image, shown: tuple[int, int], size: tuple[int, int], mode: str, resample: str = "bicubic"
) -> Image.Image:
    """Resize to (width, height) as a backbone's `frame_fit` says. `shown` is the size in square pixels."""
    method = Image.Resampling[resample.upper()]
    if mode == "squash":
        return image.resize(size, method)
    if image.size != shown:
        image = image.resize(shown, method)
    return (ImageOps.fit if mode == "crop" else ImageOps.pad)(image, size, method)


def write_frames(frames: list[np.ndarray], start: float, end: float, out: Path) -> None:
    """RGB pictures of one size, as an MP4 that shows them from `start` to `end`, and is black before."""
    import av

    step = (end - start) / len(frames)
    timed = [(start + n * step, frame) for n, frame in enumerate(frames)]
    with av.open(out, "w", options={"movflags": "+faststart"}) as film:
        rate = Fraction(1 / step).limit_denominator(1000)
        stream = film.add_stream("libx264", rate=rate, options={"preset": "ultrafast"}, time_base=TICK)
        stream.height, stream.width = (max(side // 2, 1) * 2 for side in frames[0].shape[:2])
        for time, pixels in [(0.0, frames[0] * 0)] * (start > 0) + timed:
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts, frame.time_base, frame.duration = round(time / TICK), TICK, round(step / TICK)
            film.mux(stream.encode(frame))
        film.mux(stream.encode())
