"""Signs that footage or a sentence is unlike what the model learnt from. Larger always means stranger."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ..backbones import unit
from ..index import VideoIndex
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
SCENE_SAMPLES = 256  # Frames that the scenes are counted from. Part of the checkpoint format.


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


@dataclass(frozen=True)
class VideoSigns:
    """What is measured once for a video, whatever is asked of it."""

    by_clip: dict[str, np.ndarray]
    """(L,) each: the backbone's best score for each named kind of footage, and `Familiar`'s signs."""
    scenes: float
    """About how many different things it shows."""

    @classmethod
    def of(cls, model: Trained, video: VideoIndex, probes: dict[str, np.ndarray]) -> "VideoSigns":
        frames = model.normalise(video.features)
        kinds = (kind for kind in probes if kind not in OF_SENTENCES and not kind.startswith(SIBLINGS))
        signs = {kind: (frames @ probes[kind].T).max(1) for kind in kinds}
        signs |= model.familiar.signs(frames) if model.familiar else {}
        return cls(signs, _count_scenes(unit(frames), model.tuning))


def sentence_signs(sentence: np.ndarray, probes: dict[str, np.ndarray], tuning: Tuning) -> dict[str, float]:
    """Any short query is close to empty words, so likeness to short concrete ones counts against that."""
    if "empty" not in probes:
        return {}
    empty, concrete = (float((probes[kind] @ sentence).mean()) for kind in OF_SENTENCES)
    return {"empty": empty - tuning.concrete_weight * concrete}


def _count_scenes(frames: np.ndarray, tuning: Tuning) -> float:
    chosen = frames[np.linspace(0, len(frames) - 1, min(SCENE_SAMPLES, len(frames))).astype(int)]
    unlike = float(len(frames) * np.mean(1 / np.maximum((chosen @ frames.T > tuning.same_scene).sum(1), 1)))
    return max(unlike, min(len(frames) / tuning.clips_a_scene, tuning.most_scenes_by_length))
