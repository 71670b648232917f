"""Fit everything that turns a network's raw values into chances, bands, ranks and verdicts."""

import tomllib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ddm_vtg.backbones import unit
from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.errors import DataError
from ddm_vtg.index import VideoIndex
from ddm_vtg.inference import predict
from ddm_vtg.uncertainty import (
    NO_SIGNS,
    PROBES,
    SIBLINGS,
    Calibration,
    Linear,
    Sign,
    Strangeness,
    VideoSigns,
    boundary_scales,
    measure,
)

from ..data.annotations import Row
from ..data.corpus import Corpus
from ..data.splits import FEWEST_QUERIES
from ..evaluation.cases import Case, ask_rows, ordinary
from ..sampling.batches import footage_of
from ..sampling.staging import Stage
from .regression import log_scale, logistic
from .verdict import fit_verdict

FOLDS = 5
CANDIDATES = 3  # Of each answer, for the confidence, and any later one that is worth at least LISTABLE.
LISTABLE, PASSABLE = 0.08, 0.35
PLAIN = 30  # Queries made from each general word.
STAGED = 0.25  # Takes that are staged, for each true query.
LEAST_ERROR = 0.1  # Clips. Many boundaries are exactly right, and their scale must not fall to nothing.
FALSE_ALARMS = 0.06  # The share of ordinary questions that may be warned about, over all signs.
LEAST_ALARM = {"footage": 1.5, "empty": 2.0}  # Deviations. A grey road, or one plain noun, stays under them.
ENOUGH_FOR_A_TAIL = 100
LEAST_POWERS = {"head": 0.2, "flatness": 0.1}  # So that bands follow both on footage unlike the labelled set.


def calibrated(checkpoint: Checkpoint, corpus: Corpus, rows: Sequence[Row], fitted_on: str) -> Checkpoint:
    """`rows` must be ones that the network did not train on."""
    rows = [row for row in rows if row.kind != "plausible"]  # Their wording alone gives them away.
    probes = encode_probes(checkpoint, corpus)
    cases = ask_rows(checkpoint, corpus, rows, probes)
    true = [case for case in cases if case.row.windows]
    if len(true) < FEWEST_QUERIES:
        raise DataError(f"Calibration needs {FEWEST_QUERIES} labelled moments or more, not {len(true)}.")
    usual = ordinary(true) if len(ordinary(true)) >= FEWEST_QUERIES else true
    whole = [case.row for case in true if not case.row.parts]
    stage = Stage(whole, partial(footage_of, corpus=corpus), corpus.sentences.get if probes else None)
    plain = [
        replace(row, query=words[n % len(words)], windows=row.windows if among is showing else ())
        for words, showing, others in stage.general
        for among in (showing, others[::-1])
        for n, row in enumerate(among[: min(PLAIN, len(showing))])
    ]
    presence, wording, thresholds = fit_verdict(
        cases, corpus, lambda made: ask_rows(checkpoint, corpus, made, probes), plain
    )
    strangeness = fit_signs(usual)
    staged = staged_cases(checkpoint, corpus, stage, probes)
    band_scale, residuals = fit_bands(true, usual, strangeness, staged)
    blur = [np.sqrt(case.measured.best.head["aleatoric"].mean()) for case in usual]
    calibration = Calibration(
        fitted_on=fitted_on,
        presence=presence,
        thresholds=thresholds,
        confidence=fit_confidence(true + staged),
        band_scale=band_scale,
        saliency=logistic([case.measured.saliency_cues for case in true], [case.inside for case in true]),
        strangeness=strangeness,
        residuals=residuals,
        aleatoric_quantiles=np.quantile(blur, np.linspace(0, 0.99, 100)),
        probes=probes,
        wording=wording,
    )
    return replace(checkpoint, calibration=calibration)


def encode_probes(checkpoint: Checkpoint, corpus: Corpus) -> dict[str, np.ndarray]:
    """Empty where frames and sentences do not come from one backbone that is at hand."""
    config = checkpoint.network.config
    if corpus.text_folder is not None or len(checkpoint.streams) > 1 or config.video_dim != config.text_dim:
        return {}
    siblings = tomllib.loads(Path(__file__).with_name("siblings.toml").read_text("utf-8"))
    probes = PROBES | {SIBLINGS + kind: tuple(words.split()) for kind, words in siblings.items()}
    corpus.sentences.prepare(text for texts in probes.values() for text in texts)
    return {
        kind: unit(np.stack([corpus.sentences.get(text).sentence for text in texts]))
        for kind, texts in probes.items()
    }


