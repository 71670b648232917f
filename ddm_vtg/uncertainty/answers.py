"""From measurements to the answer that people see. Serving and evaluation both come through here."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import expit

from ..arguments import number
from ..errors import DDMError
from ..index import VideoIndex, to_shots
from ..results import Answer, Moment, StudentT
from .calibration import Calibration, boundary_scales, conformal_factor, rank, t_quantile
from .measurements import MeasuredSpan, Measurements
from .occurrences import find_occurrences

STRICTNESS_LOGITS = 2.5  # How far strictness 1 moves the threshold.
LEAST_CONFIDENCE = 0.1  # Below this, a runner-up is not listed as a moment.
NEAREST_GUESSES = 3
LEAST_SHARE = 1e-12  # A level nearer to 0 or 1 is lost in rounding.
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


def threshold_at(strictness: float) -> float:
    return round(float(expit(STRICTNESS_LOGITS * strictness)), 4)


def check_options(level: float, strictness: float) -> tuple[float, float]:
    level, strictness = number("level", level), number("strictness", strictness)
    if not LEAST_SHARE <= level <= 1 - LEAST_SHARE:
        raise DDMError(f"The bands' level must be between 0 and 1, such as 0.9, not {level}.")
    if not -1 <= strictness <= 1:
        raise DDMError(f"Strictness must be from -1 (loose) to 1 (strict), not {strictness}.")
    return level, strictness


def make_answer(
    query: str,
    measured: Measurements,
    calibration: Calibration | None,
    level: float = 0.9,
    strictness: float = 0.0,
    warnings: Sequence[str] = (),
) -> Answer:
    """A `strictness` of minus infinity finds anything, and so lists the occurrences of what is not found."""
    video, scores, best = measured.prediction.video, measured.prediction.scores, measured.best
    aleatoric_curve, epistemic_curve = np.sqrt(scores.aleatoric.mean(1)), np.sqrt(scores.epistemic.mean(1))
    head_curves = (aleatoric_curve * video.clip_seconds, epistemic_curve * video.clip_seconds)
    aleatoric, epistemic = (np.sqrt(best.head[name].mean()) for name in ("aleatoric", "epistemic"))
    look = calibration.second_look if calibration and measured.looks else None
    if calibration is None:
        presence, saliency = measured.head_presence, (scores.saliency + 1) / 2
        aleatoric, epistemic, aleatoric_curve, epistemic_curve = map(
            np.tanh, (aleatoric, epistemic, aleatoric_curve, epistemic_curve)
        )
        notes = [UNCALIBRATED]
    else:
        logit = calibration.presence_logit(measured.presence_cues, measured.video.scenes)
        presence = expit(look.presence(measured.look_cues(logit)) if look else logit)
        saliency = expit(calibration.saliency(measured.saliency_cues))
        aleatoric, aleatoric_curve = (
            rank(x, calibration.aleatoric_quantiles) for x in (aleatoric, aleatoric_curve)
        )
        epistemic = calibration.strangeness(best.signs)
        epistemic_curve = calibration.strangeness(
            best.signs | measured.video.by_clip | {"head": epistemic_curve}
        )
        factor, notes = conformal_factor(calibration.residuals, level), _warnings(measured, calibration)

    presence, threshold = round(float(presence), 4), threshold_at(strictness)

    def chance(rank: int, span: MeasuredSpan) -> float:
        if calibration is None:
            return min(span.candidate.score, 1.0)
        logit = calibration.confidence(span.confidence_cues)
        shown = look and any(each.rank == rank for each in measured.looks)
        return float(expit(look.confidence(measured.look_cues(logit, rank)) if look and shown else logit))

    @cache
    def reach(rank: int) -> tuple[np.ndarray, np.ndarray]:
        """The scales of a candidate's two edges in clips, and their degrees of freedom."""
        span = measured.spans[rank]
        if calibration is None:
            return span.head["scale"], span.head["degrees"]
        return factor * boundary_scales(span, calibration.band_scale, calibration.strangeness), span.head[
            "degrees"
        ]

    def moment(start: float, end: float, confidence: float, ranks: tuple[int, int]) -> Moment:
        beliefs = [
            (edge, reach(n)[0][side], reach(n)[1][side])
            for side, (edge, n) in enumerate(zip((start, end), ranks, strict=True))
        ]
        return _moment(beliefs, confidence * min(1.0, 2 * presence), level, video)

    # A later candidate never claims more than an earlier one.
    chances = np.minimum.accumulate([chance(*each) for each in enumerate(measured.spans)]).tolist()
    count = max(sum(each >= LEAST_CONFIDENCE for each in chances), 1 if presence >= 0.5 else NEAREST_GUESSES)
    shots, candidates = video.known_shots, measured.prediction.candidates[:count]
    moments = [moment(each.start, each.end, chances[n], (n, n)) for n, each in enumerate(candidates)]
    occurrences = find_occurrences(measured, chances) if presence >= threshold else []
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
        verified=look is not None,
        shots=shots,
        recording=video.recording,
        occurrences=tuple(moment(*each) for each in occurrences),
    )


def _moment(
    edges: Sequence[tuple[float, float, float]],
    confidence: float,
    level: float,
    video: VideoIndex,
) -> Moment:
    """`edges` has the start's and the end's place, scale and degrees of freedom."""

    def seconds(clips: float) -> float:
        return min(round(max(float(clips), 0.0) * video.clip_seconds, 3), video.duration)

    bands, beliefs = [], []
    for centre, scale, freedom in edges:
        quantile = float(t_quantile(float(freedom), level))
        reach = (
            max(scale * quantile, NARROWEST) if math.isfinite(scale) else video.duration / video.clip_seconds
        )
        bands.append((seconds(centre - reach), seconds(centre + reach)))
        beliefs.append(
            StudentT(seconds(centre), float(reach / quantile * video.clip_seconds), float(freedom))
        )
    start, end = to_shots(seconds(edges[0][0]), seconds(edges[1][0]), video)
    first, last = (
        (min(low, edge), max(high, edge)) for (low, high), edge in zip(bands, (start, end), strict=True)
    )
    return Moment(start, end, round(confidence, 4), first, last, beliefs[0], beliefs[1])


def _warnings(measured: Measurements, calibration: Calibration) -> list[str]:
    """One warning at most for the footage, after its strongest sign, and one for the sentence."""
    signs, words = dict(measured.best.signs), "".join(measured.prediction.text.pieces).split()
    if len(words) <= 2 and (empty := calibration.strangeness.signs.get("empty")):
        signs["empty"] -= SHORT_QUERY_ALLOWANCE * empty.deviation
    raised = {
        name: (signs[name] - scale.centre) / scale.deviation
        for name, scale in calibration.strangeness.signs.items()
        if signs[name] > scale.warn_above and name != "head"
    }
    warnings = [ABSTRACT] if raised.pop("empty", None) is not None else []
    if raised:
        warnings.insert(0, NAMED_KINDS.get(max(raised, key=raised.__getitem__), UNFAMILIAR))
    return warnings


def _rounded(values: np.ndarray) -> tuple[float, ...]:
    return tuple(values.astype(np.float64).round(4).tolist())
