"""Queries that the video does not show: scores with and without training on them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from plotly.subplots import make_subplots

from ddm_vtg.errors import DataError

from ..data.annotations import Row, read_annotations
from ..evaluation.baselines import fitted_svm
from ..evaluation.metrics import auroc
from . import probes
from .output import COLOURS, Result, plain
from .runs import Runs
from .variants import FULL, trained

AWARE = {"model.presence": "sum", "absent.other_video": 0.2, "absent.cut_out": 0.2, "absent.far_topic": 0.1}
DETR = {
    "model.moment_queries": 10,
    "model.presence": "concat",
    "model.presence_clips": 0,
    "model.edges": False,
}
KEPT, FOLDS = 0.95, 5


def absent(runs: Runs) -> Result:
    """The absent queries are in the file beside the val file whose name ends in `_absent`."""
    corpus, _, true = runs.loaded
    val = Path(runs.base.data.val[0])
    path = runs.data / val.with_stem(f"{val.stem}_absent")
    # Joined videos are left out, as the true queries are on single videos.
    rows = [row for row in read_annotations(path) if row.absent and not row.parts]
    if not rows:
        raise DataError(f"{path} has no absent query on a single video.")
    corpus.prepare(rows)
    rows = [*true, *rows]
    kinds = np.array([(row.kind or "absent") if row.absent else "true" for row in rows])
    present = np.arange(len(rows)) < len(true)

    changes = {**FULL, **AWARE} | ({} if runs.base.absent.far_topics else {"absent.far_topic": 0})
    plain_run = trained(runs, FULL).measure(probes.presence, corpus, rows)
    aware = trained(runs, changes, name="with absent queries").measure(probes.presence, corpus, rows)
    detr = trained(runs, changes | DETR, name="with moment queries").measure(probes.presence, corpus, rows)
    deciles = trained(runs, FULL).measure(probes.saliencies, corpus, rows)["saliency"]
    usable = [row.kind != "plausible" for row in rows]
    scores = {
        "Never saw one: top saliency": plain_run["saliency"],
        "Never saw one: top foreground": plain_run["foreground"],
        "Never saw one: SVM on the saliency": svm_scores(deciles, rows, deciles, rows, usable),
        "Trained on them: top saliency": aware["saliency"],
        "Trained on them: top foreground": aware["foreground"],
        "Trained on them: presence head": aware["head"],
        "DETR-style, trained on them: presence head": detr["head"],
    }
    figure = make_subplots(3, 3, subplot_titles=list(scores))
    table = []
    for number, (name, values) in enumerate(scores.items()):
        line, threshold = {"Score": name}, np.quantile(values[present], 1 - KEPT)
        for order, kind in enumerate(dict.fromkeys(kinds.tolist())):
            chosen = kinds == kind
            style = {
                "marker_color": COLOURS[order % len(COLOURS)],
                "histnorm": "probability",
                "opacity": 0.55,
            }
            legend = {"name": plain(kind), "legendgroup": kind, "showlegend": not number}
            place = {"row": 1 + number // 3, "col": 1 + number % 3, "bingroup": str(number)}
            figure.add_histogram(x=values[chosen], **style, **legend, **place)
            if order:
                area = auroc(values[present], values[chosen])
                line[kind] = f"{area:.2f}, {100 * np.mean(values[chosen] < threshold):.0f}%"
        table.append(line)
    note = f"One seed. AUROC against true queries, and the share rejected with {KEPT:.0%} of true ones kept."
    return Result(table, note, figure.update_layout(barmode="overlay"))


def svm_scores(
    known_table: np.ndarray,
    known_rows: Sequence[Row],
    table: np.ndarray,
    rows: Sequence[Row],
    usable: Sequence[bool],
) -> np.ndarray:
    """A score for each of `rows`, which is above 0 if an SVM takes it for a true query.

    The SVM is fitted on the `usable` ones of `known_rows`. Each table has a line of inputs for each row.
    The videos are dealt into folds, so that no row is scored by an SVM that has seen its video.
    """
    vids = sorted({row.vid for row in rows})
    true, scores = np.array([not row.absent for row in known_rows]), np.zeros(len(rows))
    for fold in range(min(FOLDS, len(vids))):
        held_out = vids[fold::FOLDS]
        fitting = np.array(usable) & ~np.isin([row.vid for row in known_rows], held_out)
        if len(set(true[fitting])) == 2:
            scored = np.isin([row.vid for row in rows], held_out)
            scores[scored] = fitted_svm(known_table[fitting], true[fitting]).decision_function(table[scored])
    return scores
