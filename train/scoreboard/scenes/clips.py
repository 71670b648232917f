"""MSR-VTT's clips, model-labelled for sixty common things, and each for some more of its own."""

import json
from pathlib import Path

import numpy as np

from ...data.annotations import read_annotations
from .scene import Scene

_COMMON = """person, child, baby, crowd, dog, cat, horse, bird, fish, car, truck, bus, motorcycle, bicycle,
boat, airplane, train, tree, flowers, grass, mountain, beach, sea, snow, clouds, fire, road, building, bridge,
fence, stairs, door, window, kitchen, stage, table, chair, sofa, bed, lamp, television, laptop, phone, book,
clock, flag, ball, guitar, piano, microphone, hat, glasses, necktie, helmet, bottle, cup, bowl, knife,
frying pan, gun"""
COMMON = frozenset(word.strip() for word in _COMMON.split(","))


def clips(data: Path, split: str) -> list[Scene]:
    rows = read_annotations(data / "moments" / f"{split}.jsonl")
    lengths = {row.vid: int((row.duration or 0) + 0.5) for row in rows}
    scenes = []
    for line in (data / "moments" / "things.jsonl").read_text("utf-8").splitlines():
        labels = json.loads(line)
        if (length := lengths.get(vid := labels["vid"])) is None:
            continue
        shows = {thing: frames_in(windows, length) for thing, windows in labels["shows"].items()}
        scenes.append(
            Scene(
                vid,
                data / "moments" / "videos" / f"{vid}.mp4",
                length,
                {thing: frames for thing, frames in shows.items() if frames.any()},
                COMMON - set(labels["arguable"]),
                tuple(labels["suits"]),
            )
        )
    return scenes


def frames_in(windows: list[list[float]] | tuple[tuple[float, float], ...], length: int) -> np.ndarray:
    """(length,) whether each second's frame lies in one of the windows."""
    middles, inside = np.arange(length) + 0.5, np.zeros(length, bool)
    for start, end in windows:
        inside |= (start <= middles) & (middles < end)
    return inside
