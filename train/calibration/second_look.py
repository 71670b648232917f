"""Fit the few weights that join the second look to presence and confidence."""

from collections.abc import Sequence

import numpy as np

from ddm_vtg.errors import DataError
from ddm_vtg.query import normalise, parts_of
from ddm_vtg.uncertainty import Calibration, Linear, LookWeights

from ..evaluation.cases import TWIN, Case, is_wrong_part
from .regression import logistic

KEPT = 0.945  # Of true queries.
MISSING_WEIGHT = 2.0  # Parts are named when a sentence is not found, and one is then missing more often.


def fit_second_look(cases: Sequence[Case], calibration: Calibration, verifier: str) -> LookWeights:
    true = np.array([not case.row.absent for case in cases])
    if true.all() or not true.any():
        raise DataError("Fitting the second look needs both true and absent queries.")
    measured = [case.measured for case in cases]
    cues = [m.look_cues(calibration.presence_logit(m)) for m in measured]
    presence = logistic(cues, true.tolist())
    needed = np.quantile(np.array([presence(each) for each in cues])[true], 1 - KEPT)

    shown = [
        (case, rank) for case in cases if case.row.windows for rank in {x.rank for x in case.measured.looks}
    ]
    confidence = logistic(
        [
            c.measured.look_cues(calibration.confidence(c.measured.spans[rank].confidence_cues), rank)
            for c, rank in shown
        ],
        [case.nearest(case.seconds(rank))[0] >= 0.5 for case, rank in shown],
    )
    return LookWeights(
        verifier, Linear(presence.weights, presence.bias - float(needed)), confidence, _fit_part(cases)
    )


def _fit_part(cases: Sequence[Case]) -> Linear | None:
    """Every part of a true sentence is there, and so is every part of a twin but the one that was changed."""
    if not any(case.row.kind == TWIN for case in cases):
        return None
    cues, there = [], []
    for case in (case for case in cases if case.row.kind == TWIN or case.row.windows):
        cues += case.measured.part_cues()
        there += [
            not (case.row.absent and is_wrong_part(case.row, x)) for x in parts_of(normalise(case.row.query))
        ]
    return logistic(cues, there, [1.0 if each else MISSING_WEIGHT for each in there])
