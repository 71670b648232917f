"""How well an uncertainty follows an error, and how it answers noise."""

import numpy as np
from scipy.stats import entropy, spearmanr

ENTROPY_BINS = 20


def scaled(values: np.ndarray) -> np.ndarray:
    """To [0, 1] by the minimum and the maximum. Equal values give 0."""
    return (values - values.min()) / (np.ptp(values) or 1.0)


def eucm(error: np.ndarray, uncertainty: np.ndarray) -> float:
    """The error-uncertainty consistency measure: 0 when the two, once scaled, are equal."""
    return float(np.mean((scaled(error) - scaled(uncertainty)) ** 2))


def spread_entropy(uncertainty: np.ndarray) -> float:
    """0 when the scaled values fill one bin, and 1 when they fill all alike."""
    counts, _ = np.histogram(scaled(uncertainty), ENTROPY_BINS, (0, 1))
    return float(entropy(counts, base=ENTROPY_BINS))


def spearman(first: np.ndarray, second: np.ndarray) -> float:
    """0 if either is constant."""
    return float(spearmanr(first, second).statistic) if np.ptp(first) and np.ptp(second) else 0.0


def risk_by_coverage(wrong: np.ndarray, uncertainty: np.ndarray) -> np.ndarray:
    """The share of wrong answers among the surest one, the surest two, and so on."""
    return np.cumsum(wrong[np.argsort(uncertainty, kind="stable")]) / np.arange(1, len(wrong) + 1)


def equalised(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Histogram equalisation: the share of `reference` that lies below each value, ties counting half."""
    ordered = np.sort(reference)
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / (2 * len(ordered))


def sensitivity(by_level: np.ndarray) -> float:
    """From (levels, rows) with the clean level first: each row's variance over the levels, averaged.

    Values are ranks among the clean ones, so that networks whose uncertainties differ in size compare.
    """
    return float(equalised(by_level, by_level[0]).var(0).mean())
