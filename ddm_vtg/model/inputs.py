"""A padded batch for the network. Training and serving both build it here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..backbones import EncodedText, unit

NOWHERE = -1.0
"""The value of `elsewhere` when the network sees the whole video."""


class Inputs(NamedTuple):
    frames: Tensor
    """(B, L, Dv), rows of unit length in each stream."""
    frame_mask: Tensor
    """(B, L), true on real clips, which come first."""
    tokens: Tensor
    """(B, N, Dt), rows of unit length; a masked token is all zeros."""
    token_mask: Tensor
    """(B, N)"""
    sentence: Tensor
    """(B, Dt), unit length."""
    elsewhere: Tensor
    """(B,) the sentence's best match in the rest of the video, when this is a window of it."""
    matches: Tensor
    """(B, L, C): `Matches.columns`, or no columns for a network without a matcher."""

    def to(self, device: torch.device) -> "Inputs":
        return Inputs(*(part.to(device) for part in self))


def pad(arrays: Sequence[np.ndarray]) -> Tensor:
    """Stack arrays that differ in their first axis, with zeros after each."""
    first = arrays[0]
    padded = np.zeros((len(arrays), max(map(len, arrays)), *first.shape[1:]), first.dtype)
    for row, array in zip(padded, arrays, strict=True):
        row[: len(array)] = array
    return torch.from_numpy(padded)


def make_inputs(
    frames: Sequence[np.ndarray],
    texts: Sequence[EncodedText],
    elsewhere: Sequence[float] | None = None,
    matches: Sequence[np.ndarray] = (),
) -> Inputs:
    """`frames` are float32 and already normalised, as each stream is normalised on its own."""
    return Inputs(
        frames=pad(frames),
        frame_mask=pad([np.ones(len(clips), bool) for clips in frames]),
        tokens=pad([unit(text.tokens) for text in texts]),
        token_mask=pad([np.ones(len(text.tokens), bool) for text in texts]),
        sentence=torch.from_numpy(unit(np.stack([text.sentence for text in texts]))),
        elsewhere=torch.tensor(
            [NOWHERE] * len(frames) if elsewhere is None else elsewhere, dtype=torch.float32
        ),
        matches=pad(matches or [clips[:, :0] for clips in frames]),
    )
