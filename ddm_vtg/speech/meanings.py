"""Sentences as vectors whose cosine says how alike their meanings are, in some fifty languages."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..backbones import unit
from ..runtime import Shared, Turns, loading, model_folder
from ..video import stop_if_cancelled
from .transcript import Transcript

ANY_LANGUAGE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH = "sentence-transformers/all-mpnet-base-v2"
FILES = ("config.json", "tokenizer.json")
BATCH = 16


class Meanings:
    """Each model loads at its first use, and is small enough to stay on the processor."""

    def __init__(self) -> None:
        self._models: Shared[tuple[Any, Any]] = Shared()
        self._turns = Turns()
        self._known: WeakKeyDictionary[Transcript, Shared[np.ndarray]] = WeakKeyDictionary()

    @property
    def loaded(self) -> bool:
        return ANY_LANGUAGE in self._models and ENGLISH in self._models

    def cosines(self, transcript: Transcript, texts: Sequence[str], topic: str, english: bool) -> np.ndarray:
        """(N,) for the transcript's `texts`, whose vectors are kept for as long as it is.

        In English two models are averaged, as they seldom go wrong on the same line.
        """
        known = self._known.setdefault(transcript, Shared())

        def by(name: str) -> np.ndarray:
            return known.get(name, lambda: self._encode(name, texts)) @ self._encode(name, [topic])[0]

        return np.mean([by(name) for name in [ANY_LANGUAGE, *[ENGLISH] * english]], 0)

    def _encode(self, name: str, texts: Sequence[str]) -> np.ndarray:
        """(N, D) of unit length. Each batch takes its own turn, so a long transcript holds up no other."""
        import torch

        tokenizer, model = self._models.get(name, lambda: _load(name))
        distinct, vectors = sorted(set(texts), key=lambda text: (len(text), text)), dict[str, np.ndarray]()
        for at in range(0, len(distinct), BATCH):
            stop_if_cancelled()
            batch = distinct[at : at + BATCH]
            with self._turns, torch.inference_mode():
                inputs = tokenizer(batch, padding=True, truncation=True, max_length=128, return_tensors="pt")
                sums = (model(**inputs).last_hidden_state * inputs.attention_mask[..., None]).sum(1)
            vectors |= zip(batch, unit(sums.numpy()), strict=True)
        return np.array([vectors[text] for text in texts])


def _load(name: str) -> tuple[Any, Any]:
    folder = model_folder(name, FILES)
    with loading(name, folder) as transformers:
        tokenizer = transformers.PreTrainedTokenizerFast(
            tokenizer_file=str(folder / "tokenizer.json"), pad_token="<pad>"
        )
        return tokenizer, transformers.AutoModel.from_pretrained(folder).eval()
