"""The band round each edge of a span. Without a calibration, it is the evidential head's own."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from .calibration import Calibration, boundary_scales
from .measurements import MeasuredSpan

NARROWEST = 0.5  # Half a band, in clips: a boundary may lie anywhere between two frames that were read.


class Edge(NamedTuple):
    """In clips. Its band is `reach` either way: the central interval of a Student-t."""

    reach: float
    scale: float
    degrees: float


def t_quantile(degrees: Any, level: float) -> Any:
    """Half the width of a standard Student-t's central interval."""
    return stdtrit(degrees, (1 + level) / 2)


def edges_of(span: MeasuredSpan, calibration: Calibration | None, level: float, longest: float) -> list[Edge]:
    """The start's and the end's. `longest` is the video's length in clips."""
    scales = span.head["scale"]
    if calibration is not None:
        if level not in calibration.factors:
            calibration.factors[level] = conformal_factor(calibration.residuals, level)
        scales = calibration.factors[level] * boundary_scales(
            span.band_cues, span.signs, calibration.band_scale, calibration.strangeness
        )
    edges = []
    for scale, degrees in zip(scales.tolist(), span.head["degrees"].tolist(), strict=True):
        quantile = float(t_quantile(degrees, level))
        reach = max(min(scale * quantile, longest), NARROWEST)
        edges.append(Edge(reach, reach / quantile, degrees))
    return edges


def conformal_factor(residuals: np.ndarray, level: float) -> float:
    """Split conformal: what Student-t intervals at `level` are multiplied by. Infinite past the data."""
    ratios, degrees = residuals.astype(np.float64).T
    place = math.ceil((len(ratios) + 1) * level)
    return math.inf if place > len(ratios) else float(np.sort(ratios / t_quantile(degrees, level))[place - 1])
