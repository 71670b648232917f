"""Signs that footage or a sentence is unlike what the model learnt from. Larger always means stranger."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ..index import VideoIndex, count_scenes
from ..inference import Model, Tuning
from .siblings import SIBLINGS

PROBES = {
    "animation": (
        "a cartoon",
        "a frame from an animated film",
        "anime",
        "3d computer animation",
        "a screenshot of a video game",
    ),
    "thermal": ("a thermal camera image", "a grayscale thermal image", "flir infrared night vision"),
    "camera": (
        *("a snowy landscape", "a grey road seen from above", "a dark room", "a black and white film", "fog"),
        *(
            "security camera footage",
            "a night scene",
            "a grey sky",
            "a blurry home video",
            "a television show",
        ),
        *("toys", "a colourful stage", "a photo of a real person", "a title with graphics", "a nature film"),
    ),
    "featureless": ("a photo",),  # It scores highest where the backbone can make out nothing in particular.
    "empty": (
        *("something", "a thing", "it", "that", "an idea", "a moment", "a feeling", "nothing", "meaning"),
        *("a concept", "the truth", "an emotion", "what it is all about", "a reason", "it changes", "love"),
        *("a good thing happens", "a bad thing happens", "a strange feeling", "an important part"),
        *("fear", "luck"),
    ),
    "concrete": (
        *("a horse", "a table", "a girl", "a tree", "a truck", "a street", "an animal", "jumping", "walking"),
        *("a title", "a picture of food", "a person", "a camera shot", "words on the screen", "a crowd"),
        "a room",
    ),
}
"""What `calibrate` encodes and stores: kinds of footage, then words that name nothing or a thing."""
OF_SENTENCES = ("empty", "concrete")
NO_SIGNS = ("head", "camera")
"""Measured like the signs of strangeness, but not joined with them."""
TYPICAL_SAMPLES, BLOCK = 24, 32  # Frames.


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

    @cached_property
    def whitening(self) -> np.ndarray:
        """(D, D). It shrinks the directions in which all pictures vary, so that what is particular counts."""
        spread = self.centres - self.mean
        variances, axes = np.linalg.eigh(spread.T @ spread / len(spread))
        return (axes * (variances + variances.mean() + 1e-9) ** -0.25).astype(np.float32)

    def expected_match(self, sentence: np.ndarray) -> float:
        """A plain object, such as a dog, scores higher when it is there than a gesture or a fade does."""
        return float(self.expectation[:-1] @ sentence + self.expectation[-1])

    def to_tensors(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name).astype(np.float16) for field in fields(self)}

    @classmethod
    def from_tensors(cls, tensors: dict[str, np.ndarray]) -> "Familiar":
        return cls(**{key: value.astype(np.float32) for key, value in tensors.items()})


@dataclass(frozen=True)
class Trained(Model):
    """A model with the summary of what it was trained on."""

    familiar: Familiar | None = None


class VideoSigns:
    """What is measured of a video, whatever is asked of it. A clip is measured when first asked about."""

    def __init__(self, model: Trained, video: VideoIndex, probes: dict[str, np.ndarray]) -> None:
        self._model, self.probes = model, probes
        self._features, self._outline = video.features, video.known_outline
        kinds = (kind for kind in probes if kind not in OF_SENTENCES and not kind.startswith(SIBLINGS))
        self._kinds = {kind: probes[kind] for kind in kinds}
        self._signs: dict[str, np.ndarray] = {}
        self._measured = np.zeros(len(video.features), bool)

    def by_clip(self, clips: np.ndarray) -> dict[str, np.ndarray]:
        """The backbone's best score for each named kind of footage, and `Familiar`'s signs."""
        blocks = np.unique(clips[~self._measured[clips]] // BLOCK)
        for block in blocks.tolist():  # Whole blocks, so that no value depends on what was asked before.
            own = slice(block * BLOCK, (block + 1) * BLOCK)
            for name, values in self._of(self._features[own]).items():
                self._signs.setdefault(name, np.empty(len(self._features), np.float32))[own] = values
            self._measured[own] = True
        return {name: values[clips] for name, values in self._signs.items()}

    @cached_property
    def typical(self) -> dict[str, float]:
        """The median of each sign."""
        return {name: float(np.median(x)) for name, x in self._of(self._sample(TYPICAL_SAMPLES)).items()}

    @cached_property
    def scenes(self) -> float:
        """About how many different things it shows. Even a fixed camera has more as it goes on."""
        tuning, length = self._model.tuning, len(self._features)
        unlike = self._outline.scenes if self._outline else count_scenes(self._features)
        return max(unlike, min(length / tuning.clips_a_scene, tuning.most_scenes_by_length))

    def _sample(self, count: int) -> np.ndarray:
        length = len(self._features)
        return self._features[np.linspace(0, length - 1, min(count, length)).astype(int)]

    def _of(self, features: np.ndarray) -> dict[str, np.ndarray]:
        frames = self._model.normalise(features)
        signs = {kind: (frames @ vectors.T).max(1) for kind, vectors in self._kinds.items()}
        return signs | (self._model.familiar.signs(frames) if self._model.familiar else {})


def sentence_signs(sentence: np.ndarray, probes: dict[str, np.ndarray], tuning: Tuning) -> dict[str, float]:
    """Any short query is close to empty words, so likeness to short concrete ones counts against that."""
    if "empty" not in probes:
        return {}
    empty, concrete = (float((probes[kind] @ sentence).mean()) for kind in OF_SENTENCES)
    return {"empty": empty - tuning.concrete_weight * concrete}
