"""Find the frames that need not be encoded, because a neighbour looks the same."""

from typing import NamedTuple, Self

import numpy as np
from PIL import Image

RUN_ROWS = 16  # No still stretch crosses a multiple of this, so chunks and resuming change no result.
CELL = 4  # Pixels a side, at the backbone's size. Averaging them removes a camera's noise.
NOISE = 12  # Levels out of 255 by which a cell may differ and count as unchanged.
MOST_CHANGED = 0.04  # The share of cells that may change, as where a standing person sways.
NOVELTY = 16  # Levels by which a cell may lie outside the range of its neighbourhood in the other frame.


class _Sketch(NamedTuple):
    cells: np.ndarray
    low: np.ndarray
    """The least value in each cell's 3 x 3 neighbourhood."""
    high: np.ndarray

    @classmethod
    def of(cls, frame: np.ndarray) -> Self:
        cells = np.asarray(Image.fromarray(frame).reduce(CELL), np.int16)
        padded, (height, width, _) = np.pad(cells, ((1, 1), (1, 1), (0, 0)), "edge"), cells.shape
        around = np.stack([padded[y : y + height, x : x + width] for y in range(3) for x in range(3)])
        return cls(cells, around.min(0), around.max(0))

    def holds(self, other: Self) -> bool:
        """Whether everything in `other` is here too, within a cell of its place."""
        return bool(np.maximum(other.cells - self.high, self.low - other.cells).max() <= NOVELTY)

    def resembles(self, other: Self) -> bool:
        """Little has moved, none of it far, and nothing has come or gone, however small."""
        changed = np.abs(self.cells - other.cells).max(-1) > NOISE
        return changed.mean() <= MOST_CHANGED and self.holds(other) and other.holds(self)


def stand_ins(frames: np.ndarray, exact: bool) -> np.ndarray:
    """For each of the (N, H, W, 3) frames, the number of the frame whose features it takes.

    A stretch lasts while frames resemble its first, so a slow change adds up and ends it. Its middle frame
    stands for it, since the first often shows a camera still settling. If `exact`, they must be identical.
    """
    sketches = [] if exact else [_Sketch.of(frame) for frame in frames]

    def alike(a: int, b: int) -> bool:
        return np.array_equal(frames[a], frames[b]) if exact else sketches[a].resembles(sketches[b])

    chosen, first = np.arange(len(frames)), 0
    for n in range(len(frames)):
        if n % RUN_ROWS == 0 or not alike(first, n):
            first = n
        chosen[first : n + 1] = (first + n + 1) // 2
    return chosen
