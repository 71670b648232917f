"""Everything that the model makes of one question, before calibration gives it a meaning."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logit

from .backbones import EncodedText
from .decoding import Guess, decode
from .familiarity import count_scenes, kind_signs, sentence_signs
from .index import VideoIndex
from .model.inputs import unit
from .scores import ClipScores, score_clips

if TYPE_CHECKING:
    from .checkpoint import Checkpoint

MOST_GUESSES = 20
NEAR = 16  # Clips. Cues that look no further than this from the best one do not drift with length.
Cues = dict[str, float]


def _logit(chance: float | np.floating) -> float:
    return float(logit(np.clip(chance, 0.005, 0.995)))


@dataclass(frozen=True)
class Viewing:
    """The part that does not depend on the sentence."""

    frames: np.ndarray
    length: float
    """In clips."""
    scenes: float
    signs: dict[str, np.ndarray]

    @classmethod
    def of(cls, checkpoint: "Checkpoint", video: VideoIndex, probes: dict[str, np.ndarray]) -> "Viewing":
        frames = checkpoint.normalise(video.features)
        signs = kind_signs(frames, probes) | (
            checkpoint.familiar.signs(frames) if checkpoint.familiar else {}
        )
        return cls(frames, video.duration / video.clip_seconds, count_scenes(unit(frames)), signs)


@dataclass(frozen=True)
class Reading:
    scores: ClipScores
    guesses: list[Guess]
    """Best first, and none overlaps another."""
    scenes: float
    footage_signs: dict[str, np.ndarray]
    sentence_signs: dict[str, float]
    match_cues: Cues
    """What the backbone's own score says of presence."""

    @classmethod
    def of(
        cls, checkpoint: "Checkpoint", viewing: Viewing, text: EncodedText, probes: dict[str, np.ndarray]
    ) -> "Reading":
        network, sentence = checkpoint.network, unit(text.sentence)
        scores = score_clips(network, viewing.frames, text)
        match, similarities, cues = scores.match, network.similarities, {}
        if match is not None and similarities is not None:
            best = int(match.argmax())
            near = slice(max(best - NEAR, 0), best + NEAR + 1)
            centred = unit(viewing.frames[near] - similarities.frame_mean.cpu().numpy())
            cues = {
                "match": float(match[best]),
                "centred": float((centred @ unit(sentence - similarities.sentence_mean.cpu().numpy())).max()),
                "contrast": float(np.log(np.ptp(match[near]) + 0.01)),
                "expected": checkpoint.familiar.expected_match(sentence) if checkpoint.familiar else 0.0,
            }
        guesses = decode(scores, viewing.length, MOST_GUESSES, threshold=0.0)
        return cls(scores, guesses, viewing.scenes, viewing.signs, sentence_signs(sentence, probes), cues)

    def head(self, name: str, guess: Guess) -> np.ndarray:
        """(2,) one of the evidential head's values for the guess's start and end: the mean of its clips'."""
        weights = self.scores.foreground[guess.clips] + 1e-6
        return np.exp(np.average(np.log(getattr(self.scores, name)[guess.clips]), axis=0, weights=weights))

    def signs(self, guess: Guess) -> dict[str, float]:
        """How strange the sentence is, and the footage in and round the guess."""
        around = slice(max(guess.clips.start - 4, 0), guess.clips.stop + 4)
        footage = {
            name: float(values[guess.clips].mean() + values[around].mean()) / 2
            for name, values in self.footage_signs.items()
        }
        return footage | self.sentence_signs

    def presence_cues(self) -> Cues:
        scores = self.scores
        cues = {"foreground": _logit(scores.foreground.max()), "saliency": float(scores.saliency.max())}
        if scores.presence is not None:
            cues["head"] = scores.presence
        if scores.edges is not None:
            cues["inside"] = _logit(scores.edges[:, 0].max())
        return cues | self.match_cues

    @property
    def inside(self) -> np.ndarray:
        """(L,) each clip's chance of being in a moment."""
        return self.scores.foreground if self.scores.edges is None else self.scores.edges[:, 0]

    def confidence_cues(self, guess: Guess) -> Cues:
        length = max(guess.end - guess.start, 0.5)
        return {
            "support": _logit(guess.support),
            "score": _logit(guess.score),
            "foreground": _logit(self.scores.foreground[guess.clips].mean()),
            "blur": float(np.log(self.head("scale", guess).mean() / length)),
            "length": float(np.log(length)),
            "rivals": float(np.log(min(self.inside.sum() / length, 3) + 0.01)),
            "scenes": float(np.log(min(self.scenes, 30))),
            "presence": self.scores.presence or 0.0,
            "first": float(guess is self.guesses[0]),
            "runner_up": float(np.log((guess.score + 1e-3) / (self.guesses[0].score + 1e-3))),
        }

    def band_cues(self, guess: Guess, side: int) -> Cues:
        """For the start (0) or the end (1). A larger value never narrows a band."""
        cues = {
            "head": float(np.log(self.head("scale", guess)[side])),
            "votes": float(np.log(guess.spread[side] + 0.1)),
            "dissent": float(np.log(guess.dissent[side] + 0.01)),
            "faintness": -_logit(self.inside[guess.clips][-side]),
            "length": float(np.log(np.clip(guess.end - guess.start, 1, 2 * NEAR))),
        }
        if self.scores.match is not None:
            around = self.scores.match[max(guess.clips.start - 8, 0) : guess.clips.stop + 8]
            cues["flatness"] = -float(np.log(np.ptp(around) + 0.01))
        return cues
