"""Figures for a set of answers. Shares are percentages; widths are seconds."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import rankdata, spearmanr

from ddm_vtg.backbones import unit
from ddm_vtg.results import Answer, Moment
from ddm_vtg.spans import iou
from ddm_vtg.uncertainty import Calibration

from .baselines import no_training_span
from .cases import TWIN, Case, is_wrong_part, originals
from .official import mean_iou, recall_at_one, rejection_accuracy, top_iou

Figures = dict[str, float]
Asked = Sequence[tuple[Case, Answer]]
BINS = 10
BLIND_SHARE = 0.3


def ask(cases: Sequence[Case], calibration: Calibration | None, level: float = 0.9) -> Asked:
    return [(case, case.answer(calibration, level)) for case in cases]


def on_labels_grid(asked: Asked) -> Asked:
    """With each edge on its nearest whole second, if all the labels are and some edge is not. Otherwise
    empty.

    Against such labels, an edge that is on its very frame scores worse than one that is not.
    """

    def whole(times: Iterable[float], duration: float) -> bool:
        return all(time % 1 == 0 or time > duration - 0.01 for time in times)

    def rounded(moments: tuple[Moment, ...], duration: float) -> tuple[Moment, ...]:
        ends = (m.end if m.end > duration - 0.01 else math.floor(m.end + 0.5) for m in moments)
        spans = (
            (min(math.floor(m.start + 0.5), math.ceil(end) - 1), end)
            for m, end in zip(moments, ends, strict=True)
        )
        return tuple(replace(m, start=start, end=end) for m, (start, end) in zip(moments, spans, strict=True))

    labels = all(whole(np.ravel(case.row.windows), case.video.duration) for case, _ in asked)
    if not labels or all(whole((m.start, m.end), x.duration) for _, x in asked for m in x.moments):
        return []
    return [
        (
            case,
            replace(
                x, moments=rounded(x.moments, x.duration), occurrences=rounded(x.occurrences, x.duration)
            ),
        )
        for case, x in asked
    ]


def overlap(case: Case, answer: Answer) -> float:
    return top_iou((answer.moments[0].start, answer.moments[0].end), case.row.windows)


def auroc(higher: Any, lower: Any) -> float:
    ranks = rankdata([*higher, *lower])[: len(higher)]
    return float((ranks.mean() - (len(higher) + 1) / 2) / len(lower))


def _recalls(ious: Sequence[float]) -> Figures:
    return {
        "R1@0.5": recall_at_one(ious, 0.5),
        "R1@0.7": recall_at_one(ious, 0.7),
        "mean IoU": mean_iou(ious),
    }


def accuracy(asked: Asked) -> Figures:
    """On the rows whose moments cover under 80% of the video."""
    asked = [(case, answer) for case, answer in asked if case.telling]
    if not asked:
        return {}
    ious = [overlap(*pair) for pair in asked]
    counted = recall_at_one(ious, 0.5, [answer.found for _, answer in asked])
    return {"rows": len(asked), **_recalls(ious), "R1@0.5 with rejections as misses": counted}


def no_training_accuracy(cases: Sequence[Case]) -> Figures:
    ious = []
    for case in cases:
        if case.telling and case.video.features.shape[1] == len(case.prediction.text.sentence):
            cosines = unit(case.video.features) @ unit(case.prediction.text.sentence)
            span = np.array(no_training_span(cosines)) * case.video.clip_seconds
            ious.append(top_iou(np.minimum(span, case.video.duration).tolist(), case.row.windows))
    return _recalls(ious) if ious else {}


def blind_accuracy(cases: Sequence[Case]) -> Figures:
    """Always the first three tenths, which ignores both the video and the query."""
    ious = [
        top_iou((0, BLIND_SHARE * case.video.duration), case.row.windows) for case in cases if case.telling
    ]
    return _recalls(ious) if ious else {}


def by_second(asked: Asked) -> Figures:
    """How well each curve ranks the clips inside a moment over the others: the mean AUROC of the queries."""
    curves: dict[str, list[float]] = {}
    for case, answer in asked:
        if case.row.windows and 0 < (inside := case.inside).sum() < len(inside):
            for name, curve in (("saliency", np.array(answer.saliency)), ("blind", -np.arange(len(inside)))):
                curves.setdefault(name, []).append(auroc(curve[inside], curve[~inside]))
    return {name: float(np.mean(values)) for name, values in curves.items()}


def occurrences(asked: Asked) -> Figures:
    """Against all true moments, each matched once at IoU 0.5."""
    right = listed = true = 0
    for case, answer in asked:
        spans = np.array([(m.start, m.end) for m in answer.occurrences]).reshape(-1, 2)
        if case.row.windows:
            right += int((iou(np.array(case.row.windows, float), spans) >= 0.5).any(1).sum())
            listed, true = listed + len(spans), true + len(case.row.windows)
    return (
        {"F1": 2 * right / (listed + true), "precision": right / listed, "recall": right / true}
        if listed
        else {}
    )


def bands(asked: Asked) -> Figures:
    """Over both boundaries of each best span that overlaps a true moment."""
    held, widths, errors = [], [], []
    for case, answer in asked:
        best = answer.moments[0]
        if case.row.windows and (nearest := case.nearest((best.start, best.end)))[0] > 0:
            true = np.minimum(nearest[1], answer.duration)  # A label's rounding can put it past the end.
            sides = zip((best.start, best.end), (best.start_band, best.end_band), true, strict=True)
            for edge, (low, high), truth in sides:
                held.append(low - 1e-3 <= truth <= high + 1e-3)
                widths.append(high - low)
                errors.append(round(abs(edge - truth), 3))
    if not held:
        return {}
    figures = {"boundaries": len(held), "cover": 100 * np.mean(held), "median width": np.median(widths)}
    if np.ptp(widths) and np.ptp(errors):
        figures["Spearman of width and error"] = spearmanr(widths, errors).statistic
        by_span = (np.reshape(values, (-1, 2)).sum(1).round(3) for values in (widths, errors))
        figures["the same by span"] = np.nan_to_num(spearmanr(*by_span).statistic)
    return {name: float(value) for name, value in figures.items()}


def chances(asked: Asked, every: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Each true query's confidence in its best span, or in `every` one that is listed, and whether it is
    right.
    """
    spans = [(case, m) for case, x in asked if case.row.windows for m in x.moments[: None if every else 1]]
    right = [top_iou((m.start, m.end), case.row.windows) >= 0.5 for case, m in spans]
    return np.array([m.confidence for _, m in spans]), np.array(right)


