"""What is kept of each held-out question: its cues and the truth, and not its video."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..data.annotations import Row
from ..evaluation.cases import Case, is_relevant

SALIENCY_CLIPS = 32  # Of each video, spread evenly.
Cues = dict[str, float]


@dataclass(frozen=True)
class Detected:
    cues: Cues
    relevant: bool
    overlap: float
    """Its IoU with the nearest true moment."""
    errors: np.ndarray
    """(2,) of its start and its end against that moment, in clips."""
    band_cues: tuple[Cues, Cues]
    signs: Cues
    head: dict[str, np.ndarray]


@dataclass(frozen=True)
class Record:
    kind: str
    """Kinds count alike, however many records each has."""
    row: Row
    weights: str
    """Whether its video had cells, as `Calibration.relevance` names that."""
    detected: list[Detected]
    """In the network's order."""
    scenes: float
    """Of all that was searched."""
    saliency_cues: dict[str, np.ndarray]
    inside: np.ndarray

    @classmethod
    def of(cls, kind: str, case: Case) -> "Record":
        measured, detected = case.measured, []
        for each in case.sensed.detections:
            seconds, span = case.seconds(each.candidate), measured.spans[each.candidate]
            overlap, nearest = case.nearest(seconds) if case.row.windows else (0.0, seconds)
            errors = np.abs(seconds - nearest) / case.video.clip_seconds
            relevant = is_relevant(each.span, each.peak, case.row.windows)
            detected.append(
                Detected(dict(each.cues), relevant, overlap, errors, span.band_cues, span.signs, span.head)
            )
        clips = np.unique(np.linspace(0, len(measured.strength) - 1, SALIENCY_CLIPS).astype(int))
        inside = case.inside[case.sensed.clips][clips] if case.row.windows else np.zeros(len(clips), bool)
        saliency = {name: values[clips] for name, values in measured.saliency_cues.items()}
        return cls(kind, case.row, case.sensed.weights, detected, measured.scenes, saliency, inside)


def kind_weights(records: Sequence[Record]) -> list[float]:
    """A kind with four times the records counts for twice as much.

    They add up to the number of different questions, since many records may be made from a few labels.
    """
    questions = len({(record.row.query, frozenset(record.row.videos)) for record in records})
    kinds, counts = np.unique([record.kind for record in records], return_counts=True)
    weight = dict(zip(kinds, questions / np.sqrt(counts) / np.sqrt(counts).sum(), strict=True))
    return [weight[record.kind] for record in records]
