"""Signs that footage or a sentence is unlike what the model learnt from. Larger always means stranger."""

from dataclasses import dataclass

import numpy as np

PROBES = {
    "camera": ("a photo", "a frame from a video filmed with a camera", "a still from a television programme"),
    "animation": (
        "a cartoon",
        "a frame from an animated film",
        "anime",
        "3d computer animation",
        "a screenshot of a video game",
    ),
    "thermal": ("a thermal camera image", "infrared thermal imaging footage"),
    "empty": ("something", "a thing", "it", "that", "an idea", "a moment", "a feeling"),
}
"""Sentences that `calibrate` encodes and stores: named kinds of footage, and words that name nothing."""


@dataclass(frozen=True)
class Familiar:
    """A summary of the training frames, as unit vectors."""

    centres: np.ndarray
    """(K, D) cluster centres."""
    mean: np.ndarray
    directions: np.ndarray
    """(R, D) the main directions of variation."""
    deviations: np.ndarray
    """(R,) the standard deviation along each."""

    def signs(self, frames: np.ndarray) -> dict[str, np.ndarray]:
        """(L,) each. Neither knows any kind of footage by name."""
        along = (frames - self.mean) @ self.directions.T
        return {
            "distance": 1 - (frames @ self.centres.T).max(1),
            "spread": np.sqrt(((along / self.deviations) ** 2).mean(1)),
        }

    def to_tensors(self) -> dict[str, np.ndarray]:
        return {key: value.astype(np.float16) for key, value in vars(self).items()}

    @classmethod
    def from_tensors(cls, tensors: dict[str, np.ndarray]) -> "Familiar":
        return cls(**{key: value.astype(np.float32) for key, value in tensors.items()})


def kind_signs(frames: np.ndarray, probes: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """(L,) each: how much better the backbone matches a frame with a named kind than with a photo."""
    if "camera" not in probes:
        return {}
    best = {kind: (frames @ vectors.T).max(1) for kind, vectors in probes.items() if kind != "empty"}
    camera = best.pop("camera")
    return {kind: score - camera for kind, score in best.items()}


def sentence_signs(sentence: np.ndarray, probes: dict[str, np.ndarray]) -> dict[str, float]:
    return {"empty": float((probes["empty"] @ sentence).mean())} if "empty" in probes else {}


def count_scenes(frames: np.ndarray, alike: float = 0.8, samples: int = 256) -> float:
    """About how many different things the video shows: 1 for a fixed camera, however long it runs."""
    chosen = frames[np.linspace(0, len(frames) - 1, min(samples, len(frames))).astype(int)]
    return float(len(frames) * np.mean(1 / np.maximum((chosen @ frames.T > alike).sum(1), 1)))