def reliability(claimed: np.ndarray, right: np.ndarray) -> np.ndarray:
    """(bins, 3) for each tenth that is not empty: the mean claim, the share right and the count."""
    bins = np.minimum((claimed * BINS).astype(int), BINS - 1)
    return np.array(
        [(claimed[bins == n].mean(), right[bins == n].mean(), sum(bins == n)) for n in np.unique(bins)]
    )


def calibration_error(claimed: np.ndarray, right: np.ndarray) -> float:
    means, shares, counts = reliability(claimed, right).T
    return float(np.average(np.abs(means - shares), weights=counts))


def confidence(asked: Asked, every: bool = False) -> Figures:
    claimed, right = chances(asked, every)
    if right.all() or not right.any():
        return {}
    return {
        "calibration error": calibration_error(claimed, right),
        "AUROC": auroc(claimed[right], claimed[~right]),
    }


def verdicts(cases: Sequence[Case], found: Sequence[bool]) -> Figures:
    figures: Figures = {}
    for name, joined in (("true kept", False), ("true kept on reels", True)):
        kept = [x for c, x in zip(cases, found, strict=True) if c.row.windows and bool(c.row.parts) == joined]
        if kept:
            figures[name] = 100 * float(np.mean(kept))
    rejected = rejection_accuracy(found, [case.row for case in cases])
    figures |= {f"{kind or 'absent'} rejected": share for kind, share in rejected.items()}
    right = sum(kept != case.row.absent for case, kept in zip(cases, found, strict=True))
    return figures | {"right": int(right), "of": len(cases)}


def twins(asked: Asked) -> Figures:
    """Sentences with one part changed, and the true ones that they were made from."""
    false = [(case, answer) for case, answer in asked if case.row.kind == TWIN]
    true = [
        x for (_, x), original in zip(asked, originals([case for case, _ in asked]), strict=True) if original
    ]
    if not false or not true:
        return {}
    named = [
        is_wrong_part(c.row, min(x.parts, key=lambda part: part.presence).text) for c, x in false if x.parts
    ]
    return {
        "rows": len(false),
        "rejected": 100 * float(np.mean([not answer.found for _, answer in false])),
        "originals kept": 100 * float(np.mean([answer.found for answer in true])),
        "AUROC": auroc([x.presence for x in true], [x.presence for _, x in false]),
    } | ({"the false part is the weakest": 100 * float(np.mean(named))} if named else {})


def _by_kind(
    cases: Sequence[Case], values: Sequence[float]
) -> Iterator[tuple[str, list[float], list[float]]]:
    """Each kind of absent query, after the true queries on videos of its own sort: single, or joined."""
    pairs = list(zip((case.row for case in cases), values, strict=True))
    for kind, joined in sorted({(row.kind, bool(row.parts)) for row, _ in pairs if row.absent}):
        alike = [(row, value) for row, value in pairs if bool(row.parts) == joined]
        if true := [value for row, value in alike if row.windows]:
            yield kind or "absent", true, [value for row, value in alike if row.absent and row.kind == kind]


def presence_aurocs(cases: Sequence[Case], values: Sequence[float]) -> Figures:
    return {kind: auroc(true, absent) for kind, true, absent in _by_kind(cases, values)}


def rejected_keeping(cases: Sequence[Case], values: Sequence[float], kept: float) -> Figures:
    """The share of each kind rejected by the threshold that keeps that share of the true queries."""
    return {
        kind: 100 * float(np.mean(np.array(absent) < np.quantile(true, 1 - kept)))
        for kind, true, absent in _by_kind(cases, values)
    }


def noticing(odd: Asked, usual: Asked) -> Figures:
    """How well `epistemic` tells odd input from ordinary input."""

    def head(asked: Asked) -> list[float]:
        return [float(case.measured.best.head["epistemic"].mean()) for case, _ in asked]

    return {
        "rows": len(odd),
        "AUROC": auroc([answer.epistemic for _, answer in odd], [answer.epistemic for _, answer in usual]),
        "AUROC, head alone": auroc(head(odd), head(usual)),
        "warned": warned(odd),
    }


def warned(asked: Asked) -> float:
    return 100 * float(np.mean([bool(answer.warnings) for _, answer in asked]))
