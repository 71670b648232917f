"""Things, by a word or two: in slide shows of photos, and in clips."""

from collections.abc import Iterator

import numpy as np

from ddm_vtg.backbones import unit

from ...data.corpus import Corpus
from ..scenes import LARGE, Part, area, seeded, worded
from ..trials import Film, Trial

SLIDES, SHUFFLES = 10, 3
ASKED_OF_A_CLIP = 3  # Things that it shows. As many are asked that it does not.


def slide_shows(part: Part) -> Iterator[Trial]:
    """Every thing in a show is asked for, and as many that are not in it."""
    for shuffle in range(SHUFFLES):
        rng = seeded("slides", part.name, shuffle)
        order = rng.permutation(len(part.photos))
        for first in range(0, len(order) - SLIDES + 1, SLIDES):
            photos = [part.photos[number] for number in order[first : first + SLIDES]]
            film = Film.slide_show(f"show {shuffle}.{first}", photos, rng)
            shown = sorted({thing for photo in photos for thing in photo.shows})
            absent = [x for x in sorted(photos[0].checked) if all(photo.lacks(x) for photo in photos)]
            for thing in shown:
                boxes = film.boxes(thing)
                largest = max(area(box) for own in boxes.values() for box in own)
                group = "large" if largest >= LARGE else "small"
                yield Trial("slide shows", group, (film.row(thing, worded(thing, rng)),), boxes)
            for thing in rng.permutation(absent)[: len(shown)].tolist():
                yield Trial("slide shows", "absent", (film.row(thing, worded(thing, rng)),))


def in_clips(part: Part) -> Iterator[Trial]:
    for clip in part.clips:
        rng, film = seeded("things", clip.vid), Film.of(clip)
        for group, things in (("shown", sorted(clip.shows)), ("suiting", clip.suits)):
            for thing in rng.permutation(things)[:ASKED_OF_A_CLIP].tolist():
                yield Trial("things in clips", group, (film.row(thing, worded(thing, rng)),))


def misleading(part: Part) -> Iterator[Trial]:
    """Each picture is shown between two photos, as a caption or a lost signal comes in other footage."""
    for group, scenes in (("blank", part.blanks), ("caption", part.captioned), ("night", part.at_night)):
        for scene in scenes:
            rng = seeded("misleading", scene.vid)
            absent = ["person"] if scene.lacks("person") and group != "caption" else []
            absent += rng.permutation(scene.suits)[:1].tolist()
            shown = sorted(scene.written & scene.shows.keys() if scene.written else scene.shows)
            for thing in [*dict.fromkeys(absent), *rng.permutation(shown)[:1].tolist()]:
                others = [photo for photo in part.photos if photo.lacks(thing)]
                around = [others[n] for n in rng.permutation(len(others))[:2]]
                film = Film.slide_show(scene.vid, [*around[:1], scene, *around[1:]], rng)
                name = f"{group}, shown" if thing in scene.shows else group
                yield Trial("misleading", name, (film.row(thing, worded(thing, rng)),))


def look_alikes(part: Part, corpus: Corpus) -> Iterator[Trial]:
    """Each clip and photo is asked for the thing that it lacks and that the backbone sees most in it."""
    for scene in (*part.clips, *part.photos):
        lacked = sorted(filter(scene.lacks, scene.checked))
        words = unit(np.stack([corpus.sentences.get(thing).sentence for thing in lacked]))
        thing = lacked[(unit(corpus.video(scene.vid)) @ words.T).max(0).argmax()]
        query = worded(thing, seeded("look-alike", scene.vid))
        yield Trial("misleading", "look-alike", (Film.of(scene).row(thing, query),))
