"""The paper's Table 3, and the sweeps of its Figure 5."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from ..evaluation.official import recall_at_one
from ..recipes.recipe import flatten
from . import probes, stats
from .output import COLOURS, Result, mean_of
from .runs import Arrays, Runs
from .variants import COMPONENTS, FULL, REGULARISERS, by_seed

SWEEPS: dict[str, tuple[float, ...]] = {
    "loss.geom": (1e-3, 1e-2, 1e-1, 1),
    "loss.der": (1e-4, 1e-3, 1e-2, 1e-1),
    "reconstruction.epochs": (0, 16),
    "reconstruction.rate": (1e-5, 1e-4, 1e-3),
}
BALANCE_NOTE = (
    "Var is 100 times the variance of a query's epistemic rank over five levels of noise in that modality. "
    "Gap is the distance between the two."
)
CONSISTENCY_NOTE = (
    "Lower is better for EUCM and for mean risk, the area under the risk-coverage curve, where an answer "
    "with IoU under 0.5 is wrong."
)


def balance_columns(noise: Sequence[Arrays]) -> dict[str, str]:
    """Table 3a's measures, from each seed's `probes.noise`."""
    video, text = ([100 * stats.sensitivity(seed[kind]) for seed in noise] for kind in probes.NOISE)
    return {
        "Var video": mean_of(video, 2),
        "Var text": mean_of(text, 2),
        "Gap": mean_of(np.abs(np.subtract(video, text)).tolist(), 2),
    }


def consistency_columns(seeds: Sequence[Arrays], kind: str) -> dict[str, str]:
    """Table 3b's measures for one kind of uncertainty, from each seed's `probes.answers`."""
    return {
        "EUCM": mean_of([stats.eucm(seed["error"], seed[kind]) for seed in seeds], 3),
        "Entropy": mean_of([stats.spread_entropy(seed[kind]) for seed in seeds], 2),
        "Spearman": mean_of([stats.spearman(seed["error"], seed[kind]) for seed in seeds], 2),
        "Mean risk": mean_of([_risks(seed, kind).mean() for seed in seeds]),
    }


def _risks(answers: Arrays, kind: str) -> np.ndarray:
    return 100 * stats.risk_by_coverage(answers["iou"] < 0.5, answers[kind])


def components(runs: Runs) -> Result:
    rows = []
    for name, changes in COMPONENTS.items():
        answers = by_seed(runs, changes, probes.answers)
        rows.append(
            {"Model": name}
            | {f"R1@{t}": mean_of([recall_at_one(seed["iou"], t) for seed in answers]) for t in (0.5, 0.7)}
            | {"mAP": mean_of([seed["ap"].mean() for seed in answers])}
            | balance_columns(by_seed(runs, changes, probes.noise))
        )
    return Result(rows, f"Mean and standard deviation over {runs.seeds} seeds. {BALANCE_NOTE}")


def regularisers(runs: Runs) -> Result:
    rows = []
    figure = make_subplots(1, 2, shared_yaxes=True, subplot_titles=probes.KINDS)
    for column, kind in enumerate(probes.KINDS, 1):
        for colour, (name, changes) in zip(COLOURS, REGULARISERS.items(), strict=False):
            seeds = by_seed(runs, changes, probes.answers)
            recall = mean_of([recall_at_one(seed["iou"], 0.5) for seed in seeds])
            rows.append(
                {"Uncertainty": kind, "Regulariser": name, "R1@0.5": recall}
                | consistency_columns(seeds, kind)
            )
            risks = [_risks(seed, kind) for seed in seeds]
            coverage = 100 * np.arange(1, len(risks[0]) + 1) / len(risks[0])
            line = go.Scatter(x=coverage, y=np.mean(risks, 0), name=name, legendgroup=name, line_color=colour)
            figure.add_trace(line.update(showlegend=column == 1), 1, column)
    figure.update_xaxes(title="Answers kept, surest first (%)")
    figure.update_yaxes(title="Wrong among them (%)", col=1)
    note = f"Mean and standard deviation over {runs.seeds} seeds. {CONSISTENCY_NOTE}"
    return Result(rows, note, figure)


def sweeps(runs: Runs) -> Result:
    rows = []
    figure = make_subplots(2, len(SWEEPS), shared_yaxes=True, shared_xaxes=True)
    for column, (key, values) in enumerate(SWEEPS.items(), 1):
        tried = sorted({*values, flatten(runs.base)[key]})
        found = [by_seed(runs, {**FULL, key: value}, probes.answers, seeds=1)[0] for value in tried]
        maps = [each["ap"].mean() for each in found]
        ranks = [stats.spearman(each["error"], each["epistemic"]) for each in found]
        labels = [f"{value:g}" for value in tried]
        for label, score, rank in zip(labels, maps, ranks, strict=True):
            rows.append({"Setting": key, "Value": label, "mAP": f"{score:.1f}", "Spearman": f"{rank:.2f}"})
        for row, series in enumerate((maps, ranks), 1):
            figure.add_scatter(x=labels, y=series, line_color=COLOURS[0], row=row, col=column)
        figure.update_xaxes(title=key, row=2, col=column)
    figure.update_xaxes(type="category").update_layout(showlegend=False)
    figure.update_yaxes(title="mAP", row=1, col=1).update_yaxes(title="Spearman", row=2, col=1)
    note = "One seed. Spearman is between the boundary error and the epistemic uncertainty."
    return Result(rows, note, figure)
