"""Changes of state: one state is seen, and then the other."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from ...backbones import LOGIT_SCALE, unit
from ...errors import VideoError
from ...query import BARE, COMES, EMPTY, GOES, POSTURE, PUT, TAKEN, Changed
from ...spans import runs
from ...tracks import STIR, motion_of
from ...video import WHOLE
from ..context import Context
from ..detections import Detection, Sensed
from ..stretches import matched
from .frames import features_at
from .steps import PLAIN, passage, steps

ARRIVAL, STATE, REGION = "arrival", "state", "region"
FEW_ROWS = 4  # A video with no more rows is read again, at two frames a row.
FINE_SECONDS = 1 / 3  # Between the frames that are read round a change, to time it.
MOST_TIMED, MOST_REGIONS = 6, 40
SHORTEST_SECONDS = {COMES: 2.0, GOES: 2.0}
USUAL_SECONDS = 1.2
REACH = 3  # Clips either side of a change in which its subject is sought.
CLEAR = 4.0  # A logit counts for no more than this.
FAINT = -2.0  # With a lower logit that its subject is shown, a change is only a guess.
MIN_STILL_SHARE = 0.25  # A camera counts as fixed if nothing moves for this share of the video.
INDEX_ALONE = "The change is timed from the index alone. {}"


class Change(NamedTuple):
    start: float
    end: float
    cues: dict[str, float]
    toward: np.ndarray | None = None
    """The direction in which the features go as it happens, if closer frames are worth reading to time it."""


def sense_change(context: Context, leaf: Changed) -> Sensed:
    notes = []
    if leaf.kind in (COMES, GOES):
        weights, changes = ARRIVAL, list(_arrivals(context, leaf))
    else:
        weights, changes = STATE, list(_between_states(context, leaf))
    try:
        if leaf.kind in (TAKEN, PUT) and _is_fixed(context):
            weights, changes = REGION, list(_in_regions(context, leaf))
        changes.sort(key=lambda change: -change.cues["size"])
        changes[:MOST_TIMED] = [_timed(context, change, leaf) for change in changes[:MOST_TIMED]]
    except VideoError as error:
        notes.append(INDEX_ALONE.format(error))
    # An edit can hide any change, and a small one may not show. In one shot, a whole body's is not missed.
    is_small = weights == STATE and leaf.kind != POSTURE
    may_miss = is_small or bool(context.video.known_shots)
    detections = tuple(_detection(change, leaf, context.video.duration) for change in changes)
    return Sensed(weights, detections, notes=tuple(notes), may_miss=may_miss)


def _detection(change: Change, leaf: Changed, duration: float) -> Detection:
    middle = (change.start + change.end) / 2
    half = max(change.end - change.start, SHORTEST_SECONDS.get(leaf.kind, USUAL_SECONDS)) / 2
    return Detection(
        round(max(middle - half, 0), 3), min(round(middle + half, 3), duration), change.cues, middle
    )


def _arrivals(context: Context, leaf: Changed) -> Iterator[Change]:
    """Where the picture steps from lacking the subject to showing it, or back."""
    video, finder, step = context.video, context.finder, context.video.clip_seconds
    sign = 1 if leaf.kind == COMES else -1
    shown = matched(context, leaf.needs[0]).clip(-CLEAR, CLEAR)
    shown = sign * median_filter(shown, 3, mode="nearest")  # One odd frame is no coming or going.
    toward = sign * (finder.direction(leaf.needs[0]) - finder.direction(*EMPTY.split("|")))
    for first, _ in runs(shown > (shown.min() + shown.max()) / 2):
        if not first:
            continue
        before, after = shown[max(first - REACH, 0) : first].min(), shown[first : first + REACH].max()
        lacking, there = sorted((sign * before, sign * after))
        cues = {"size": there - lacking, "there": there, "lacking": lacking}
        # The frame beside a cut is often misjudged, so a step within one clip of a cut is made by that cut.
        cut = min(video.known_shots, key=lambda time: abs(time - first * step), default=np.inf)
        if abs(cut - first * step) <= step:
            start, end = sorted((cut, cut + sign * SHORTEST_SECONDS[leaf.kind]))
            yield Change(start, end, cues)
        else:
            yield Change(video.times[first - 1], video.times[first], cues, toward if there > FAINT else None)


def _between_states(context: Context, leaf: Changed) -> Iterator[Change]:
    video, finder = context.video, context.finder
    times, frames = video.times, unit(video.features)
    if len(frames) <= FEW_ROWS and context.has_pictures:
        times = np.linspace(0, video.duration, 2 * len(frames) + 1)
        frames = features_at(context, [(time, WHOLE) for time in times.tolist()])
    before, after = finder.direction(*leaf.before), finder.direction(*leaf.after)
    others = [finder.direction(*wordings) for wordings in (EMPTY.split("|"), leaf.unlike) if wordings]
    neither = (frames @ np.transpose(others)).max(1)
    needed = finder.shown(video.rows, leaf.needs)
    for low, high, cues in steps(
        frames @ before, frames @ after, neither, np.searchsorted(video.known_shots, times)
    ):
        near = needed[max(video.clip_at(times[low]) - REACH, 0) : video.clip_at(times[high]) + REACH]
        subject = min(*near.max(0), 0)
        is_faint = subject < FAINT or cues["stronger"] < 0 or cues["weaker"] < -PLAIN
        yield Change(
            times[low], times[high], cues | {"subject": subject}, None if is_faint else after - before
        )


def _is_fixed(context: Context) -> bool:
    return context.has_pictures and motion_of(context.senses.tracks, context.video).resting >= MIN_STILL_SHARE


def _in_regions(context: Context, leaf: Changed) -> Iterator[Change]:
    """Before a fixed camera, the regions that are left changed are looked at before and after."""
    finder, motion = context.finder, motion_of(context.senses.tracks, context.video)
    changed = motion.left.tolist()[:MOST_REGIONS]
    thing, bare = finder.direction(leaf.needs[0]), finder.direction(*BARE.split("|"))
    regions = features_at(context, [(time, tuple(row[2:])) for row in changed for time in row[:2]])
    for (start, end, *_), first, last in zip(changed, regions[::2], regions[1::2], strict=True):
        full, emptied = (first, last) if leaf.kind == TAKEN else (last, first)
        cues = {
            "size": min(LOGIT_SCALE * (full - emptied) @ (thing - bare), 2 * CLEAR),
            "subject": min(LOGIT_SCALE * full @ (thing - bare), 0),
            "bare": min(LOGIT_SCALE * emptied @ (bare - finder.direction("a person")), 0),
        }
        moves = (motion["start"] >= start) & (motion["end"] <= end) & (motion["share"] > 5 * STIR)
        if moves.any():
            start, end = motion["start"][moves][0], motion["end"][moves][-1]
        yield Change(start, end, cues)


def _timed(context: Context, change: Change, leaf: Changed) -> Change:
    """With its edges read from the frames round it."""
    if (
        change.toward is None
        or not (context.alone and context.has_pictures)
        or len(context.video.features) <= FEW_ROWS
    ):
        return change
    start, end = change.start - (leaf.lean < 0), change.end + (leaf.lean > 0)
    times = np.arange(round(start / FINE_SECONDS) - 1, round(end / FINE_SECONDS) + 2) * FINE_SECONDS
    times = times[(times >= 0) & (times <= context.video.duration)]
    curve = features_at(context, [(time, WHOLE) for time in times.tolist()]) @ change.toward
    start, end = passage(times, curve, leaf.lean)
    return change._replace(start=start, end=end)
