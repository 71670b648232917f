"""Charades-STA rewards a guess from position alone. These controls show how much of a score is that guess."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ddm_vtg.backbones import unit
from ddm_vtg.spans import iou

from ...data.annotations import Row
from ...data.corpus import Corpus
from ...evaluation.official import top_iou

NEIGHBOURS = 50  # The blind model that reads the sentence goes by this many like it.


def shifted(rows: Sequence[Row], corpus: Corpus) -> list[Row]:
    """Each video, rotated so that its moment lies at a random place. What passes the end comes first.

    The moment stays whole, and the video keeps its frames and its length.
    """
    rng, step = np.random.default_rng(0), corpus.clip_seconds
    moved = []
    for row in rows:
        count = len(corpus.video(row.vid))
        windows = np.minimum(row.windows, count * step)
        first, last = math.floor(windows.min() / step), math.ceil(windows.max() / step)
        shift = int(rng.integers(-first, count - last, endpoint=True))
        moved.append(
            replace(
                row,
                keep=tuple(np.roll(np.arange(count), shift).tolist()),
                windows=tuple((start, end) for start, end in (windows + shift * step).tolist()),
                duration=count * step,
            )
        )
    return moved


def blinded(rows: Sequence[Row], corpus: Corpus) -> list[Row]:
    """Each query, with another video's frames stretched to the length of its own."""
    rng, vids = np.random.default_rng(0), sorted({row.vid for row in rows})
    swapped = []
    for row in rows:
        other = str(rng.choice([vid for vid in vids if vid != row.vid]))
        own = corpus.index(row)
        keep = np.linspace(0, len(corpus.video(other)) - 1, len(own.features)).round().astype(int)
        swapped.append(replace(row, vid=other, keep=tuple(keep.tolist()), duration=own.duration))
    return swapped


def sentence_vectors(rows: Sequence[Row], corpus: Corpus) -> np.ndarray:
    """(rows, D), of unit length."""
    return unit(np.stack([corpus.text(row).sentence for row in rows]))


def guess_from_position(train: Sequence[Row], rows: Sequence[Row], corpus: Corpus) -> np.ndarray:
    """The IoU, for each row, of always answering with the training moments' most typical place."""
    place = _most_typical(_places(train, corpus))
    return np.array([top_iou(place * corpus.index(row).duration, row.windows) for row in rows])


def guess_from_sentence(train: Sequence[Row], rows: Sequence[Row], corpus: Corpus) -> np.ndarray:
    """The same, with the most typical place among the training sentences that are most like the row's."""
    places = _places(train, corpus)
    likenesses = sentence_vectors(rows, corpus) @ sentence_vectors(train, corpus).T
    overlaps = []
    for row, likeness in zip(rows, likenesses, strict=True):
        place = _most_typical(places[np.argsort(-likeness, kind="stable")[:NEIGHBOURS]])
        overlaps.append(top_iou(place * corpus.index(row).duration, row.windows))
    return np.array(overlaps)


def _places(rows: Sequence[Row], corpus: Corpus) -> np.ndarray:
    """(rows, 2): each moment's start and end, as shares of its video."""
    return np.array([np.divide(row.windows[0], corpus.index(row).duration) for row in rows]).clip(max=1)


def _most_typical(places: np.ndarray) -> np.ndarray:
    """The one that would score best at R1@0.5 as the answer to them all. Mean IoU settles a tie."""
    overlaps = iou(places, places)
    return places[np.argmax((overlaps >= 0.5).sum(1) + overlaps.mean(1))]
