"""Whether one frame shows some words, from how they match the frame and each of its cells.

Nearly all that it reads is how well things match, against the everyday nouns, so what it learns from a few
thousand photos carries over to other footage and other words. The numbers here only centre and scale its
inputs. Stored weights were trained on them, so they are part of the checkpoint format.
"""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from ..backbones import CODE_SIZE, GRID, LOGIT_SCALE, SMALL, WINDOWS, load_codebook, unit
from ..index import Rows

SMALL_RANKS = [0, 1, 2, 4, 8, 16, 24, 48]  # Of the small cells, from the best match down.
WINDOW_RANKS = [0, 1, 4, 8]
UNIT, CODE_UNIT = 5.0, 20.0  # A typical spread of logits, and of a code's numbers.
WHOLE_CUES, CELL_CUES, WORD_CUES = 3, 20, 4


class Pairs(NamedTuple):
    """What the matcher reads of frames and words. The leading axes are the same in each."""

    whole: np.ndarray
    """(..., WHOLE_CUES)"""
    cells: np.ndarray
    """(..., CELL_CUES), all zeros for a frame without cells."""
    words: np.ndarray
    """(..., WORD_CUES), which do not depend on the frame."""
    codes: np.ndarray
    """(..., 4, CODE_SIZE) int8: of the words, the whole frame, its best window and its best small cell."""


class BestCells(NamedTuple):
    """The small cell of each frame that matches some words best."""

    above_rivals: np.ndarray
    """(L,) by how many logits it is more like the words than like the everyday nouns."""
    codes: np.ndarray
    """(L, CODE_SIZE)"""

    @classmethod
    def of(cls, pairs: Pairs) -> Self:
        """For the first of the words."""
        return cls(UNIT * pairs.cells[:, 0, 0] - UNIT, pairs.codes[:, 0, -1])


def cell_logits(cells: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """(L,) of `CELLS` and (K, D) words of length 1 to (L, K, cells)."""
    return load_codebook().logits(cells["codes"], directions).transpose(0, 2, 1)


def paired(rows: Rows, directions: np.ndarray) -> Pairs:
    """Each of L frames with each of K words of length 1. The leading axes are (L, K)."""
    codebook, frames = load_codebook(), unit(rows.features)
    shape = (len(frames), len(directions))
    logits, rivals = LOGIT_SCALE * frames @ directions.T, codebook.rivals(frames)[:, None]
    whole = np.stack(np.broadcast_arrays(logits - UNIT, logits - rivals + UNIT, rivals - 2 * UNIT), -1) / UNIT

    weights, offsets = codebook.for_codes(directions)
    nearest = np.sort(directions @ codebook.nouns.T)[:, ::-1]
    words = np.stack(
        [offsets / UNIT, np.linalg.norm(weights, axis=0) * CODE_UNIT / 2, *(10 * nearest[:, [0, 50]].T - 8)],
        -1,
    )
    codes = np.zeros((*shape, 4, CODE_SIZE), np.int8)
    codes[:, :, 0] = (CODE_UNIT * CODE_SIZE**0.5 * unit(weights.T)).clip(-127, 127)
    codes[:, :, 1] = codebook.codes(frames)[:, None]
    cells = np.zeros((*shape, CELL_CUES), np.float32)
    if rows.cells is not None:
        cells, best = _cell_cues(cell_logits(rows.cells, directions), rows.cells["rivals"][:, None])
        codes[:, :, 2:] = rows.cells["codes"][np.arange(len(frames))[:, None, None], best]
    return Pairs(whole, cells, np.broadcast_to(words, (*shape, WORD_CUES)), codes)


def _cell_cues(logits: np.ndarray, rivals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(L, K, CELL_CUES), and (L, K, 2): the numbers of the best window and of the best small cell."""
    above = logits - rivals
    best = np.stack([above[..., part].argmax(-1) + part.start for part in (WINDOWS, SMALL)], -1)
    row, column = np.divmod(best[..., 1:] - SMALL.start, GRID)
    matches = [
        np.sort(above[..., SMALL])[..., ::-1][..., SMALL_RANKS] + UNIT,
        np.sort(above[..., WINDOWS])[..., ::-1][..., WINDOW_RANKS] + UNIT,
        np.take_along_axis(logits, best, -1) - UNIT,
        np.stack([logits[..., part].max(-1) for part in (WINDOWS, SMALL)], -1) - UNIT,
        logits[..., SMALL].mean(-1, keepdims=True),
    ]
    from_the_middle = [np.abs(place - GRID // 2) / 2 for place in (row, column)]
    cues = np.concatenate([*(x / UNIT for x in matches), *from_the_middle, np.ones_like(row)], -1)
    return cues.astype(np.float32), best


class Matcher(nn.Module):
    """Gives two logits: that the frame shows the words' meaning, and that it has the words written on it."""

    HIDDEN = 64
    CONTENT = 8  # Numbers that it may make of each code: enough to know writing, or a blank, when it sees it.

    def __init__(self) -> None:
        super().__init__()
        self.content = nn.Parameter(torch.zeros(4, CODE_SIZE, self.CONTENT))
        self.layers = nn.Sequential(
            nn.Linear(WHOLE_CUES + CELL_CUES + WORD_CUES + 4 * self.CONTENT, self.HIDDEN),
            nn.SiLU(),
            nn.Linear(self.HIDDEN, self.HIDDEN),
            nn.SiLU(),
            nn.Linear(self.HIDDEN, 2),
        )

    def forward(self, whole: Tensor, cells: Tensor, words: Tensor, codes: Tensor) -> Tensor:
        """The fields of `Pairs` to (..., 2)."""
        content = torch.einsum("...kc,kcn->...kn", codes.float(), self.content) / (CODE_UNIT * CODE_SIZE**0.5)
        return self.layers(torch.cat([whole, cells, words, content.flatten(-2)], -1))

    @torch.inference_mode()
    def logits(self, pairs: Pairs) -> np.ndarray:
        """The same as `forward`, in NumPy's arrays."""
        return self(*(torch.tensor(part) for part in pairs)).numpy()
