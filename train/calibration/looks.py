"""Fit the few weights that join the second look to the quick answer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ddm_vtg.answers import Options, Question, look_cues, looks_at, part_cues
from ddm_vtg.errors import DataError
from ddm_vtg.query import Seen, normalise, things_in
from ddm_vtg.uncertainty import QUICK_ALONE, Linear, LookWeights

from ..data.annotations import Row
from ..evaluation.asking import Asker
from ..evaluation.cases import TWIN, is_relevant, is_wrong_part
from .regression import logistic

FOLDS = 5


class Looked(NamedTuple):
    row: Row
    presence: float
    relevant: bool
    """These two are of the quick answer's best moment."""
    parts: tuple[str, ...]
    looks: np.ndarray


def fit_second_look(rows: Sequence[Row], asker: Asker) -> LookWeights:
    if len({row.absent for row in rows}) < 2:
        raise DataError("Fitting the second look needs both true and absent queries.")
    looked = [_looked(row, asker) for row in tqdm(rows, "Looking", leave=False, delay=2, mininterval=5)]
    names = [each for each in looked if not things_in(normalise(each.row.query))]
    sentences = [each for each in looked if things_in(normalise(each.row.query))]
    return LookWeights(
        asker.grounder.senses.second_look.name,
        presence=_where_it_helps(sentences or names),
        of_names=_where_it_helps(names),
        part=_fit_part(sentences),
    )


def _looked(row: Row, asker: Asker) -> Looked:
    context, text = asker.grounder.context(asker.videos.of(row)), normalise(row.query)
    evidence = Question(context, Options()).ask(Seen(text))
    best = evidence.moments[0]
    return Looked(
        row,
        evidence.presence,
        is_relevant(best.span, best.peak, row.windows),
        *looks_at(context, evidence, text),
    )


def _where_it_helps(looked: Sequence[Looked]) -> Linear:
    """Weights that do no better than the quick answer on rows that they were not fitted on are dropped."""
    if len(looked) < FOLDS:
        return QUICK_ALONE

    def fitted(among: Sequence[Looked]) -> Linear:
        cues = [look_cues(each.presence, each.looks) for each in among]
        return logistic(cues, [each.relevant for each in among], prior=QUICK_ALONE)

    def loss(weights: Linear, among: Sequence[Looked]) -> float:
        logits = np.array([weights(look_cues(each.presence, each.looks)) for each in among])
        return float(np.logaddexp(0, np.where([each.relevant for each in among], -logits, logits)).sum())

    held_out = 0.0
    for fold in range(FOLDS):
        held_out += loss(fitted([x for n, x in enumerate(looked) if n % FOLDS != fold]), looked[fold::FOLDS])
    return fitted(looked) if held_out < loss(QUICK_ALONE, looked) else QUICK_ALONE


def _fit_part(looked: Sequence[Looked]) -> Linear | None:
    """Every part of a true sentence is there, and so is every part of a twin but the one that was changed."""
    if not any(each.row.kind == TWIN for each in looked):
        return None
    cues, there = [], []
    for each in (each for each in looked if each.row.kind == TWIN or each.relevant):
        cues += part_cues(each.looks)
        there += [not (each.row.absent and is_wrong_part(each.row, part)) for part in each.parts]
    return logistic(cues, there)
