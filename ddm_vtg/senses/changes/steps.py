"""Where a curve over time steps up from one level to another."""

from typing import NamedTuple

import numpy as np

REACH = 3  # Rows either side of the steepest rise in which the two levels are sought.
LEAST_RISE, PLAIN = 0.008, 0.025  # Cosines. Past the second, a state or a step is no plainer.
SHARES = {0: (0.2, 0.8), 1: (0.6, 0.92), -1: (0.04, 0.35)}


class Step(NamedTuple):
    low: int
    high: int
    """The last row that is near the level before, and the first that is near the level after."""
    cues: dict[str, float]


def steps(before: np.ndarray, after: np.ndarray, neither: np.ndarray, shot: np.ndarray) -> list[Step]:
    """Each row's match with the two states and with their subject's absence, and the number of its shot."""
    curve, found, taken = after - before, [], np.zeros(len(before), bool)
    rises = np.diff(curve) * (np.diff(shot) == 0)
    for at in np.argsort(-rises, kind="stable")[: (rises >= LEAST_RISE).sum()].tolist():
        if taken[at]:
            continue
        low, high = at, at + 1
        while low > max(at - REACH + 1, 0) and shot[low - 1] == shot[at] and rises[low - 1] > -LEAST_RISE / 2:
            low -= 1
        while (
            high < min(at + REACH, len(rises))
            and shot[high + 1] == shot[at]
            and rises[high] > -LEAST_RISE / 2
        ):
            high += 1
        taken[low:high] = True
        size = curve[at + 1 : high + 1].max() - curve[low : at + 1].min()
        seen = (
            (before - np.maximum(after, neither))[low : at + 1].max(),
            (after - np.maximum(before, neither))[at + 1 : high + 1].max(),
        )
        cues = {
            "size": min(size, 2 * PLAIN),
            "weaker": min(*seen, PLAIN),
            "stronger": min(max(seen), PLAIN),
        }
        part = (curve[low : high + 1] - curve[low : at + 1].min()) / size
        first = low + int(np.flatnonzero(part[: at - low + 1] <= 0.35)[-1])
        last = at + 1 + int(np.flatnonzero(part[at - low + 1 :] >= 0.65)[0])
        found.append(Step(first, last, {name: float(x) for name, x in cues.items()}))
    return found


def passage(times: np.ndarray, curve: np.ndarray, lean: int = 0) -> tuple[float, float]:
    """When a rising curve makes most of its rise, or with a `lean`, its last or first part."""
    from scipy.optimize import isotonic_regression

    rising = isotonic_regression(curve).x + 1e-7 * np.arange(len(curve))
    start, end = np.interp(SHARES[lean], (rising - rising[0]) / np.ptp(rising), times)
    return float(start), float(end)
