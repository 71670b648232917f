"""From scores by clip to ranked spans, in clips.

Every clip votes for spans. The winner is the span that is expected to overlap the truth most, so a
sharp curve gives a tight span and a flat one a wide span.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from .scores import ClipScores, match_weight
from .spans import NMS_IOU, iou, nms

CANDIDATES = 512
LONGEST = 48  # The edge head votes for spans of up to this many clips. Longer ones are found as runs.
RUN_FLOOR, RUN_MEAN = 0.15, 0.35  # Such a run never stays under the first chance, and averages the second.
BOUNDARY_SHARE = 0.1
HIT_WEIGHT = 0.5


@dataclass(frozen=True)
class Guess:
    start: float
    end: float
    score: float
    """What the guesses are ranked by."""
    support: float
    """The share of a vote that goes to spans with IoU >= 0.5 with this one."""
    spread: tuple[float, float]
    """How far the votes that overlap it put the start and the end from its own, on average."""
    dissent: tuple[float, float]
    """The share of those votes that put each on another clip."""

    @property
    def clips(self) -> slice:
        first = int(self.start)
        return slice(first, max(int(np.ceil(self.end)), first + 1))


def decode(scores: ClipScores, length: float, limit: int = 10, threshold: float = NMS_IOU) -> list[Guess]:
    """The best spans inside [0, `length`], best first. Never empty."""
    spans, mass = _boundary_votes(scores, length)
    if scores.edges is None:
        ranking = scores.foreground
    else:
        edge_spans, edge_mass = _edge_votes(scores.edges, length)
        spans = np.concatenate([edge_spans, np.minimum(spans.round(), length)])
        mass = np.concatenate([(1 - BOUNDARY_SHARE) * edge_mass, BOUNDARY_SHARE * mass])
        spans, mass = _with_long_runs(spans, mass, scores.edges[:, 0], length)
        kept = _largest(mass * (spans[:, 1] > spans[:, 0]), CANDIDATES)
        spans, mass = spans[kept].astype(np.float32), mass[kept].astype(np.float32)
        overlaps = iou(spans, spans)
        worth = (
            overlaps + np.float32(HIT_WEIGHT) * (overlaps >= 0.5) + np.float32(HIT_WEIGHT) * (overlaps >= 0.7)
        )
        ranking = worth @ mass / (1 + 2 * HIT_WEIGHT)
        if scores.match is not None and scores.windows > 1:
            ranking = ranking * _highest(match_weight(scores.match), spans)

    guesses = []
    for index in nms(spans, ranking, threshold, limit):
        overlaps = iou(spans[index : index + 1], spans)[0]
        near = mass * (overlaps > 0) + 1e-12
        gaps = np.abs(spans - spans[index])
        spread, dissent = (tuple(near @ values / near.sum()) for values in (gaps, gaps >= 0.5))
        start, end = (float(edge) for edge in spans[index])
        support = float(mass @ (overlaps >= 0.5))
        guesses.append(Guess(start, min(end, length), float(ranking[index]), support, spread, dissent))
    return guesses


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """Indices, ascending, of up to `count` of the largest positive values."""
    chosen = np.argpartition(-values, count)[:count] if len(values) > count else np.arange(len(values))
    return np.sort(chosen[values[chosen] > 0])


def _highest(values: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """The largest of `values`, (L,), within each span."""
    first = np.minimum(spans[:, 0].astype(int), len(values) - 1)
    last = np.clip(np.ceil(spans[:, 1]).astype(int), first + 1, len(values))
    return np.array([values[a:b].max() for a, b in zip(first, last, strict=True)])


def _boundary_votes(scores: ClipScores, length: float) -> tuple[np.ndarray, np.ndarray]:
    """One span a clip, which holds that clip. The clips of one moment share one vote."""
    centres = np.minimum(np.arange(len(scores.foreground)) + 0.5, length)
    spans = np.clip(centres[:, None] + np.maximum(scores.distances, 0.5) * [-1, 1], 0, length)
    inside = scores.foreground if scores.edges is None else scores.edges[:, 0]
    return spans, (inside + 1e-9) / np.maximum(spans[:, 1] - spans[:, 0], 1)


def _edge_votes(edges: np.ndarray, length: float) -> tuple[np.ndarray, np.ndarray]:
    """Each span's chance of being exactly a moment: it starts, goes on, and ends, read in both directions."""
    inside, first, last = np.clip(edges.astype(np.float64), 1e-6, 1 - 1e-6).T
    first[0] = last[-1] = 1 - 1e-6
    count = len(inside)
    a = np.arange(count)[:, None]
    b = a + np.arange(min(count, LONGEST))
    real = b < count
    b = np.minimum(b, count - 1)
    not_ended = np.concatenate([[0], np.log1p(-last).cumsum()])
    not_started = np.log1p(-first).cumsum()
    forward = inside[a] * np.exp(not_ended[b] - not_ended[a])
    backward = inside[b] * np.exp(not_started[b] - not_started[a])
    mass = (first[a] * last[b] * (forward + backward) / 2 * real).ravel()
    kept = _largest(mass, CANDIDATES)
    starts, ends = kept // b.shape[1], b.ravel()[kept] + 1
    return np.stack([starts, np.minimum(ends, length)], 1), mass[kept]


def _with_long_runs(
    spans: np.ndarray, mass: np.ndarray, inside: np.ndarray, length: float
) -> tuple[np.ndarray, np.ndarray]:
    """A stretch that stays likely for longer than any vote reaches takes the place of the votes within it."""
    likely = median_filter(inside, 7, mode="nearest") > RUN_FLOOR
    runs = np.flatnonzero(np.diff(likely, prepend=False, append=False)).reshape(-1, 2)
    for start, end in runs[runs[:, 1] - runs[:, 0] > LONGEST]:
        if inside[start:end].mean() < RUN_MEAN:
            continue
        middles = spans.mean(1)
        outside = (middles < start) | (middles > end)
        spans = np.vstack([spans[outside], [start, min(end, length)]])
        mass = np.append(mass[outside], inside[start:end].mean())
    return spans, mass
