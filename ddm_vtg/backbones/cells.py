"""Cells: vectors for the parts of a frame, from the same pass of the encoder as the whole frame's.

The encoder makes 14 x 14 tokens a frame. Their mean over a square, passed through the pooling head as if its
attention were even, compares with a sentence by cosine. A frame has 3 x 3 large squares, called windows, and
then 7 x 7 small ones. Everything here, and `assets/cells.npz`, is part of the index format.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ..files import assets_dir
from .base import unit

TOKENS_A_SIDE = 14
GRID = 7  # Small cells a side.
WINDOW_TOKENS, WINDOW_STRIDE = 6, 4
CODE_SIZE = 224  # Bytes that a cell is stored in.
LOGIT_SCALE = 100.0  # Times a cosine, this is about the logit that the encoder was trained with.
CODES_AT_ONCE = 512  # In float32, they fit the processor's cache.
WHOLE_PICTURE = (0.0, 0.0, 1.0, 1.0)


def _squares(side: int, stride: int) -> list[tuple[int, int, int, int]]:
    starts = range(0, TOKENS_A_SIDE - side + 1, stride)
    return [(left, top, left + side, top + side) for top in starts for left in starts]


SQUARES = np.array(
    _squares(WINDOW_TOKENS, WINDOW_STRIDE) + _squares(TOKENS_A_SIDE // GRID, TOKENS_A_SIDE // GRID)
)
"""(cells, 4): each one's left, top, right and bottom, in tokens."""
WINDOWS, SMALL = slice(0, len(SQUARES) - GRID**2), slice(len(SQUARES) - GRID**2, len(SQUARES))

CELLS = np.dtype(
    [("codes", np.int8, (len(SQUARES), CODE_SIZE)), ("rivals", "<f2", len(SQUARES)), ("picture", "<f2", 4)]
)
"""What is kept of one frame's cells.

`rivals` says how well each matches the everyday nouns: the log-sum-exp of its logits with them. `picture` is
the part of the frame that was encoded, inside any flat borders, as shares of the frame.
"""


def token_weights() -> np.ndarray:
    """(cells, tokens). Times a frame's tokens, it gives each cell's mean."""
    weights = np.zeros((len(SQUARES), TOKENS_A_SIDE, TOKENS_A_SIDE), np.float32)
    for cell, (left, top, right, bottom) in zip(weights, SQUARES, strict=True):
        cell[top:bottom, left:right] = 1 / ((right - left) * (bottom - top))
    return weights.reshape(len(SQUARES), -1)


@dataclass(frozen=True)
class Codebook:
    """Keeps the directions of a cell that matter most to sentences. `scripts/make_codebook.py` made it."""

    mean: np.ndarray
    """(D,) of all cells, each of length 1."""
    packing: np.ndarray
    """(D, CODE_SIZE) takes a cell, less the mean, to its code."""
    unpacking: np.ndarray
    """(CODE_SIZE, D) takes a code back."""
    nouns: np.ndarray
    """(N, D) of length 1, for the words of `assets/nouns.txt`."""

    def pack(self, vectors: np.ndarray) -> np.ndarray:
        """(N, cells, D), as the encoder gives them, to (N,) of `CELLS`."""
        packed = np.zeros(len(vectors), CELLS)
        packed["picture"] = WHOLE_PICTURE
        for number, frame in enumerate(vectors):  # One at a time, so that none depends on its batch.
            codes = self.codes(frame)
            packed["codes"][number] = codes
            packed["rivals"][number] = _log_sum_exp(codes @ self._noun_weights + self._noun_offsets)
        return packed

    def codes(self, vectors: np.ndarray) -> np.ndarray:
        """(..., D) to (..., CODE_SIZE) whole numbers, in float32."""
        return np.rint((unit(vectors) - self.mean) @ self.packing).clip(-127, 127)

    def vectors(self, codes: np.ndarray) -> np.ndarray:
        """(..., CODE_SIZE) back to (..., D), as far as the codes keep them."""
        return codes @ self.unpacking + self.mean

    def logits(self, codes: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """(..., CODE_SIZE) codes and (K, D) vectors of length 1 to (..., K): their cosines, scaled."""
        weights, offsets = self.for_codes(directions)
        logits = np.empty((*codes.shape[:-1], len(directions)), np.float32)
        step = max(CODES_AT_ONCE * CODE_SIZE // codes[0].size, 1)
        for part in (slice(first, first + step) for first in range(0, len(codes), step)):
            flat = codes[part].astype(np.float32).reshape(-1, CODE_SIZE)
            logits[part] = (flat @ weights).reshape(logits[part].shape)
        return logits + offsets

    def for_codes(self, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (CODE_SIZE, K) weights and (K,) offsets that take a code to its logits with those."""
        return self._scaled_unpacking @ directions.T, LOGIT_SCALE * directions @ self.mean

    def rivals(self, frames: np.ndarray) -> np.ndarray:
        """(L,) for (L, D) whole frames of length 1: what `CELLS` holds for a cell."""
        return _log_sum_exp(LOGIT_SCALE * (frames @ self.nouns.T))

    @cached_property
    def _scaled_unpacking(self) -> np.ndarray:
        return LOGIT_SCALE * self.unpacking

    @cached_property
    def _noun_weights(self) -> np.ndarray:
        return self.for_codes(self.nouns)[0]

    @cached_property
    def _noun_offsets(self) -> np.ndarray:
        return self.for_codes(self.nouns)[1]


def _log_sum_exp(logits: np.ndarray) -> np.ndarray:
    """Over the last axis. A frame's cosine with a word is far too small for this to overflow."""
    return np.log(np.exp(logits).sum(-1))


@cache
def load_codebook() -> Codebook:
    """The default backbone's. No other has cells."""
    with np.load(assets_dir() / "cells.npz") as stored:
        return Codebook(**{name: stored[name].astype(np.float32) for name in stored})


def everyday_nouns() -> list[str]:
    _, words = (assets_dir() / "nouns.txt").read_text("utf-8").split("\n", 1)
    return [word.strip() for word in words.split(",")]
