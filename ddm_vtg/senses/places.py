"""Where in a frame some words match, by its small cells."""

import numpy as np
from scipy.ndimage import label

from ..backbones import GRID, SMALL
from ..model import cell_logits
from ..video import Box

SAME_THING = 2.0  # Logits. A neighbouring cell that is this near the best one is a part of the same thing.
SIDES = {"left": (-1, 0), "right": (1, 0), "top": (0, -1), "bottom": (0, 1)}
MIDDLE_REACH = 0.2  # Of the picture's side, either way from its centre.
_CENTRES = (np.arange(GRID) + 0.5) / GRID


def cell_map(cells: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """(L, GRID, GRID): by how many logits each small cell is more like the words than the everyday nouns."""
    above = cell_logits(cells, direction[None])[:, 0] - cells["rivals"]
    return above[:, SMALL].reshape(-1, GRID, GRID)


def box_of(scores: np.ndarray, picture: np.ndarray) -> Box:
    """Round the best patch of one frame's (GRID, GRID) `scores`. `picture` is the part that they cover."""
    excess = np.maximum(scores - (scores.max() - SAME_THING), 0)
    regions, _ = label(excess)
    # A large patch that matches well outweighs one stray cell that matches a little better.
    rows, columns = np.nonzero(regions == np.bincount(regions.ravel(), excess.ravel()).argmax())
    corners = np.array([[columns.min(), rows.min()], [columns.max() + 1, rows.max() + 1]]) / GRID
    origin, far = picture.astype(float).reshape(2, 2)
    left, top, right, bottom = (origin + corners * (far - origin)).round(4).ravel().tolist()
    return left, top, right, bottom


def cells_at(where: str) -> np.ndarray:
    """(GRID, GRID) whether each small cell is on that side of the picture, or in its middle."""
    down, across = np.meshgrid(_CENTRES - 0.5, _CENTRES - 0.5, indexing="ij")
    if where not in SIDES:
        return np.abs(across) < MIDDLE_REACH
    sideways, downwards = SIDES[where]
    return sideways * across + downwards * down > 1 / (2 * GRID)
