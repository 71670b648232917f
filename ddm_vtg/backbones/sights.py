"""Sentences that a backbone has encoded beforehand. `scripts/make_banks.py` writes the file."""

from typing import NamedTuple

import numpy as np

from ..files import assets_dir
from .base import unit


class Sights(NamedTuple):
    """Each array has a unit vector for each sentence."""

    sentences: list[str]
    everyday: np.ndarray
    """Those of `sentences`."""
    filler: np.ndarray
    """Blank screens and credits."""
    others: np.ndarray
    """What could be taken for filler, and is not."""


def load_sights(backbone: str) -> Sights | None:
    """None for a backbone that the script has not been run for."""
    with np.load(assets_dir() / "sights.npz") as stored:
        if (name := backbone.replace("/", " ")) not in stored:
            return None
        vectors = (unit(stored[kind + name]) for kind in ("", "filler ", "others "))
        return Sights(stored["sights"].tolist(), *vectors)
