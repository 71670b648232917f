"""The only code that turns cues into chances. It does so with weights that `calibrate` fitted.

Where none were fitted, it makes a rough score in the same way, and says that it is not calibrated.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from ..backbones import SIGLIP_2
from ..checkpoint import Checkpoint, bundled
from ..index import VideoIndex
from ..results import Moment, Part, StudentT
from ..senses import Detection, Sensed
from ..uncertainty import (
    ABSTRACT,
    EDGE_DEGREES,
    UNCALIBRATED,
    Edge,
    Linear,
    Measurements,
    SenseWeights,
    doubts_of,
    edges_of,
    names_nothing,
    t_quantile,
)
from .evidence import Evidence, apart, at_most

GUESSES, LEAST_LISTED = 3, 0.05  # After so many moments, only those of this relevance are kept.
ROUGH_WEIGHTS = {
    "arrival": Linear({"size": 1.0, "there": 1.0, "lacking": -1.0}, -5.0),
    "state": Linear({"size": 50.0, "weaker": 89.0, "stronger": 173.0, "subject": 0.5}, -7.0),
    "region": Linear({"size": 1.0, "subject": 1.0, "bare": 1.0}, -3.0),
    "camera": Linear({"distance": 2.5, "subject": 1.0}, -3.7),
    "motion": Linear({"distance": 2.5, "subject": 1.0}, -3.7),
    "followed": Linear({"distance": 2.0, "subject": 1.0, "onward": 2.0, "turmoil": -1.0}, -3.5),
    "activity": Linear({"distance": 2.5, "subject": 1.0}, -3.7),
    "quotation": Linear({"match": 1.0, "exact": 1.0}, 0.0),
    "topic": Linear({"match": 1.0}, 0.0),
    "reading": Linear({"match": 1.0}, 0.0),
    "photo": Linear({"whole": 4.0, "cell": 17.0, "behind": -5.0}, -7.5),
    "examples": Linear({"cell": 15.0}, -7.5),
    "whole frames": Linear({"whole": 22.0}, -7.8),
    "scene": Linear({}, 3.0),
}
"""For a sense that no weights have been fitted for. They rank its moments, and promise nothing."""
MARKS = Linear({"right": 1.5, "wrong": -2.0}, 0.0)
"""What looking just like a marked moment adds to a logit. It is rough too."""
SUREST_QUICK = 6.0  # A logit counts for no more than this beside the second look.


@dataclass(frozen=True)
class Crowd:
    """All that is being searched. The more there is, the more chances there are of a look-alike."""

    scenes: float
    seconds: float


def weigh(sensed: Sensed, model: Checkpoint, video: VideoIndex, level: float, crowd: Crowd) -> Evidence:
    evidence = Evidence(source=sensed.source, notes=sensed.notes, may_miss=sensed.may_miss)
    if sensed.measured is not None:
        return _by_network(evidence, sensed, sensed.measured, model, video, level, crowd)
    if not sensed.detections:
        return evidence
    fitted = _fitted(model, sensed.weights)
    weights = fitted or SenseWeights(ROUGH_WEIGHTS[sensed.weights])
    scale = weights.edge_scale / video.clip_seconds
    edge = Edge(scale * float(t_quantile(EDGE_DEGREES, level)), scale, EDGE_DEGREES)
    logits = [weights.relevance(each.cues) for each in sensed.detections]
    moments = [
        _moment(detection, relevance, relevance * weights.timely, (edge, edge), video)
        for detection, relevance in _listed(sensed.detections, logits)
    ]
    return replace(evidence, moments=apart(moments), calibrated=fitted is not None)


def _network_logits(
    sensed: Sensed, measured: Measurements, model: Checkpoint, crowd: Crowd
) -> tuple[list[float], list[float]]:
    """For each detection: that it is relevant, and that its times are right if the thing is there."""
    calibration, every = model.calibration, [each.cues for each in sensed.detections]
    if calibration is None:
        return [_logit(measured.head_presence) + cues["runner_up"] for cues in every], [
            x["score"] for x in every
        ]
    timing = [calibration.confidence(cues) for cues in every]
    if (older := model.older_verdict) is not None:
        return older.relevance(measured, every, timing, crowd.scenes), timing
    return calibration.relevance[sensed.weights].logits(measured.best.cues, every, crowd.scenes), timing


def _by_network(
    evidence: Evidence,
    sensed: Sensed,
    measured: Measurements,
    model: Checkpoint,
    video: VideoIndex,
    level: float,
    crowd: Crowd,
) -> Evidence:
    calibration, scores = model.calibration, measured.prediction.scores
    logits, of_times = _network_logits(sensed, measured, model, crowd)
    timing = {each.candidate: x for each, x in zip(sensed.detections, of_times, strict=True)}
    listed, moments = _listed(sensed.detections, logits), []
    for detection, relevance in listed:
        edges = edges_of(
            measured.spans[detection.candidate], calibration, level, video.duration / video.clip_seconds
        )
        moments.append(_moment(detection, relevance, expit(timing[detection.candidate]), edges, video))

    def whole(curve: np.ndarray) -> np.ndarray:
        spread = np.zeros(len(video.features))
        spread[sensed.clips] = curve
        return spread

    doubts = doubts_of(measured, measured.spans[listed[0][0].candidate if listed else 0], calibration)
    doubts = replace(doubts, curves={name: whole(curve) for name, curve in doubts.curves.items()})
    evidence = replace(evidence, moments=apart(moments), doubts=doubts)
    if calibration is None:
        return replace(evidence, saliency=whole((scores.saliency + 1) / 2), calibrated=False).noted(
            UNCALIBRATED
        )
    evidence = replace(evidence, saliency=whole(expit(calibration.saliency(measured.saliency_cues))))
    return evidence.noted(ABSTRACT) if names_nothing(measured, calibration) else evidence


def _fitted(model: Checkpoint, name: str) -> SenseWeights | None:
    """They do not depend on the network, so a checkpoint for the same features borrows the bundled ones."""
    for checkpoint in (model, bundled()) if model.backbone == SIGLIP_2 else (model,):
        if checkpoint.calibration and name in checkpoint.calibration.senses:
            return checkpoint.calibration.senses[name]
    return None


def _listed(detections: Sequence[Detection], logits: Sequence[float]) -> list[tuple[Detection, float]]:
    """Each with its relevance, the highest first."""
    ranked = [
        (detections[n], float(expit(logits[n]))) for n in np.argsort(np.negative(logits), kind="stable")
    ]
    return ranked[:GUESSES] + [each for each in ranked[GUESSES:] if each[1] >= LEAST_LISTED]


def _moment(
    detection: Detection, relevance: float, confidence: float, edges: Sequence[Edge], video: VideoIndex
) -> Moment:
    step, times = video.clip_seconds, (float(detection.start), float(detection.end))
    bands, beliefs = [], []
    for time, edge in zip(times, edges, strict=True):
        low, high = round(time - edge.reach * step, 3), round(time + edge.reach * step, 3)
        bands.append((max(min(low, time), 0.0), min(max(high, time), video.duration)))
        beliefs.append(StudentT(time, edge.scale * step, edge.degrees))
    return Moment(
        *times,
        confidence=round(float(min(confidence, relevance)), 4),
        start_band=bands[0],
        end_band=bands[1],
        start_belief=beliefs[0],
        end_belief=beliefs[1],
        source=detection.source,
        line=detection.line,
        relevance=round(relevance, 4),
        peak=float(np.clip(round(detection.peak, 3), *times)),
        box=detection.box,
    )


def shifted(moment: Moment, logits: float) -> Moment:
    """With its relevance moved by so many logits. The chance of its times keeps its share of that."""
    relevance = float(expit(_logit(moment.relevance) + logits))
    confidence = relevance * moment.confidence / max(moment.relevance, 1e-4)
    return replace(moment, relevance=round(relevance, 4), confidence=round(confidence, 4))


def look_cues(presence: float, looks: np.ndarray) -> dict[str, float]:
    """`looks` is (frames, 1 + parts): the second look's scores for the sentence, and then for each part."""
    whole, parts = looks[:, 0], looks[:, 1:].max(0)
    return {
        "quick": min(_logit(presence), SUREST_QUICK),
        "best": whole.max(),
        "mean": whole.mean(),
        "weakest": min(*parts, SUREST_QUICK / 2),
        "parts": math.log(len(parts)),
    }


def part_cues(looks: np.ndarray) -> list[dict[str, float]]:
    whole, parts = looks[:, 0].max(), looks[:, 1:].max(0)
    return [{"own": own, "above": min(own - parts.min(), 2.0), "whole": whole} for own in parts]


def with_looks(
    evidence: Evidence, parts: Sequence[str], looks: np.ndarray, joining: Linear, of_part: Linear | None
) -> Evidence:
    """Every moment moves as the best one does, and none is likelier than the weakest of several parts."""
    after = joining(look_cues(evidence.presence, looks))
    moments = [shifted(moment, after - _logit(evidence.presence)) for moment in evidence.moments]
    chances = [moments[0].relevance]
    if len(parts) > 1:
        of_part = of_part or Linear({"own": 1.0}, 0.0)
        chances = [round(float(expit(of_part(cues))), 4) for cues in part_cues(looks)]
    moments = [at_most(moment, min(chances)) for moment in moments]
    return replace(evidence, moments=tuple(moments), parts=tuple(map(Part, parts, chances)), verified=True)


def _logit(chance: float) -> float:
    return float(logit(min(max(chance, 1e-4), 1 - 1e-4)))
