"""ImageNet's photos, each of one named thing. They teach many names, and are only trained on."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter

from .scene import Scene, always, photo, seeded

INSET = "-inset"
"""What the name of a photo ends with, where it is pasted small over another."""
SIZE = (640, 360)
INSET_HEIGHTS = (70, 200)


def photos(data: Path) -> list[Scene]:
    scenes = []
    for folder, numbers in (("imagenet", 1), ("imagen", 2)):  # A file's name begins with so many numbers.
        for path in sorted((data / "photos" / folder).iterdir()):
            thing = " ".join(path.stem.split("_")[numbers:]).partition(" or ")[0].lower()
            scenes.append(Scene(f"{folder}/{path.stem}", photo(path), shows={thing: always()}))
    return scenes


def insets(named: Sequence[Scene], backgrounds: Sequence[Scene]) -> list[Scene]:
    """The same things, small. Without these, only the few things that COCO names would ever be."""
    scenes = []
    for scene in named:
        background = backgrounds[int(seeded("background", scene.vid).integers(len(backgrounds)))]
        scenes.append(replace(scene, vid=scene.vid + INSET, source=partial(_pasted, scene, background)))
    return scenes


def _pasted(scene: Scene, background: Scene) -> list[Image.Image]:
    assert callable(scene.source) and callable(background.source)
    rng, [thing], picture = seeded("inset", scene.vid), scene.source(), background.source()[0].resize(SIZE)
    height = int(rng.integers(*INSET_HEIGHTS))
    thing.thumbnail((2 * height, height))
    mask = Image.new("L", thing.size)
    corners = (3, 3, max(thing.width - 3, 3), max(thing.height - 3, 3))
    ImageDraw.Draw(mask).rounded_rectangle(corners, rng.choice([0, 0.4]) * min(thing.size), "white")
    left, top = rng.integers([SIZE[0] - thing.width, SIZE[1] - thing.height]).tolist()
    picture.paste(thing, (left, top), mask.filter(ImageFilter.GaussianBlur(2)))
    return [picture]
