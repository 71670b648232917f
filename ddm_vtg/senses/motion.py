"""Which way things move, and the camera, from the motion track and the cells."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import binary_closing, median_filter, uniform_filter1d

from ..query import Moving
from ..spans import runs
from ..tracks import STIR, Motion, motion_of
from .context import Context
from .detections import Detection, Sensed

MOTION = "motion"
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


def sense_motion(context: Context, leaf: Moving) -> Sensed:
    video, motion = context.video, motion_of(context.senses.tracks, context.video)
    subject = (
        context.finder.shown(video.rows, [leaf.who])[:, 0] if leaf.who else np.zeros(len(video.features))
    )
    detections = []
    for start, end, distance in _stretches(motion, leaf.way, video.known_shots):
        cues = {"distance": np.log(distance), "subject": min(subject[video.clips_in((start, end))].max(), 0)}
        detections.append(Detection(start, min(end, video.duration), cues, (start + end) / 2))
    if leaf.way == "change":
        for cut in video.known_shots:
            start, end = max(cut - SHORTEST_SECONDS, 0), min(cut + SHORTEST_SECONDS, video.duration)
            detections.append(Detection(start, end, {"distance": 2.0, "subject": 0.0}, cut))
    return Sensed(MOTION, tuple(detections), may_miss=bool(leaf.who and video.known_shots))


def _smoothed(motion: Motion, column: str) -> np.ndarray:
    values = motion[column]
    if column not in CAMERA:
        values = np.where(motion["share"] > STIR / 4, values, 0)
    return uniform_filter1d(median_filter(values, 3, mode="nearest"), 5, mode="nearest")


def _speeds(motion: Motion, way: str) -> np.ndarray:
    """For each step, how fast it goes that way. 1 is the slowest that counts."""
    if way in WAYS:
        column, sign = WAYS[way]
        own = _smoothed(motion, column)
        for other in next((kin for kin in (CAMERA, ACROSS) if column in kin), ()):
            own = np.where(np.abs(own) >= MAIN_SHARE * np.abs(_smoothed(motion, other)), own, 0)
        return (sign * own if sign else np.abs(own)) / SLOWEST[column]
    camera = np.linalg.norm([_smoothed(motion, column) / SLOWEST[column] for column in CAMERA], axis=0)
    anything = np.maximum(np.minimum(motion["share"] / (3 * STIR), 8), camera)
    return {"camera": camera, "still": 4 - 4 * camera}.get(way, anything)


def _stretches(motion: Motion, way: str, shots: tuple[float, ...]) -> Iterator[tuple[float, float, float]]:
    """Each one's start and end, and how far it goes, in seconds at the slowest speed that counts."""
    if not len(motion.steps):
        return
    speeds, starts, ends = _speeds(motion, way), motion["start"], motion["end"]
    moving, shot = (speeds >= 1) | binary_closing(speeds >= 1, np.ones(3)), np.searchsorted(shots, ends)
    for number in np.unique(shot[moving]):
        for first, stop in runs(moving & (shot == number)):
            run = np.arange(first, stop)
            if ends[stop - 1] - starts[first] < SHORTEST_SECONDS:
                continue
            if way in WAYS:  # Smoothing spreads a fast move over the steps beside it.
                run = run[speeds[run] >= min(np.median(speeds[run]) / 2, speeds[run].max())]
            yield (
                float(starts[run[0]]),
                float(ends[run[-1]]),
                max(float(speeds[run] @ (ends - starts)[run]), 1e-3),
            )
