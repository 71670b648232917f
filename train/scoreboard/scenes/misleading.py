"""Pictures that mislead: blank ones, night mode, and writing that names a thing which is not shown."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from ddm_vtg.backbones import everyday_nouns

from .scene import Scene, always, seeded

SIZE = (640, 360)
CAPTIONS = (
    *("We came here by {}", "Next week: the {}", "Did you see the {}?", "I left it by the {}", "{}"),
    *("Coming up: {}", "The {} was amazing", "Episode 4 - The {}", "No {} today", "And then the {} arrived"),
)
CAMERA_NAMES = ("{}", "{} cam", "CAM 2 {}", "{} 01")
FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_TRIPLEX)
BLANKS = {
    "black": ("a black screen", "black screen", "darkness", "the screen goes black", "a blank screen"),
    "white": ("a white screen", "a blank screen"),
    "grey": ("a grey screen", "a blank screen"),
    "blue": ("a blue screen", "a blank screen"),
    "noise": ("tv static", "static noise"),
}
"""What each kind does show."""
ANYONE = ("person", "man", "woman", "animal", "vehicle", "something moves", "a man talks", "a person walks")

Painter = Callable[[Image.Image, np.random.Generator], Image.Image]


def blanks(split: str, count: int) -> list[Scene]:
    checked = frozenset({*everyday_nouns(), *ANYONE} - {*BLANKS, "background", "blur", "pattern", "darkness"})
    scenes = []
    for number in range(count):
        kind = ("black", *BLANKS)[number % (len(BLANKS) + 1)]
        vid = f"misleading/{split}/blank-{number}"
        others = {words for other in BLANKS.values() for words in other[:1]} - {*BLANKS[kind]}
        shows = dict.fromkeys(BLANKS[kind], always())
        scenes.append(Scene(vid, partial(_blank, kind, vid), 1, shows, checked | others, ANYONE))
    return scenes


def captioned(sources: Sequence[Scene], count: int) -> list[Scene]:
    """Each has a caption or a camera's name over it. Two in three name an absent thing, which it `suits`."""
    scenes = []
    for number in range(count):
        scene = _still(sources[number % len(sources)], f"caption-{number}")
        rng = seeded(scene.vid, "words")
        absent = [*scene.suits, *rng.choice(sorted(filter(scene.lacks, scene.checked)), 5).tolist()]
        thing = str(rng.choice(sorted(scene.shows) if number % 3 == 2 and scene.shows else absent))
        suits = () if thing in scene.shows else (thing,)
        scene = replace(scene, suits=suits, written=frozenset({thing}))
        scenes.append(_painted(scene, partial(_with_words, thing)))
    return scenes


def at_night(sources: Sequence[Scene], count: int) -> list[Scene]:
    """Half of them have nobody in them."""
    empty = [scene for scene in sources if scene.lacks("person")]
    pools = (empty or sources, sources)
    chosen = [pools[number % 2][number // 2 % len(pools[number % 2])] for number in range(count)]
    return [_painted(_still(x, f"night-{number}"), _night_mode) for number, x in enumerate(chosen)]


def _still(source: Scene, name: str) -> Scene:
    """One of its frames."""
    vid = f"misleading/{source.vid}/{name}"
    frame = int(seeded(vid).integers(source.length))

    def pictures() -> list[Image.Image]:
        if callable(source.source):
            return [source.source()[frame].resize(SIZE)]
        with av.open(source.source) as film:
            shown = [each for each in film.decode(video=0) if (each.time or 0) <= frame + 0.5]
            return [shown[-1].to_image().resize(SIZE)]

    shows = {thing: always() for thing, frames in source.shows.items() if frames[frame]}
    return Scene(vid, pictures, 1, shows, source.checked - source.shows.keys(), source.suits)


def _painted(scene: Scene, paint: Painter) -> Scene:
    plain = scene.source
    assert callable(plain)
    return replace(scene, source=lambda: [paint(plain()[0], seeded(scene.vid, "paint"))])


def _blank(kind: str, vid: str) -> list[Image.Image]:
    rng = seeded(vid)
    levels = {"black": rng.choice([0, 0, 8, 16]), "white": rng.uniform(235, 255), "blue": (0, 0, 200)}
    grain = rng.uniform(30, 80) if kind == "noise" else rng.choice([0, 0, 2, 6])
    noise = grain * rng.standard_normal((*SIZE[::-1], rng.choice([1, 3])))
    image = _image(np.zeros(3) + levels.get(kind, rng.uniform(60, 180)) + noise)
    if rng.random() < 0.25:
        _write(image, _clock(rng), (10, 10), 20, rng)
    return [image]


def _night_mode(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    grey = np.asarray(image.convert("L").filter(ImageFilter.GaussianBlur(rng.uniform(0, 1.5))), float)
    dimmed = grey * rng.uniform(0.4, 1) - rng.uniform(0, 40)
    return _image((dimmed + rng.uniform(0, 10) * rng.standard_normal(grey.shape))[..., None] + np.zeros(3))


def _with_words(thing: str, image: Image.Image, rng: np.random.Generator) -> Image.Image:
    image, is_camera = image.copy(), rng.random() < 0.35
    text = str(rng.choice(CAMERA_NAMES if is_camera else CAPTIONS)).format(thing)
    text = [text, text[0].upper() + text[1:], text.title(), text.upper()][rng.integers(4)]
    height = min(int(rng.integers(16, 30 if is_camera else 56)), int(1.6 * SIZE[0] / len(text)))
    room = max(SIZE[0] - int(0.55 * height * len(text)), 0)
    if is_camera:
        top, bottom = rng.permutation([10, SIZE[1] - height - 10]).tolist()
        _write(image, _clock(rng), (10, top), height, rng)
        _write(image, text, (int(rng.choice([10, max(room - 20, 0)])), bottom), height, rng)
    else:
        top = int(rng.choice([0.85, 0.92, 0.5, 0.08], p=[0.35, 0.35, 0.15, 0.15]) * (SIZE[1] - height))
        _write(image, text, (room // 2, top), height, rng)
    return image


def _write(
    image: Image.Image, text: str, corner: tuple[int, int], height: int, rng: np.random.Generator
) -> None:
    """In fonts that come with the libraries, so that every machine draws the same."""
    colour = [(255, 255, 255), (255, 255, 255), (255, 230, 0)][rng.integers(3)]
    if rng.random() < 0.6:
        draw, font = ImageDraw.Draw(image), ImageFont.load_default(height)
        if rng.random() < 0.25:
            draw.rectangle(draw.textbbox(corner, text, font, stroke_width=4), "black")
        draw.text(corner, text, colour, font, stroke_width=int(rng.integers(3)), stroke_fill="black")
        return
    pixels, face = np.array(image), FONTS[rng.integers(len(FONTS))]
    for ink, thickness in (((0, 0, 0), 2 + height // 12), (colour, 1 + height // 24)):
        cv2.putText(
            pixels, text, (corner[0], corner[1] + height), face, height / 34, ink, thickness, cv2.LINE_AA
        )
    image.paste(Image.fromarray(pixels))


def _clock(rng: np.random.Generator) -> str:
    return "20{}-{:02}-{:02} {:02}:{:02}:{:02}".format(
        *rng.integers([15, 1, 1, 0, 0, 0], [27, 13, 29, 24, 60, 60])
    )


def _image(levels: np.ndarray) -> Image.Image:
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))
