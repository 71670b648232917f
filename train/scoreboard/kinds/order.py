"""Order, time, absence, counts and lengths, on films in which one moment comes back among others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ddm_vtg.spans import subtracted

from ...data.annotations import read_annotations
from ..scenes import LARGE, Part, area, frames_in, named, seeded
from ..trials import Shot, Trial, cut_together

FILMS = 20  # Of sentences on clips. There are as many of things in photos.
SHORTEST_SECONDS = 4
OTHERS = 6  # Moments in a film, beside the one that is asked for.


class Insert(NamedTuple):
    shot: Shot
    words: str


def order(data: Path, part: Part) -> Iterator[Trial]:
    for source, pool in (("clips", _sentences(data, part)), ("photos", _things(part))):
        for number in range(FILMS):
            rng = seeded("order", part.name, source, number)
            target, *rest = {pool[n].shot[0]: pool[n] for n in rng.permutation(len(pool))}.values()
            others = [each for each in rest if target.words.split()[-1] not in each.shot[0].boxes][:OTHERS]
            yield from _asked(f"order {source} {number}", target, others, times=2 + number % 2)


def _asked(name: str, target: Insert, others: Sequence[Insert], times: int) -> Iterator[Trial]:
    """The target comes after the first of the others, the third, and perhaps the fifth."""
    shots = [each.shot for each in others]
    for place in range(1, 3 * times, 3):
        shots.insert(place, target.shot)
    row = cut_together(shots, [target.shot])
    spans = list(row.windows)
    words, between, (first, second, *_) = target.words, others[2].words, spans
    minutes, seconds = divmod(round(sum(second) / 2), 60)
    for group, query, windows in (
        ("order", f"the first time {words}", [first]),
        ("order", f"the second time {words}", [second]),
        ("order", f"{words} for the last time", spans[-1:]),
        ("order", f"the {('third', 'fourth')[times - 2]} time {words}", []),
        ("time", f"{words} at {minutes}:{seconds:02}", [second]),
        ("time", f"{words} after {first[1] + 2} seconds", spans[1:]),
        ("before and after", f"{words} after {between}", [second]),
        ("before and after", f"{words} before {between}", [first]),
        ("absence", f"everything except {words}", subtracted((0, len(row.keep)), spans)),
        ("count", f"how many times is there {words}?", spans),
        ("length", f"how long is there {words}?", spans),
    ):
        yield Trial("order", group, (replace(row, query=query, windows=tuple(windows)),))


def _sentences(data: Path, part: Part) -> list[Insert]:
    clips, inserts = {clip.vid: clip for clip in part.clips}, []
    for row in read_annotations(data / "moments" / f"{part.name}.jsonl"):
        frames = np.flatnonzero(frames_in(row.windows[:1], clips[row.vid].length)).tolist()
        if row.style == "real" and len(frames) >= SHORTEST_SECONDS:
            inserts.append(Insert((clips[row.vid], frames), row.query.rstrip(".").lower()))
    return inserts


def _things(part: Part) -> list[Insert]:
    return [
        Insert((photo, [0] * SHORTEST_SECONDS), named(thing))
        for photo in part.photos
        for thing, [boxes] in photo.boxes.items()
        if thing != "person" and " " not in thing and max(map(area, boxes), default=0) >= 2 * LARGE
    ]
