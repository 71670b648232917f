"""The two uncertainties of an answer, and the warnings about unfamiliar footage and words."""

from dataclasses import dataclass

import numpy as np

from .calibration import Calibration, rank
from .familiarity import VideoSigns
from .measurements import MeasuredSpan, Measurements

SHORT_QUERY_ALLOWANCE = 0.6  # Deviations. One or two words are near empty ones, whatever they name.
UNCALIBRATED = (
    "This checkpoint is not calibrated, so its chances and bands promise nothing: "
    "run `ddm-vtg-train calibrate`."
)
NAMED_KINDS = {
    "animation": "The footage looks like animation or a game. The model learnt mostly from camera footage.",
    "thermal": "The footage looks like thermal footage, and the model learnt from ordinary light.",
}
UNFAMILIAR = "This is unfamiliar footage, unlike what the model learnt from."
FOOTAGE_WARNINGS = (*NAMED_KINDS.values(), UNFAMILIAR)
ABSTRACT = "The query names nothing visible: describe what is in the picture."


@dataclass(frozen=True)
class Doubts:
    """The network's two uncertainties, under the names that `Answer` has for them."""

    aleatoric: float
    epistemic: float
    curves: dict[str, np.ndarray]


def doubts_of(measured: Measurements, best: MeasuredSpan, calibration: Calibration | None) -> Doubts:
    """The curves are over the clips that the network was shown."""
    scores, step = measured.prediction.scores, measured.prediction.video.clip_seconds
    blur, doubt = np.sqrt(scores.aleatoric.mean(1)), np.sqrt(scores.epistemic.mean(1))
    aleatoric, epistemic = np.sqrt(best.head["aleatoric"].mean()), np.sqrt(best.head["epistemic"].mean())
    curves = {"head_aleatoric": blur * step, "head_epistemic": doubt * step}
    if calibration is None:
        aleatoric, epistemic, blur, doubt = map(np.tanh, (aleatoric, epistemic, blur, doubt))
    else:
        aleatoric = rank(aleatoric, calibration.aleatoric_quantiles)
        blur = rank(blur, calibration.aleatoric_quantiles)
        epistemic = calibration.strangeness(best.signs)
        doubt = calibration.strangeness(best.signs | measured.signs | {"head": doubt})
    curves |= {"aleatoric_curve": blur, "epistemic_curve": np.broadcast_to(doubt, blur.shape)}
    return Doubts(round(float(aleatoric), 4), round(float(epistemic), 4), curves)


def footage_warning(video: VideoSigns, calibration: Calibration) -> str:
    """One sentence if most of the video is unfamiliar, whatever is asked of it. Otherwise nothing."""
    signs, limits = video.typical, calibration.strangeness.signs
    raised = {name for name in signs.keys() & limits.keys() if signs[name] > limits[name].warn_above}
    # Snow and a dark room score high as thermal, but higher still as what they are.
    kinds = [name for name in NAMED_KINDS if name in raised and signs[name] > signs.get("camera", -1)]
    if kinds:
        return NAMED_KINDS[max(kinds, key=signs.__getitem__)]
    return UNFAMILIAR if raised - NAMED_KINDS.keys() else ""


def names_nothing(measured: Measurements, calibration: Calibration) -> bool:
    if (usual := calibration.strangeness.signs.get("empty")) is None:
        return False
    allowance = SHORT_QUERY_ALLOWANCE * usual.deviation if measured.words <= 2 else 0
    return measured.of_sentence["empty"] - allowance > usual.warn_above
