"""Pictures that are already in memory, and so need no child process."""

from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

TICK = Fraction(1, 1000)
FLAT = 10  # Levels out of 255 by which the pixels of a border may differ from its colour.
THINNEST_BORDER, NARROWEST_PICTURE = 0.02, 0.15  # Shares of the frame's side.
STRAIGHT_EDGE = 0.6  # The share of the line inside a border that must be unlike it.

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the upright picture."""
WHOLE: Box = (0.0, 0.0, 1.0, 1.0)


class Fitting(NamedTuple):
    """How a backbone takes its frames."""

    width: int
    height: int
    mode: str
    """As `Backbone.frame_fit`."""
    resample: str
    exact: bool
    """Whether a large picture must be decoded in full, and every pixel of it go through that filter."""


class Fitted(NamedTuple):
    image: Image.Image
    box: Box = WHOLE
    """The part of the frame that it shows, where borders were trimmed."""


def fit(
    image: Image.Image, shown: tuple[int, int], size: tuple[int, int], mode: str, resample: str = "bicubic"
) -> Fitted:
    """Resize to (width, height) as a backbone's `frame_fit` says. `shown` is the size in square pixels."""
    method = Image.Resampling[resample.upper()]
    if mode in ("crop", "pad"):
        resize = ImageOps.fit if mode == "crop" else ImageOps.pad
        return Fitted(resize(image.resize(shown, method), size, method))
    squashed = image.resize(size, method)
    box = inside_borders(np.asarray(squashed)) if mode == "trim" else WHOLE
    if box == WHOLE:
        return Fitted(squashed)
    left, top, right, bottom = np.multiply(box, image.size * 2).round().astype(int).tolist()
    return Fitted(
        image.crop((left, top, max(right, left + 1), max(bottom, top + 1))).resize(size, method), box
    )


def inside_borders(pixels: np.ndarray) -> Box:
    """Where the picture is, if it lies between bars of one colour that end in straight edges.

    A clear sky is flat on one side only, and a thing on a plain ground has no straight edge.
    """
    unlike = np.abs(pixels.astype(np.int16) - pixels[0, 0]).max(2) > FLAT
    rows, columns = np.flatnonzero(unlike.any(1)), np.flatnonzero(unlike.any(0))
    if not len(rows):
        return WHOLE
    top, bottom = _between_bars(unlike[:, columns[0] : columns[-1] + 1], rows[0], rows[-1] + 1)
    left, right = _between_bars(unlike[rows[0] : rows[-1] + 1].T, columns[0], columns[-1] + 1)
    return left, top, right, bottom


def _between_bars(unlike: np.ndarray, first: int, stop: int) -> tuple[float, float]:
    """The shares at which the lines from `first` to `stop` begin and end, if the other lines are bars."""
    count = len(unlike)
    if min(first, count - stop) < THINNEST_BORDER * count or stop - first < NARROWEST_PICTURE * count:
        return 0.0, 1.0
    # The outermost lines are blurred with the bars.
    if min(unlike[first + 2].mean(), unlike[stop - 3].mean()) < STRAIGHT_EDGE:
        return 0.0, 1.0
    return float(first + 1) / count, float(stop - 1) / count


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
