"""The algebra of spans. A span is a start and an end on one clock, which is seconds unless said otherwise."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

import numpy as np

Span = tuple[float, float]


def shared(a: Span, b: Span) -> float:
    """How long they overlap for."""
    return max(min(a[1], b[1]) - max(a[0], b[0]), 0)


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(M, 2) and (N, 2) to (M, N): the time that each pair shares, over the time that either covers."""
    both = np.maximum(np.minimum(a[:, 1, None], b[:, 1]) - np.maximum(a[:, 0, None], b[:, 0]), 0)
    either = (a[:, 1] - a[:, 0])[:, None] + (b[:, 1] - b[:, 0]) - both
    return both / np.maximum(either, 1e-9)


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order and apart. Those that overlap become one."""
    apart: list[Span] = []
    for start, end in sorted(spans):
        if apart and start < apart[-1][1]:
            apart[-1] = (apart[-1][0], max(end, apart[-1][1]))
        else:
            apart.append((start, end))
    return apart


def overlapping(spans: Sequence[Span], span: Span) -> slice:
    """Where in `spans`, which are in order and apart, those lie that share some time with `span`."""
    first = bisect_right(spans, span[0], key=lambda each: each[1])
    return slice(first, max(bisect_left(spans, span[1], key=lambda each: each[0]), first))


def subtracted(span: Span, holes: Sequence[Span]) -> list[Span]:
    """What is left of `span` without the `holes`, which are in order and apart."""
    edges = [span[0], *(edge for hole in holes[overlapping(holes, span)] for edge in hole), span[1]]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def runs(flags: np.ndarray) -> list[tuple[int, int]]:
    """The first index of each run of true values, and the index after its last."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return [(first, stop) for first, stop in edges.tolist()]


def nearest_of(known: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each time, the number of the nearest of the `known` times, which ascend."""
    return np.searchsorted((known[1:] + known[:-1]) / 2, times)
