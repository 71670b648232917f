"""Flickr8k's photos, with people's captions, their ratings of captions, and e-SNLI-VE's sentences."""

import csv
import re
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from ddm_vtg.backbones import everyday_nouns

from .scene import Scene, always, photo, seeded

TRAINED_PHOTOS, RATED_PHOTOS = 2000, 600
CAPTIONS_USED = 2
RATED_TRUE, RATED_FALSE = 3.0, 1.7  # Means of three people's ratings from 1 to 4. Those between are unclear.
PARTS = ("train", "train", "val", "test")  # e-SNLI-VE's photos are dealt in turn.
NAMED_AGAIN = 0.4  # A thing that one caption names is named by another this often, if it is hard to overlook.


def captioned(data: Path) -> list[Scene]:
    """For training: each photo shows its captions, and the things that two of them name.

    A thing that no caption names may still be there, so only those that are hard to overlook count as absent.
    """
    captions = _captions(data)
    taken = _ratings(data).keys() | _hypotheses(data).keys()
    names = seeded("flickr").permutation(sorted(captions.keys() - taken))[:TRAINED_PHOTOS].tolist()
    named = {name: _things_named(own) for name, own in captions.items()}
    once, again = Counter[str](), Counter[str]()
    for counts in named.values():
        once.update(counts)
        again.update({thing: count * (count - 1) for thing, count in counts.items()})
    conspicuous = {x for x in once if once[x] >= 20 and again[x] / (4 * once[x]) >= NAMED_AGAIN}
    scenes = []
    for name in names:
        shown = [*captions[name][:CAPTIONS_USED], *(x for x, count in named[name].items() if count > 1)]
        scenes.append(_scene(data, name, shown, [], conspicuous - named[name].keys()))
    return scenes


def rated(data: Path, split: str) -> list[Scene]:
    """None is trained on. A photo's first caption is true of it too."""
    ratings, captions = _ratings(data), _captions(data)
    names = sorted(ratings.keys() - _hypotheses(data).keys())[:RATED_PHOTOS]
    scenes = []
    for name in {"train": [], "val": names[::2], "test": names[1::2]}[split]:
        true = [sentence for sentence, rating in ratings[name].items() if rating >= RATED_TRUE]
        false = [sentence for sentence, rating in ratings[name].items() if rating <= RATED_FALSE]
        scenes.append(_scene(data, name, true[:1] or captions[name][:1], false[:1]))
    return scenes


def contradicted(data: Path, split: str) -> list[Scene]:
    """People wrote sentences that a photo entails, and sentences that it contradicts."""
    hypotheses = _hypotheses(data)
    names = [name for number, name in enumerate(sorted(hypotheses)) if PARTS[number % len(PARTS)] == split]
    if split == "train":
        names = [name for name in names if name not in _ratings(data)]
    return [_scene(data, x, hypotheses[x]["entailment"], hypotheses[x]["contradiction"]) for x in names]


def _scene(
    data: Path, name: str, true: list[str], false: list[str], checked: set[str] | None = None
) -> Scene:
    return Scene(
        f"flickr/{Path(name).stem}",
        photo(data / "photos" / "flickr" / name),
        shows=dict.fromkeys(true, always()),
        checked=frozenset(checked or ()),
        suits=tuple(sentence for sentence in false if sentence not in true),
    )


@cache
def _captions(data: Path) -> dict[str, list[str]]:
    captions = defaultdict(list)
    text = (data / "photos" / "sentences" / "Flickr8k.token.txt").read_text("utf-8")
    # The file also has captions of photos that are not Flickr8k's, under names of another form.
    for name, caption in re.findall(r"^(\d+_\w+\.jpg)#\d\t(.+)$", text, re.MULTILINE):
        captions[name].append(caption.replace(" ,", ",").removesuffix(" ."))
    return dict(captions)


@cache
def _ratings(data: Path) -> dict[str, dict[str, float]]:
    ratings: dict[str, dict[str, float]] = defaultdict(dict)
    for line in (data / "photos" / "sentences" / "ExpertAnnotations.txt").read_text("utf-8").splitlines():
        name, caption, *scores = line.split("\t")
        source, number = caption.split("#")
        ratings[name][_captions(data)[source][int(number)]] = sum(map(int, scores)) / len(scores)
    return dict(ratings)


@cache
def _hypotheses(data: Path) -> dict[str, dict[str, list[str]]]:
    names = {name.partition("_")[0]: name for name in _captions(data)}
    hypotheses: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for part in ("dev", "test"):
        with (data / "photos" / "sentences" / f"esnlive_{part}.csv").open(
            encoding="utf-8", newline=""
        ) as file:
            for row in csv.DictReader(file):
                if name := names.get(Path(row["Flickr30kID"]).stem):
                    hypotheses[name][row["gold_label"]].append(row["hypothesis"])
    return dict(hypotheses)


def _things_named(captions: list[str]) -> Counter[str]:
    """How many of the captions name each of the everyday nouns, in the singular or the plural."""
    counts: Counter[str] = Counter()
    for caption in captions:
        words = set(re.findall("[a-z]+", caption.lower()))
        counts.update(sorted((words | {word.removesuffix("s") for word in words}) & _nouns()))
    return counts


@cache
def _nouns() -> frozenset[str]:
    return frozenset(everyday_nouns())
