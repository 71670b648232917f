"""Read more of the picture than the index has: between its seconds, and in small regions."""

import base64
import contextlib
import hashlib
import itertools
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..backbones import Backbone, unit
from ..errors import VideoError
from ..index import Edited, VideoIndex, index_frames, pictures
from ..tracks import Made, Track, in_steps
from ..video import Limits, frames_from, stop_if_cancelled
from .asked import Asked
from .evidence import Evidence
from .network import seen

Box = tuple[float, float, float, float]
WHOLE: Box = (0, 0, 1, 1)
HEIGHT, SIDE = 480, 960  # Pixels of a picture that a region is cut from.
FIXED, LONGEST, SHORTEST = 0.97, 1800, 6  # The cosine between neighbouring rows, and seconds of video.
SMALL, SPECK = 0.3, 0.0004  # Of the picture's longer side, and of its area.
TOGETHER, MOST_READ = 60, 20  # Rows that share one background, and how many of them are encoded.
BATCH = 16
IN_A_REGION = "It was found in a small region of the picture, where that changes."


def features_at(asked: Asked, places: Sequence[tuple[float, Box]]) -> np.ndarray:
    """(N, D) of length 1, for each time and region."""
    video, backbone = asked.video, asked.finder.backbone
    known: dict[object, np.ndarray] = {}
    if not isinstance(video, Edited):
        known = asked.senses.tracks.remember(video, (backbone.name, "closer"), dict)
    new = sorted({place for place in places if place not in known})
    for batch in (new[n : n + BATCH] for n in range(0, len(new), BATCH)):
        stop_if_cancelled()
        shown = pictures(video, [time for time, _ in batch], HEIGHT)
        known |= zip(
            batch,
            _encoded([cut(x, box) for x, (_, box) in zip(shown, batch, strict=True)], backbone),
            strict=True,
        )
    return np.array([known[place] for place in places])


def cut(picture: np.ndarray, box: Box) -> np.ndarray:
    """With a margin, and no thinner than two by three."""
    size, corners = np.array(picture.shape[1::-1]), np.reshape(box, (2, 2))
    sides = np.ptp(corners, axis=0) * size
    half = np.maximum(sides, max(sides.max() * 2 / 3, 16)) * 0.55
    low, high = (np.clip(corners.mean(0) * size + x * half, 0, size).astype(int) for x in (-1, 1))
    return picture if box == WHOLE else picture[low[1] : high[1], low[0] : high[0]]


def _encoded(frames: list[np.ndarray], backbone: Backbone) -> np.ndarray:
    """Very dark ones are brightened."""
    gains = (np.clip(100 / (np.quantile(x[::4, ::4], 0.98) + 1), 1, 8) for x in frames)
    lit = [(x * gain).clip(0, 255).astype(np.uint8) for x, gain in zip(frames, gains, strict=True)]
    return unit(index_frames(lit, 0, backbone, 1).features)


class Regions(Track[dict[int, np.ndarray]]):
    """For each row in which only a small region differs from the background, that region's features."""

    version, doing = 1, "Looking at small regions"

    def __init__(self, backbone: Backbone, step: float) -> None:
        self.backbone, self.step = backbone, step
        self.suffix = ".regions-" + hashlib.sha256(f"{backbone.name} {step}".encode()).hexdigest()[:8]

    def read(self, rows: tuple[Any, ...]) -> dict[int, np.ndarray]:
        return {row: np.frombuffer(base64.b64decode(x), "<f2") for own, x in rows for row in own}

    def make(self, video: VideoIndex, made: Made) -> Generator[Made, None, None]:
        read = frames_from(video.file(), made.until, 2 / self.step, SIDE, Limits.admitted())
        with contextlib.closing(read) as frames:
            yield from in_steps(made, self._rows(frames), every=1)

    def _rows(self, frames: Iterator[tuple[float, np.ndarray]]) -> Iterator[tuple[float, list[Any]]]:
        from ..tracks import flow

        for number, group in itertools.groupby(frames, lambda x: int(x[0] / self.step) // TOGETHER):
            shown = {int(time / self.step): picture for time, picture in group}
            small = {row: flow.shrunk(picture) for row, picture in shown.items()}
            background, boxes = np.median(list(small.values()), 0).astype(np.uint8), dict[int, Box]()
            shape = np.array(background.shape[1::-1]) / max(background.shape)
            for row, picture in small.items():
                mask = flow.changed(background, picture, 2 * flow.NOISE)
                if SPECK < mask.mean() < SMALL**2:
                    box = flow.largest_box(mask)
                    boxes |= (
                        {row: box} if (np.ptp(np.reshape(box, (2, 2)), axis=0) * shape).max() < SMALL else {}
                    )
            rows = np.array(list(boxes), np.int64)
            runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
            every = -(-len(rows) // MOST_READ) or 1
            groups = [run[n : n + every].tolist() for run in runs for n in range(0, len(run), every)]
            cuts = [cut(shown[row := own[len(own) // 2]], boxes[row]) for own in groups]
            features = _encoded(cuts, self.backbone).astype("<f2") if cuts else np.zeros(0)
            yield (
                (number + 1) * TOGETHER * self.step,
                [
                    [own, base64.b64encode(x.tobytes()).decode()]
                    for own, x in zip(groups, features, strict=True)
                ],
            )


def seen_closely(asked: Asked, description: str) -> Evidence:
    """What the whole picture of a fixed camera does not show, a small region of it may."""
    whole, video = seen(asked, description), asked.video
    one_of_many = asked.scenes or video.partial or isinstance(video, Edited)
    if whole.there or one_of_many or not asked.has_pictures or not SHORTEST <= video.duration <= LONGEST:
        return whole
    rows = unit(video.features)
    if (
        len(video.known_shots) > video.duration / 60
        or np.quantile((rows[1:] * rows[:-1]).sum(1), 0.3) < FIXED
    ):
        return whole
    try:
        regions = asked.senses.tracks.get(Regions(asked.finder.backbone, video.clip_seconds), video)
    except VideoError:  # The file has gone, and the index still answers.
        return whole
    if not (own := [row for row in regions if row < len(rows)]):
        return whole
    rows[own] = [regions[row] for row in own]
    close = seen(replace(asked, video=replace(video, features=rows), verify=False), description)
    inside = [
        m
        for m in close.moments[: close.passing]
        if int((m.start + m.end) / 2 / video.clip_seconds) in regions
    ]
    # It is a second chance at a look-alike too, so more is asked.
    close = replace(close, presence=round(close.presence**3, 4), footage=whole.footage, doubts=whole.doubts)
    if (
        not close.there
        or not inside
        or (whole.verified and seen(replace(asked, verify=False), description).there)
    ):
        return whole
    return replace(close, moments=tuple(inside), passing=len(inside)).noted(IN_A_REGION)
