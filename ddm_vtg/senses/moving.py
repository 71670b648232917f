"""Which way things move, and the camera, from the motion track."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_closing, median_filter, uniform_filter1d
from scipy.special import expit

from ..errors import VideoError
from ..query import Moving
from ..results import Moment
from ..tracks import STIR, Motion, motion_of
from .asked import Asked
from .closer import seen_closely
from .evidence import EVEN, Evidence, timed
from .network import seen

WAYS = {
    "left": ("right", -1), "right": ("right", 1), "up": ("down", -1), "down": ("down", 1),
    "nearer": ("growth", 1), "further": ("growth", -1), "pan left": ("pan", -1), "pan right": ("pan", 1),
    "tilt up": ("tilt", -1), "tilt down": ("tilt", 1), "zoom in": ("zoom", 1), "zoom out": ("zoom", -1),
    "pan": ("pan", 0), "tilt": ("tilt", 0), "zoom": ("zoom", 0),
}  # fmt: skip
SLOWEST = {"pan": 0.012, "tilt": 0.012, "zoom": 0.015, "right": 0.02, "down": 0.02, "growth": 0.05}
"""That counts as moving: shares of the picture's longer side in a second, or of a thing's own size."""
FAR = 3.0  # Seconds at that speed. A stretch that goes so far is as likely as not to be meant.
SUREST, SCALE, SHORTEST = 0.9, 0.3, 0.7
CROWDED, DOUBTED = 0.3, 0.6
"""Where more of the picture moves, it may be the background of something that the camera follows."""
NOT_SEEN = "The motion itself is not seen, so this is only where the picture fits the sentence."
ROUGH = "For motion, the confidence and the bands are rough scores: they are not fitted to examples."


def moving(asked: Asked, leaf: Moving) -> Evidence:
    def from_the_picture(why: str) -> Evidence:
        whole = seen(asked, leaf.text).weighed(lambda chance: min(chance, EVEN))
        return replace(whole, reading=leaf.text).noted(why)

    try:
        motion = motion_of(asked.senses.tracks, asked.video)
    except VideoError as error:
        return from_the_picture(f"{NOT_SEEN} {error}")
    moments = _stretches(asked, motion, leaf.way)
    if leaf.way == "change":
        moments += [
            timed(x - 0.5, x + 0.5, SUREST, SCALE, asked.level, asked.video.duration)
            for x in asked.video.known_shots
            if all(not m.start - 0.5 < x < m.end + 0.5 for m in moments)
        ]
    if not leaf.who:
        return Evidence.of_events(moments, asked.span, calibrated=False).noted(ROUGH)
    subject = seen_closely(asked, leaf.who)
    curve, step = subject.curve(len(asked.video.features), asked.video.clip_seconds), asked.video.clip_seconds

    def with_subject(m: Moment) -> Moment:
        near = curve[int(m.start / step) : int(m.end / step) + 1].max(initial=0) / max(curve.max(), 1e-3)
        return replace(
            m,
            confidence=round(
                m.confidence * float(min(1.5 * near, 1)) * min(subject.presence / EVEN, 1) ** 2, 4
            ),
        )

    evidence = Evidence.of_events(
        map(with_subject, moments),
        asked.span,
        calibrated=False,
        footage=subject.footage,
        parts=subject.parts,
        verified=subject.verified,
    )
    if not evidence.there and asked.video.known_shots and (whole := from_the_picture(NOT_SEEN)).there:
        best, (column, sign) = whole.moments[0], WAYS.get(leaf.way, ("pan", 0))
        if sign * motion[column][(motion["start"] >= best.start) & (motion["end"] <= best.end)].sum() >= 0:
            return whole  # Short shots hide much, and nothing there goes the other way.
    return evidence.noted(*subject.notes, ROUGH)


def _speeds(motion: Motion, way: str) -> np.ndarray:
    """For each step, how fast it goes that way. 1 is the slowest that counts."""

    def smooth(column: str) -> np.ndarray:
        values = motion[column] * (column in ("pan", "tilt", "zoom") or motion["share"] > STIR / 4)
        return uniform_filter1d(median_filter(values, 3, mode="nearest"), 5, mode="nearest")

    camera = np.linalg.norm([smooth(x) / SLOWEST[x] for x in ("pan", "tilt", "zoom")], axis=0)
    if way in WAYS:
        column, sign = WAYS[way]
        own, kin = (
            smooth(column),
            ("pan", "tilt", "zoom") if column in ("pan", "tilt", "zoom") else ("right", "down"),
        )
        others = np.max([np.abs(smooth(x)) for x in kin if x != column], 0) * (column != "growth")
        return (own * sign if sign else np.abs(own)) / SLOWEST[column] * (np.abs(own) > 0.4 * others)
    return {"camera": camera, "still": 4 - 4 * camera}.get(
        way, np.maximum(np.minimum(motion["share"] / (3 * STIR), 8), camera)
    )


def _stretches(asked: Asked, motion: Motion, way: str) -> list[Moment]:
    if not len(motion.steps):
        return []
    speeds, starts, ends, moments = _speeds(motion, way), motion["start"], motion["end"], []
    shot = np.searchsorted(asked.video.known_shots, ends)
    on = (speeds >= 1) | binary_closing(speeds >= 1, np.ones(3))
    for run in np.split(np.arange(len(on)), np.flatnonzero(np.diff(on) | (np.diff(shot) > 0)) + 1):
        if on[run[0]] and ends[run[-1]] - starts[run[0]] >= SHORTEST:
            # Smoothing spreads a fast move over the steps beside it.
            run = (
                run[speeds[run] >= min(np.median(speeds[run]) / 2, speeds[run].max())] if way in WAYS else run
            )
            start, end = starts[run[0]], ends[run[-1]]
            far = max(float(speeds[run] @ (ends - starts)[run]), 1e-3) / FAR
            # The chance goes on rising a little, so that the plainest comes first.
            chance = SUREST * expit(2.5 * np.log(far))
            if WAYS.get(way, [""])[0] in ("right", "down") and motion["share"][run].mean() > CROWDED:
                chance *= DOUBTED
            moments.append(timed(start, end, chance, SCALE, asked.level, asked.video.duration))
    return moments
