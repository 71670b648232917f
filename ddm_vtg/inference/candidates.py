"""From scores by clip to ranked spans, in clips.

Every clip votes for spans. The winner is the span that is expected to overlap the truth most, so a
sharp curve gives a tight span and a flat one a wide span.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from ..spans import iou, runs
from .tuning import Tuning
from .windows import ClipScores, match_weight

# These four are part of the checkpoint format.
VOTES, HEAVY_VOTE = 512, 0.01  # The heaviest are counted, and so is any other of this weight.
LIKELY = 0.15  # A span that is worth this much is a candidate, whatever its rank.
RUN_SMOOTHING = 7  # Clips.
NEARLY = 1.5  # Clips.
BLOCK = 512


@dataclass(frozen=True)
class Candidate:
    """A span that may be the moment, in clips."""

    start: float
    end: float
    score: float
    """What candidates are ranked by."""
    worth: float
    """The same, before the backbone's score compares the windows."""
    support: float
    """The share of a vote that goes to spans with IoU >= 0.5 with this one."""
    spread: tuple[float, float]
    """How far the votes that overlap it put the start and the end from its own, on average."""
    dissent: tuple[float, float]
    """The share of those votes that put each on another clip."""
    strays: tuple[float, float]
    """The share that put each more than `NEARLY` away."""

    @property
    def clips(self) -> slice:
        first = int(self.start)
        return slice(first, max(int(np.ceil(self.end)), first + 1))


def rank_spans(
    scores: ClipScores, length: float, tuning: Tuning, overlap: float, count: int
) -> list[Candidate]:
    """The best spans inside [0, `length`], best first, with IoUs of at most `overlap`. Never empty."""
    spans, mass = _boundary_votes(scores, length)
    if scores.edges is None:
        ranking = worth = scores.foreground
    else:
        edge_spans, edge_mass = _edge_votes(scores.edges, length, tuning.longest)
        spans = np.concatenate([edge_spans, np.minimum(spans.round(), length)])
        mass = np.concatenate([(1 - tuning.boundary_share) * edge_mass, tuning.boundary_share * mass])
        spans, mass = _with_long_runs(spans, mass, scores.inside, length, tuning)
        kept = _heaviest(mass * (spans[:, 1] > spans[:, 0]))
        spans, mass = spans[kept].astype(np.float32), mass[kept].astype(np.float32)
        ranking = worth = _worth(spans, mass, np.float32(tuning.hit_weight))
        if scores.match is not None and scores.windows > 1:
            ranking = ranking * _highest(match_weight(scores.match, tuning.match_sharpness), spans)

    ranked = []
    for index in _suppressed(spans, ranking, overlap, count, worth >= LIKELY):
        overlaps = iou(spans[index : index + 1], spans)[0]
        touching = np.flatnonzero(overlaps > 0) if len(spans) > VOTES else np.arange(len(spans))
        near = mass[touching] * (overlaps[touching] > 0) + 1e-12
        gaps = np.abs(spans[touching] - spans[index])
        spread, dissent, strays = (tuple(near @ x / near.sum()) for x in (gaps, gaps >= 0.5, gaps > NEARLY))
        start, end = (float(edge) for edge in spans[index])
        support = float(mass @ (overlaps >= 0.5))
        ranked.append(
            Candidate(
                start,
                min(end, length),
                float(ranking[index]),
                float(worth[index]),
                support,
                spread,
                dissent,
                strays,
            )
        )
    return ranked


def _suppressed(
    spans: np.ndarray, scores: np.ndarray, overlap: float, count: int, likely: np.ndarray
) -> list[int]:
    """Indices of the best spans, best first, without any whose IoU with a better one passes `overlap`.

    After the first `count`, only those that are `likely` are kept.
    """
    order = np.argsort(-scores, kind="stable")
    kept: list[int] = []
    while len(order):
        kept.append(int(order[0]))
        order = order[1:][iou(spans[order[:1]], spans[order[1:]])[0] <= overlap]
        order = order[likely[order]] if len(kept) == count else order
    return kept


def _worth(spans: np.ndarray, mass: np.ndarray, hit: np.float32) -> np.ndarray:
    """Each span's expected overlap with the votes.

    A block meets only its neighbours, so the cost is linear.
    """
    worth, order = np.empty_like(mass), np.argsort(spans[:, 0], kind="stable")
    for block in np.split(order, range(BLOCK, len(order), BLOCK)):
        near = (spans[:, 1] > spans[block, 0].min()) & (spans[:, 0] < spans[block, 1].max())
        overlaps = iou(spans[block], spans[near])
        worth[block] = (
            (overlaps + hit * (overlaps >= 0.5) + hit * (overlaps >= 0.7)) @ mass[near] / (1 + 2 * hit)
        )
    return worth


def _heaviest(values: np.ndarray) -> np.ndarray:
    """Indices, ascending, of the votes that are counted."""
    count = max(VOTES, int((values >= HEAVY_VOTE).sum()))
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
    return spans, (scores.inside + 1e-9) / np.maximum(spans[:, 1] - spans[:, 0], 1)


def _edge_votes(edges: np.ndarray, length: float, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """Each span's chance of being exactly a moment: it starts, goes on, and ends, read in both directions."""
    inside, first, last = np.clip(edges.astype(np.float64), 1e-6, 1 - 1e-6).T
    first[0] = last[-1] = 1 - 1e-6
    count = len(inside)
    a = np.arange(count)[:, None]
    b = a + np.arange(min(count, longest))
    real = b < count
    b = np.minimum(b, count - 1)
    not_ended = np.concatenate([[0], np.log1p(-last).cumsum()])
    not_started = np.log1p(-first).cumsum()
    forward = inside[a] * np.exp(not_ended[b] - not_ended[a])
    backward = inside[b] * np.exp(not_started[b] - not_started[a])
    mass = (first[a] * last[b] * (forward + backward) / 2 * real).ravel()
    kept = _heaviest(mass)
    starts, ends = kept // b.shape[1], b.ravel()[kept] + 1
    return np.stack([starts, np.minimum(ends, length)], 1), mass[kept]


def _with_long_runs(
    spans: np.ndarray, mass: np.ndarray, inside: np.ndarray, length: float, tuning: Tuning
) -> tuple[np.ndarray, np.ndarray]:
    """A stretch that stays likely for longer than any vote reaches takes the place of the votes within it."""
    likely = median_filter(inside, RUN_SMOOTHING, mode="nearest") > tuning.run_floor
    for start, end in runs(likely):
        if end - start <= tuning.longest or inside[start:end].mean() < tuning.run_mean:
            continue
        middles = spans.mean(1)
        outside = (middles < start) | (middles > end)
        spans = np.vstack([spans[outside], [start, min(end, length)]])
        mass = np.append(mass[outside], inside[start:end].mean())
    return spans, mass
