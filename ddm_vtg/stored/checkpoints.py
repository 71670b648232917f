"""Checkpoints of formats 1 to 3. They have no weights for relevance, and judge presence by other cues."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from scipy.special import logit

from ..backbones import FIRST_SIGLIP, unit
from ..uncertainty import Linear, Measurements
from ..uncertainty.measurements import NEAR, chance_logit
from ..uncertainty.siblings import outdone

STAND_INS = {"default": "siglip1", "baseline": "siglip1-baseline"}
RETIRED = ("alike_share", "alike_gap", "same_scene", "tie", "by_chance", "like_threshold")  # Of `Tuning`.
WORDS = {"length": (2, 4), "detail": (4, 9)}  # Between which numbers of words each of these cues moves.


def stand_in(source: object, backbone: str = FIRST_SIGLIP) -> str | None:
    """The checkpoint that reads the first SigLIP's features in place of a bundled one."""
    if backbone == FIRST_SIGLIP and isinstance(source, str | None):
        return STAND_INS.get(source or "default")
    return None


def without_retired(tuning: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in tuning.items() if name not in RETIRED}


@dataclass(frozen=True)
class OlderVerdict:
    """One logit for the whole video, less a threshold that rises with its scenes and the words' detail."""

    presence: Linear
    thresholds: list[list[float]]
    """(log of the number of scenes, the logit needed), in order. The last slope carries on."""
    wording: Linear | None

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        wording = stored.get("wording")
        return cls(Linear(**stored["presence"]), stored["thresholds"], Linear(**wording) if wording else None)

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def relevance(
        self,
        measured: Measurements,
        spans: Sequence[Mapping[str, float]],
        confidence: Sequence[float],
        scenes: float,
    ) -> list[float]:
        """Logits, from those of their `confidence`. The best has the whole video's presence."""
        places, needed = np.array(self.thresholds).T
        slope = (needed[-1] - needed[-2]) / (places[-1] - places[-2]) if len(places) > 1 else 0.0
        place = math.log(scenes)
        threshold = np.interp(place, places, needed) + slope * max(place - places[-1], 0)
        if self.wording is not None:
            threshold += self.wording({name: np.log(np.clip(measured.words, *WORDS[name])) for name in WORDS})
        presence = float(self.presence(_presence_cues(measured)) - threshold)
        needed = float(logit(measured.model.tuning.occurrence))
        return [
            presence if cues["first"] else min(presence, x - needed)
            for cues, x in zip(spans, confidence, strict=True)
        ]


def _presence_cues(measured: Measurements) -> dict[str, Any]:
    model, scores, sentence = measured.model, measured.prediction.scores, measured.sentence
    cues: dict[str, Any] = {
        "foreground": chance_logit(scores.foreground.max()),
        "saliency": scores.saliency.max(),
        "head": scores.presence,
        "inside": chance_logit(scores.inside.max()),
    }
    if scores.match is None or (banks := model.network.similarities) is None:
        return cues
    features, best = measured.prediction.video.features, int(scores.match.argmax())
    near = slice(max(best - NEAR, 0), best + NEAR + 1)
    centred = unit(model.normalise(features[near]) - banks.frame_mean.cpu().numpy())
    frame = model.normalise(features[best : best + 1])[0]
    cosine = float(frame @ sentence)
    if measured.siblings is not None:
        cues["sibling"] = outdone(measured.siblings, frame)
    return cues | {
        "cosine": cosine,
        "over_sentences": cosine - (banks.sentence_bank.cpu().numpy() @ frame).max(),
        "over_frames": cosine - measured.video_cues["common"],
        "generic": measured.video_cues["generic"],
        "match": scores.match[best],
        "centred": (centred @ unit(sentence - banks.sentence_mean.cpu().numpy())).max(),
        "contrast": np.log(np.ptp(scores.match[near]) + 0.01),
        "expected": measured.video_cues.get("expected", 0.0),
    }
