"""Changes: comings and goings, postures, and things that are taken or put down.

The real footage is measured on, and never fitted to, so the train part has none of it.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from ddm_vtg.spans import Span, runs

from ...data.annotations import read_annotations
from ..scenes import Part, named, seeded
from ..staging import RATE, CutOut, Figure, backdrop, cut_outs, filmed, one_of, ramp, staged, two_things
from ..trials import Film, Trial, of_file
from .footage import labelled_rows, timed_videos

KIND = "events"
STAGED = {"train": 20, "val": 12, "test": 12}  # Videos of each sort.
CLIPS = 40  # Of each part.
SITS, STANDS, FALLS = "a person sits down", "a person stands up", "a person falls over"
ANIMALS = ("a lion", "a camel", "a monkey", "a kangaroo", "a wolf")  # No backdrop has one.
NEVER_IN_THE_TIMED = (
    *("someone falls over", "a person lies down", "a person leaves", "someone opens the door"),
    *("a dog enters", "the lights turn off", "a person picks up a box", "a person starts dancing"),
)
CHANGE_VERBS = re.compile(
    r"\b(opens|closes|lifts|picks? up|puts .* down|sits? down|(stands|gets) up|falls)\b"
)
UNTOLD = {
    SITS: "sit|seat",
    STANDS: "stand|up",
    FALLS: "fall|down|wrestl",
    "someone opens the door": "door",
    "the lights turn off": "light|dark",
}
"""A clip is taken not to show such a change if none of its sentences has such a word."""


def events(data: Path, part: Part) -> Iterator[Trial]:
    every = cut_outs(data, part)
    for number in range(STAGED[part.name]):
        for sort, stage in {"visit": _visit, "posture": _posture, "taking": _taking}.items():
            yield from stage(data, part, every, f"{part.name}/{sort}-{number}", number)
    yield from _arrivals_in_clips(part)
    yield from _changes_in_clips(data, part)
    if part.name != "train":
        yield from _timed(data, part.name)
        yield from _in_the_dark(data, part.name)
    if part.name == "val":
        for row, _ in labelled_rows(data / "queries" / "changes.jsonl"):
            yield Trial(KIND, "fixed cameras", (replace(row, vid=f"footage/videos/{row.vid}.mp4"),))


def _visit(data: Path, part: Part, every: list[CutOut], name: str, number: int) -> Iterator[Trial]:
    """A thing slides in from one side and stays, or is there and slides out."""
    rng, comes = seeded(name), number % 2 == 0
    visitor, other = two_things(every, rng)
    scenery = backdrop(part, {visitor.thing, other.thing}, rng)
    start, size, place = rng.uniform(2.5, 3.5), rng.uniform(0.3, 0.8), rng.uniform(0.3, 0.7)
    outside = rng.choice([-0.4 * size, 1 + 0.4 * size])

    def figures(time: float) -> list[Figure]:
        across = np.interp(time, [start, start + 2], [outside, place] if comes else [place, outside])
        return [Figure(visitor.image, across, 0.6 + 0.01 * np.sin(3 * time), size)]

    file = staged(data, name, partial(filmed, scenery, 8, figures), RATE)
    verbs = [rng.choice(["enters", "appears", "comes in"]), rng.choice(["disappears", "walks out"])]
    does, opposite = verbs if comes else verbs[::-1]
    thing = named(visitor.thing)
    truth = {f"{thing} {does}": [(start, start + 2)], f"{thing} {opposite}": []}
    return of_file(KIND, "staged arrivals", file, truth | {f"{named(other.thing)} {does}": []})


def _posture(data: Path, part: Part, every: list[CutOut], name: str, number: int) -> Iterator[Trial]:
    """Someone who stands fades into someone who sits, or the other way round, or topples over."""
    rng, happens = seeded(name), (SITS, STANDS, SITS, STANDS, FALLS)[number % 5]
    upright, seated = (
        one_of([each for each in every if each.posture == posture], rng).image
        for posture in ("standing", "sitting")
    )
    scenery, start, size = backdrop(part, {"person"}, rng), rng.uniform(2, 3), rng.uniform(0.5, 0.9)
    end = start + rng.uniform(0.8, 1.8)

    def figures(time: float) -> list[Figure]:
        done, across = ramp(time, start, end), 0.5 + 0.03 * np.sin(time)
        if happens == FALLS:
            return [Figure(upright.rotate(90 * done, expand=True), across, 0.55 + 0.25 * done, size)]
        sat = done if happens == SITS else 1 - done
        return [
            Figure(_faded(upright, 1 - sat), across, 0.55, size),
            Figure(_faded(seated, sat), across, 0.55 + 0.12 * size, 0.75 * size),
        ]

    file = staged(data, name, partial(filmed, scenery, 7, figures), RATE)
    absent: dict[str, list[Span]] = {SITS: [], STANDS: [], FALLS: [], _by_an_animal(happens, name): []}
    return of_file(KIND, "staged postures", file, absent | {happens: [(start, end)]})


def _by_an_animal(query: str, seed: str) -> str:
    """What the person does, said of someone who is not there."""
    return query.replace("a person", str(seeded("animal", seed, query).choice(ANIMALS)))


def _taking(data: Path, part: Part, every: list[CutOut], name: str, number: int) -> Iterator[Trial]:
    """Someone steps before a small thing and back again, and it is gone, or is newly there."""
    rng, is_taken = seeded(name), number % 2 == 0
    item, other = two_things([each for each in every if not each.posture], rng)
    person = one_of([each for each in every if each.posture == "standing"], rng)
    scenery = backdrop(part, {item.thing, other.thing, "person"}, rng)
    across, down, size = rng.uniform([0.55, 0.35, 0.15], [0.85, 0.75, 0.35]).tolist()

    def figures(time: float) -> list[Figure]:
        passer = Figure(person.image, np.interp(time, [2, 3, 4], [1.3, across, 1.3]), down, 1.0)
        return [Figure(item.image, across, down, size), passer] if (time < 3) == is_taken else [passer]

    file = staged(data, name, partial(filmed, scenery, 6, figures), RATE)
    wordings = ["someone takes {}", "someone puts back {}"]
    does, opposite = wordings if is_taken else wordings[::-1]
    truth = {does.format(named(item.thing)): [(2.0, 4.0)], opposite.format(named(item.thing)): []}
    return of_file(KIND, "staged takings", file, truth | {does.format(named(other.thing)): []})


def _arrivals_in_clips(part: Part) -> Iterator[Trial]:
    """A thing that comes into view, or goes. What is there throughout does neither, nor what is absent."""
    for number, clip in enumerate(part.clips[:CLIPS]):
        rng, row, verb = (
            seeded("arrivals", clip.vid),
            Film.of(clip).row(""),
            ("appears", "disappears")[number % 2],
        )
        asked: dict[str, list[Span]] = {}
        for thing in rng.permutation(sorted(x for x in clip.shows if " " not in x)).tolist():
            stays = runs(clip.shows[thing])
            if verb == "appears":
                asked[thing] = [(first - 1, first + 2) for first, _ in stays if first > 0]
            else:
                asked[thing] = [(stop - 2, stop + 1) for _, stop in stays if stop < clip.length]
        changing, staying = [x for x in asked if asked[x]], [x for x in asked if not asked[x]]
        for thing in (*changing[:2], *staying[:1], *clip.suits[:1]):
            own = replace(row, query=f"{named(thing)} {verb}", windows=tuple(asked.get(thing, ())))
            yield Trial(KIND, "arrivals in clips", (own,))


def _changes_in_clips(data: Path, part: Part) -> Iterator[Trial]:
    rows = read_annotations(data / "moments" / f"{part.name}.jsonl")
    for row in rows:
        if CHANGE_VERBS.search(row.query) and len(row.query.split()) <= 8:
            yield Trial(KIND, "changes in clips", (row,))
    for number, clip in enumerate(part.clips[:CLIPS]):
        query = list(UNTOLD)[number % len(UNTOLD)]
        if not any(re.search(UNTOLD[query], row.query) for row in rows if row.vid == clip.vid):
            yield Trial(KIND, "changes in clips", (Film.of(clip).row(query),))


def _timed(data: Path, split: str) -> Iterator[Trial]:
    for file, spans in timed_videos(data, split):
        truth = {SITS: spans["Sit down"], STANDS: spans["Get up"]}
        absent = (*NEVER_IN_THE_TIMED, *(_by_an_animal(query, file) for query in truth))
        yield from of_file(KIND, "timed postures", file, {query: [] for query in absent} | truth)


def _in_the_dark(data: Path, split: str) -> Iterator[Trial]:
    """Each of ARID's clips is one action from start to end, and lasts under five seconds."""
    for path in sorted((data / "footage" / "dark").glob("*.mp4"))[split == "test" :: 2]:
        does = SITS if path.name.startswith("Sit") else STANDS
        yield from of_file(
            KIND, "in the dark", f"footage/dark/{path.name}", {SITS: [], STANDS: []} | {does: [(0, 5)]}
        )


def _faded(image: Image.Image, opacity: float) -> Image.Image:
    faded = image.copy()
    faded.putalpha(image.getchannel("A").point(lambda alpha: round(alpha * min(2 * opacity, 1))))
    return faded
