"""Geometry of spans, as pure functions. A span is (start, end) on the last axis."""

import numpy as np


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(M, 2) and (N, 2) to (M, N)."""
    shared = np.maximum(np.minimum(a[:, 1, None], b[:, 1]) - np.maximum(a[:, 0, None], b[:, 0]), 0)
    union = (a[:, 1] - a[:, 0])[:, None] + (b[:, 1] - b[:, 0]) - shared
    return shared / np.maximum(union, 1e-9)


def nms(spans: np.ndarray, scores: np.ndarray, threshold: float, count: int, likely: np.ndarray) -> list[int]:
    """Indices of the best spans, best first, without any whose IoU with a better one passes `threshold`.

    After the first `count`, only those that are `likely` are kept.
    """
    order = np.argsort(-scores, kind="stable")
    kept: list[int] = []
    while len(order):
        kept.append(int(order[0]))
        order = order[1:][iou(spans[order[:1]], spans[order[1:]])[0] <= threshold]
        order = order[likely[order]] if len(kept) == count else order
    return kept
