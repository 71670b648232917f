"""Where in the picture a query matches, second by second."""

import base64
import json
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.special import expit

from ..grounder import Grounder, aim
from ..index import VideoIndex
from ..senses import cell_map

ROWS_AT_ONCE = 512  # The cells of a long video are read from the disk as they are needed.
MIDDLE, SOFTNESS = -2.0, 1.2  # Logits. They set only how the map looks.
_STOPS = np.array([(8, 12, 32, 165), (8, 12, 32, 0), (255, 176, 0, 0), (255, 176, 0, 120)])
PALETTE = np.array([np.interp(range(256), (0, 127, 128, 255), each) for each in _STOPS.T]).T.astype(np.uint8)
"""(256, 4) of RGBA. What does not match is dimmed, and what matches well glows amber."""


@dataclass(frozen=True)
class MatchMap:
    """One scale holds for every frame and every query, so that two maps can be compared."""

    strengths: np.ndarray
    """(L, rows, columns) of uint8: how well each cell matches, as a place in `PALETTE`."""
    pictures: np.ndarray
    """(L, 4): the part of each frame that its cells cover."""
    clip_seconds: float

    def to_json(self) -> str:
        """For the page, which draws it over a player."""
        pictures = np.round(self.pictures.astype(float) * 255).astype(np.uint8)
        arrays = {"strengths": self.strengths, "pictures": pictures, "palette": PALETTE}
        encoded = {name: base64.b64encode(each.tobytes()).decode() for name, each in arrays.items()}
        return json.dumps({"step": self.clip_seconds, "grid": self.strengths.shape[1]} | encoded)

    def painted(self, frame: np.ndarray, time: float) -> np.ndarray:
        """The frame that is on show at that time, with the map over it."""
        clip, picture = min(int(time / self.clip_seconds), len(self.strengths) - 1), Image.fromarray(frame)
        left, top, right, bottom = np.round(self.pictures[clip] * (picture.size * 2)).astype(int).tolist()
        colours = Image.fromarray(PALETTE[self.strengths[clip]])
        layer = colours.resize((right - left, bottom - top), Image.Resampling.BILINEAR)
        picture.paste(layer, (left, top), layer)
        return np.asarray(picture)


def match_map(grounder: Grounder, video: VideoIndex, query: str, literal: bool = False) -> MatchMap | None:
    """None if the index has no cells, or the query looks for nothing in the picture."""
    cells, directions = video.rows.cells, aim(grounder, query, literal)
    if cells is None or directions is None:
        return None
    batches = (cells[first : first + ROWS_AT_ONCE] for first in range(0, len(cells), ROWS_AT_ONCE))
    logits = np.concatenate([np.max([cell_map(batch, x) for x in directions], axis=0) for batch in batches])
    strengths = 255 * expit((logits - MIDDLE) / SOFTNESS)
    return MatchMap(strengths.round().astype(np.uint8), np.array(cells["picture"], float), video.clip_seconds)
