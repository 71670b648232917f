"""The named cues of a prediction, from which a calibration works out chances and bands.

Stored calibrations weigh these by name, so a cue may be added, but never changed or removed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from ..backbones import unit
from ..inference import Candidate, Prediction
from .familiarity import Trained, VideoSigns, sentence_signs
from .siblings import sibling_cues

NEAR = 16  # Clips. Cues that look no further than this from the best one do not drift with length.
WORDS = {"length": (2, 4), "detail": (4, 9)}  # Between which numbers of words each cue moves.
SURE = 6.0  # A presence logit counts for no more than this beside the second look.
Cues = dict[str, float]


class Look(NamedTuple):
    """The second look's score for one frame."""

    rank: int
    """Of the candidate that the frame is from."""
    score: float
    parts: tuple[float, ...] = ()
    """For each thing that the sentence names."""


@dataclass(frozen=True)
class MeasuredSpan:
    candidate: Candidate
    confidence_cues: Cues
    band_cues: tuple[Cues, Cues]
    """For the start and the end. A larger value never narrows a band."""
    signs: Cues
    """How strange the sentence is, and the footage in and round the span. "head" is the head's own."""
    head: dict[str, np.ndarray]
    """(2,) each: the evidential head's values for the start and the end, averaged over the span's clips."""


@dataclass(frozen=True)
class Measurements:
    prediction: Prediction
    video: VideoSigns
    spans: list[MeasuredSpan]
    """One for each candidate."""
    presence_cues: Cues
    saliency_cues: dict[str, np.ndarray]
    head_presence: float
    """From 0 to 1, by the network alone."""
    looks: Sequence[Look] = ()
    """What the second look made of the leading candidates, if it was taken."""

    @property
    def best(self) -> MeasuredSpan:
        return self.spans[0]

    def look_cues(self, quick: float, rank: int | None = None) -> Cues:
        """For presence, or for one candidate's confidence. `quick` is that logit without the second look."""
        scores = [look.score for look in self.looks if rank in (None, look.rank)]
        if rank is not None:
            return {"quick": quick, "mean": float(np.mean(scores))}
        parts = self.part_scores() or [max(scores)]
        cues = {"quick": min(quick, SURE), "best": max(scores), "mean": float(np.mean(scores))}
        return cues | {"weakest": min(*parts, SURE / 2), "parts": float(np.log(len(parts)))}

    def part_scores(self) -> list[float]:
        """For each part, its best in the frames that were shown."""
        return np.max([look.parts for look in self.looks], 0).tolist() if self.looks else []

    def part_cues(self) -> list[Cues]:
        parts, whole = self.part_scores(), max((look.score for look in self.looks), default=0.0)
        return [{"own": own, "above": min(own - min(parts), 2.0), "whole": whole} for own in parts]

    @property
    def wording(self) -> Cues:
        """What the sentence is like, whatever the video. One changed word leaves these as they are."""
        words = len("".join(self.prediction.text.pieces).split()) or len(self.prediction.text.tokens)
        return {name: float(np.log(np.clip(words, *limits))) for name, limits in WORDS.items()}


def measure(
    model: Trained, prediction: Prediction, video: VideoSigns, probes: dict[str, np.ndarray]
) -> Measurements:
    scores, best = prediction.scores, prediction.candidates[0]
    of_sentence = sentence_signs(unit(prediction.text.sentence), probes, model.tuning)
    foreground = np.clip(scores.foreground, 1e-4, 1 - 1e-4)
    return Measurements(
        prediction=prediction,
        video=video,
        spans=[_measure_span(span, best, prediction, video, of_sentence) for span in prediction.candidates],
        presence_cues=_presence_cues(model, prediction, probes),
        saliency_cues={"cosine": scores.saliency, "foreground": np.log(foreground / (1 - foreground))},
        head_presence=float(scores.foreground.max() if scores.presence is None else expit(scores.presence)),
    )


def _logit(chance: float | np.floating) -> float:
    return float(logit(min(max(chance, 0.005), 0.995)))


def _presence_cues(model: Trained, prediction: Prediction, probes: dict[str, np.ndarray]) -> Cues:
    scores, sentence, means = prediction.scores, unit(prediction.text.sentence), model.network.similarities
    cues = {"foreground": _logit(scores.foreground.max()), "saliency": float(scores.saliency.max())}
    if scores.presence is not None:
        cues["head"] = scores.presence
    if scores.edges is not None:
        cues["inside"] = _logit(scores.inside.max())
    if scores.match is None or means is None:
        return cues
    best = int(scores.match.argmax())
    near = slice(max(best - NEAR, 0), best + NEAR + 1)
    centred = unit(model.normalise(prediction.video.features[near]) - means.frame_mean.cpu().numpy())
    frame = model.normalise(prediction.video.features[best : best + 1])[0]
    usual, own = means.frame_bank.cpu().numpy() @ sentence, float(frame @ sentence)
    return cues | {
        "cosine": own,
        "over_sentences": own - float((means.sentence_bank.cpu().numpy() @ frame).max()),
        "over_frames": own - float(usual.max()),
        "generic": float(usual.mean()),
        "match": float(scores.match[best]),
        "centred": float((centred @ unit(sentence - means.sentence_mean.cpu().numpy())).max()),
        "contrast": float(np.log(np.ptp(scores.match[near]) + 0.01)),
        "expected": model.familiar.expected_match(sentence) if model.familiar else 0.0,
        **sibling_cues(sentence, frame, probes),
    }


