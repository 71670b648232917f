"""What turns the model's raw values into chances, bands and ranks. `ddm-vtg-train calibrate` fits it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from .measurements import Cues

WITH_CELLS, WITHOUT_CELLS = "with cells", "without cells"
FEW_SCENES = 10
UNFAMILIAR_WIDENING = 0.5  # The share by which bands grow on wholly unfamiliar input.
WIDENING_FROM = 0.8  # The epistemic rank at which they start to.
EDGE_DEGREES = 4.0  # Of the Student-t that an edge's error follows, for a sense other than the network.


@dataclass(frozen=True)
class Linear:
    """A weighted sum of named cues. Cues that it does not name are ignored, so a release may add some."""

    weights: dict[str, float]
    bias: float

    def __call__(self, cues: Mapping[str, Any]) -> Any:
        return self.bias + sum(weight * cues[name] for name, weight in self.weights.items())


QUICK_ALONE = Linear({"quick": 1.0}, 0.0)
"""The second look's weights for a kind of query that it does not help."""


@dataclass(frozen=True)
class Relevance:
    """Gives the logit that each of the network's candidates shows what was asked."""

    best: Linear
    others: Linear
    """It weighs the best one's logit too: where that is there, so may others be."""

    def logits(self, best: Cues, spans: Sequence[Mapping[str, float]], scenes: float) -> list[float]:
        leading = self.best(self.cues(best, scenes))
        return [
            leading if x["first"] else self.others(self.cues({**x, "leading": leading}, scenes))
            for x in spans
        ]

    @staticmethod
    def cues(own: Mapping[str, float], scenes: float) -> Cues:
        """A detailed sentence weighs each cue in its own way, but for the `scenes` that are searched.

        Past a few, the best of so many chance matches grows about as their logarithm.
        """
        detailed = {f"{name}, detailed": own["detail"] * value for name, value in own.items()}
        siblings = [name for name in ("sibling", "sibling in the cell") if name in own]
        of_a_name = {f"a name's {name}": (1 - own["detail"]) * own[name] for name in siblings}
        return {**own, **detailed, **of_a_name, "crowd": math.log1p(scenes / FEW_SCENES)}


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
    """Join the second look's scores to the quick answer's logit."""

    verifier: str
    presence: Linear
    part: Linear | None = None
    """The logit of one part's being there. Without it, the verifier's own score is."""
    of_names: Linear | None = None
    """In place of `presence`, for a query that is only the name of a thing."""
    confidence: Linear | None = None
    """Formats 2 and 3 have it. It is kept, and not used."""

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        weights = {name: Linear(**value) for name, value in stored.items() if name != "verifier"}
        return cls(stored["verifier"], **weights)


@dataclass(frozen=True)
class SenseWeights:
    """Turn the cues of a sense other than the network into a moment's chances and bands."""

    relevance: Linear
    timely: float = 1.0
    """The share of its relevant moments whose times are right."""
    edge_scale: float = 0.5
    """Of the Student-t that the error of an edge follows, in seconds."""

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(Linear(**stored["relevance"]), stored["timely"], stored["edge_scale"])


@dataclass(frozen=True)
class Calibration:
    fitted_on: str
    confidence: Linear
    band_scale: Linear
    """The log of a boundary's scale, in clips."""
    saliency: Linear
    strangeness: Strangeness
    residuals: np.ndarray
    """(n, 2) for each held-out boundary: its error over its scale, and its degrees of freedom."""
    aleatoric_quantiles: np.ndarray
    probes: dict[str, np.ndarray]
    relevance: dict[str, Relevance] = field(default_factory=dict)
    """Of the network's candidates, for an index `WITH_CELLS` and one `WITHOUT_CELLS`."""
    verdicts: tuple[float, float] | None = None
    """The presence under which the verdict is "absent", and that from which it is "found"."""
    senses: dict[str, SenseWeights] = field(default_factory=dict)
    second_look: LookWeights | None = None
    factors: dict[float, float] = field(default_factory=dict, init=False, compare=False)
    """The conformal factor of each level that has been asked for."""

    def to_json(self) -> dict[str, Any]:
        stored = {name: asdict(getattr(self, name)) for name in _LINEAR} | {
            "fitted_on": self.fitted_on,
            "signs": {name: asdict(sign) for name, sign in self.strangeness.signs.items()},
            "relevance": {name: asdict(weights) for name, weights in self.relevance.items()},
            "verdicts": self.verdicts,
            "senses": {name: asdict(weights) for name, weights in self.senses.items()},
            "second_look": self.second_look and _given(asdict(self.second_look)),
        }
        return _given(stored)

    def to_tensors(self) -> dict[str, np.ndarray]:
        tensors = {name: getattr(self, name) for name in _ARRAYS}
        tensors["strangeness_quantiles"] = self.strangeness.quantiles
        return tensors | {f"probes.{name}": vectors for name, vectors in self.probes.items()}

    @classmethod
    def from_stored(cls, stored: dict[str, Any], tensors: dict[str, np.ndarray]) -> Self:
        parts: dict[str, Any] = {name: Linear(**stored[name]) for name in _LINEAR}
        parts |= {name: tensors[name] for name in _ARRAYS}
        signs = {name: Sign(**sign) for name, sign in stored["signs"].items()}
        look, verdicts = stored.get("second_look"), stored.get("verdicts")
        return cls(
            fitted_on=stored["fitted_on"],
            strangeness=Strangeness(signs, tensors["strangeness_quantiles"]),
            probes={
                key.removeprefix("probes."): x for key, x in tensors.items() if key.startswith("probes.")
            },
            relevance={
                name: Relevance(Linear(**x["best"]), Linear(**x["others"]))
                for name, x in stored.get("relevance", {}).items()
            },
            verdicts=tuple(verdicts) if verdicts else None,
            senses={name: SenseWeights.from_json(x) for name, x in stored.get("senses", {}).items()},
            second_look=LookWeights.from_json(look) if look else None,
            **parts,
        )


_LINEAR = ("confidence", "band_scale", "saliency")
_ARRAYS = ("residuals", "aleatoric_quantiles")


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def _soft_maximum(scales: Mapping[str, Sign], signs: Mapping[str, Any]) -> np.ndarray:
    """A soft maximum of the signs' standard scores. Each sign is a number, or an array by clip."""
    scores = [(signs[name] - scale.centre) / scale.deviation for name, scale in scales.items()]
    return np.logaddexp.reduce(3 * np.array(np.broadcast_arrays(*scores)), axis=0) / 3


def rank(values: Any, quantiles: np.ndarray) -> np.ndarray:
    """Histogram equalisation against stored quantiles. Past the last one it keeps rising, towards 1."""
    places = np.linspace(0, 0.99, len(quantiles))
    excess = np.maximum(values - quantiles[-1], 0) / max(float(quantiles[-1] - quantiles[0]), 1e-6)
    return np.interp(values, quantiles, places) + 0.01 * excess / (1 + excess)


def boundary_scales(
    cues: Sequence[Cues], signs: Cues, band_scale: Linear, strangeness: Strangeness
) -> np.ndarray:
    """(2,) in clips, before the conformal factor."""
    unfamiliar = max(float(strangeness(signs)) - WIDENING_FROM, 0) / (1 - WIDENING_FROM)
    return np.exp([band_scale(side) for side in cues]) * (1 + UNFAMILIAR_WIDENING * unfamiliar)
