"""Frames and words, true and false, for the matcher to learn from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ddm_vtg.backbones import unit
from ddm_vtg.query import normalise

from ..data.annotations import read_annotations
from ..data.corpus import Corpus
from .kinds import made_twin
from .scenes import INSET, Part, Scene, frames_in, seeded, worded

FRAMES = 3  # Of one video, for one query.
STRANGERS = 4  # Scenes that lack a thing, for each that shows it.
LOOK_ALIKES = 3
ASKED_OF_A_BLANK = 30


class Pair(NamedTuple):
    group: str
    vid: str
    frame: int
    query: str
    shown: bool
    written: bool = False


def pairs(data: Path, part: Part, corpus: Corpus) -> list[Pair]:
    """Each thing is absent about as often as any other, so that its name alone tells nothing."""
    named = [scene for scene in part.only_trained_on if scene.vid.startswith("image")]
    flickr = [scene for scene in part.only_trained_on if scene.vid.startswith("flickr")]
    ordinary = [*part.clips, *part.photos, *part.tours, *flickr]
    groups = {
        "clips": part.clips,
        "coco": [*part.photos, *part.tours],
        "flickr": flickr,
        "named": named,
        "sentences": [*part.rated, *part.contradicted],
        "blank": part.blanks,
        "captioned": part.captioned,
        "night": part.at_night,
        "clip sentences": _clip_sentences(data, part),
    }
    lacking, labelled = defaultdict(list), {thing for scene in ordinary for thing in scene.checked}
    for scene in ordinary:
        for thing in filter(scene.lacks, scene.checked):
            lacking[thing].append(scene)
    made: list[Pair] = []
    for group, scenes in groups.items():
        for scene in scenes:
            rng = seeded("pairs", group, scene.vid)
            made += _own(group, scene, rng)
            for words in scene.shows if group not in ("captioned", "night") else ():
                others = lacking[words] if words in labelled else ordinary
                made += _strangers(group, words, others, rng)
    made += _look_alikes(named, corpus) if named else []
    return [pair._replace(query=normalise(pair.query)) for pair in made]


def _typed(words: str, rng: np.random.Generator) -> str:
    return worded(words, rng) if len(words.split()) <= 2 else words


def _own(group: str, scene: Scene, rng: np.random.Generator) -> Iterator[Pair]:
    absent = list(scene.suits)
    if group in ("blank", "night"):
        lacked = sorted(filter(scene.lacks, scene.checked))
        absent += rng.permutation(lacked)[: ASKED_OF_A_BLANK if group == "blank" else FRAMES].tolist()
        absent += [thing for thing in lacked if thing == "person" or thing.endswith(" screen")]
    shown = sorted(scene.written & scene.shows.keys()) if scene.written else list(scene.shows)
    for words in (*shown, *absent):
        query, truth = _typed(words, rng), scene.truth(words)
        for is_shown in (True, False):
            for frame in rng.permutation(np.flatnonzero(truth == is_shown))[:FRAMES].tolist():
                yield Pair(group, scene.vid, frame, query, is_shown, words in scene.written)
        if truth.any() and len(words.split()) > 2 and group != "sentences":
            twin = made_twin(words.lower(), rng)
            for frame in rng.permutation(np.flatnonzero(truth))[: FRAMES if twin else 0].tolist():
                yield Pair(f"{group}, twins", scene.vid, frame, str(twin), False)


def _strangers(group: str, words: str, others: Sequence[Scene], rng: np.random.Generator) -> Iterator[Pair]:
    """A scene not labelled for the words is taken to lack them, unless its own labels are like them."""
    query, last_word = _typed(words, rng), words.split()[-1].removesuffix("s")
    for number in rng.integers(len(others), size=STRANGERS) if others else ():
        other = others[number]
        if other.lacks(words) or not any(last_word in own for own in other.shows):
            yield Pair(f"{group}, strangers", other.vid, int(rng.integers(other.length)), query, False)


def _look_alikes(scenes: Sequence[Scene], corpus: Corpus) -> Iterator[Pair]:
    """A photo of a fox is asked for a wolf, and for any other name. A collection's names never overlap."""
    for folder in ("imagenet/", "imagen/"):
        own = [scene for scene in scenes if scene.vid.startswith(folder)]
        names = sorted({name for scene in own for name in scene.shows})
        corpus.sentences.prepare(map(normalise, names))
        vectors = unit(np.stack([corpus.sentences.get(normalise(name)).sentence for name in names]))
        for scene in own:
            [name], rng = scene.shows, seeded("look-alikes", scene.vid)
            likeness = vectors @ corpus.rows(scene.vid.removesuffix(INSET)).features[0]
            others = [
                names[n] for n in np.argsort(-likeness) if set(names[n].split()).isdisjoint(name.split())
            ]
            for other in (*others[:LOOK_ALIKES], others[rng.integers(len(others))]):
                yield Pair("look-alikes", scene.vid, 0, _typed(other, rng), False)


def _clip_sentences(data: Path, part: Part) -> list[Scene]:
    clips = {clip.vid: clip for clip in part.clips}
    shows: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for row in read_annotations(data / "moments" / f"{part.name}.jsonl"):
        if (frames := frames_in(row.windows, clips[row.vid].length)).any():
            shows[row.vid][row.query] = frames
    return [Scene(vid, clips[vid].source, clips[vid].length, own) for vid, own in shows.items()]
