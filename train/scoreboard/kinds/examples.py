"""Search by an example: a photo, or spans that a user has marked in another video."""

import io
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from ddm_vtg.video import Box

from ...data.annotations import Row
from ...data.features import read_features
from ..scenes import FEATURES, LARGE, Part, Scene, area, encode_scenes, seeded, worded
from ..staging import CutOut, backdrop, cut_outs, decoded, one_of, paste, picture_of
from ..trials import Shot, Trial, cut_together

CLIPS, PHOTOS, CUT_OUTS = 120, 64, 53  # The most that are used of one part.
IN_A_FILM = 10  # Scenes.
THINGS_A_PHOTO = 2
NAMES = ("Zorblat", "Quenby", "Rex", "the old Marlow", "Tibbet")  # None of them tells what it is.
PLAIN_SUBJECT = 0.1  # The share of its photo from which a thing is what someone would mark the photo for.
EMPTY, THERE, MOVED, ELSEWHERE, RIVAL = FRAMES = range(5)  # Of a scene that `_placed` makes.


def photos(data: Path, part: Part) -> Iterator[Trial]:
    """Each is asked of a film that holds it, and of one that does not."""
    shots = [_longest_shot(data, clip) for clip in part.clips[:CLIPS]]
    for number, (clip, frames) in enumerate(shots):
        rng = seeded("frame", clip.vid)
        others = [shots[n] for n in rng.permutation(len(shots)) if n != number][:IN_A_FILM]
        size = rng.uniform(0.6, 0.9, 2)
        left, top = (1 - size) * rng.random(2)
        box = left, top, left + size[0], top + size[1]
        example = partial(_frame_cropped, clip, int(rng.choice(frames)), box)
        for row in _with_and_without([(clip, frames)], others, rng):
            yield Trial("photos", "a cropped frame", (row,), photo=example)
    for photo in part.photos[:PHOTOS]:
        rng = seeded("crops", photo.vid)
        for thing in rng.permutation(sorted(photo.shows.keys() - {"animal", "vehicle"}))[:THINGS_A_PHOTO]:
            box = max(photo.boxes[thing][0], key=area)
            group = "a large thing" if area(box) >= LARGE else "a small thing"
            for row in _with_and_without([(photo, [0] * 3)], _lacking(part, thing, rng), rng):
                yield Trial("photos", group, (row,), photo=partial(_cropped, photo, box))
    for cut_out, placed in _placed(data, part).items():
        rng, example = seeded("moved", cut_out.name), partial(_cropped, cut_out.photo, cut_out.box)
        for row in _with_and_without([(placed, [ELSEWHERE] * 3)], _lacking(part, cut_out.thing, rng), rng):
            yield Trial("photos", "in another place", (row,), photo=example)


def marks(data: Path, part: Part) -> Iterator[Trial]:
    yield from _same_scene(part)
    for cut_out, placed in _placed(data, part).items():
        rng, name = seeded("marks", cut_out.name), str(seeded(cut_out.name).choice(NAMES))
        empty, there, moved, elsewhere, rival = ((placed, [frame] * 3) for frame in FRAMES)
        marked = cut_together([empty, there, empty], [there])
        for row in _with_and_without([moved], [empty, rival, empty], rng, name):
            yield Trial("marks", "a name, fixed camera", (row,), right=marked)
        others = _lacking(part, cut_out.thing, rng)
        if area(cut_out.box) >= PLAIN_SUBJECT:
            own = (cut_out.photo, [0] * 3)
            marked = cut_together([others.pop(), own, others.pop()], [own])
        for row in _with_and_without([elsewhere], others, rng, name):
            yield Trial("marks", "a name, another place", (row,), right=marked)
    yield from _known_words(part)


def _with_and_without(
    wanted: list[Shot], others: list[Shot], rng: np.random.Generator, query: str = ""
) -> tuple[Row, Row]:
    shots = list(others)
    for shot in wanted:
        shots.insert(int(rng.integers(len(shots) + 1)), shot)
    return cut_together(shots, wanted, query), cut_together(others, [], query)


def _lacking(part: Part, thing: str, rng: np.random.Generator) -> list[Shot]:
    lacking = [photo for photo in part.photos if photo.lacks(thing)]
    return [(lacking[number], [0] * 3) for number in rng.permutation(len(lacking))[:IN_A_FILM]]


