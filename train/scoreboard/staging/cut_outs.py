"""Things that are cut out of COCO's photos along the outlines that people drew, to be put in other photos."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from ddm_vtg.video import Box

from ..scenes import Part, Scene, area, thing_names

SMALLEST, LARGEST = 0.02, 0.7  # Shares of its photo that a thing's box covers.
LEAST_FILLED = 0.35  # The share of its box that a thing fills. Under it, much of the thing is hidden.
SELDOM_WHOLE = frozenset({"person", "dining table", "bed", "sofa", "sink", "oven", "refrigerator", "bench"})


@dataclass(frozen=True, eq=False)
class CutOut:
    name: str
    """Its photo's name, and its number among that photo's outlines."""
    thing: str
    photo: Scene
    outline: np.ndarray
    """(N, 2) as shares of the photo."""
    posture: str = ""
    """For a person who is seen whole: "standing" or "sitting"."""

    @property
    def box(self) -> Box:
        left, top = self.outline.min(0).tolist()
        right, bottom = self.outline.max(0).tolist()
        return left, top, right, bottom

    @cached_property
    def image(self) -> Image.Image:
        """Transparent outside the outline."""
        photo = picture_of(self.photo)
        mask = Image.new("L", photo.size)
        ImageDraw.Draw(mask).polygon((self.outline * photo.size).ravel().tolist(), 255)
        photo.putalpha(mask.filter(ImageFilter.GaussianBlur(1)))
        return photo.crop(mask.getbbox())


def cut_outs(data: Path, part: Part) -> list[CutOut]:
    """The largest of each thing in each photo, and every person whose posture is labelled."""
    folder = data / "photos" / "outlines"
    names, postures = thing_names(folder), json.loads((data / "queries" / "postures.json").read_bytes())
    chosen = []
    for photo in part.photos:
        file = folder / f"{Path(photo.vid).name}.txt"
        own = []
        for number, line in enumerate(file.read_text("utf-8").splitlines() if file.exists() else ()):
            kind, *corners = line.split()
            name, outline = f"{file.stem}-{number}", np.array(corners, float).reshape(-1, 2)
            own.append(CutOut(name, names[int(kind)], photo, outline, postures.get(name, "")))
        clear = sorted(filter(_is_clear, own), key=lambda each: area(each.box))
        largest = {each.thing: each for each in clear}.values()
        chosen += [each for each in own if each.posture or each in largest]
    return chosen


def one_of(choices: list[CutOut], rng: np.random.Generator) -> CutOut:
    return choices[rng.integers(len(choices))]


def two_things(choices: list[CutOut], rng: np.random.Generator) -> tuple[CutOut, CutOut]:
    """They have different names."""
    first = one_of(choices, rng)
    return first, one_of([each for each in choices if each.thing != first.thing], rng)


def backdrop(part: Part, things: set[str], rng: np.random.Generator) -> Scene:
    """A photo that lacks all those things. It is from the third that are least filled by any one thing."""
    lacking = sorted((photo for photo in part.photos if all(map(photo.lacks, things))), key=_largest_thing)
    return lacking[rng.integers(len(lacking) // 3)]


def picture_of(photo: Scene) -> Image.Image:
    assert callable(photo.source)
    return photo.source()[0]


def paste(picture: Image.Image, thing: Image.Image, middle: tuple[float, float], size: float) -> None:
    """`middle` is in shares of the picture. `size` is the thing's longer side over the picture's height."""
    scale = size * picture.height / max(thing.size)
    thing = thing.resize((max(round(thing.width * scale), 1), max(round(thing.height * scale), 1)))
    left, top = np.multiply(middle, picture.size) - np.divide(thing.size, 2)
    picture.paste(thing, (round(left), round(top)), thing)


def _largest_thing(photo: Scene) -> float:
    return max((area(box) for [boxes] in photo.boxes.values() for box in boxes), default=0.0)


def _is_clear(cut_out: CutOut) -> bool:
    across, down = cut_out.outline.T
    inside = abs(across @ np.roll(down, 1) - down @ np.roll(across, 1)) / 2  # The shoelace formula.
    box = area(cut_out.box)
    return SMALLEST <= box <= LARGEST and inside >= LEAST_FILLED * box and cut_out.thing not in SELDOM_WHOLE
