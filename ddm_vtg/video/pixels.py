"""Pictures that are already in memory, and so need no child process."""

from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps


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


def write_frames(frames: list[np.ndarray], duration: float, out: Path) -> None:
    """RGB pictures of one size, as an MP4 that lasts `duration` seconds."""
    import av

    with av.open(out, "w", options={"movflags": "+faststart"}) as film:
        rate = Fraction(len(frames) / duration).limit_denominator(1000)
        stream = film.add_stream("libx264", rate=rate, options={"preset": "ultrafast"})
        stream.height, stream.width = (max(side // 2, 1) * 2 for side in frames[0].shape[:2])
        for frame in frames:
            film.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        film.mux(stream.encode())
