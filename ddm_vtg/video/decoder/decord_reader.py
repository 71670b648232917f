"""decord as the decoder. PyAV has already vetted the file and listed its frames."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from ...errors import VideoError
from .source import TOLERANCE, Source
from .survey import Survey

FORMATS = {"mov", "matroska", "avi"}  # On others, such as MPEG-TS, decord returns the wrong frames.
REFUSAL = "decord cannot read this video, so use the default reader, PyAV."


def read_images(source: Source, found: Survey, times: np.ndarray) -> Iterator[Image.Image | None]:
    """The picture at each time, which decord turns upright itself; None before the picture begins."""
    try:
        import decord
    except ImportError:
        raise VideoError("The decord reader is not installed: run `pip install decord`.") from None
    if source.format not in FORMATS:
        raise VideoError(REFUSAL)
    try:
        reader = decord.VideoReader(str(source.path))
        if len(reader) != len(found.pts):
            raise VideoError(REFUSAL)
        for time, number in zip(times, found.showing(times), strict=True):
            if time + TOLERANCE < source.first_time:
                yield None
                continue
            pixels = reader[int(number)].asnumpy()
            source.limits.check_picture(pixels.shape[1], pixels.shape[0])
            yield Image.fromarray(pixels)
    except (RuntimeError, decord.DECORDError):
        raise VideoError(REFUSAL) from None
