"""Changes of state: one state is seen, then the other, with the rest of the sentence true."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import expit

from ..backbones import SIGLIP_2, unit
from ..errors import VideoError
from ..index import VideoIndex
from ..query import BARE, COMES, EMPTY, GOES, POSTURE, PUT, TAKEN, Changed
from ..tracks import STIR, motion_of
from .asked import Asked
from .closer import WHOLE, features_at, seen_closely
from .evidence import EVEN, Evidence, timed
from .network import seen
from .steps import CHANCE, REACH, passage, steps

SUREST, WORTH_A_LOOK = 0.95, 0.1
GOOD = 0.8  # The presence that a sentence needs in one shot, where its change should have been seen.
FEW_ROWS = 4  # A video with no more is read again, at two frames a row.
FINE, MOST_REFINED, MOST_REGIONS = 1 / 3, 6, 40  # Seconds between the frames that are read round an edge.
SHORTEST = {COMES: 2.0, GOES: 2.0, POSTURE: 1.2}  # Seconds.
SCALE, FINE_SCALE = 0.45, 0.3  # Of an edge's error in seconds, on the timed videos of `benchmarks.events`.
COME, SOFT = 0.02, 0.005  # The step in the cosine at which something has as likely as not come or gone.
AT_REST = 0.25  # The share of the time. A camera that shows more rest would show what is left changed.
NOT_SEEN = "The change itself is not seen, so this is only where the picture fits the sentence."
UNFITTED = "The confidence of changes was fitted for another backbone, so it is rough."


class Event(NamedTuple):
    start: float
    end: float
    chance: float
    toward: np.ndarray | None = None
    """The direction in which the features go as it happens, if closer frames can time it."""


def changed(asked: Asked, leaf: Changed) -> Evidence:
    quick = replace(asked, verify=False)
    whole, needs = seen(quick, leaf.text), [seen_closely(asked, text) for text in leaf.needs]
    if leaf.kind in (COMES, GOES):
        events, undone = (
            list(_edges(asked, leaf, needs[0], comes)) for comes in (leaf.kind == COMES, leaf.kind != COMES)
        )
    else:
        reverse = replace(leaf, before=leaf.after, after=leaf.before)
        events, undone = (list(_between_states(asked, each, needs)) for each in (leaf, reverse))
    watched, notes = False, [note for each in needs for note in each.notes]
    try:
        if leaf.kind != POSTURE and asked.has_pictures and (leaf.kind in (TAKEN, PUT) or not _likely(events)):
            watched = motion_of(asked.senses.tracks, asked.video).resting >= AT_REST
            events = _apart([*_in_regions(quick, leaf), *events])
        spans = _refined(asked, sorted(events, key=lambda x: -x.chance), leaf)
    except VideoError as error:
        spans = [(*event[:3], SCALE) for event in events]
        notes.append(f"The change is timed from the index alone. {error}")
    moments = [timed(*span, asked.level, asked.video.duration) for span in spans]
    evidence = Evidence.of_events(
        moments, asked.span, doubts=whole.doubts, footage=whole.footage, parts=needs[0].parts
    )
    best = whole.moments[0]
    contrary = any(x.chance >= EVEN and x.start < best.end and best.start < x.end for x in undone)
    # An edit may hide it, or it may be too small for the index. In one shot, a whole body's is not missed.
    hidden = bool(asked.video.known_shots) or (leaf.kind not in (COMES, GOES, POSTURE) and not watched)
    if (
        not evidence.there
        and hidden
        and not contrary
        and whole.presence >= (EVEN if asked.video.known_shots else GOOD)
    ):
        return replace(
            seen(asked, leaf.text).weighed(lambda chance: min(chance, EVEN)), reading=leaf.text
        ).noted(NOT_SEEN)
    own = evidence.curve(len(asked.video.features), asked.video.clip_seconds)
    fitted = asked.video.backbone == SIGLIP_2
    return replace(
        evidence,
        saliency=np.maximum(own, EVEN * whole.curve(len(own), asked.video.clip_seconds)),
        calibrated=fitted and whole.calibrated,
        verified=needs[0].verified,
    ).noted(*notes, UNFITTED * (not fitted))


def _likely(events: Sequence[Event]) -> bool:
    return any(event.chance >= EVEN for event in events)


def state(asked: Asked, wordings: Sequence[str]) -> np.ndarray:
    return unit(np.mean([unit(asked.finder.encode(text).sentence) for text in wordings], 0))


def curves(asked: Asked, leaf: Changed) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
    """The times of the rows, and what `steps` takes."""
    video, rows = asked.video, unit(asked.video.features)
    times = (np.arange(len(rows)) + 0.5) * video.clip_seconds
    if len(rows) <= FEW_ROWS and asked.has_pictures:
        times = np.linspace(0.05, video.duration - 0.05, 2 * len(rows) + 1)
        try:
            rows = features_at(asked, [(time, WHOLE) for time in times.tolist()])
        except VideoError:
            return curves(replace(asked, video=replace(video, path=None, recording=None)), leaf)
    before, after, neither = (rows @ state(asked, x) for x in (leaf.before, leaf.after, EMPTY.split("|")))
    neither = np.maximum(neither, rows @ state(asked, leaf.unlike)) if leaf.unlike else neither
    return times, (before, after, neither, np.searchsorted(video.known_shots, times))


def _between_states(asked: Asked, leaf: Changed, needs: Sequence[Evidence]) -> Iterator[Event]:
    (times, rows), toward = curves(asked, leaf), state(asked, leaf.after) - state(asked, leaf.before)
    for low, high, cues in steps(*rows):
        chance = SUREST * float(expit(CHANCE(cues)))
        for text, need in zip(leaf.needs, needs, strict=True):
            if text != "a person" and chance >= WORTH_A_LOOK:  # The states are of a person already.
                chance *= _true_near(need, times[low], times[high], asked.video)
        yield Event(times[low], times[high], chance, toward)


def _true_near(need: Evidence, start: float, end: float, video: VideoIndex) -> float:
    """Something that is there throughout has no one moment, so the saliency speaks for it too."""
    step = video.clip_seconds
    curve = need.curve(len(video.features), step)
    near = curve[max(int(start / step) - REACH, 0) : int(end / step) + REACH].max() / max(curve.max(), 1e-3)
    return float(min(need.presence / EVEN, 1) ** 2 * min(2 * near, 1))


def _edges(asked: Asked, leaf: Changed, subject: Evidence, comes: bool) -> Iterator[Event]:
    """Where the picture steps from lacking the subject to showing it, or back."""
    video, rows, step = asked.video, unit(asked.video.features), asked.video.clip_seconds
    toward = (state(asked, leaf.needs[:1]) - state(asked, EMPTY.split("|"))) * (1 if comes else -1)
    curve, listed = (
        rows @ toward,
        [m for m in subject.occurrences if subject.there and m.end - m.start > step],
    )
    curve = (curve + median_filter(curve, 3, mode="nearest")) / 2  # One frame alone counts for half.
    for low, high, _ in steps(0 * curve, curve, 0 * curve, 0 * curve):
        start, end = (low + 0.5) * step, (high + 0.5) * step
        before, after = curve[max(low - 1, 0) : low + 1].min(), curve[high : high + 2].max()
        (gone, there), at = ((before, after), end) if comes else ((-after, -before), start)
        if there - gone < COME / 2:
            continue
        named = max((m.confidence for m in listed if m.start - step <= at <= m.end + step), default=0)
        chance = SUREST * expit((there - gone - COME) / SOFT) * _true_near(subject, at, at, video)
        chance *= max(expit(there / SOFT + 1), named) * expit(max(-gone, there - gone - 3 * COME) / SOFT)
        if cuts := [time for time in video.known_shots if start < time <= end]:
            yield Event(cuts[0] - SHORTEST[COMES] * (not comes), cuts[0] + SHORTEST[COMES] * comes, chance)
        else:
            yield Event(start, end, chance, toward)


def _in_regions(asked: Asked, leaf: Changed) -> Iterator[Event]:
    """Before a fixed camera, the regions that are left changed are looked at before and after."""
    motion, (low, high) = motion_of(asked.senses.tracks, asked.video), asked.span
    left = [row for row in motion.left.tolist() if low < row[1] and row[0] < high][:MOST_REGIONS]
    thing, bare = leaf.needs[:1], BARE.split("|")
    pair = {TAKEN: (thing, bare), GOES: (thing, bare), PUT: (bare, thing), COMES: (bare, thing)}
    before, after = (state(asked, x) for x in pair.get(leaf.kind, (leaf.before, leaf.after)))
    regions = features_at(asked, [(time, tuple(row[2:])) for row in left for time in row[:2]])
    for (start, end, *_), first, last in zip(left, regions[::2], regions[1::2], strict=True):
        chance = SUREST * expit(((last - first) @ (after - before) - 2 * COME) / (2 * SOFT))
        if leaf.kind in pair and thing != ("a person",):  # What someone stands in front of has not gone.
            emptied = last if leaf.kind in (TAKEN, GOES) else first
            chance *= expit(emptied @ (state(asked, bare) - state(asked, ["a person"])) / SOFT + 2)
        if chance >= WORTH_A_LOOK:
            both = VideoIndex(
                np.repeat([first, last], REACH, 0),
                2.0 * REACH,
                asked.video.backbone,
                asked.video.clip_seconds,
            )
            chance *= (
                min(seen(replace(asked, video=both, within=None, hidden=()), thing[0]).presence / EVEN, 1)
                ** 2
            )
        own = (motion["start"] >= start) & (motion["end"] <= end) & (motion["share"] > 5 * STIR)
        yield Event(
            *((motion["start"][own][0], motion["end"][own][-1]) if own.any() else (start, end)), chance
        )


def _apart(events: list[Event]) -> list[Event]:
    kept: list[Event] = []
    for event in sorted(events, key=lambda x: -x.chance):
        kept += [event] * all(event.end <= x.start or x.end <= event.start for x in kept)
    return kept


def _refined(asked: Asked, ranked: list[Event], leaf: Changed) -> list[tuple[float, float, float, float]]:
    """Each one's start, end, chance and scale. For the likeliest, the frames round the edges are read."""
    spans, shortest = [], SHORTEST.get(leaf.kind, 1.5)
    for rank, (start, end, chance, toward) in enumerate(ranked):
        closely = toward is not None and asked.has_pictures and chance >= EVEN and rank < MOST_REFINED
        if closely and len(asked.video.features) > FEW_ROWS:
            first, last = round((start - (leaf.lean < 0)) / FINE), round((end + (leaf.lean > 0)) / FINE)
            times = np.arange(first - 1, last + 2) * FINE
            times = times[(times >= 0) & (times <= asked.video.duration)]
            start, end = passage(
                times, features_at(asked, [(x, WHOLE) for x in times.tolist()]) @ toward, shortest, leaf.lean
            )
        more = max(shortest - (end - start), 0) / 2
        spans.append((start - more, end + more, chance, FINE_SCALE if closely else SCALE))
    return spans
