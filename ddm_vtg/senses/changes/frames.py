"""Read more of the picture than the index has: between its seconds, and close up."""

from collections.abc import Sequence

import numpy as np

from ...backbones import unit
from ...index import Edited, index_frames, pictures
from ...video import WHOLE, Box, stop_if_cancelled
from ..context import Context

HEIGHT = 480  # Pixels of a picture that a region is cut from.
BATCH = 16
BRIGHT, MOST_GAIN = 100, 8  # A darker picture is brightened, until its brightest parts have this level.


def features_at(context: Context, places: Sequence[tuple[float, Box]]) -> np.ndarray:
    """(N, D) of length 1, for each time and region."""
    video, backbone = context.video, context.finder.backbone
    known: dict[object, np.ndarray] = {}
    if not isinstance(video, Edited):
        known = context.senses.tracks.remember(video, (backbone.name, "frames"), dict)
    new = sorted(set(places) - known.keys())
    for first in range(0, len(new), BATCH):
        stop_if_cancelled()
        times, boxes = zip(*new[first : first + BATCH], strict=True)
        regions = map(_brightened, map(_region, pictures(video, times, HEIGHT), boxes))
        features = unit(index_frames(list(regions), 0, backbone, 1).features)
        known |= zip(new[first : first + BATCH], features, strict=True)
    return np.array([known[place] for place in places])


def _region(picture: np.ndarray, box: Box) -> np.ndarray:
    """With a margin, and no thinner than two by three."""
    if box == WHOLE:
        return picture
    size, corners = np.array(picture.shape[1::-1]), np.reshape(box, (2, 2))
    sides = np.ptp(corners, axis=0) * size
    half = np.maximum(sides, max(sides.max() * 2 / 3, 16)) * 0.55
    low, high = (np.clip(corners.mean(0) * size + side * half, 0, size).astype(int) for side in (-1, 1))
    return picture[low[1] : high[1], low[0] : high[0]]


def _brightened(picture: np.ndarray) -> np.ndarray:
    gain = np.clip(BRIGHT / (np.quantile(picture[::4, ::4], 0.98) + 1), 1, MOST_GAIN)
    return (picture * gain).clip(0, 255).astype(np.uint8)
