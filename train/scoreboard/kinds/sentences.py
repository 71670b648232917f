"""Whole sentences, true and false: people's own, and the model-written ones of the clips."""

import csv
import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from ...data.annotations import Row, read_annotations
from ..scenes import Part
from ..trials import Film, Trial

SIBLINGS = Path(__file__).parents[2] / "calibration" / "siblings.toml"
ASKED_OF_A_PHOTO = 2  # True sentences, and as many false ones.
OTHER_ABSENT = 4  # One in so many of the other absent rows is asked. They are easy, and many.


def peoples_own(data: Path, part: Part) -> Iterator[Trial]:
    for group, scenes in (("rated", part.rated), ("e-SNLI-VE", part.contradicted)):
        for scene in scenes:
            for sentence in [*list(scene.shows)[:ASKED_OF_A_PHOTO], *scene.suits[:ASKED_OF_A_PHOTO]]:
                yield Trial("people's sentences", group, (Film.of(scene).row(sentence),))
    pairs = _swapped_verbs(data)
    for clip in (clip for clip in part.clips if clip.vid in pairs):
        true, false = pairs[clip.vid]
        yield Trial(
            "people's sentences", "swapped verbs", (Row(0, true, clip.vid, None, ((0, clip.length - 0.5),)),)
        )
        yield Trial("people's sentences", "swapped verbs", (Row(0, false, clip.vid, None, ()),))


def of_clips(data: Path, part: Part) -> Iterator[Trial]:
    for row in _rows(data, part.name):
        yield Trial("clips", "shown", (row,))
    if part.name == "train":
        return
    for row in _rows(data, f"{part.name}_reels"):
        yield Trial("reels", "shown", (row,))
    for number, row in enumerate(_rows(data, f"{part.name}_absent")):
        if row.kind in ("plausible", "other_reel") or number % OTHER_ABSENT == 0:
            yield Trial("reels" if row.parts else "clips", row.kind.replace("_", " "), (row,))
    for row in _rows(data, f"{part.name}_twins"):
        yield Trial("clips", "twin", (row,))


def made_twin(sentence: str, rng: np.random.Generator) -> str | None:
    """The sentence with one thing in it changed for another of its kind, if it names any."""
    swaps = [(word, kind) for word in re.finditer(r"\w+", sentence) for kind in _kinds() if word[0] in kind]
    if not swaps:
        return None
    word, kind = swaps[rng.integers(len(swaps))]
    other = rng.choice([each for each in kind if each not in sentence] or kind)
    before = re.sub(r"\ban? $", "an " if other[0] in "aeiou" else "a ", sentence[: word.start()])
    return f"{before}{other}{sentence[word.end() :]}"


def _rows(data: Path, name: str) -> list[Row]:
    return read_annotations(data / "moments" / f"{name}.jsonl")


def _words(sentence: str) -> list[str]:
    return re.findall(r"\w+", sentence.lower())


def _swapped_verbs(data: Path) -> dict[str, tuple[str, str]]:
    """For a clip, its caption and the same with another verb, which is the choice most like it."""
    pairs = {}
    with (data / "photos" / "sentences" / "msrvtt_human_contrast_set.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            choices = [row[f"ending{number}"] for number in range(5)]
            true = choices.pop(int(row["label"]))
            changed, false = min((len(set(_words(true)) ^ set(_words(x))), x) for x in choices)
            if 0 < changed <= min(4, len(_words(true))):
                pairs[row["clip"]] = true, false
    return pairs


@cache
def _kinds() -> list[list[str]]:
    kinds = tomllib.loads(SIBLINGS.read_text("utf-8"))
    return [words.split() for words in kinds.values()]
