"""The paper's Table 3 on Charades-STA."""

from collections.abc import Sequence

import numpy as np

from ...evaluation.official import mean_iou, recall_at_one
from .. import probes
from ..output import Result, mean_of
from ..runs import Changes
from ..tables import BALANCE_NOTE, CONSISTENCY_NOTE, balance_columns, consistency_columns
from ..variants import COMPONENTS, FULL, REGULARISERS
from . import controls
from .benchmark import Benchmark

MODELS: dict[str, Changes] = {
    "Baseline": COMPONENTS["Baseline"],
    "+ RFF blocks": COMPONENTS["+ RFF blocks"],
    "+ query reconstruction": COMPONENTS["+ query reconstruction"],
    "+ Geom (full model)": FULL,
    "Full, likelihood only": REGULARISERS["Likelihood only"],
    "Full, no evidential loss": REGULARISERS["No evidential loss"],
}
BLIND_MODELS = {
    "Blind: position alone": controls.guess_from_position,
    "Blind: position and sentence": controls.guess_from_sentence,
}


def charades(benchmark: Benchmark) -> Result:
    corpus, rows, train = benchmark.corpus, benchmark.rows, benchmark.split["train"]
    blinded, shifted = controls.blinded(rows, corpus), controls.shifted(rows, corpus)
    table = []
    for name, guess in BLIND_MODELS.items():
        overlaps = [[guess(train, asked, corpus)] for asked in (rows, blinded, shifted)]
        table.append({"Model": name} | _accuracy_columns(*overlaps))
    for name, changes in MODELS.items():
        runs = benchmark.trained(changes)
        overlaps = [
            [run.measure(probes.answers, corpus, asked)["iou"] for run in runs]
            for asked in (rows, blinded, shifted)
        ]
        table.append({"Model": name} | _accuracy_columns(*overlaps))
    note = (
        f"{benchmark.conditions()} Blinded is R1@0.5 with another video's frames in place of the right ones. "
        "Shifted is R1@0.5 with each video rotated, so that its moment lies at a random place. "
        "These figures do not compare with published ones, which use other splits and features."
    )
    return Result(table, note)


def _accuracy_columns(
    plain: Sequence[np.ndarray], blinded: Sequence[np.ndarray], shifted: Sequence[np.ndarray]
) -> dict[str, str]:
    """Each argument holds the queries' IoUs for each seed."""
    return {
        "R1@0.5": mean_of([recall_at_one(seed, 0.5) for seed in plain]),
        "R1@0.7": mean_of([recall_at_one(seed, 0.7) for seed in plain]),
        "mIoU": mean_of([mean_iou(seed) for seed in plain]),
        "Blinded": mean_of([recall_at_one(seed, 0.5) for seed in blinded]),
        "Shifted": mean_of([recall_at_one(seed, 0.5) for seed in shifted]),
    }


def charades_uncertainty(benchmark: Benchmark) -> Result:
    corpus, rows = benchmark.corpus, benchmark.rows
    table = []
    for name, changes in MODELS.items():
        runs = benchmark.trained(changes)
        answers = [run.measure(probes.answers, corpus, rows) for run in runs]
        noise = [run.measure(probes.noise, corpus, rows) for run in runs]
        table.append({"Model": name} | consistency_columns(answers, "epistemic") | balance_columns(noise))
    note = f"{benchmark.conditions()} The uncertainty is the epistemic one. {CONSISTENCY_NOTE} {BALANCE_NOTE}"
    return Result(table, note)
