"""COCO's photos, in which people drew a box round every one of 80 things, and camera moves over them."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from ddm_vtg.video import WHOLE, Box

from .scene import Scene, photo, seeded

PARTS = ("train", "train", "train", "val", "val", "test", "test", "test")  # The photos are dealt in turn.
SMALLEST, LARGE = 0.005, 0.05  # Shares of the picture. A smaller thing is neither asked for nor absent.
RENAMED = {
    "tv": "television",
    "couch": "sofa",
    "cell phone": "phone",
    "tie": "necktie",
    "sports ball": "ball",
}
KINDS = {"vehicle": range(1, 9), "animal": range(14, 24)}  # COCO's numbers for the things of each.
VIEWS, STOPS = 32, 4  # The frames of one camera move, and the places that it passes through.
IN_VIEW = 0.35  # The share of a thing, or of the view, from which it counts as on show.
SUITING = 6


def thing_names(folder: Path) -> dict[int, str]:
    """By the numbers that the labels in that folder use."""
    listed = re.findall(r"^ +(\d+): (.+)$", (folder / "config.yaml").read_text("utf-8"), re.MULTILINE)
    return {int(number): RENAMED.get(name, name) for number, name in listed}


def photos(data: Path, split: str) -> list[Scene]:
    folder = data / "photos" / "coco"
    names = list(thing_names(folder).values())
    paths = sorted(folder.glob("*.jpg"))
    drawn = [_boxes(path.with_suffix(".txt"), names) for path in paths]
    trained = [boxes for number, boxes in enumerate(drawn) if PARTS[number % len(PARTS)] == "train"]
    scenes = []
    for number, (path, boxes) in enumerate(zip(paths, drawn, strict=True)):
        if PARTS[number % len(PARTS)] == split:
            scene = Scene(f"coco/{path.stem}", photo(path), checked=frozenset([*names, *KINDS]))
            scenes.append(_labelled(replace(scene, suits=_suiting(boxes, trained)), boxes, [WHOLE]))
    return scenes


def tours(data: Path, split: str) -> list[Scene]:
    """A slow pan and zoom over each photo, in which its things drift into view and out of it."""
    scenes = []
    for still in photos(data, split):
        views = _camera_path(seeded(still.vid))
        tour = replace(still, vid=f"tours/{still.vid}", source=partial(_filmed, still, views), length=VIEWS)
        scenes.append(_labelled(tour, {thing: boxes for thing, [boxes] in still.boxes.items()}, views))
    return scenes


def area(box: Box) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def _boxes(file: Path, names: list[str]) -> dict[str, list[Box]]:
    """A photo with none of the things has no file."""
    boxes = defaultdict(list)
    for line in file.read_text("utf-8").splitlines() if file.exists() else ():
        number, x, y, width, height = map(float, line.split())
        kinds = [kind for kind, numbers in KINDS.items() if int(number) in numbers]
        for thing in (names[int(number)], *kinds):
            boxes[thing].append((x - width / 2, y - height / 2, x + width / 2, y + height / 2))
    return dict(boxes)


def _suiting(own: dict[str, list[Box]], others: list[dict[str, list[Box]]]) -> tuple[str, ...]:
    """The absent things that most often come with a photo's own things. A person goes with anything."""
    together: Counter[str] = Counter()
    for other in others:
        if shared := len((own.keys() & other.keys()) - {"person", *KINDS}):
            together.update(dict.fromkeys(sorted(other.keys() - own.keys() - {"person", *KINDS}), shared))
    return tuple(thing for thing, _ in together.most_common(SUITING))


def _labelled(scene: Scene, drawn: dict[str, list[Box]], views: list[Box]) -> Scene:
    boxes = {thing: [_in_view(own, view) for view in views] for thing, own in drawn.items()}
    shows = {
        thing: np.array([max(map(area, seen), default=0) >= SMALLEST for seen in by_frame])
        for thing, by_frame in boxes.items()
    }
    shows = {thing: frames for thing, frames in shows.items() if frames.any()}
    return replace(scene, shows=shows, boxes=boxes, checked=scene.checked - drawn.keys())


def _in_view(boxes: list[Box], view: Box) -> list[Box]:
    """As shares of the view."""
    corner, size = np.tile(view[:2], 2), np.tile(np.subtract(view[2:], view[:2]), 2)
    seen = []
    for box in boxes:
        left, top, right, bottom = ((box - corner) / size).clip(0, 1).tolist()
        share = area((left, top, right, bottom))
        if share >= IN_VIEW or share * area(view) >= IN_VIEW * area(box):
            seen.append((left, top, right, bottom))
    return seen


def _camera_path(rng: np.random.Generator) -> list[Box]:
    sides, places = rng.uniform(0.35, 0.75, STOPS), rng.beta(0.5, 0.5, (STOPS, 2))
    times = np.linspace(0, STOPS - 1, VIEWS)
    side, across, down = (np.interp(times, range(STOPS), values) for values in (sides, *places.T))
    left, top = across * (1 - side), down * (1 - side)
    return [tuple(view) for view in np.stack([left, top, left + side, top + side], 1).tolist()]


def _filmed(still: Scene, views: list[Box]) -> list[Image.Image]:
    assert callable(still.source)
    [image] = still.source()
    size = (image.width // 2, image.height // 2)
    return [image.resize(size, box=tuple(np.multiply(view, image.size * 2))) for view in views]
