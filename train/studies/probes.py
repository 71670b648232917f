"""What the studies measure on a trained network. Uncertainty is the evidential head's own, uncalibrated."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.inference import Prediction, predict

from ..data.annotations import Row
from ..data.corpus import Corpus
from ..evaluation.official import moment_ap, top_iou
from ..sampling.corruption import swap_words
from .runs import Arrays

KINDS = ("aleatoric", "epistemic")
NOISE = {"video": (0.0, 0.25, 0.5, 1.0, 2.0), "text": (0.0, 0.25, 0.5, 0.75, 1.0)}
"""The length of the Gaussian noise added to each unit frame; the share of the tokens that are replaced."""


def _by_row(
    describe: Callable[[Prediction, Row], dict[str, Any]],
    model: Checkpoint,
    corpus: Corpus,
    rows: Sequence[Row],
) -> Arrays:
    found = [describe(predict(model, corpus.index(row), corpus.text(row)), row) for row in rows]
    return {key: np.array([each[key] for each in found]) for key in found[0]}


def _at_best_clip(prediction: Prediction, name: str) -> np.ndarray:
    return getattr(prediction.scores, name)[prediction.scores.foreground.argmax()]


def answers(checkpoint: Checkpoint, corpus: Corpus, rows: Sequence[Row]) -> Arrays:
    """For each row: the best span, how right it is, and the uncertainty of the best clip."""

    def describe(prediction: Prediction, row: Row) -> dict[str, Any]:
        spans = prediction.benchmark_spans().tolist()
        return {
            "span": spans[0][:2],
            "iou": top_iou(spans[0], row.windows),
            "ap": moment_ap(spans, row.windows).mean(),
            "error": boundary_error(spans[0][:2], row),
        } | {kind: _at_best_clip(prediction, kind).mean() for kind in KINDS}

    return _by_row(describe, checkpoint, corpus, rows)


def boundary_error(span: Sequence[float], row: Row) -> float:
    """Seconds from the nearest true window, as the mean over the start and the end."""
    return float(np.abs(np.array(row.windows) - span).mean(1).min())


def evidence(checkpoint: Checkpoint, corpus: Corpus, rows: Sequence[Row]) -> Arrays:
    """For each row: the evidential head's own error at the best clip, and its evidence there."""

    def describe(prediction: Prediction, row: Row) -> dict[str, Any]:
        span = prediction.scores.foreground.argmax() + 0.5 + _at_best_clip(prediction, "gamma") * [-1, 1]
        error = boundary_error(span * corpus.clip_seconds, row)
        return {"error": error, "evidence": _at_best_clip(prediction, "evidence").mean()}

    return _by_row(describe, checkpoint, corpus, rows)


def noise(checkpoint: Checkpoint, corpus: Corpus, rows: Sequence[Row]) -> Arrays:
    """(levels, rows) epistemic uncertainty, for each modality. Every network meets the same noise."""
    found: dict[str, list[list[float]]] = {modality: [] for modality in NOISE}
    rng = np.random.default_rng(0)
    for row in rows:
        video, text, other = corpus.index(row), corpus.text(row), corpus.text(_elsewhere(row, rows, rng))
        frames, grain = map(checkpoint.normalise, (video.features, rng.standard_normal(video.features.shape)))
        order = rng.permutation(len(text.tokens))
        noisy = {
            "video": [(replace(video, features=frames + level * grain), text) for level in NOISE["video"]],
            "text": [(video, swap_words(text, other, order, share)) for share in NOISE["text"]],
        }
        for modality, levels in noisy.items():
            found[modality].append(
                [_at_best_clip(predict(checkpoint, *x), "epistemic").mean() for x in levels]
            )
    return {modality: np.array(values).T for modality, values in found.items()}


def _elsewhere(row: Row, rows: Sequence[Row], rng: np.random.Generator) -> Row:
    others = [other for other in rows if other.vid != row.vid] or rows
    return others[int(rng.integers(len(others)))]


def presence(checkpoint: Checkpoint, corpus: Corpus, rows: Sequence[Row]) -> Arrays:
    """For each row: its best foreground and saliency scores, and the presence logit."""

    def describe(prediction: Prediction, _: Row) -> dict[str, Any]:
        best = {name: getattr(prediction.scores, name).max() for name in ("foreground", "saliency")}
        return best | {"head": prediction.scores.presence or 0.0}

    return _by_row(describe, checkpoint, corpus, rows)


def saliencies(checkpoint: Checkpoint, corpus: Corpus, rows: Sequence[Row]) -> Arrays:
    """For each row: the deciles of its saliency, which the SVM baseline reads."""
    curves = (predict(checkpoint, corpus.index(row), corpus.text(row)).scores.saliency for row in rows)
    return {"saliency": np.array([np.quantile(curve, np.linspace(0, 1, 11)) for curve in curves])}
