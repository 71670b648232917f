"""Small regressions on named cues."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit

from ddm_vtg.uncertainty import Linear

Cues = Sequence[Mapping[str, Any]]
NO_PRIOR = Linear({}, 0.0)


def _standardise(cues: Cues) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The table of all cues in standard scores, with their means and deviations. A cue may be an array."""
    table = np.stack([np.hstack([cue[name] for cue in cues]) for name in cues[0]], 1).astype(float)
    mean, deviation = table.mean(0), table.std(0) + 1e-3
    return (table - mean) / deviation, mean, deviation


def _linear(cues: Cues, weights: np.ndarray, bias: float, mean: np.ndarray) -> Linear:
    return Linear(dict(zip(cues[0], weights.tolist(), strict=True)), float(bias - weights @ mean))


def logistic(
    cues: Cues,
    labels: Sequence[Any],
    weights: Sequence[float] | None = None,
    prior: Linear = NO_PRIOR,
    firmness: float = 1.0,
) -> Linear:
    """The logit of each label's chance. It keeps near the `prior` until the examples outweigh that.

    `firmness` is about how many examples it takes, times a quarter.
    """
    table, mean, deviation = _standardise(cues)
    table, true = np.column_stack([np.ones(len(table)), table]), np.hstack(labels).astype(float)
    counted = np.ones(len(true)) if weights is None else np.array(weights)
    slopes = np.array([prior.weights.get(name, 0.0) for name in cues[0]])
    start = np.append(prior.bias + slopes @ mean, slopes * deviation)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logits, moved = table @ parameters, parameters - start
        gradient = (counted * (expit(logits) - true)) @ table + firmness * moved
        return float(
            counted @ (np.logaddexp(0, logits) - true * logits) + firmness * moved @ moved / 2
        ), gradient

    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 2000, "ftol": 1e-12}).x
    return _linear(cues, best[1:] / deviation, best[0], mean)


def shifted(cues: Cues, labels: Sequence[bool], weights: Sequence[float], prior: Linear) -> Linear:
    """The `prior` with another bias, which is all that a few examples can tell."""
    logits = np.array([prior(each) for each in cues])

    def loss(shift: float) -> float:
        moved = logits + shift
        return float(np.dot(weights, np.logaddexp(0, moved) - np.multiply(labels, moved)) + shift**2 / 2)

    return Linear(prior.weights, prior.bias + float(minimize_scalar(loss).x))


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
