"""Long takes, staged by wandering back and forth through camera moves over photos, or through clips."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..scenes import Part, Scene, seeded, worded
from ..trials import Film, Trial

COUNTS = {"train": 300, "val": 24, "test": 24}
MINUTES = {"train": (1, 10), "val": (5, 60), "test": (5, 60)}
SHORTEST_STAY, LONGEST_STAY = 2, 300  # Seconds for which the camera stays about where it is.
ASKED = 6  # Things that a take shows. As many are asked that suit it, and are not in it.
MOST_SHOWN = 0.7  # A thing that is on show for more of the take is found by any answer.


def long_takes(part: Part) -> Iterator[Trial]:
    for number in range(COUNTS[part.name]):
        rng, pool = seeded("take", part.name, number), (part.tours, part.clips)[number % 2]
        seconds = round(60 * np.exp(rng.uniform(*np.log(MINUTES[part.name]))))
        scenes = [pool[n] for n in rng.permutation(len(pool))[: 2 + round(seconds**0.5 / 5)]]
        film = Film(f"take {number}", scenes, _wandering(sum(x.length for x in scenes), seconds, rng))
        things = sorted({thing for scene in scenes for thing in scene.shows})
        shown = [x for x in things if _is_labelled(film, x) and 0 < film.truth(x).mean() <= MOST_SHOWN]
        for thing in rng.permutation(shown)[:ASKED].tolist():
            yield Trial("long takes", "shown", (film.row(thing, worded(thing, rng)),), film.boxes(thing))
        for thing in rng.permutation(_suiting(scenes))[:ASKED].tolist():
            yield Trial("long takes", "suiting", (film.row(thing, worded(thing, rng)),))


def _is_labelled(film: Film, thing: str) -> bool:
    """A speck of it in a photo is no answer, and does not spoil the others."""
    return all(scene.knows(thing) or thing in scene.boxes for scene in film.scenes)


def _suiting(scenes: Sequence[Scene]) -> list[str]:
    """What suits one scene, and shares no word with anything that another shows."""
    shown = {
        word.removesuffix("s") for x in scenes for thing in (*x.shows, *x.boxes) for word in thing.split()
    }
    things = dict.fromkeys(thing for scene in scenes for thing in scene.suits)
    return [thing for thing in things if thing.split()[-1].removesuffix("s") not in shown]


def _wandering(frames: int, seconds: int, rng: np.random.Generator) -> tuple[int, ...]:
    """The frame on show in each second. The camera stays, and moves on or back, slowly or fast."""
    places, typical_stay = [0.0], 0.05 * seconds / frames**0.5
    while len(places) < seconds:
        stay = np.clip(typical_stay * rng.lognormal(0.5, 1.3), SHORTEST_STAY, LONGEST_STAY)
        places += (places[-1] + np.sin(rng.normal(0.2, 0.6, round(stay)).cumsum())).tolist()
        distance = rng.uniform(3, 30) * rng.choice([1, -1], p=[0.7, 0.3])
        steps = round(abs(distance) / rng.uniform(0.3, 1.2))
        places += np.linspace(places[-1], places[-1] + distance, steps).tolist()
    there_and_back = np.abs(np.rint(places[:seconds])) % (2 * frames - 2)
    return tuple(np.minimum(there_and_back, 2 * frames - 2 - there_and_back).astype(int).tolist())
