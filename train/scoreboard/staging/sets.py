"""Film cut-out figures before a photo, with a camera that may move."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from ..scenes import Scene
from .cut_outs import paste, picture_of

RATE, SIZE = 8, (384, 288)
VIEW = 0.6  # The share of the backdrop's side that the camera takes in, until it zooms.
GRAIN = 1.5  # Levels out of 255, of the camera's noise.


class Figure(NamedTuple):
    image: Image.Image
    across: float
    down: float
    """Where its middle is, as shares of the first view. It keeps its place when the camera moves."""
    size: float
    """Its longer side, over that view's height."""


def ramp(time: float, start: float, end: float) -> float:
    """0 until the start, and then rising evenly to 1 at the end."""
    return float(np.clip((time - start) / (end - start), 0, 1))


def filmed(
    backdrop: Scene,
    seconds: float,
    figures: Callable[[float], Sequence[Figure]] = lambda time: (),
    camera: Callable[[float], Sequence[float] | np.ndarray] = lambda time: (0, 0, 0),
) -> list[Image.Image]:
    """`camera` gives how far the view has gone right and down, and how much it has grown, as shares of it."""
    scenery = ImageOps.fit(picture_of(backdrop), (round(SIZE[0] / VIEW), round(SIZE[1] / VIEW)))
    rng, pictures = np.random.default_rng(0), []
    for time in np.arange(0, seconds, 1 / RATE).tolist():
        scene = scenery.copy()
        for image, across, down, size in figures(time):
            paste(scene, image, (0.5 + VIEW * (across - 0.5), 0.5 + VIEW * (down - 0.5)), VIEW * size)
        right, lower, growth = camera(time)
        middle, half = 0.5 + VIEW * np.array([right, lower]), VIEW * (1 + growth) / 2
        view = np.multiply([*(middle - half), *(middle + half)], scene.size * 2)
        pixels = np.asarray(scene.resize(SIZE, box=tuple(view))) + rng.normal(0, GRAIN, (*SIZE[::-1], 1))
        pictures.append(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)))
    return pictures
