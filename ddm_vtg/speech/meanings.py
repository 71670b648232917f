"""Sentences as vectors whose cosine says how alike their meanings are, in some fifty languages."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..backbones import unit
from ..backbones.hub import model_folder, quiet_transformers
from ..backbones.lazy import ForkSafeLock

ANY_LANGUAGE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH = "sentence-transformers/all-mpnet-base-v2"
BATCH = 32
REMEMBERED = 50_000  # Sentences, of up to 3 kB each.


class Meanings:
    """Each model loads at its first use, and is small enough to stay on the processor."""

    def __init__(self) -> None:
        self._any_language, self._english = _Encoder(ANY_LANGUAGE), _Encoder(ENGLISH)

    def cosines(self, texts: Sequence[str], topic: str, english: bool) -> np.ndarray:
        """(N,). In English two models are averaged, as they seldom go wrong on the same line."""
        encoders = [self._any_language, *[self._english] * english]
        return np.mean([encode(texts) @ encode([topic])[0] for encode in encoders], 0)


class _Encoder:
    def __init__(self, name: str) -> None:
        self._name, self._lock = name, ForkSafeLock()
        self._known: dict[str, np.ndarray] = {}
        self._model: Any = None

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """(N, D) of unit length."""
        with self._lock:
            if len(self._known) > REMEMBERED:
                self._known.clear()
            new = sorted(set(texts) - self._known.keys(), key=lambda text: (len(text), text))
            for at in range(0, len(new), BATCH):
                self._known |= zip(new[at : at + BATCH], self._encode(new[at : at + BATCH]), strict=True)
            return np.array([self._known[text] for text in texts])

    def _encode(self, texts: list[str]) -> np.ndarray:
        import torch

        if self._model is None:
            folder = model_folder(self._name, ("config.json", "tokenizer.json"))
            with quiet_transformers(self._name, folder) as transformers:
                self._tokenizer = transformers.PreTrainedTokenizerFast(
                    tokenizer_file=str(folder / "tokenizer.json"), pad_token="<pad>"
                )
                self._model = transformers.AutoModel.from_pretrained(folder).eval()
        inputs = self._tokenizer(texts, padding=True, truncation=True, max_length=128, return_tensors="pt")
        with torch.inference_mode():
            return unit(
                (self._model(**inputs).last_hidden_state * inputs.attention_mask[..., None]).sum(1).numpy()
            )