def staged_cases(
    checkpoint: Checkpoint, corpus: Corpus, stage: Stage, probes: dict[str, np.ndarray]
) -> list[Case]:
    """Long takes in which a moment returns, as few labelled sets have them."""
    rows, rng = [row for own in stage.by_video.values() for row in own], np.random.default_rng(0)
    step, cases = corpus.clip_seconds, []
    if not checkpoint.tuning.by_chance or not probes or len(stage.by_video) < 2:
        return []

    def other(vid: str) -> np.ndarray | None:
        row = rows[rng.integers(len(rows))]
        return None if row.vid == vid else stage.footage(row).frames

    for row in (rows[n] for n in rng.permutation(len(rows))[: round(STAGED * len(rows))]):
        length = int(rng.integers(30, 180))
        if stage.general and rng.random() < 0.5:
            query, footage = stage.plain_word(length, rng)
        else:
            query, footage = row.query, stage.returning(row, partial(other, row.vid), length, rng)
        row = replace(row, query=query, windows=tuple(map(tuple, (footage.windows * step).tolist())))
        video = VideoIndex(footage.frames, len(footage.frames) * step, checkpoint.backbone, step)
        prediction = predict(checkpoint, video, corpus.text(row))
        cases.append(
            Case(row, measure(checkpoint, prediction, VideoSigns.of(checkpoint, video, probes), probes))
        )
    return cases


def fit_confidence(cases: Sequence[Case]) -> Linear:
    spans = [
        (case, rank, span)
        for case in cases
        for rank, span in enumerate(case.measured.spans)
        if rank < CANDIDATES or span.candidate.worth >= LISTABLE
    ]
    right = [case.nearest(case.seconds(rank))[0] >= 0.5 for case, rank, _ in spans]
    return logistic([span.confidence_cues for *_, span in spans], right)


def fit_signs(cases: Sequence[Case]) -> Strangeness:
    """Where each sign of strangeness lies on ordinary input. The head's own is the last resort."""
    names = [name for name in cases[0].measured.best.signs if name not in NO_SIGNS] or ["head"]
    values = {name: np.array([case.measured.best.signs[name] for case in cases]) for name in names}
    scales = {}
    for name, x in values.items():
        # Only the upper tail matters, and the signs are skewed in different ways.
        centre, high, limit = np.quantile(x, [0.75, 0.96, 1 - FALSE_ALARMS / len(values)]).tolist()
        deviation = max(high - centre, 0.3 * float(x.std()), 1e-4)
        limit = max(limit, centre + LEAST_ALARM.get(name, LEAST_ALARM["footage"]) * deviation)
        if len(x) < ENOUGH_FOR_A_TAIL:
            limit = max(limit, float(x.mean() + 2.5 * x.std()))
        scales[name] = Sign(centre, deviation, limit)
    return Strangeness.among(scales, values)


def fit_bands(
    cases: Sequence[Case], usual: Sequence[Case], strangeness: Strangeness, staged: Sequence[Case] = ()
) -> tuple[Linear, np.ndarray]:
    """The scale is fitted on all cases. Each residual comes from a fit that left its own video out."""

    def errors(case: Case, rank: int = 0) -> np.ndarray:
        span = case.seconds(rank)
        return np.abs(span - case.nearest(span)[1]) / case.video.clip_seconds

    def overlapping(among: Sequence[Case]) -> list[Case]:
        return [case for case in among if case.nearest(case.seconds())[0] > 0]

    def fitted(among: Sequence[Case]) -> Linear:
        spans = [(case, 0) for case in among] + returns
        cues = [side for case, rank in spans for side in case.measured.spans[rank].band_cues]
        return log_scale(cues, np.concatenate([errors(*span) for span in spans]) + LEAST_ERROR, LEAST_POWERS)

    returns = [
        (case, rank)
        for case in staged
        for rank, span in enumerate(case.measured.spans)
        if span.candidate.worth >= PASSABLE and case.nearest(case.seconds(rank))[0] > 0
    ]
    cases, usual = overlapping(cases), overlapping(usual)
    if not usual:
        raise DataError("No span that the checkpoint finds overlaps its label: train it further first.")
    vids = sorted({case.row.vid for case in usual})
    residuals = []
    for fold in range(min(FOLDS, len(vids))):
        left_out = set(vids[fold::FOLDS])
        rest = [case for case in cases if left_out.isdisjoint(case.row.videos)]
        scale = fitted(rest or cases)
        for case in (case for case in usual if case.row.vid in left_out):
            ratios = errors(case) / boundary_scales(case.measured.best, scale, strangeness)
            residuals.append(np.stack([ratios, case.measured.best.head["degrees"]], 1))
    return fitted(cases), np.concatenate(residuals).astype(np.float32)
