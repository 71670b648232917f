"""What happens in a video: its distinct scenes, each with a few words."""

import itertools

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..backbones import load_sights, unit
from ..query import Overview
from .context import Context
from .detections import Detection, Sensed

SCENE = "scene"
MOST_SCENES = 12
FEWEST_CLIPS = 2
NEW_SCENE = 0.35  # What a split must take off the spread of the frames, which are of length 1.
SIGHTS_TRIED = 5


def sense_overview(context: Context, _: Overview) -> Sensed:
    video, step = context.video, context.video.clip_seconds
    frames, sights = unit(video.features), load_sights(video.backbone)
    detections = []
    for first, stop in itertools.pairwise(_scene_starts(frames)):
        mean = frames[first:stop].mean(0)
        peak = first + int(uniform_filter1d(frames[first:stop] @ mean, 3).argmax())
        words, shown = "", 0.0
        if sights is not None:
            nearest = np.argsort(-(sights.everyday - sights.everyday.mean(0)) @ mean)[:SIGHTS_TRIED]
            tried = [sights.sentences[number] for number in nearest]
            logits = context.finder.shown(video.rows[[peak]], tried)[0]
            shown = float(logits.max())
            words = tried[logits.argmax()] if shown > 0 else ""
        start, end = (video.nearest_shot(min(clip * step, video.duration)) for clip in (first, stop))
        detections.append(Detection(start, end, {"shown": shown}, video.times[peak], line=words))
    return Sensed(SCENE, tuple(detections))


def _scene_starts(frames: np.ndarray) -> list[int]:
    """Split, again and again, where that most lessens the frames' spread. The video's end comes last."""
    sums = np.vstack([np.zeros_like(frames[:1]), frames.cumsum(0)])

    def best_split(first: int, stop: int) -> tuple[float, int]:
        places = np.arange(first + FEWEST_CLIPS, stop - FEWEST_CLIPS + 1)
        before, after = sums[places] - sums[first], sums[stop] - sums[places]
        kept = (before**2).sum(1) / (places - first) + (after**2).sum(1) / (stop - places)
        gains = kept - ((sums[stop] - sums[first]) ** 2).sum() / (stop - first)
        return max(zip(gains.tolist(), places.tolist(), strict=True), default=(0.0, first))

    starts = [0, len(frames)]
    while len(starts) <= MOST_SCENES:
        gain, place = max(itertools.starmap(best_split, itertools.pairwise(starts)))
        if gain < NEW_SCENE:
            break
        starts = sorted([*starts, place])
    return starts