def _restored(features: np.ndarray, clips: slice, own: np.ndarray) -> float:
    """From 0 to 1: how far the picture after a span is the one from before it, as where something came and
    went.
    """
    before, after = (
        unit(features[max(clips.start - 3, 0) : clips.start]),
        unit(features[clips.stop : clips.stop + 3]),
    )
    if not len(before) or not len(after):
        return 0.0
    gone, left = 1 - min((before @ own).min(), (after @ own).min()), 1 - (before @ after.T).max()
    return float(np.clip(1 - 3 * (left + 0.005) / max(gone, 1e-3), 0, 1))


def _measure_span(
    span: Candidate, best: Candidate, prediction: Prediction, video: VideoSigns, of_sentence: Cues
) -> MeasuredSpan:
    clips, length, scores = span.clips, max(span.end - span.start, 0.5), prediction.scores
    own, leading = (unit(prediction.video.features[each].mean(0)) for each in (clips, best.clips))
    restored = _restored(prediction.video.features, clips, own)
    weights = scores.foreground[clips] + 1e-6
    head = {
        name: np.exp(weights @ np.log(getattr(scores, name)[clips]) / weights.sum())
        for name in ("scale", "degrees", "aleatoric", "epistemic")
    }
    confidence = {
        "support": _logit(span.support),
        "score": _logit(span.score),
        "foreground": _logit(scores.foreground[clips].mean()),
        "blur": float(np.log(head["scale"].mean() / length)),
        "length": float(np.log(length)),
        "rivals": float(np.log(min(scores.inside.sum() / length, 3) + 0.01)),
        "scenes": float(np.log(min(video.scenes, 30))),
        "presence": scores.presence or 0.0,
        "first": float(span is best),
        "runner_up": float(np.log((span.score + 1e-3) / (best.score + 1e-3))),
        "inside": _logit(scores.inside[clips].mean()),
        "weakest": _logit(scores.inside[clips].min()),
        "beyond": _logit(
            max(
                scores.inside[max(clips.start - 1, 0) : clips.start].sum(),
                scores.inside[clips.stop : clips.stop + 1].sum(),
            )
        ),
        "worth": _logit(span.worth),
        "unlike": float(min(1 - own @ leading, 0.4)),
        "restored": restored,
    }
    if scores.match is not None:
        confidence["behind"] = float(min(scores.match[best.clips].max() - scores.match[clips].max(), 0.1))

    def around(values: np.ndarray, reach: int) -> np.ndarray:
        return values[max(clips.start - reach, 0) : clips.stop + reach]

    def step(values: np.ndarray, side: int) -> float:
        """How far they fall across an edge, over two clips either way.

        Past the video's end there is nothing.
        """
        beyond = (
            values[clips.stop : clips.stop + 2] if side else values[max(clips.start - 2, 0) : clips.start]
        )
        return float(
            (values[clips][-2:] if side else values[clips][:2]).max() - (beyond.min() if len(beyond) else 0)
        )

    def band(side: int) -> Cues:
        return {
            "strays": float(np.log(span.strays[side] + 0.01)),
            "gentleness": min(-step(scores.inside, side) / max(float(scores.inside[clips].max()), 1e-3), 0.0),
            "wandering": -restored,
            "head": float(np.log(head["scale"][side])),
            "votes": float(np.log(span.spread[side] + 0.1)),
            "dissent": float(np.log(span.dissent[side] + 0.01)),
            "faintness": -_logit(scores.inside[clips][-side]),
            "length": float(np.log(min(max(length, 1), 2 * NEAR))),
            "sprawl": float(np.log(min(max(length, 1), 2 * NEAR))) * (1 - restored),
        } | (
            {}
            if scores.match is None
            else {
                "flatness": -float(np.log(np.ptp(around(scores.match, 8)) + 0.01)),
                "level": -float(np.clip(step(scores.match, side), 0, 0.04)),
            }
        )

    signs = {name: float(x[clips].mean() + around(x, 4).mean()) / 2 for name, x in video.by_clip.items()}
    signs |= of_sentence | {"head": float(np.sqrt(head["epistemic"].mean()))}
    return MeasuredSpan(span, confidence, (band(0), band(1)), signs, head)
