"""Fit everything that turns a network's raw values into chances, bands, ranks and verdicts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ddm_vtg.answering import boundary_scales, saliency_cues
from ddm_vtg.calibration import Calibration, Linear, Sign, strangeness
from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.errors import DataError
from ddm_vtg.familiarity import PROBES
from ddm_vtg.model.inputs import unit

from ..corpus import Corpus
from ..rows import Row
from .cases import Case, ordinary, read_cases
from .regression import log_scale, logistic
from .verdict import fit_verdict

FEWEST_QUERIES = 5  # Nine boundaries are the fewest that can carry a 90% band.
FOLDS = 5
GUESSES = 3  # Of each answer, for the confidence.
LEAST_ERROR = 0.1  # Clips. Many boundaries are exactly right, and their scale must not fall to nothing.
FALSE_ALARMS = 0.06  # The share of ordinary questions that may be warned about, over all signs.
LEAST_ALARM = {"footage": 1.5, "empty": 2.0}  # Deviations. A grey road, or one plain noun, stays under them.
ENOUGH_FOR_A_TAIL = 100
LEAST_POWERS = {"head": 0.2, "flatness": 0.1}  # So that bands follow both on footage unlike the labelled set.
QUANTILES = np.linspace(0, 0.99, 100)


def calibrate(checkpoint: Checkpoint, corpus: Corpus, rows: Sequence[Row], fitted_on: str) -> Checkpoint:
    """`rows` must be ones that the network did not train on."""
    rows = [row for row in rows if row.kind != "plausible"]  # Their wording alone gives them away.
    probes = encode_probes(checkpoint, corpus)
    cases = read_cases(checkpoint, corpus, rows, probes)
    true = [case for case in cases if case.row.windows]
    if len(true) < FEWEST_QUERIES:
        raise DataError(f"Calibration needs {FEWEST_QUERIES} labelled moments or more, not {len(true)}.")
    usual = ordinary(true) if len(ordinary(true)) >= FEWEST_QUERIES else true
    presence, thresholds = fit_verdict(
        cases, corpus, lambda made: read_cases(checkpoint, corpus, made, probes)
    )
    signs, strangeness_quantiles = fit_signs(usual)
    blur = [np.sqrt(case.reading.head("aleatoric", case.reading.guesses[0]).mean()) for case in usual]
    calibration = Calibration(
        fitted_on=fitted_on,
        presence=presence,
        thresholds=thresholds,
        confidence=fit_confidence(true),
        band_scale=Linear({}, 0.0),
        saliency=logistic([saliency_cues(case.reading) for case in true], [_inside(case) for case in true]),
        signs=signs,
        residuals=np.zeros((0, 2)),
        aleatoric_quantiles=np.quantile(blur, QUANTILES),
        strangeness_quantiles=strangeness_quantiles,
        probes=probes,
    )
    return replace(checkpoint, calibration=fit_bands(calibration, true, usual))


def encode_probes(checkpoint: Checkpoint, corpus: Corpus) -> dict[str, np.ndarray]:
    """Empty where frames and sentences do not come from one backbone that is at hand."""
    config = checkpoint.network.config
    if corpus.text_folder is not None or len(checkpoint.streams) > 1 or config.video_dim != config.text_dim:
        return {}
    corpus.sentences.prepare(text for texts in PROBES.values() for text in texts)
    return {
        kind: unit(np.stack([corpus.sentences.get(text).sentence for text in texts]))
        for kind, texts in PROBES.items()
    }


def fit_confidence(cases: Sequence[Case]) -> Linear:
    guesses = [(case, guess) for case in cases for guess in case.reading.guesses[:GUESSES]]
    return logistic(
        [case.reading.confidence_cues(guess) for case, guess in guesses],
        [case.nearest(case.span(guess))[0] >= 0.5 for case, guess in guesses],
    )


def fit_signs(cases: Sequence[Case]) -> tuple[dict[str, Sign], np.ndarray]:
    """Where each sign of strangeness lies on ordinary input. The head's own is the last resort."""
    rows = [case.reading.signs(case.reading.guesses[0]) for case in cases]
    if not rows[0]:
        rows = [{"head": np.sqrt(c.reading.head("epistemic", c.reading.guesses[0]).mean())} for c in cases]
    values = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    scales = {}
    for name, x in values.items():
        # Only the upper tail matters, and the signs are skewed in different ways.
        centre, high, limit = np.quantile(x, [0.75, 0.96, 1 - FALSE_ALARMS / len(values)]).tolist()
        deviation = max(high - centre, 0.3 * float(x.std()), 1e-4)
        limit = max(limit, centre + LEAST_ALARM.get(name, LEAST_ALARM["footage"]) * deviation)
        if len(x) < ENOUGH_FOR_A_TAIL:
            limit = max(limit, float(x.mean() + 2.5 * x.std()))
        scales[name] = Sign(centre, deviation, limit)
    return scales, np.quantile(strangeness(scales, values), QUANTILES)


def fit_bands(calibration: Calibration, cases: Sequence[Case], usual: Sequence[Case]) -> Calibration:
    """The scale is fitted on all cases. Each residual comes from a fit that left its own video out."""

    def errors(case: Case) -> np.ndarray:
        span = case.span(case.reading.guesses[0])
        return np.abs(span - case.nearest(span)[1]) / case.video.clip_seconds

    def overlapping(among: Sequence[Case]) -> list[Case]:
        return [case for case in among if case.nearest(case.span(case.reading.guesses[0]))[0] > 0]

    def fitted(among: Sequence[Case]) -> Calibration:
        cues = [case.reading.band_cues(case.reading.guesses[0], side) for case in among for side in (0, 1)]
        scale = log_scale(cues, np.concatenate([errors(case) for case in among]) + LEAST_ERROR, LEAST_POWERS)
        return replace(calibration, band_scale=scale)

    cases, usual = overlapping(cases), overlapping(usual)
    if not usual:
        raise DataError("No span that the checkpoint finds overlaps its label: train it further first.")
    vids = sorted({case.row.vid for case in usual})
    residuals = []
    for fold in range(min(FOLDS, len(vids))):
        left_out = set(vids[fold::FOLDS])
        rest = [case for case in cases if left_out.isdisjoint(case.row.clips or [case.row.vid])]
        partial = fitted(rest or cases)
        for case in (case for case in usual if case.row.vid in left_out):
            best = case.reading.guesses[0]
            ratios = errors(case) / boundary_scales(case.reading, best, partial)
            residuals.append(np.stack([ratios, case.reading.head("degrees", best)], 1))
    return replace(fitted(cases), residuals=np.concatenate(residuals).astype(np.float32))


def _inside(case: Case) -> np.ndarray:
    centres = (np.arange(len(case.video.features))[:, None] + 0.5) * case.video.clip_seconds
    starts, ends = np.array(case.row.windows).T
    return ((centres >= starts) & (centres < ends)).any(1)
