"""One training example, and a batch of them as tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ddm_vtg.backbones import EncodedText, unit
from ddm_vtg.model import NOWHERE, Inputs, make_inputs, pad

from .augment import Footage
from .masking import Masked


@dataclass
class Example:
    footage: Footage
    text: EncodedText
    saliency: np.ndarray | None = None
    """(L,) people's scores from 0 to 1, where the data has them."""
    elsewhere: float = NOWHERE
    """The sentence's best match outside this footage, when it plays the part of a window."""
    with_raw: bool = True
    masked: Masked | None = None
    corrupted: bool = False
    """It only teaches the evidential head to doubt."""
    things: Sequence[EncodedText] = ()
    """Those that the sentence names."""
    matches: np.ndarray | None = None
    """(L, C) `Matches.columns`, for a network that has a matcher."""


class Targets(NamedTuple):
    foreground: Tensor
    """(B, L) bool."""
    distances: Tensor
    """(B, L, 2) in clips, where `weight` is not 0."""
    weight: Tensor
    """(B, L): each window's clips share a weight of 1."""
    edges: Tensor
    """(B, L, 2): 1 on a window's first clip, and on its last."""
    saliency: Tensor
    """(B, L) from 0 to 1."""
    is_window: Tensor
    """(B,) bool: the footage is part of a longer video that holds the moment."""
    with_raw: Tensor
    """(B,) bool."""
    corrupted: Tensor
    """(B,) bool."""
    masked_position: Tensor
    """(B,) the hidden token, or -1."""
    masked_vector: Tensor
    """(B, D), unit length."""
    masked_word: Tensor
    """(B,) equal numbers for equal nouns."""

    def to(self, device: torch.device) -> "Targets":
        return Targets(*(part.to(device) for part in self))


def collate(examples: Sequence[Example]) -> tuple[Inputs, Targets]:
    inputs = make_inputs(
        [example.footage.frames for example in examples],
        [example.text for example in examples],
        [example.elsewhere for example in examples],
        [example.matches for example in examples if example.matches is not None],
    )
    foreground, distances, weight, edges, saliency = map(pad, zip(*map(_by_clip, examples), strict=True))
    masks = [example.masked for example in examples]
    blank = np.zeros(inputs.tokens.shape[-1], np.float32)
    words = [masked.word if masked else "" for masked in masks]
    return inputs, Targets(
        foreground=foreground,
        distances=distances,
        weight=weight,
        edges=edges,
        saliency=saliency,
        is_window=inputs.elsewhere != NOWHERE,
        with_raw=torch.tensor([example.with_raw for example in examples]),
        corrupted=torch.tensor([example.corrupted for example in examples]),
        masked_position=torch.tensor([masked.position if masked else -1 for masked in masks]),
        masked_vector=torch.from_numpy(
            np.stack([unit(masked.target) if masked else blank for masked in masks])
        ),
        masked_word=torch.tensor([words.index(word) for word in words]),
    )


def _by_clip(example: Example) -> tuple[np.ndarray, ...]:
    length = len(example.footage.frames)
    centres = np.arange(length) + 0.5
    distances, edges = np.ones((length, 2), np.float32), np.zeros((length, 2), np.float32)
    weight = np.zeros(length, np.float32)
    for start, end in example.footage.windows:
        clips = np.flatnonzero((centres >= start) & (centres < end))
        if not len(clips):  # A window shorter than a clip belongs to the clip that holds its middle.
            clips = np.array([min(int((start + end) / 2), length - 1)])
        distances[clips] = np.maximum(np.stack([centres[clips] - start, end - centres[clips]], 1), 0.05)
        weight[clips] = 1 / len(clips)
        edges[clips[0], 0] = edges[clips[-1], 1] = 1
    foreground = weight > 0
    if example.saliency is None:
        return foreground, distances, weight, edges, foreground.astype(np.float32)
    if not foreground.any():  # Highlight data has no windows: its foreground is the clips above the mean.
        foreground = example.saliency > example.saliency.mean()
    return foreground, distances, weight, edges, example.saliency
