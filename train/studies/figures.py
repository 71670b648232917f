"""The paper's Figures 6, 7, 8, 11 and 12, each with the numbers that it shows."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale
from plotly.subplots import make_subplots
from scipy.stats import gaussian_kde

from ..data.annotations import Row
from ..data.corpus import Corpus
from . import probes, stats
from .output import COLOURS, Result, mean_of, plain
from .runs import Runs
from .variants import COMPONENTS, FULL, REGULARISERS, by_seed, trained

GRID = 5  # Cells along each of the start and the end, as shares of the video.
EXAMPLES = 10
DOTS = {"mode": "markers", "marker": {"size": 3, "opacity": 0.5, "color": COLOURS[0]}, "showlegend": False}


def noise(runs: Runs) -> Result:
    models = {"Baseline": COMPONENTS["Baseline"], "Full model": FULL}
    titles = [f"{model}, noise in the {modality}" for model in models for modality in probes.NOISE]
    figure = make_subplots(2, 2, subplot_titles=titles, shared_xaxes=True)
    rows = []
    for place, (model, changes) in enumerate(models.items(), 1):
        seeds = by_seed(runs, changes, probes.noise)
        for column, (modality, levels) in enumerate(probes.NOISE.items(), 1):
            row = {"Model": model, "Noise in": modality}
            logs = np.log10(seeds[0][modality])
            grid = np.linspace(logs.min(), logs.max(), 100)
            for number, colour in enumerate(sample_colorscale("Viridis", len(levels))):
                ranks = [stats.equalised(s[modality][number], s[modality][0]).mean() for s in seeds]
                row[f"Level {number}"] = mean_of(ranks, 2)
                if np.ptp(logs[number]):
                    curve = go.Scatter(x=grid, y=gaussian_kde(logs[number])(grid), line_color=colour)
                    curve.update(name=f"Level {number}", legendgroup=number, showlegend=place == column == 1)
                    figure.add_trace(curve, place, column)
            rows.append(row)
    figure.update_xaxes(title="log10 of the epistemic uncertainty", row=2).update_yaxes(
        title="Density", col=1
    )
    note = (
        "The mean rank of the epistemic uncertainty among clean queries: above 0.5, noise raised it. "
        f"Video noise has length {_listed(probes.NOISE['video'])} beside a unit frame. Text noise replaces "
        f"{_listed(probes.NOISE['text'])} of the tokens. The figure shows the first seed."
    )
    return Result(rows, note, figure)


def _listed(values: Sequence[float]) -> str:
    return ", ".join(f"{value:g}" for value in values)


def error(runs: Runs) -> Result:
    figure = make_subplots(2, 4, column_titles=list(REGULARISERS), shared_xaxes=True, shared_yaxes=True)
    rows = []
    for place, kind in enumerate(probes.KINDS, 1):
        for column, (name, changes) in enumerate(REGULARISERS.items(), 1):
            seeds = by_seed(runs, changes, probes.answers)
            x, y = stats.scaled(seeds[0]["error"]), stats.scaled(seeds[0][kind])
            figure.add_scatter(x=x, y=y, row=place, col=column, **DOTS)
            row = {"Uncertainty": kind, "Regulariser": name}
            for number, third in enumerate(("Smallest errors", "Middle", "Largest errors")):
                parts = [
                    (s[kind], np.array_split(np.argsort(s["error"], kind="stable"), 3)[number]) for s in seeds
                ]
                row[third] = mean_of([stats.equalised(all_[at], all_).mean() for all_, at in parts], 2)
            rows.append(row)
        figure.update_yaxes(title=f"Scaled {kind} uncertainty", row=place, col=1)
    figure.update_xaxes(title="Scaled error", row=2)
    note = "The uncertainty's mean rank in each third of the errors. The figure shows the first seed."
    return Result(rows, note, figure)


def epochs(runs: Runs) -> Result:
    history = {
        name: [trained(runs, changes, seed).by_epoch() for seed in range(runs.seeds)]
        for name, changes in list(REGULARISERS.items())[1:]
    }
    noted = list(history["Geom"][0])
    titles = {"column_titles": [f"Epoch {epoch}" for epoch in noted], "row_titles": list(history)}
    figure = make_subplots(len(history), max(len(noted), 1), shared_xaxes=True, shared_yaxes=True, **titles)
    rows = []
    for place, (name, seeds) in enumerate(history.items(), 1):
        row = {"Regulariser": name}
        for column, epoch in enumerate(noted, 1):
            pairs = [(seed[epoch]["error"], seed[epoch]["evidence"]) for seed in seeds]
            x, y = map(stats.scaled, pairs[0])
            figure.add_scatter(x=x, y=y, row=place, col=column, **DOTS)
            row[f"Epoch {epoch}"] = mean_of([stats.spearman(*pair) for pair in pairs], 2)
        rows.append(row)
    figure.update_xaxes(title="Scaled error", row=len(history)).update_yaxes(title="Scaled evidence", col=1)
    note = (
        "Spearman between the head's error and its evidence, after each epoch of stage 2. It is negative "
        "when right answers have more evidence. The figure shows the first seed."
    )
    return Result(rows, note, figure)


def temporal(runs: Runs) -> Result:
    corpus, train, val = runs.loaded
    counts = np.bincount([cell for row in train for cell in _cells(row, corpus)], minlength=GRID**2)
    cells = np.array([_cells(row, corpus)[0] for row in val])
    rare = counts[cells] <= np.quantile(counts[cells], 0.2)
    figure = make_subplots(1, 5, subplot_titles=["Training moments", *REGULARISERS], shared_yaxes=True)
    centres = (np.arange(GRID) + 0.5) / GRID

    def draw(values: np.ndarray, column: int, **style: object) -> None:
        figure.add_heatmap(z=values.reshape(GRID, GRID).T, x=centres, y=centres, row=1, col=column, **style)

    draw(np.where(counts, counts, np.nan), 1, colorscale="Greys", showscale=False, texttemplate="%{z}")
    rows = []
    for column, (name, changes) in enumerate(REGULARISERS.items(), 2):
        seeds = [seed["epistemic"] for seed in by_seed(runs, changes, probes.answers)]
        ranks = np.array([stats.equalised(values, values) for values in seeds])
        means = [ranks[:, cells == cell].mean() if cell in cells else np.nan for cell in range(GRID**2)]
        draw(np.array(means), column, coloraxis="coloraxis")
        rows.append(
            {
                "Regulariser": name,
                "Rank in rare places": mean_of(ranks[:, rare].mean(1).tolist(), 2),
                "Spearman with count": mean_of([stats.spearman(counts[cells], each) for each in ranks], 2),
            }
        )
    figure.update_layout(coloraxis={"colorscale": "Viridis", "colorbar_title": "Epistemic rank"}, height=400)
    figure.update_xaxes(title="Start").update_yaxes(title="End", col=1)
    note = (
        f"A moment's place is its start and its end, as shares of the video, on a {GRID} by {GRID} grid. "
        f"Rare places have the fewest training moments, and hold {rare.sum()} of {len(val)} val queries. "
        "If the head noticed them, its epistemic rank there would be above 0.5, and Spearman negative."
    )
    return Result(rows, note, figure)


def _cells(row: Row, corpus: Corpus) -> list[int]:
    places = np.minimum(np.array(row.windows) / corpus.index(row).duration * GRID, GRID - 1).astype(int)
    return (places @ [GRID, 1]).tolist()


def examples(runs: Runs) -> Result:
    _, _, val = runs.loaded
    [found] = by_seed(runs, FULL, probes.answers, seeds=1)
    ranks = {kind: stats.equalised(found[kind], found[kind]) for kind in probes.KINDS}
    order = np.argsort(ranks["aleatoric"], kind="stable")
    chosen = order[np.linspace(0, len(order) - 1, min(EXAMPLES, len(order))).round().astype(int)]
    figure, rows = go.Figure(), []
    for place, number in enumerate(chosen):
        row, span = val[number], found["span"][number]
        for side, (name, spans) in enumerate((("True", row.windows), ("Predicted", [span]))):
            starts, ends = np.array(spans).T
            bars = go.Bar(
                base=starts, x=ends - starts, y=[place + 0.3 * side - 0.15] * len(starts), width=0.3
            )
            bars.update(name=name, legendgroup=name, showlegend=not place, marker_color=COLOURS[side])
            figure.add_trace(bars.update(orientation="h"))
        rows.append(
            {
                "Query": row.query,
                "True (s)": ", ".join(f"{start:g}-{end:g}" for start, end in row.windows),
                "Predicted (s)": f"{span[0]:.1f}-{span[1]:.1f}",
                "IoU": f"{found['iou'][number]:.2f}",
            }
            | {f"{kind.title()} rank": f"{ranks[kind][number]:.2f}" for kind in probes.KINDS}
        )
    labels = [f"{plain(row['Query'][:60])} ({row['Aleatoric rank']})" for row in rows]
    figure.update_yaxes(tickvals=list(range(len(rows))), ticktext=labels, autorange="reversed")
    figure.update_layout(barmode="overlay", xaxis_title="Seconds", title="Surest first (aleatoric rank)")
    return Result(
        rows, "Evenly spaced in the order of aleatoric uncertainty, and not picked by result.", figure
    )
