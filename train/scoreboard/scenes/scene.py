"""A photo or a short video, with what it is known to show and known not to."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from ddm_vtg.video import Box

SPLITS = ("train", "val", "test")


@dataclass(frozen=True, eq=False)
class Scene:
    vid: str
    """Its features are stored under this name."""
    source: Path | Callable[[], list[Image.Image]]
    """A video file, or what makes its pictures, one for each second."""
    length: int = 1
    shows: dict[str, np.ndarray] = field(default_factory=dict)
    """For a word or a sentence, (length,) whether each frame shows it."""
    checked: frozenset[str] = frozenset()
    """The words that it was labelled for one by one. Those of them that it does not show are absent."""
    suits: tuple[str, ...] = ()
    """Words or sentences that are absent, though they suit the setting."""
    boxes: dict[str, list[list[Box]]] = field(default_factory=dict)
    """For a thing, its boxes in each frame, where people drew them."""
    written: frozenset[str] = frozenset()
    """Words that are written over the picture."""

    def lacks(self, words: str) -> bool:
        return words not in self.shows and (words in self.checked or words in self.suits)

    def knows(self, words: str) -> bool:
        return words in self.shows or self.lacks(words)

    def truth(self, words: str) -> np.ndarray:
        return self.shows.get(words, np.zeros(self.length, bool))


def photo(path: Path) -> Callable[[], list[Image.Image]]:
    return lambda: [Image.open(path).convert("RGB")]


def always(length: int = 1) -> np.ndarray:
    return np.ones(length, bool)


def seeded(*names: object) -> np.random.Generator:
    """The same numbers for the same names, on any machine and in any order of asking."""
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def worded(thing: str, rng: np.random.Generator) -> str:
    """One of the ways in which people type a thing's name. Only the countable names take an article."""
    if thing in OTHER_WORDS and rng.random() < 0.3:
        return str(rng.choice(OTHER_WORDS[thing]))
    if named(thing) == thing:
        return thing
    return str(rng.choice([thing, named(thing), f"the {thing}"], p=[0.5, 0.4, 0.1]))


def named(thing: str) -> str:
    """With "a" or "an", if it takes one."""
    if thing.startswith(("a ", "an ", "the ")) or thing.endswith(("s", "ing")) or thing in UNCOUNTABLE:
        return thing
    return f"{'an' if thing[0] in 'aeiou' else 'a'} {thing}"


OTHER_WORDS = {
    "person": ("people", "someone", "a human"),
    "child": ("kid", "children"),
    "car": ("cars",),
    "tree": ("trees",),
    "boat": ("boats",),
    "bird": ("birds",),
    "dog": ("dogs",),
    "chair": ("chairs",),
    "building": ("buildings", "a building"),
    "mountain": ("mountains",),
    "airplane": ("plane", "a plane"),
    "bicycle": ("bike", "a bike"),
    "motorcycle": ("motorbike",),
    "sea": ("ocean", "the sea"),
    "television": ("tv",),
}
UNCOUNTABLE = frozenset({"snow", "sea", "fire", "food", "water", "sand", "smoke", "broccoli", "furniture"})
