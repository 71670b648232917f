"""Fit everything that turns a network's raw values into chances, bands, ranks and verdicts."""

import tomllib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ddm_vtg.backbones import unit
from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.errors import DataError
from ddm_vtg.senses import Finder
from ddm_vtg.uncertainty import (
    NO_SIGNS,
    OF_CELLS,
    PROBES,
    SIBLINGS,
    Calibration,
    Linear,
    Sign,
    Strangeness,
    boundary_scales,
)

from ..data.corpus import Corpus
from ..data.splits import FEWEST_QUERIES
from ..evaluation.cases import CAMERA_STYLES, Sentences
from .records import Detected, Record
from .regression import log_scale, logistic
from .relevance import fit_relevance, fit_verdicts

FOLDS = 5
PASSABLE = 0.35  # A later candidate of this worth is an occurrence, so its edges count too.
LEAST_ERROR = 0.1  # Clips. Many boundaries are exactly right, and their scale must not fall to nothing.
FALSE_ALARMS = 0.06  # The share of ordinary questions that may be warned about, over all signs.
LEAST_ALARM = {"footage": 1.5, "empty": 2.0}  # Deviations. A grey road, or one plain noun, stays under them.
ENOUGH_FOR_A_TAIL = 100
LEAST_POWERS = {"head": 0.2, "flatness": 0.1}  # So that bands follow both on footage unlike the labelled set.
WITHOUT_EDGES = ("slide shows", "misleading", "people's sentences", "folders")  # Their spans are trivial.


def calibrated(
    checkpoint: Checkpoint, corpus: Corpus, ask: Callable[[Finder], list[Record]], fitted_on: str
) -> Checkpoint:
    """`ask` gives the records of rows that the network did not train on."""
    probes = encode_probes(checkpoint, corpus)
    return fitted(checkpoint, ask(Finder(checkpoint, Sentences(corpus), probes=probes)), probes, fitted_on)


def fitted(
    checkpoint: Checkpoint, records: Sequence[Record], probes: dict[str, np.ndarray], fitted_on: str
) -> Checkpoint:
    best = min(record.weights for record in records)  # With cells, if any video had them.
    true = [x for x in records if x.row.windows and x.weights == best and x.kind not in WITHOUT_EDGES]
    single = [record for record in true if not record.row.parts]
    if len(single or true) < FEWEST_QUERIES:
        raise DataError(
            f"Calibration needs {FEWEST_QUERIES} labelled moments or more, not {len(single or true)}."
        )
    usual = [x for x in single if x.row.style in CAMERA_STYLES and x.kind == "clips"]
    usual = usual if len(usual) >= FEWEST_QUERIES else true
    strangeness, earlier = fit_signs([record.detected[0] for record in usual]), checkpoint.calibration
    band_scale, residuals = fit_bands(true, strangeness)
    relevance = fit_relevance(records, earlier.relevance if earlier else {})
    blur = [np.sqrt(record.detected[0].head["aleatoric"].mean()) for record in usual]
    calibration = Calibration(
        fitted_on=fitted_on,
        relevance=relevance,
        verdicts=fit_verdicts(records, relevance) or (earlier.verdicts if earlier else None),
        confidence=fit_confidence([each for record in true for each in record.detected]),
        band_scale=band_scale,
        saliency=logistic([record.saliency_cues for record in true], [record.inside for record in true]),
        strangeness=strangeness,
        residuals=residuals,
        aleatoric_quantiles=np.quantile(blur, np.linspace(0, 0.99, 100)),
        probes=probes,
        senses=earlier.senses if earlier else {},
    )
    return replace(checkpoint, calibration=calibration, older_verdict=None)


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


def fit_confidence(spans: Sequence[Detected]) -> Linear:
    """The same weights serve videos without cells, so they read none."""
    cues = [{name: x for name, x in span.cues.items() if name not in OF_CELLS} for span in spans]
    return logistic(cues, [span.overlap >= 0.5 for span in spans])


def fit_signs(spans: Sequence[Detected]) -> Strangeness:
    """Where each sign of strangeness lies on ordinary input. The head's own is the last resort."""
    names = [name for name in spans[0].signs if name not in NO_SIGNS] or ["head"]
    values = {name: np.array([span.signs[name] for span in spans]) for name in names}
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


def fit_bands(records: Sequence[Record], strangeness: Strangeness) -> tuple[Linear, np.ndarray]:
    """The scale is fitted on all of them. Each residual comes from a fit that left its own video out."""

    def counted(record: Record) -> list[Detected]:
        best, *others = record.detected
        likely = [each for each in others if each.cues["worth"] >= np.log(PASSABLE / (1 - PASSABLE))]
        return [each for each in (best, *likely) if each.overlap > 0]

    def scale_of(among: Sequence[Record]) -> Linear:
        spans = [span for record in among for span in counted(record)]
        cues = [side for span in spans for side in span.band_cues]
        return log_scale(cues, np.concatenate([span.errors for span in spans]) + LEAST_ERROR, LEAST_POWERS)

    records = [record for record in records if record.detected[0].overlap > 0]
    if not records:
        raise DataError("No span that the checkpoint finds overlaps its label: train it further first.")
    vids, residuals = sorted({record.row.vid for record in records}), []
    for fold in range(min(FOLDS, len(vids))):
        left_out = set(vids[fold::FOLDS])
        rest = [x for x in records if left_out.isdisjoint((x.row.vid, *x.row.videos))]
        scale = scale_of(rest or records)
        for best in (record.detected[0] for record in records if record.row.vid in left_out):
            ratios = best.errors / boundary_scales(best.band_cues, best.signs, scale, strangeness)
            residuals.append(np.stack([ratios, best.head["degrees"]], 1))
    return scale_of(records), np.concatenate(residuals).astype(np.float32)
