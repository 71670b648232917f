"""The interface of a frozen encoder that puts frames and sentences in one space."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..runtime import Pin

FIRST_SIGLIP = "google/siglip-base-patch16-224"
"""What made the features that do not say. It stays, whatever the default becomes."""
SIGLIP_2 = "google/siglip2-base-patch16-224"
DEFAULT_BACKBONE = SIGLIP_2


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale the last axis to length 1, in float32. Zeros stay zeros."""
    vectors = vectors.astype(np.float32, copy=False)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-8)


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
    """Safe to share between threads. A wrapper must pass on every attribute here."""

    name: str
    """What a checkpoint stores, and `load_backbone` takes."""
    dim: int
    frame_size: tuple[int, int] = (224, 224)
    """The height and width that `encode_frames` takes."""
    frame_fit: str = "squash"
    """How a picture gets that size: "squash" it, "crop" its middle, "pad" it, or "trim" its flat
    borders and squash the rest."""
    has_cells: bool = False
    """Whether `encode_with_cells` gives any."""
    frame_resample: str = "bicubic"
    """Or "bilinear": the filter that it was trained with."""
    batch_size: int = 16
    """About how many frames indexing hands over at once."""
    exact: bool = True
    """If false, indexing may give a frame the features of a neighbour that looks the same."""
    pin: Pin | None = None
    """The revision that was asked for, unless it is the one that the name alone means."""

    @property
    def revision(self) -> str:
        """That pin's commit, or nothing. Features of different revisions never mix."""
        return self.pin.revision if self.pin else ""

    @property
    def precision(self) -> str:
        """Names the arithmetic of `encode_frames`. Indexes of different precisions are cached apart."""
        return "float32"

    def prepare(self, frames: bool = True, texts: bool = True) -> None:  # noqa: B027
        """Load the towers now rather than at first use, as a process must before it forks."""

    @abstractmethod
    def encode_frames(self, frames: np.ndarray) -> np.ndarray:
        """(N, H, W, 3) uint8 RGB at `frame_size` to (N, D) float32, not normalised."""

    def encode_with_cells(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The same, and (N,) of `CELLS` from the same pass."""
        return self.encode_frames(frames), None

    @abstractmethod
    def encode_texts(self, texts: Sequence[str]) -> list[EncodedText]:
        """Encode sentences in one batch."""
