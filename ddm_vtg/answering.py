"""From a reading to the answer that people see. Serving and evaluation both come through here."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from .calibration import Calibration, rank, t_quantile, widening
from .decoding import Guess
from .errors import DDMError
from .index import VideoIndex
from .reading import Reading
from .results import Answer, Moment, StudentT

STRICTNESS_LOGITS = 2.5  # How far strictness 1 moves the threshold.
LEAST_CONFIDENCE = 0.1  # Below this, a runner-up is not listed as a moment.
NEAREST_GUESSES = 3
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


def check_options(level: float, strictness: float) -> None:
    if not 0 < level < 1:
        raise DDMError(f"The bands' level must be between 0 and 1, such as 0.9, not {level}.")
    if not -1 <= strictness <= 1:
        raise DDMError(f"Strictness must be from -1 (loose) to 1 (strict), not {strictness}.")


def make_answer(
    query: str,
    video: VideoIndex,
    reading: Reading,
    calibration: Calibration | None,
    level: float = 0.9,
    strictness: float = 0.0,
    warnings: Sequence[str] = (),
) -> Answer:
    scores, best = reading.scores, reading.guesses[0]
    aleatoric_curve, epistemic_curve = np.sqrt(scores.aleatoric.mean(1)), np.sqrt(scores.epistemic.mean(1))
    head_curves = (aleatoric_curve * video.clip_seconds, epistemic_curve * video.clip_seconds)
    aleatoric, epistemic = (np.sqrt(reading.head(name, best).mean()) for name in ("aleatoric", "epistemic"))
    if calibration is None:
        presence = scores.foreground.max() if scores.presence is None else expit(scores.presence)
        saliency = (scores.saliency + 1) / 2
        aleatoric, epistemic, aleatoric_curve, epistemic_curve = map(
            np.tanh, (aleatoric, epistemic, aleatoric_curve, epistemic_curve)
        )
        factor, notes = 1.0, [UNCALIBRATED]
    else:
        presence = expit(calibration.presence_logit(reading.presence_cues(), reading.scenes))
        saliency = expit(calibration.saliency(saliency_cues(reading)))
        aleatoric, aleatoric_curve = (
            rank(x, calibration.aleatoric_quantiles) for x in (aleatoric, aleatoric_curve)
        )
        signs = reading.signs(best) | {"head": epistemic}
        epistemic = calibration.epistemic(signs)
        epistemic_curve = calibration.epistemic(signs | reading.footage_signs | {"head": epistemic_curve})
        factor, notes = calibration.band_factor(level), _strangeness_warnings(signs, calibration)

    presence, threshold = round(float(presence), 4), round(float(expit(STRICTNESS_LOGITS * strictness)), 4)
    moments = []
    ceiling = 1.0
    for number, guess in enumerate(reading.guesses):
        chance = (
            guess.score
            if calibration is None
            else expit(calibration.confidence(reading.confidence_cues(guess)))
        )
        ceiling = min(ceiling, float(chance))  # A later guess never claims more than an earlier one.
        if ceiling < LEAST_CONFIDENCE and number >= (1 if presence >= 0.5 else NEAREST_GUESSES):
            break
        scale = factor * boundary_scales(reading, guess, calibration)
        confidence = ceiling * min(1.0, 2 * presence)
        moments.append(_moment(guess, confidence, scale, reading.head("degrees", guess), level, video))
    return Answer(
        query=query,
        duration=video.duration,
        found=presence >= threshold,
        presence=presence,
        threshold=threshold,
        moments=tuple(moments),
        level=level,
        aleatoric=round(float(aleatoric), 4),
        epistemic=round(float(epistemic), 4),
        warnings=(*notes, *warnings, *video.warnings),
        clip_seconds=video.clip_seconds,
        saliency=_rounded(saliency),
        aleatoric_curve=_rounded(aleatoric_curve),
        epistemic_curve=_rounded(np.broadcast_to(epistemic_curve, saliency.shape)),
        head_aleatoric=_rounded(head_curves[0]),
        head_epistemic=_rounded(head_curves[1]),
        partial=video.partial,
        calibrated=calibration is not None,
    )


def saliency_cues(reading: Reading) -> dict[str, np.ndarray]:
    foreground = np.clip(reading.scores.foreground, 1e-4, 1 - 1e-4)
    return {"cosine": reading.scores.saliency, "foreground": np.log(foreground / (1 - foreground))}


def boundary_scales(reading: Reading, guess: Guess, calibration: Calibration | None) -> np.ndarray:
    """(2,) in clips, before the conformal factor."""
    if calibration is None:
        return reading.head("scale", guess)
    signs = reading.signs(guess) | {"head": np.sqrt(reading.head("epistemic", guess).mean())}
    scales = np.exp([calibration.band_scale(reading.band_cues(guess, side)) for side in (0, 1)])
    return scales * widening(float(calibration.epistemic(signs)))


def _moment(
    guess: Guess, confidence: float, scales: np.ndarray, degrees: np.ndarray, level: float, video: VideoIndex
) -> Moment:
    def seconds(clips: float) -> float:
        return min(round(max(float(clips), 0.0) * video.clip_seconds, 3), video.duration)

    bands, beliefs = [], []
    for centre, scale, freedom in zip((guess.start, guess.end), scales, degrees, strict=True):
        quantile = float(t_quantile(float(freedom), level))
        reach = (
            max(scale * quantile, NARROWEST) if math.isfinite(scale) else video.duration / video.clip_seconds
        )
        bands.append((seconds(centre - reach), seconds(centre + reach)))
        beliefs.append(
            StudentT(seconds(centre), float(reach / quantile * video.clip_seconds), float(freedom))
        )
    span = seconds(guess.start), seconds(guess.end)
    return Moment(*span, round(confidence, 4), bands[0], bands[1], beliefs[0], beliefs[1])


def _strangeness_warnings(signs: dict[str, float], calibration: Calibration) -> list[str]:
    """One warning at most for the footage, after its strongest sign, and one for the sentence."""
    raised = {
        name: (signs[name] - scale.centre) / scale.deviation
        for name, scale in calibration.signs.items()
        if signs[name] > scale.warn_above and name != "head"
    }
    warnings = [ABSTRACT] if raised.pop("empty", None) is not None else []
    if raised:
        warnings.insert(0, NAMED_KINDS.get(max(raised, key=raised.__getitem__), UNFAMILIAR))
    return warnings


def _rounded(values: np.ndarray) -> tuple[float, ...]:
    return tuple(values.astype(np.float64).round(4).tolist())
