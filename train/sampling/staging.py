"""Long takes in which a thing comes, stays, goes and returns, staged on the features of short clips.

The labelled clips have none: no fixed camera, no moment of half a minute, and no query as plain as "a
person".
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from ddm_vtg.backbones import EncodedText, unit

from ..data.annotations import Row
from . import augment
from .augment import Footage

PEOPLE = "man|men|woman|women|girls?|boys?|guys?|lady|child|kids?|person|people|chef|singer|host|he|she"
GENERAL = {
    ("a person", "person", "someone", "people"): PEOPLE,
    ("a man", "man", "a guy"): "man|guy",
    ("a woman", "woman", "a lady"): "woman|lady",
    ("a child", "a kid", "children"): "child|children|kids?|boys?|toddler|baby",
    ("an animal", "animals"): "dogs?|cats?|birds?|horses?|monkeys?|fish|cows?|bears?|lions?|puppy|kittens?",
    ("a dog", "dog"): "dogs?|puppy",
    ("a cat", "cat"): "cats?|kittens?",
    ("a car", "cars", "a vehicle"): "cars?|suv|trucks?|sedan",
    ("food", "something to eat"): "food|cake|meat|chicken|soup|salad|vegetables|dough|rice|sauce|eggs?",
    ("a hand", "hands"): "hands?|fingers?",
    ("text", "words", "a title"): "text|title|logo|caption|credits",
    ("a crowd", "an audience"): "crowd|audience",
}
"""Plain words, and the words of a sentence whose moments therefore show them."""
FEWEST_VIDEOS = 3
LONGEST_STAY = 40  # Clips.

Piece = Callable[[], np.ndarray | None]


class Stage:
    def __init__(
        self,
        rows: Sequence[Row],
        footage: Callable[[Row], Footage],
        encode: Callable[[str], EncodedText] | None,
    ) -> None:
        """Without `encode`, there are no plain words."""
        self.footage, self.encode = footage, encode
        self.by_video: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            self.by_video[row.vid].append(row)
        self.general: list[tuple[tuple[str, ...], list[Row], list[Row]]] = []
        for words, pattern in GENERAL.items() if encode else ():
            showing = [
                row for row in rows if row.windows and re.search(rf"\b(?:{pattern})\b", row.query.lower())
            ]
            named = {row.vid for row in showing}
            # A clip may show what none of its sentences names, so only the least likely half is trusted not
            # to.
            sentence = unit(self.encode(words[0]).sentence)  # type: ignore[misc]
            others = [own[0] for vid, own in self.by_video.items() if vid not in named]
            others.sort(key=lambda row: float((footage(row).frames @ sentence).max()))
            if min(len(named), len(others) // 2) >= FEWEST_VIDEOS:
                self.general.append((words, showing, others[: len(others) // 2]))

    def plain_word(self, length: int, rng: np.random.Generator) -> tuple[str, Footage]:
        """Each time that it happens is from another clip."""
        sizes = np.sqrt([len(showing) for _, showing, _ in self.general])
        words, showing, others = self.general[rng.choice(len(sizes), p=sizes / sizes.sum())]

        def shown() -> np.ndarray:
            return _run(self.footage(showing[rng.integers(len(showing))]), True, rng)

        def other() -> np.ndarray:
            return self.footage(others[rng.integers(len(others))]).frames

        return str(rng.choice(words)), staged(shown, other, other, length, rng)

    def returning(self, row: Row, other: Piece, length: int, rng: np.random.Generator) -> Footage:
        """The row's own moments, among the rest of its clip and `other` footage."""
        own = self.footage(row)

        def rival() -> np.ndarray | None:
            return _run(own, False, rng) if not augment.covered(own).all() and rng.random() < 0.5 else other()

        return staged(lambda: _run(own, True, rng), rival, other, length, rng)


def staged(shown: Piece, rival: Piece, scenery: Piece, length: int, rng: np.random.Generator) -> Footage:
    """Pieces that are `shown`, and rivals, either laid over one still scene or cut together."""
    backdrop = scenery() if rng.random() < 0.65 else None
    scene = None if backdrop is None else backdrop[rng.integers(len(backdrop))]
    stay, pause = np.exp(rng.uniform(np.log([2, 2]), np.log([LONGEST_STAY * 0.6, 14])))
    strength, rivals, still = rng.uniform(0.3, 0.75), rng.choice([0, 0.3, 0.6]), rng.random() < 0.6
    parts, total, seen = list[Footage](), 0, False

    def lasting(typical: float) -> int:
        return int(np.clip(round(typical * np.exp(rng.normal(0, 0.45))), 1, LONGEST_STAY))

    while total < length or not seen:
        if parts or rng.random() < 0.8:
            gap = scene[None] if scene is not None else rival()
            if gap is not None:
                parts.append(Footage(_stretched(gap, lasting(pause), rng), np.zeros((0, 2))))
        true = rng.random() >= rivals
        if (frames := shown() if true else rival()) is not None:
            frames = _stretched(frames, lasting(stay), rng)
            if scene is not None:
                share = np.full((len(frames), 1), strength * rng.uniform(0.8, 1.2), np.float32)
                if len(frames) > 3:  # It comes into view, and goes out of it.
                    share[[0, -1], 0] *= rng.uniform(0.5, 1, 2)
                frames = scene + share * (frames - scene)
            parts.append(Footage(frames, np.array([[0.0, len(frames)]])[: int(true)]))
            seen |= true
        total = sum(len(part.frames) for part in parts)
    whole = augment.join(parts)
    source = whole.frames[:: -(-total // 32)]
    frames = unit(
        whole.frames + (scene is not None) * rng.uniform(0.01, 0.12) * augment.drift(source, total, 0.9, rng)
    )
    for n in range(
        1, total if still else 0
    ):  # As indexing does, a frame that is like the last takes its row.
        if frames[n] @ frames[n - 1] > 0.985:
            frames[n] = frames[n - 1]
    return Footage(frames, whole.windows)


def _run(footage: Footage, inside: bool, rng: np.random.Generator) -> np.ndarray:
    """The frames of one moment, or of one gap between moments."""
    runs = np.flatnonzero(np.diff(augment.covered(footage) == inside, prepend=False, append=False)).reshape(
        -1, 2
    )
    return footage.frames[slice(*runs[rng.integers(len(runs))])]


def _stretched(frames: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    """A part of them, or all of them slowed down or played there and back."""
    if length <= len(frames):
        return frames[(first := rng.integers(len(frames) - length + 1)) : first + length]
    if rng.random() < 0.5:
        return augment.slow_down(Footage(frames, np.zeros((0, 2))), length / len(frames)).frames
    return frames[np.resize(np.r_[0 : len(frames), len(frames) - 2 : 0 : -1], length).clip(0)]
