"""Which way the camera moves, and which way a thing does, whether or not the camera moves too."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from ddm_vtg.spans import Span

from ..scenes import Part, named, seeded
from ..staging import RATE, CutOut, Figure, backdrop, cut_outs, decoded, filmed, ramp, staged, two_things
from ..trials import Trial, of_file
from .footage import timed_videos

KIND = "motion"
STAGED = 12  # Videos of each sort, in each part.
SECONDS, MOVE = 5, (1.0, 4.0)
CAMERA_WAYS = {
    "pans left": (-1, 0, 0),
    "pans right": (1, 0, 0),
    "tilts up": (0, -1, 0),
    "tilts down": (0, 1, 0),
    "zooms in": (0, 0, -1),
    "zooms out": (0, 0, 1),
}
THING_WAYS = {
    "to the left": (-1, 0, 0),
    "to the right": (1, 0, 0),
    "upwards": (0, -1, 0),
    "downwards": (0, 1, 0),
    "away from the camera": (0, 0, -1),
    "towards the camera": (0, 0, 1),
}
"""In both tables, each way is followed or preceded by its opposite."""
CLIP_RATE = 3  # The clips have no more frames a second.


def motion(data: Path, part: Part) -> Iterator[Trial]:
    every = cut_outs(data, part)
    for number in range(STAGED):
        yield from _camera_move(data, part, number)
        yield from _before_a_fixed_camera(data, part, every, number)
        yield from _before_a_moving_camera(data, part, every, number)
    yield from _mirrored(data, part.name)
    if part.name != "train":
        for file, spans in timed_videos(data, part.name):
            truth = {
                "a person walks towards the camera": spans["Walk forward"],
                "a person walks away": spans["Walk backward"],
                "a person walks to the left": [],
                "a person walks to the right": [],
                "a dog walks towards the camera": [],
                "the camera pans left": [],
            }
            yield from of_file(KIND, "timed walks", file, truth)


def _camera_move(data: Path, part: Part, number: int) -> Iterator[Trial]:
    name, ways = f"{part.name}/camera-{number}", list(CAMERA_WAYS)
    rng, own = seeded(name), number % len(ways)
    move = rng.uniform(0.12, 0.5) * np.array(CAMERA_WAYS[ways[own]])
    scenery = backdrop(part, set(), rng)
    film = partial(filmed, scenery, SECONDS, camera=lambda time: move * (ramp(time, *MOVE) - 0.5))
    truth: dict[str, list[Span]] = {f"the camera {way}": [] for way in (ways[own ^ 1], ways[own - 2])}
    truth |= {f"the camera {ways[own]}": [MOVE], "a still shot": [(0, MOVE[0]), (MOVE[1], SECONDS)]}
    return of_file(KIND, "staged camera", staged(data, name, film, RATE), truth)


def _before_a_fixed_camera(data: Path, part: Part, every: list[CutOut], number: int) -> Iterator[Trial]:
    """In half of them, another thing goes the opposite way."""
    name, ways = f"{part.name}/fixed-{number}", list(THING_WAYS)
    rng, own, has_rival = seeded(name), number % len(ways), number // len(ways) % 2 == 1
    mover, other = two_things(every, rng)
    move, size = rng.uniform(0.2, 0.5) * np.array(THING_WAYS[ways[own]]), rng.uniform(0.25, 0.5)
    aside = np.array([0.0, 0.22, 0.0] if move[0] else [0.22, 0.0, 0.0])

    def figures(time: float) -> list[Figure]:
        right, down, growth = move * (ramp(time, *MOVE) - 0.5) + aside
        rival = Figure(other.image, 0.5 - right, 0.5 - down, size * np.exp(-2 * growth))
        moving = Figure(mover.image, 0.5 + right, 0.5 + down, size * np.exp(2 * growth))
        return [rival, moving] if has_rival else [moving]

    scenery = backdrop(part, {mover.thing, other.thing}, rng)
    file = staged(data, name, partial(filmed, scenery, SECONDS, figures), RATE)
    truth = {_moves(mover, ways[own]): [MOVE], _moves(mover, ways[own ^ 1]): [], _moves(other, ways[own]): []}
    if not has_rival:
        truth |= {f"something moves {ways[own]}": [MOVE], f"something moves {ways[own ^ 1]}": []}
    return of_file(KIND, "staged, fixed camera", file, truth)


def _before_a_moving_camera(data: Path, part: Part, every: list[CutOut], number: int) -> Iterator[Trial]:
    """The camera follows the thing more or less closely. In one in four it pans past a thing that stands."""
    name, ways = f"{part.name}/followed-{number}", list(THING_WAYS)
    rng, own, stands = seeded(name), number % 2, number // 2 % 4 == 3
    mover, other = two_things(every, rng)
    pan, size = rng.uniform(0.3, 0.6) * np.array(THING_WAYS[ways[own]]), rng.uniform(0.3, 0.9)
    distance = 0.0 if stands else rng.uniform(0.7, 1.3) * pan[0]

    def figures(time: float) -> list[Figure]:
        return [Figure(mover.image, 0.5 + distance * (ramp(time, *MOVE) - 0.5), 0.55, size)]

    scenery = backdrop(part, {mover.thing, other.thing}, rng)
    film = partial(filmed, scenery, SECONDS, figures, lambda time: pan * (ramp(time, *MOVE) - 0.5))
    truth = {_moves(mover, ways[own]): [] if stands else [MOVE], _moves(mover, ways[own ^ 1]): []}
    truth |= {_moves(other, ways[own]): []}
    return of_file(KIND, "staged, moving camera", staged(data, name, film, RATE), truth)


def _moves(cut_out: CutOut, way: str) -> str:
    return f"{named(cut_out.thing)} moves {way}"


def _mirrored(data: Path, split: str) -> Iterator[Trial]:
    """Stretches of real footage, as they were filmed and in a mirror."""
    lines = (data / "queries" / "directions.jsonl").read_text("utf-8").splitlines()
    for number, row in enumerate(map(json.loads, lines)):
        if row["split"] != split:
            continue
        is_clip, (start, end) = row["vid"].startswith("video"), row["span"]
        source = data / ("moments" if is_clip else "footage") / "videos" / f"{row['vid']}.mp4"
        rate, group = (CLIP_RATE, "edited clips") if is_clip else (RATE, "fixed cameras")
        for way, opposite in (("left", "right"), ("right", "left")):
            film = partial(_stretch, source, (start, end), rate, mirror=way != row["way"])
            file = staged(data, f"{split}/direction-{number}-{way}", film, rate)
            for who, own in ((row["who"], group), ("something", f"{group}, unnamed")):
                truth = {
                    f"{who} moves to the {way}": [(0, end - start)],
                    f"{who} moves to the {opposite}": [],
                }
                yield from of_file(KIND, own, file, truth)


def _stretch(source: Path, span: Span, rate: int, mirror: bool) -> list[Image.Image]:
    pictures = decoded(source, span, rate)
    return list(map(ImageOps.mirror, pictures)) if mirror else pictures