def _same_scene(part: Part) -> Iterator[Trial]:
    """A clip is cut in three. Its first piece is marked, and the others lie among pieces of other clips."""
    clips = part.clips[:CLIPS]
    for number, clip in enumerate(clips):
        rng = seeded("pieces", clip.vid)
        first, *rest = _thirds(clip)
        others = [_thirds(clips[n])[1] for n in rng.permutation(len(clips)) if n != number][:IN_A_FILM]
        for row in _with_and_without(rest, others, rng, str(rng.choice(NAMES))):
            yield Trial("marks", "a name, same clip", (row,), right=cut_together([first], [first]))


def _known_words(part: Part) -> Iterator[Trial]:
    """The first half of a clip that shows a thing is marked right, or of a clip that it only suits, wrong.

    The second halves are searched, with the mark and without it.
    """
    suited = {thing: clip for clip in part.clips for thing in clip.suits}
    pairs = [(clip, thing) for clip in part.clips for thing in sorted(clip.shows) if thing in suited]
    for number in seeded("known", part.name).permutation(len(pairs))[:CLIPS]:
        clip, thing = pairs[number]
        rng, shown, decoy = seeded("known", clip.vid, thing), np.flatnonzero(clip.shows[thing]), suited[thing]
        if len(shown) < 4:
            continue
        right, wanted = ((clip, half.tolist()) for half in np.array_split(shown, 2))
        wrong, unwanted = ((decoy, half.tolist()) for half in np.array_split(range(decoy.length), 2))
        strangers = [each for each in part.clips if thing not in each.shows and each is not decoy]
        others = [_thirds(strangers[n])[1] for n in rng.permutation(len(strangers))[:3]]
        for row in _with_and_without([wanted], [unwanted, *others], rng, worded(thing, rng)):
            yield Trial("marks", "words, unmarked", (row,))
            yield Trial("marks", "words, one right", (row,), right=cut_together([right], [right]))
            yield Trial("marks", "words, one wrong", (row,), wrong=cut_together([wrong], [wrong]))


def _thirds(clip: Scene) -> list[Shot]:
    return [(clip, third.tolist()) for third in np.array_split(range(clip.length), 3)]


def _longest_shot(data: Path, clip: Scene) -> Shot:
    cuts = read_features(data / FEATURES / f"{clip.vid}.npz").record["shots"]
    shot_numbers = np.searchsorted(cuts, np.arange(clip.length) + 0.5)
    return clip, np.flatnonzero(shot_numbers == np.bincount(shot_numbers).argmax()).tolist()


def _placed(data: Path, part: Part) -> dict[CutOut, Scene]:
    """For each cut-out, five frames: `EMPTY`, `THERE`, `MOVED`, `ELSEWHERE` and `RIVAL`."""
    every, scenes = cut_outs(data, part), {}
    for cut_out in every[:CUT_OUTS]:
        rng = seeded("placed", cut_out.name)
        rival = one_of([each for each in every if each.thing != cut_out.thing], rng)
        home = backdrop(part, {cut_out.thing, rival.thing}, rng)
        away = backdrop(replace(part, photos=[x for x in part.photos if x is not home]), {cut_out.thing}, rng)
        scenes[cut_out] = Scene(
            f"placed/{cut_out.name}", partial(_placings, cut_out, rival, home, away), len(FRAMES)
        )
    encode_scenes(data, list(scenes.values()))
    return scenes


def _placings(cut_out: CutOut, rival: CutOut, home: Scene, away: Scene) -> list[Image.Image]:
    """After the first time, it is mirrored, and turned a little."""
    rng, pictures = seeded("placings", cut_out.name), [picture_of(home)]
    turned = ImageOps.mirror(cut_out.image).rotate(rng.uniform(-15, 15), expand=True)
    for scene, image in ((home, cut_out.image), (home, turned), (away, turned), (home, rival.image)):
        pictures.append(picture_of(scene))
        paste(pictures[-1], image, tuple(rng.uniform(0.25, 0.75, 2)), rng.uniform(0.3, 0.6))
    return pictures


def _cropped(photo: Scene, box: Box) -> Image.Image:
    picture = picture_of(photo)
    return _as_jpeg(picture.crop(tuple(np.multiply(box, picture.size * 2))))


def _frame_cropped(clip: Scene, frame: int, box: Box) -> Image.Image:
    """At half its size."""
    assert isinstance(clip.source, Path)
    [picture] = decoded(clip.source, (frame, frame + 1), 1)
    return _as_jpeg(picture.crop(tuple(np.multiply(box, picture.size * 2))).reduce(2))


def _as_jpeg(picture: Image.Image) -> Image.Image:
    picture.save(file := io.BytesIO(), "JPEG", quality=50)
    return Image.open(file)
