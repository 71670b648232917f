"""Small regressions on named cues."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from ddm_vtg.uncertainty import Linear

Cues = Sequence[Mapping[str, Any]]


def _standardise(cues: Cues) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The table of all cues in standard scores, with their means and deviations. A cue may be an array."""
    table = np.stack([np.hstack([cue[name] for cue in cues]) for name in cues[0]], 1).astype(float)
    mean, deviation = table.mean(0), table.std(0) + 1e-3
    return (table - mean) / deviation, mean, deviation


def _linear(cues: Cues, weights: np.ndarray, bias: float, mean: np.ndarray) -> Linear:
    return Linear(dict(zip(cues[0], weights.tolist(), strict=True)), float(bias - weights @ mean))


def logistic(cues: Cues, labels: Sequence[Any], weights: Sequence[float] | None = None) -> Linear:
    """The logit of each label's chance. One made-up row of each label keeps a one-sided set usable."""
    table, mean, deviation = _standardise(cues)
    table = np.vstack([table, np.zeros((2, len(mean)))])
    model = LogisticRegression(max_iter=500)
    model.fit(table, np.hstack([*labels, False, True]), None if weights is None else [*weights, 1, 1])
    return _linear(cues, model.coef_[0] / deviation, model.intercept_[0], mean)


def log_scale(cues: Cues, errors: np.ndarray, least: Mapping[str, float]) -> Linear:
    """The log of the expected error, as a Laplace law's scale. No weight is under its `least`, or under 0."""
    table, mean, deviation = _standardise(cues)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        bias, weights = parameters[0], parameters[1:]
        logs = bias + table @ weights
        ratios = errors * np.exp(-logs)
        gradient = np.append((1 - ratios).sum(), (1 - ratios) @ table + 2 * weights)
        return float((logs + ratios).sum() + weights @ weights), gradient

    bounds = [(-5, 10), *((least.get(name, 0) * x, 5) for name, x in zip(cues[0], deviation, strict=True))]
    best = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    return _linear(cues, best[1:] / deviation, best[0], mean)
