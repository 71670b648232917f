"""The interface of a frozen encoder that puts frames and sentences in one space."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class EncodedText:
    """One sentence, as the network reads it. Vectors are float32 and not normalised."""

    sentence: np.ndarray
    """(D,) the pooled vector, comparable with a frame's by cosine."""
    tokens: np.ndarray
    """(N, D) one vector a token, without padding or special tokens. N is at least 1."""
    pieces: tuple[str, ...] = ()
    """The text of each token; one that starts a word starts with a space. Empty for pre-extracted text."""
    truncated: bool = False
    """Whether the sentence was longer than the encoder reads."""


class Backbone(ABC):
    """Safe to share between threads."""

    name: str
    """What a checkpoint stores, and `load_backbone` takes."""
    dim: int

    @abstractmethod
    def encode_frames(self, frames: np.ndarray) -> np.ndarray:
        """(N, H, W, 3) uint8 RGB to (N, D) float32, not normalised."""

    @abstractmethod
    def encode_texts(self, texts: Sequence[str]) -> list[EncodedText]:
        """Encode sentences in one batch."""
