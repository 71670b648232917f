"""The interface of a model that says whether a picture shows a sentence."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

DEFAULT_VERIFIER = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")


class Verifier(ABC):
    """Safe to share between threads."""

    name: str
    frame_height: int

    @abstractmethod
    def encode(self, frames: Sequence[np.ndarray]) -> list[np.ndarray]:
        """What it makes of each (H, W, 3) uint8 RGB picture, whatever will be asked."""

    @abstractmethod
    def agreement(self, encoded: Sequence[np.ndarray], sentence: str) -> list[float]:
        """For each picture, the log of the odds that it shows `sentence`."""

    def agreements(self, encoded: np.ndarray, sentences: Sequence[str]) -> list[float]:
        """The same for one picture and several sentences."""
        return [self.agreement([encoded], sentence)[0] for sentence in sentences]

    def reply(self, encoded: np.ndarray, question: str) -> str:
        """A few words about one picture. Empty if the model only says yes or no."""
        return ""
