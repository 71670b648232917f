"""Signs that footage or a sentence is unlike what the model learnt from. Larger always means stranger."""

from dataclasses import dataclass

import numpy as np

PROBES = {
    "animation": (
        "a cartoon",
        "a frame from an animated film",
        "anime",
        "3d computer animation",
        "a screenshot of a video game",
    ),
    "thermal": ("a thermal camera image", "a grayscale thermal image", "flir infrared night vision"),
    "featureless": ("a photo",),  # It scores highest where the backbone can make out nothing in particular.
    "empty": ("something", "a thing", "it", "that", "an idea", "a moment", "a feeling"),
}
"""Sentences that `calibrate` encodes and stores: named kinds of footage, and words that name nothing."""


@dataclass(frozen=True)
class Familiar:
    """A summary of the training set, whose frames and sentences are taken as unit vectors."""

    centres: np.ndarray
    """(K, D) cluster centres."""
    mean: np.ndarray
    directions: np.ndarray
    """(R, D) directions in which they hardly vary. Damaged and synthetic pictures do."""
    deviations: np.ndarray
    """(R,) the standard deviation along each."""
    expectation: np.ndarray
    """(D + 1,) weights and a bias: the best match that a sentence gets in a video that does show it."""

    def signs(self, frames: np.ndarray) -> dict[str, np.ndarray]:
        """(L,) each. Neither knows any kind of footage by name."""
        along = (frames - self.mean) @ self.directions.T
        return {
            "distance": 1 - (frames @ self.centres.T).max(1),
            "residual": np.sqrt(((along / self.deviations) ** 2).mean(1)),
        }

    def expected_match(self, sentence: np.ndarray) -> float:
        """A plain object, such as a dog, scores higher when it is there than a gesture or a fade does."""
        return float(self.expectation[:-1] @ sentence + self.expectation[-1])

    def to_tensors(self) -> dict[str, np.ndarray]:
        return {key: value.astype(np.float16) for key, value in vars(self).items()}

    @classmethod
    def from_tensors(cls, tensors: dict[str, np.ndarray]) -> "Familiar":
        return cls(**{key: value.astype(np.float32) for key, value in tensors.items()})


def kind_signs(frames: np.ndarray, probes: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """(L,) each: the backbone's best score for each named kind of footage."""
    return {kind: (frames @ vectors.T).max(1) for kind, vectors in probes.items() if kind != "empty"}


def sentence_signs(sentence: np.ndarray, probes: dict[str, np.ndarray]) -> dict[str, float]:
    return {"empty": float((probes["empty"] @ sentence).mean())} if "empty" in probes else {}


def count_scenes(frames: np.ndarray, alike: float = 0.8, samples: int = 256) -> float:
    """About how many different things the video shows: 1 for a fixed camera, however long it runs."""
    chosen = frames[np.linspace(0, len(frames) - 1, min(samples, len(frames))).astype(int)]
    return float(len(frames) * np.mean(1 / np.maximum((chosen @ frames.T > alike).sum(1), 1)))
