"""What turns the model's raw values into chances, bands and ranks. `ddm-vtg-train calibrate` fits it."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from .measurements import MeasuredSpan, Measurements

UNFAMILIAR_WIDENING = 0.5  # The share by which bands grow on wholly unfamiliar input.
WIDENING_FROM = 0.8  # The epistemic rank at which they start to.


@dataclass(frozen=True)
class Linear:
    """A weighted sum of named cues. Cues that it does not name are ignored, so a release may add some."""

    weights: dict[str, float]
    bias: float

    def __call__(self, cues: Mapping[str, Any]) -> Any:
        return self.bias + sum(weight * cues[name] for name, weight in self.weights.items())


@dataclass(frozen=True)
class Sign:
    """Where one sign of strangeness lies on ordinary input."""

    centre: float
    deviation: float
    warn_above: float


@dataclass(frozen=True)
class Strangeness:
    """Joins the signs into one rank among ordinary answers."""

    signs: dict[str, Sign]
    quantiles: np.ndarray

    @classmethod
    def among(cls, signs: dict[str, Sign], ordinary: Mapping[str, np.ndarray]) -> "Strangeness":
        return cls(signs, np.quantile(_soft_maximum(signs, ordinary), np.linspace(0, 0.99, 100)))

    def __call__(self, signs: Mapping[str, Any]) -> np.ndarray:
        return rank(_soft_maximum(self.signs, signs), self.quantiles)


@dataclass(frozen=True)
class LookWeights:
    """Join the second look's scores to the quick answer's logits."""

    verifier: str
    presence: Linear
    """0 at the default threshold."""
    confidence: Linear
    part: Linear | None = None
    """The logit of one part's being there. Without it, the verifier's own score is."""


@dataclass(frozen=True)
class Calibration:
    fitted_on: str
    presence: Linear
    thresholds: list[list[float]]
    """(log of the number of scenes, the presence logit needed), in order. The last slope carries on."""
    confidence: Linear
    band_scale: Linear
    """The log of a boundary's scale, in clips."""
    saliency: Linear
    strangeness: Strangeness
    residuals: np.ndarray
    """(n, 2) for each held-out boundary: its error over its scale, and its degrees of freedom."""
    aleatoric_quantiles: np.ndarray
    probes: dict[str, np.ndarray]
    second_look: LookWeights | None = None
    wording: Linear | None = None
    """What is added to the threshold: a detailed sentence that is true matches far better than a vague one.
    """

    def presence_logit(self, measured: Measurements) -> float:
        """0 at the default threshold. More scenes give more chances of a look-alike, so more is asked."""
        places, needed = np.array(self.thresholds).T
        place = math.log(measured.video.scenes)
        slope = (needed[-1] - needed[-2]) / (places[-1] - places[-2]) if len(places) > 1 else 0.0
        threshold = np.interp(place, places, needed) + slope * max(place - places[-1], 0)
        return float(
            self.presence(measured.presence_cues)
            - threshold
            - (self.wording(measured.wording) if self.wording else 0)
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "fitted_on": self.fitted_on,
            "thresholds": self.thresholds,
            "signs": {name: vars(sign) for name, sign in self.strangeness.signs.items()},
        } | {
            name: {key: value for key, value in asdict(part).items() if value is not None}
            for name in (*_LINEAR, "second_look", "wording")
            if (part := getattr(self, name))
        }

    def to_tensors(self) -> dict[str, np.ndarray]:
        tensors = {name: getattr(self, name) for name in _ARRAYS}
        tensors["strangeness_quantiles"] = self.strangeness.quantiles
        return tensors | {f"probes.{name}": vectors for name, vectors in self.probes.items()}

    @classmethod
    def from_stored(cls, stored: dict[str, Any], tensors: dict[str, np.ndarray]) -> "Calibration":
        parts: dict[str, Any] = {name: Linear(**stored[name]) for name in _LINEAR}
        parts |= {name: tensors[name] for name in _ARRAYS}
        signs = {name: Sign(**sign) for name, sign in stored["signs"].items()}
        parts["strangeness"] = Strangeness(signs, tensors["strangeness_quantiles"])
        if look := stored.get("second_look"):
            parts["second_look"] = LookWeights(
                look["verifier"],
                Linear(**look["presence"]),
                Linear(**look["confidence"]),
                look.get("part") and Linear(**look["part"]),
            )
        parts["wording"] = stored.get("wording") and Linear(**stored["wording"])
        probes = {key.removeprefix("probes."): x for key, x in tensors.items() if key.startswith("probes.")}
        return cls(fitted_on=stored["fitted_on"], thresholds=stored["thresholds"], probes=probes, **parts)


_LINEAR = ("presence", "confidence", "band_scale", "saliency")
_ARRAYS = ("residuals", "aleatoric_quantiles")


def t_quantile(degrees: Any, level: float) -> Any:
    """Half the width of a standard Student-t's central interval."""
    return stdtrit(degrees, (1 + level) / 2)


def conformal_factor(residuals: np.ndarray, level: float) -> float:
    """Split conformal: what Student-t intervals at `level` are multiplied by. Infinite past the data."""
    ratios, degrees = residuals.astype(np.float64).T
    place = math.ceil((len(ratios) + 1) * level)
    return math.inf if place > len(ratios) else float(np.sort(ratios / t_quantile(degrees, level))[place - 1])


def _soft_maximum(scales: Mapping[str, Sign], signs: Mapping[str, Any]) -> np.ndarray:
    """A soft maximum of the signs' standard scores. Each sign is a number, or an array by clip."""
    scores = [(signs[name] - scale.centre) / scale.deviation for name, scale in scales.items()]
    return np.logaddexp.reduce(3 * np.array(np.broadcast_arrays(*scores)), axis=0) / 3


def rank(values: Any, quantiles: np.ndarray) -> np.ndarray:
    """Histogram equalisation against stored quantiles. Past the last one it keeps rising, towards 1."""
    places = np.linspace(0, 0.99, len(quantiles))
    excess = np.maximum(values - quantiles[-1], 0) / max(float(quantiles[-1] - quantiles[0]), 1e-6)
    return np.interp(values, quantiles, places) + 0.01 * excess / (1 + excess)


def boundary_scales(span: MeasuredSpan, band_scale: Linear, strangeness: Strangeness) -> np.ndarray:
    """(2,) in clips, before the conformal factor."""
    unfamiliar = max(float(strangeness(span.signs)) - WIDENING_FROM, 0) / (1 - WIDENING_FROM)
    return np.exp([band_scale(cues) for cues in span.band_cues]) * (1 + UNFAMILIAR_WIDENING * unfamiliar)
