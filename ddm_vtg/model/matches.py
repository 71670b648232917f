"""What the matcher makes of a sentence on each clip, and the columns in which the network reads that.

The columns are made on the whole video before it is cut into windows. So a window that lies wholly inside a
moment of many minutes still sees the video at coarser steps. They are part of the checkpoint format.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.special import expit

from ..backbones import EncodedText, unit
from ..index import Rows
from .matcher import BestCells, Matcher, paired

STEPS = (5, 17, 65)  # Clips that the coarser views average over.
UNIT = 3.0  # A typical spread of the matcher's logits.
MATCH_COLUMNS = 9 + 2 * len(STEPS)


class Matches(NamedTuple):
    """Logits by clip."""

    shown: np.ndarray
    """(L,) that the frame shows the sentence."""
    written: np.ndarray
    """(L,) that it has the sentence's words written on it."""
    things: np.ndarray
    """(L, P) that it shows each thing which the sentence names. A bare name is its own thing."""
    best_cells: BestCells | None
    """For the sentence, if the video has cells."""

    @classmethod
    def of(cls, matcher: Matcher, rows: Rows, text: EncodedText, things: Sequence[EncodedText] = ()) -> Self:
        pairs = paired(rows, unit(np.stack([each.sentence for each in (text, *things)])))
        logits = matcher.logits(pairs)
        named = logits[:, 1:, 0] if things else logits[:, :1, 0]
        best_cells = None if rows.cells is None else BestCells.of(pairs)
        return cls(logits[:, 0, 0], logits[:, 0, 1], named, best_cells)

    def columns(self, elsewhere: "Matches | None" = None) -> np.ndarray:
        """(L, MATCH_COLUMNS). In training, these may be a part of a video whose rest is `elsewhere`."""
        shown, weakest, rest = self.shown, self.things.min(1), elsewhere or self
        logits = [
            shown,
            shown - max(shown.max(), rest.shown.max()),
            shown - np.median(shown),
            shown - maximum_filter1d(shown, STEPS[1], mode="nearest"),
            weakest,
            weakest - max(weakest.max(), rest.things.min(1).max()),
            self.things.mean(1),
            *(uniform_filter1d(shown, step, mode="nearest") - shown for step in STEPS),
        ]
        chances = [expit(shown), *(uniform_filter1d(expit(shown), step, mode="nearest") for step in STEPS)]
        columns = [
            *(x / UNIT for x in logits),
            *(2 * x for x in chances),
            np.full(len(shown), self.best_cells is not None),
        ]
        return np.stack(columns, 1).clip(-4, 4).astype(np.float32)
