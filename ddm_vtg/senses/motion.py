"""Which way things move, and the camera. A named thing is followed by the cells that match its name."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_closing, median_filter, uniform_filter1d
from scipy.special import softmax

from ..backbones import GRID
from ..query import Moving
from ..spans import runs
from ..tracks import STIR, Motion, Regions, motion_of, regions_of
from .context import Context
from .detections import Detection, Sensed
from .places import box_of, cell_map

CAMERA_MOVE, MOTION, FOLLOWED, ACTIVITY = "camera", "motion", "followed", "activity"
WAYS = {
    "left": ("right", -1), "right": ("right", 1), "up": ("down", -1), "down": ("down", 1),
    "nearer": ("growth", 1), "further": ("growth", -1), "pan left": ("pan", -1), "pan right": ("pan", 1),
    "tilt up": ("tilt", -1), "tilt down": ("tilt", 1), "zoom in": ("zoom", 1), "zoom out": ("zoom", -1),
    "pan": ("pan", 0), "tilt": ("tilt", 0), "zoom": ("zoom", 0),
}  # fmt: skip
"""For each way, the track's column and the sign that it must have. With 0, either will do."""
CAMERA, ACROSS = ("pan", "tilt", "zoom"), ("right", "down")
SLOWEST = {"pan": 0.012, "tilt": 0.012, "zoom": 0.015, "right": 0.02, "down": 0.02, "growth": 0.05}
"""What counts as moving: shares of the picture's longer side in a second, or of a thing's own size."""
SHORTEST_SECONDS = 0.7
MAIN_SHARE = 0.4  # A motion goes one way only if that is at least this share of its fastest other way.
CLEAR = 1.0  # The logit that the subject is shown counts for no more than this.
BRISK = 0.15  # A region that goes faster than this counts for no more.
AROUND_SECONDS = 3.0
FULL_DETAIL = 2.0  # Levels a pixel. The flow of a region with less detail counts for less.


class Stretch(NamedTuple):
    start: float
    end: float
    distance: float
    """How far it goes, in seconds at the slowest speed that counts."""


def sense_motion(context: Context, leaf: Moving) -> Sensed:
    video, column = context.video, WAYS.get(leaf.way, ("", 0))[0]
    if leaf.who and column in ACROSS and video.rows.cells is not None:
        return _followed(context, leaf, video.rows.cells)
    motion = motion_of(context.senses.tracks, video)
    times = np.stack([motion["start"], motion["end"]], 1)
    stretches = list(_stretches(times, _speeds(motion, leaf.way), video.known_shots, is_one_way=bool(column)))
    if leaf.way == "change":  # A cut changes the whole picture at once.
        stretches += [
            Stretch(max(cut - SHORTEST_SECONDS, 0), cut + SHORTEST_SECONDS, 8.0) for cut in video.known_shots
        ]
    if column in CAMERA or leaf.way in ("camera", "still"):
        weights = CAMERA_MOVE
    else:
        weights = MOTION if column else ACTIVITY
    detections = tuple(_detection(context, leaf.who, stretch) for stretch in stretches)
    return Sensed(weights, detections, may_miss=bool(leaf.who and video.known_shots))


def _detection(context: Context, who: str, stretch: Stretch) -> Detection:
    video, subject = context.video, CLEAR
    start, end = stretch.start, min(stretch.end, video.duration)
    if who:
        subject = context.finder.shown(video.rows[video.clips_in((start, end))], [who]).max()
    cues = {"distance": float(np.log(stretch.distance)), "subject": float(min(subject, CLEAR))}
    return Detection(start, end, cues, (start + end) / 2)


def _followed(context: Context, leaf: Moving, cells: np.ndarray) -> Sensed:
    """The thing moves as its own regions do against the others, whatever the camera does."""
    video, regions = context.video, regions_of(context.senses.tracks, context.video)
    if not len(regions.times):
        return Sensed(FOLLOWED)
    matches, (starts, ends) = cell_map(cells, context.finder.direction(leaf.who)), regions.times.T
    by_step = _on_frame(matches, cells["picture"])[[video.clip_at(start) for start in starts]]
    right, down, turmoil = _against_the_rest(regions, by_step.reshape(len(starts), -1))
    speeds = _one_way({"right": _smoothed(right), "down": _smoothed(down)}, leaf.way)
    detections = []
    for stretch in _stretches(regions.times, speeds, video.known_shots, is_one_way=True):
        found = _detection(context, leaf.who, stretch)
        # A swing of an arm goes one way and soon comes back. What travels does not.
        around = speeds[(ends > found.start - AROUND_SECONDS) & (starts < found.end + AROUND_SECONDS)]
        during = (ends > found.start) & (starts < found.end)
        cues = {
            **found.cues,
            "onward": float(around.sum() / np.abs(around).sum()),
            "turmoil": float(np.log1p(turmoil[during].mean() / SLOWEST["right"])),
        }
        clip = video.clip_at(found.peak)
        box = box_of(matches[clip], cells["picture"][clip])
        detections.append(Detection(*found.span, cues, video.times[clip], box=box))
    return Sensed(FOLLOWED, tuple(detections), may_miss=bool(video.known_shots))


