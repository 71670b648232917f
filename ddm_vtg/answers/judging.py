"""The one place where evidence becomes an answer, and so where strictness counts."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit

from ..arguments import number
from ..errors import DDMError
from ..index import VideoIndex
from ..results import Answer
from ..senses import Doubts, Evidence
from .replies import reply

STRICTNESS_LOGITS = 2.5  # How far strictness 1 moves the threshold.
LEAST_SHARE = 1e-12  # A level nearer to 0 or 1 is lost in rounding.
CURVES = ("aleatoric_curve", "epistemic_curve", "head_aleatoric", "head_epistemic")


def check_options(level: float, strictness: float) -> tuple[float, float]:
    level, strictness = number("level", level), number("strictness", strictness)
    if not LEAST_SHARE <= level <= 1 - LEAST_SHARE:
        raise DDMError(f"The bands' level must be between 0 and 1, such as 0.9, not {level}.")
    if not -1 <= strictness <= 1:
        raise DDMError(f"Strictness must be from -1 (loose) to 1 (strict), not {strictness}.")
    return level, strictness


@dataclass(frozen=True)
class Judge:
    level: float = 0.9
    strictness: float = 0.0

    def answer(
        self, evidence: Evidence, video: VideoIndex, query: str, understood: str = "", wanted: str = ""
    ) -> Answer:
        """`wanted` is the kind of reply, if the query is a question."""
        threshold, clips = round(float(expit(STRICTNESS_LOGITS * self.strictness)), 4), len(video.features)
        found = evidence.presence >= threshold
        doubts = evidence.doubts or Doubts(0.0, 0.0, dict.fromkeys(CURVES, np.zeros(clips)))
        curves = doubts.curves | {"saliency": evidence.curve(clips, video.clip_seconds)}
        rounded: dict[str, Any] = {
            name: tuple(x.astype(np.float64).round(4).tolist()) for name, x in curves.items()
        }
        answer = Answer(
            query=query,
            understood=understood,
            duration=video.duration,
            found=found,
            presence=evidence.presence,
            threshold=threshold,
            moments=evidence.moments,
            occurrences=tuple(evidence.occurrences) if found else (),
            level=self.level,
            aleatoric=doubts.aleatoric,
            epistemic=doubts.epistemic,
            warnings=tuple(dict.fromkeys(filter(None, (evidence.footage, *evidence.notes, *video.warnings)))),
            clip_seconds=video.clip_seconds,
            partial=video.partial,
            skimmed=video.skimmed,
            calibrated=evidence.calibrated,
            verified=evidence.verified,
            parts=evidence.parts,
            shots=video.known_shots,
            recording=video.recording,
            **rounded,
        )
        return replace(answer, reply=reply(wanted, answer, evidence.guess)) if wanted else answer
