"""The field's measures, as the benchmarks' own scorers define them.

IoUs run from 0 to 1. Every score is a percentage.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ddm_vtg.spans import iou

from ..data.annotations import SALIENCY_CLIP_SECONDS, Row, Window

Spans = Sequence[Sequence[float]]
"""Predicted (start, end, score), best first."""

THRESHOLDS = (0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
LENGTHS = {"short": (0.0, 10.0), "middle": (10.0, 30.0), "long": (30.0, np.inf)}
"""Seconds: more than the first, and at most the second."""
SALIENCY_LEVELS = {"Fair": 2, "Good": 3, "VeryGood": 4}
_SPANS_SCORED = 10


def _ious(span: Sequence[float], windows: Sequence[Window]) -> NDArray[np.float64]:
    return iou(np.array([span[:2]], float), np.array(windows, float).reshape(-1, 2))[0]


def top_iou(span: Sequence[float], windows: Sequence[Window]) -> float:
    """The IoU of a span with the window that it fits best; 0 when there is none."""
    return float(_ious(span, windows).max(initial=0.0))


def recall_at_one(ious: ArrayLike, threshold: float, found: ArrayLike = True) -> float:
    """R1, from each true query's `top_iou`. A query that `found` says was rejected is a miss."""
    return 100 * float(np.mean((np.asarray(ious) >= threshold) & np.asarray(found, dtype=bool)))


def mean_iou(ious: ArrayLike) -> float:
    return 100 * float(np.mean(np.asarray(ious)))


def moment_ap(spans: Spans, windows: Sequence[Window]) -> NDArray[np.float64]:
    """One query's interpolated average precision at each of `THRESHOLDS`. A window can be found only once."""
    ranked = sorted(spans[:_SPANS_SCORED], key=lambda span: -span[2])
    levels = np.arange(len(THRESHOLDS))
    free = np.ones((len(levels), len(windows)), dtype=bool)
    hits = np.zeros((len(levels), len(ranked)), dtype=bool)
    for rank, span in enumerate(ranked):
        # Reversed, because QVHighlights' scorer gives a tie to the later window.
        ious = free * _ious(span, windows)[::-1]
        hits[:, rank] = ious.max(axis=1) >= THRESHOLDS
        free[levels, ious.argmax(axis=1)] &= ~hits[:, rank]
    precision = hits.cumsum(axis=1) / np.arange(1, len(ranked) + 1)
    return 100 * (_best_from_here_on(precision) * hits).sum(axis=1) / len(windows)


def moment_map(
    spans: Sequence[Spans], rows: Sequence[Row], lengths: tuple[float, float] = (0.0, np.inf)
) -> dict[float, float]:
    """mAP at each of `THRESHOLDS`, on the windows of these lengths. Empty when no row has such a window."""
    aps = [
        moment_ap(guesses, windows)
        for guesses, row in zip(spans, rows, strict=True)
        if (windows := [(start, end) for start, end in row.windows if lengths[0] < end - start <= lengths[1]])
    ]
    return dict(zip(THRESHOLDS, np.mean(aps, axis=0).tolist(), strict=True)) if aps else {}


def _best_from_here_on(precision: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.maximum.accumulate(precision[..., ::-1], axis=-1)[..., ::-1]


def saliency_grid(row: Row) -> NDArray[np.float64]:
    """People's scores for the whole video, (clips, people). A clip that they did not score has 0."""
    clips = max(int((row.duration or 0) / SALIENCY_CLIP_SECONDS), max(row.saliency_clips) + 1)
    grid = np.zeros((clips, len(row.saliency[0])))
    grid[list(row.saliency_clips)] = row.saliency
    return grid


def highlight_hit(scores: ArrayLike, row: Row, level: float) -> float:
    """One query's HIT@1: 100 if anyone gave the top clip at least `level`, and otherwise 0."""
    grid, top = saliency_grid(row), int(np.argmax(np.asarray(scores)))
    return 100.0 * bool(top < len(grid) and grid[top].max() >= level)


def highlight_ap(scores: ArrayLike, row: Row, level: float) -> float:
    """One query's interpolated average precision for clips of at least `level`, averaged over the people.

    Scores are cut, or padded with zeros, to the video's length. Clips with equal scores count as one step.
    """
    good = saliency_grid(row) >= level
    given = np.asarray(scores, dtype=float)[: len(good)]
    given = np.pad(given, (0, len(good) - len(given)))
    order = np.argsort(-given)
    last_of_tie = np.flatnonzero(np.diff(given[order], append=-np.inf))
    hits = good[order].cumsum(axis=0)[last_of_tie].T
    steps = np.diff(hits, prepend=0) > 0
    precision = _best_from_here_on(hits / (last_of_tie + 1))
    return 100 * float(np.mean((precision * steps).sum(axis=1) / steps.sum(axis=1).clip(min=1)))


def tvsum_top5_map(scores: ArrayLike, row: Row) -> float:
    """One video's top-5 mAP by UMT's protocol, from a score for each clip.

    For each person, a clip is good if it is above their median (the lower one, as in torch). AP is the
    trapezoid area under the first five clips' precision-recall curve, with recall counted within those five.
    """
    grid = saliency_grid(row)
    good = grid > np.quantile(grid, 0.5, axis=0, method="lower")
    top = good[np.argsort(-np.asarray(scores, dtype=float)[: len(grid)], kind="stable")[:5]]
    precision = top.cumsum(axis=0) / np.arange(1, len(top) + 1)[:, None]
    before = np.vstack([np.ones_like(precision[:1]), precision[:-1]])
    return 100 * float(np.mean((top * (before + precision) / 2).sum(axis=0) / top.sum(axis=0).clip(min=1)))


def rejection_accuracy(found: Sequence[bool], rows: Sequence[Row]) -> dict[str, float]:
    """The share of absent queries that were rejected: of all of them under "", and of each named kind."""
    rejected: dict[str, list[bool]] = {}
    for kept, row in zip(found, rows, strict=True):
        if row.absent:
            for kind in {"", row.kind}:
                rejected.setdefault(kind, []).append(not kept)
    return {kind: 100 * float(np.mean(rejected[kind])) for kind in sorted(rejected)}
