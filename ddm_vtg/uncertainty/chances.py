"""From measurements to chances, bands and ranks. Without a calibration, these are the head's own values."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from .calibration import Calibration, LookWeights, boundary_scales, conformal_factor, rank, t_quantile
from .measurements import Measurements

SHORT_QUERY_ALLOWANCE = 0.6  # Deviations. One or two words are near empty ones, whatever they name.
NARROWEST = 0.5  # Half a band, in clips: a boundary may lie anywhere between two frames that were read.
UNCALIBRATED = (
    "This checkpoint is not calibrated, so its chances and bands promise nothing: "
    "run `ddm-vtg-train calibrate`."
)
NAMED_KINDS = {
    "animation": "The footage looks like animation or a game, and the model learnt from camera footage.",
    "thermal": "The footage looks like thermal footage, and the model learnt from ordinary light.",
}
UNFAMILIAR = "This is unfamiliar footage, unlike what the model learnt from."
ABSTRACT = "The query names nothing visible: describe what is in the picture."


class Edge(NamedTuple):
    """In clips. Its band is `reach` either way: the central interval of a Student-t."""

    place: float
    reach: float
    scale: float
    degrees: float


@dataclass(frozen=True)
class Chances:
    measured: Measurements
    calibration: Calibration | None
    level: float = 0.9

    @property
    def look(self) -> LookWeights | None:
        return self.calibration.second_look if self.calibration and self.measured.looks else None

    def presence(self) -> float:
        if self.calibration is None:
            return round(self.measured.head_presence, 4)
        logit = self.calibration.presence_logit(self.measured)
        return round(
            float(expit(self.look.presence(self.measured.look_cues(logit)) if self.look else logit)), 4
        )

    def parts(self) -> list[float]:
        part = self.look and self.look.part
        return [round(float(expit(part(x) if part else x["own"])), 4) for x in self.measured.part_cues()]

    def ranked(self) -> list[tuple[int, float]]:
        """Each candidate's number and its chance, if the thing is there. A later one never claims more."""
        chances = [(number, self._chance(number)) for number in range(len(self.measured.spans))]
        if self.measured.prediction.tuning.by_chance:
            chances[1:] = sorted(chances[1:], key=lambda each: -each[1])
        ceilings = np.minimum.accumulate([chance for _, chance in chances]).tolist()
        return [(number, ceiling) for (number, _), ceiling in zip(chances, ceilings, strict=True)]

    def edges(self, number: int) -> tuple[Edge, Edge]:
        span, video = self.measured.spans[number], self.measured.prediction.video
        scales = span.head["scale"]
        if (calibration := self.calibration) is not None:
            scales = self._factor * boundary_scales(span, calibration.band_scale, calibration.strangeness)

        def edge(place: float, scale: float, degrees: float) -> Edge:
            quantile = float(t_quantile(float(degrees), self.level))
            reach = (
                max(scale * quantile, NARROWEST)
                if math.isfinite(scale)
                else video.duration / video.clip_seconds
            )
            return Edge(place, float(reach), float(reach / quantile), float(degrees))

        start, end = map(edge, (span.candidate.start, span.candidate.end), scales, span.head["degrees"])
        return start, end

    def saliency(self) -> np.ndarray:
        if self.calibration is None:
            return (self.measured.prediction.scores.saliency + 1) / 2
        return expit(self.calibration.saliency(self.measured.saliency_cues))

    def uncertainties(self) -> tuple[float, float, dict[str, np.ndarray]]:
        """Aleatoric and epistemic at the best candidate, and the four curves that `Answer` has of them."""
        prediction, best, calibration = self.measured.prediction, self.measured.best, self.calibration
        blur, doubt = (np.sqrt(x.mean(1)) for x in (prediction.scores.aleatoric, prediction.scores.epistemic))
        aleatoric, epistemic = (np.sqrt(best.head[name].mean()) for name in ("aleatoric", "epistemic"))
        step = prediction.video.clip_seconds
        curves = {"head_aleatoric": blur * step, "head_epistemic": doubt * step}
        if calibration is None:
            aleatoric, epistemic, blur, doubt = map(np.tanh, (aleatoric, epistemic, blur, doubt))
        else:
            aleatoric, blur = (rank(x, calibration.aleatoric_quantiles) for x in (aleatoric, blur))
            epistemic = calibration.strangeness(best.signs)
            doubt = calibration.strangeness(best.signs | self.measured.video.by_clip | {"head": doubt})
        curves |= {"aleatoric_curve": blur, "epistemic_curve": np.broadcast_to(doubt, blur.shape)}
        return round(float(aleatoric), 4), round(float(epistemic), 4), curves

    def warnings(self) -> tuple[str, str]:
        """The one about the footage, and the one about the sentence or the checkpoint.

        Either may be empty.
        """
        return ("", UNCALIBRATED) if self.calibration is None else _warnings(self.measured, self.calibration)

    @cached_property
    def _factor(self) -> float:
        return conformal_factor(self.calibration.residuals, self.level) if self.calibration else 1.0

    def _chance(self, number: int) -> float:
        span = self.measured.spans[number]
        if self.calibration is None:
            return min(span.candidate.score, 1.0)
        logit = self.calibration.confidence(span.confidence_cues)
        if self.look and any(each.rank == number for each in self.measured.looks):
            logit = self.look.confidence(self.measured.look_cues(logit, number))
        return float(expit(logit))


def _warnings(measured: Measurements, calibration: Calibration) -> tuple[str, str]:
    signs, words = dict(measured.best.signs), "".join(measured.prediction.text.pieces).split()
    if len(words) <= 2 and (empty := calibration.strangeness.signs.get("empty")):
        signs["empty"] -= SHORT_QUERY_ALLOWANCE * empty.deviation
    raised = {
        name: (signs[name] - scale.centre) / scale.deviation
        for name, scale in calibration.strangeness.signs.items()
        if signs[name] > scale.warn_above and name != "head"
    }
    abstract, kind = raised.pop("empty", None) is not None, max(raised, key=raised.__getitem__, default="")
    if "camera" in signs:  # Snow and a dark room score high as thermal, but higher still as what they are.
        sure = [name for name in NAMED_KINDS if name in raised and signs[name] > signs["camera"]]
        raised = {name: x for name, x in raised.items() if name not in NAMED_KINDS}
        kind = max(sure, key=signs.__getitem__) if sure else "unfamiliar" * bool(raised)
    return kind and NAMED_KINDS.get(kind, UNFAMILIAR), ABSTRACT * abstract
