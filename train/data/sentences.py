"""Sentences encoded once and kept on disk, so that runs share them and memory does not grow with the data."""

import hashlib
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ddm_vtg.backbones import Backbone, EncodedText
from ddm_vtg.files import cache_dir

from .features import write_arrays

BATCH = 16


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class SentenceCache:
    """Maps a sentence to its encoding. The backbone is loaded only if some sentence is new."""

    def __init__(self, name: str, backbone: Callable[[], Backbone]) -> None:
        self.folder = cache_dir() / "sentences-v1" / _digest(name)
        self.backbone = backbone
        self.get = lru_cache(maxsize=4096)(self._read)

    def prepare(self, texts: Iterable[str]) -> None:
        new = [text for text in dict.fromkeys(texts) if not self._path(text).exists()]
        for at in tqdm(
            range(0, len(new), BATCH), "Encoding sentences", disable=len(new) <= BATCH, unit="batch"
        ):
            batch = new[at : at + BATCH]
            for text, encoded in zip(batch, self.backbone().encode_texts(batch), strict=True):
                vectors = np.vstack([encoded.sentence, encoded.tokens]).astype(np.float16)
                write_arrays(
                    self._path(text), vectors=vectors, pieces=encoded.pieces, truncated=encoded.truncated
                )

    def _path(self, text: str) -> Path:
        return self.folder / f"{_digest(text)}.npz"

    def _read(self, text: str) -> EncodedText:
        if not self._path(text).exists():
            self.prepare([text])
        with np.load(self._path(text)) as stored:
            vectors = stored["vectors"]
            return EncodedText(
                vectors[0], vectors[1:], tuple(stored["pieces"].tolist()), bool(stored["truncated"])
            )
