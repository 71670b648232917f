"""Fit the chance that a moment shows what was asked, and where the verdicts begin."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from ddm_vtg.uncertainty import OF_CELLS, WITH_CELLS, WITHOUT_CELLS, Linear, Relevance

from .records import Cues, Record, kind_weights
from .regression import logistic, shifted

OF_THE_BEST = (
    *("peak", "best three", "steady", "brief", "written", "weakest thing", "presence", "inside", "worth"),
    *("cosine", "over sentences", "sibling", "generic", "common", "expected", "animation", "nearby"),
    *OF_CELLS,
)
OF_THE_OTHERS = (
    *("leading", "peak", "steady", "brief", "under the best", "length", "cosine", "over sentences", "behind"),
    *("best three", "inside", "worth", "support", "runner_up", "unlike", "nearby"),
    # These are for names alone. What shows only part of a sentence is still a good guess at it.
    *("a name's sibling", "a name's sibling in the cell"),
)
NETWORK_ALONE = Relevance(Linear({"presence": 1.0}, 0.0), Linear({"leading": 1.0, "runner_up": 1.0}, 0.0))
FRESH, REFITTED = 5.0, 25.0  # How firmly a fit keeps to the network alone, and to weights that were fitted.
EXAMPLES_A_CUE = 5
RIGHT = 0.92  # Of the held-out verdicts, so that nine in ten hold on others.
FEWEST_VERDICTS = 200  # With fewer, their shares are too noisy to set a bound by.


def fit_relevance(records: Sequence[Record], earlier: dict[str, Relevance]) -> dict[str, Relevance]:
    """A few rows of one's own move the `earlier` weights only a little."""
    fitted = dict(earlier)
    for name in sorted({record.weights for record in records}):
        own = [record for record in records if record.weights == name]
        fitted[name] = _fitted(own, earlier.get(name, NETWORK_ALONE), REFITTED if name in earlier else FRESH)
    return {name: fitted.get(name, next(iter(fitted.values()))) for name in (WITH_CELLS, WITHOUT_CELLS)}


def _fitted(records: Sequence[Record], prior: Relevance, firmness: float) -> Relevance:
    weights = kind_weights(records)
    cues = [_chosen(record.detected[0].cues, record.scenes, OF_THE_BEST) for record in records]
    best = _moved(prior.best, cues, [record.detected[0].relevant for record in records], weights, firmness)
    others, labels, counted = [], [], []
    for record, leading, weight in zip(records, map(best, cues), weights, strict=True):
        for each in record.detected[1:]:
            others.append(_chosen(each.cues | {"leading": leading}, record.scenes, OF_THE_OTHERS))
            labels.append(each.relevant)
            counted.append(weight)
    return Relevance(
        best, _moved(prior.others, others, labels, counted, firmness) if others else prior.others
    )


def _moved(
    prior: Linear, cues: list[Cues], labels: list[bool], weights: list[float], firmness: float
) -> Linear:
    """A cue that hardly varies among a few examples would get a weight that is wild on any other video."""
    if sum(weights) < EXAMPLES_A_CUE * len(cues[0]):
        return shifted(cues, labels, weights, prior)
    return logistic(cues, labels, weights, prior, firmness)


def _chosen(cues: Cues, scenes: float, names: Sequence[str]) -> Cues:
    every = Relevance.cues(cues, scenes)
    return {
        name: x for name, x in every.items() if name in ("crowd", "detail") or name.partition(",")[0] in names
    }


def presence_of(record: Record, relevance: dict[str, Relevance]) -> float:
    spans = [each.cues for each in record.detected]
    return float(expit(max(relevance[record.weights].logits(spans[0], spans, record.scenes))))


def fit_verdicts(records: Sequence[Record], relevance: dict[str, Relevance]) -> tuple[float, float] | None:
    """The bounds nearest to a half past which "absent" and "found" are right nine times in ten."""
    best = min(record.weights for record in records)  # With cells, if any video had them.
    # Nearly every video of a folder lacks the thing, which would make "absent" too easy.
    own = [record for record in records if record.weights == best and record.kind != "folders"]
    if len(own) < FEWEST_VERDICTS:
        return None
    presence = np.array([presence_of(record, relevance) for record in own])
    absent = np.array([record.row.absent for record in own])
    return round(1 - _least_sure(1 - presence, absent), 2), round(_least_sure(presence, ~absent), 2)


def _least_sure(chances: np.ndarray, right: np.ndarray) -> float:
    bounds = np.arange(0.5, 0.96, 0.01)
    return float(
        next((x for x in bounds if right[chances >= x].sum() >= RIGHT * (chances >= x).sum()), bounds[-1])
    )