def _on_frame(matches: np.ndarray, pictures: np.ndarray) -> np.ndarray:
    """(L, GRID, GRID) matches, which cover the `pictures` inside any flat borders, over the whole frame."""
    origin, far = np.split(pictures.astype(float)[..., None], 2, axis=1)
    centres = (np.arange(GRID) + 0.5) / GRID
    places = (GRID * (centres - origin) / (far - origin)).astype(int).clip(0, GRID - 1)
    columns, rows = places[:, 0, None, :], places[:, 1, :, None]
    return matches[np.arange(len(matches))[:, None, None], rows, columns]


def _against_the_rest(regions: Regions, matches: np.ndarray) -> np.ndarray:
    """(3, N): how fast the regions that match go right and down, against the half that match least.

    The third row is how far the speeds of that half differ from each other, as a crowd's or water's do.
    """
    known = np.minimum(regions.detail / FULL_DETAIL, 1) ** 2
    rest = known * (matches <= np.median(matches, 1, keepdims=True))
    # One more region stands still. It is all that counts where the rest is flat, as a clear sky is.
    rest = np.pad(rest, ((0, 0), (0, 1)), constant_values=1)
    speeds = np.pad(regions.speeds, ((0, 0), (0, 0), (0, 1)))
    weights = np.stack([rest, rest], 1)
    apart = regions.speeds - np.quantile(speeds, 0.5, 2, method="inverted_cdf", weights=weights)[..., None]
    # The cells beside a thing match its name too, so those that move count for more.
    moving = np.linalg.norm(apart, axis=1).clip(SLOWEST["right"] / 4, BRISK)
    own = softmax(matches, 1) * known * moving + 1e-12
    right, down = (np.average(apart[:, axis], 1, own) for axis in (0, 1))
    return np.stack([right, down, (moving * rest[:, :-1]).sum(1) / rest.sum(1)])


def _smoothed(values: np.ndarray) -> np.ndarray:
    return uniform_filter1d(median_filter(values, 3, mode="nearest"), 5, mode="nearest")


def _one_way(columns: dict[str, np.ndarray], way: str) -> np.ndarray:
    """For each step, how fast it goes that way. 1 is the slowest that counts."""
    column, sign = WAYS[way]
    own = columns[column]
    for other in next((kin for kin in (CAMERA, ACROSS) if column in kin), ()):
        own = np.where(np.abs(own) >= MAIN_SHARE * np.abs(columns[other]), own, 0)
    return (sign * own if sign else np.abs(own)) / SLOWEST[column]


def _speeds(motion: Motion, way: str) -> np.ndarray:
    """As `_one_way` gives them, for the camera or for all that moves before it."""
    columns = {name: _smoothed(motion[name]) for name in CAMERA}
    for name in (*ACROSS, "growth"):
        columns[name] = _smoothed(np.where(motion["share"] > STIR / 4, motion[name], 0))
    if way in WAYS:
        return _one_way(columns, way)
    # With no direction to tell, nothing is averaged, and so a brief rest is kept.
    camera = np.linalg.norm([motion[name] / SLOWEST[name] for name in CAMERA], axis=0)
    camera = median_filter(camera, 3, mode="nearest")
    anything = np.maximum(np.minimum(motion["share"] / (3 * STIR), 8), camera)
    return {"camera": camera, "still": 4 - 4 * camera}.get(way, anything)


def _stretches(
    times: np.ndarray, speeds: np.ndarray, shots: tuple[float, ...], is_one_way: bool
) -> Iterator[Stretch]:
    if not len(times):
        return
    starts, ends = times.T
    moving = (speeds >= 1) | binary_closing(speeds >= 1, np.ones(3))
    shot = np.asarray(np.searchsorted(shots, ends))
    for number in np.unique(shot[moving]):
        for first, stop in runs(moving & (shot == number)):
            run = np.arange(first, stop)
            if ends[stop - 1] - starts[first] < SHORTEST_SECONDS:
                continue
            if is_one_way:  # Smoothing spreads a fast move over the steps beside it.
                run = run[speeds[run] >= min(np.median(speeds[run]) / 2, speeds[run].max())]
            distance = max(float(speeds[run] @ (ends - starts)[run]), 1e-3)
            yield Stretch(float(starts[run[0]]), float(ends[run[-1]]), distance)
