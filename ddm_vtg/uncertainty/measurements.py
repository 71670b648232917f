"""The named cues of a prediction, from which a calibration works out chances and bands.

Stored calibrations weigh these by name, so a cue may be added, but never changed or removed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from ..backbones import load_codebook, unit
from ..inference import Candidate, Prediction
from ..model import BestCells
from .familiarity import Trained, VideoSigns, sentence_signs
from .siblings import outdone, sibling_contrasts

NEAR = 16  # Clips. Cues that look no further than this do not drift with a video's length.
AROUND_PEAK = 4  # Clips either side of the best one, which are taken to show the same things.
ALWAYS_MEASURED, LISTABLE = 5, 0.08  # Of the candidates: the first so many, and any other of this worth.
SHORT, DETAILED = 2, 9  # Between these numbers of words, a query turns from a name into a sentence.
OF_CELLS = ("cell", "sibling in the cell")  # Only a video with cells has these.
Cues = dict[str, float]


@dataclass(frozen=True)
class Measurements:
    model: Trained
    prediction: Prediction
    probes: dict[str, np.ndarray]
    signs: dict[str, np.ndarray]
    """(L,) each: how strange each clip is."""
    scenes: float

    @cached_property
    def spans(self) -> list["MeasuredSpan"]:
        """Of the candidates that could be listed, in the network's order."""
        candidates = self.prediction.candidates
        later = [each for each in candidates[ALWAYS_MEASURED:] if each.worth >= LISTABLE]
        return [MeasuredSpan(self, each) for each in (*candidates[:ALWAYS_MEASURED], *later)]

    @property
    def best(self) -> "MeasuredSpan":
        return self.spans[0]

    @cached_property
    def sentence(self) -> np.ndarray:
        return unit(self.prediction.text.sentence)

    @cached_property
    def siblings(self) -> np.ndarray | None:
        return sibling_contrasts(self.sentence, self.probes)

    @cached_property
    def words(self) -> int:
        text = self.prediction.text
        return len("".join(text.pieces).split()) or len(text.tokens)

    @cached_property
    def of_sentence(self) -> Cues:
        """How strange the sentence is."""
        return sentence_signs(self.sentence, self.probes, self.model.tuning)

    @property
    def head_presence(self) -> float:
        """From 0 to 1, by the network alone."""
        scores = self.prediction.scores
        return float(scores.foreground.max() if scores.presence is None else expit(scores.presence))

    @cached_property
    def strength(self) -> np.ndarray:
        """(L,) how well each clip matches, in logits that compare between videos."""
        scores = self.prediction.scores
        if scores.matches is not None:
            return scores.matches.shown
        return chance_logit(scores.inside) if scores.match is None else 100 * scores.match

    @property
    def saliency_cues(self) -> dict[str, np.ndarray]:
        scores = self.prediction.scores
        cues = {"cosine": scores.saliency, "foreground": logit(np.clip(scores.foreground, 1e-4, 1 - 1e-4))}
        return cues | {"inside": chance_logit(scores.inside)}

    @cached_property
    def video_cues(self) -> Cues:
        """Those that every candidate has alike."""
        detail = np.log(np.clip(self.words, SHORT, DETAILED) / SHORT) / np.log(DETAILED / SHORT)
        cues = {
            "detail": float(detail),
            "scenes": float(np.log(min(self.scenes, 30))),
            "presence": self.prediction.scores.presence or 0.0,
        }
        if (banks := self.model.network.similarities) is not None:
            usual = banks.frame_bank.cpu().numpy() @ self.sentence
            cues |= {"generic": float(usual.mean()), "common": float(usual.max())}
        if self.model.familiar is not None:
            cues["expected"] = self.model.familiar.expected_match(self.sentence)
        return cues


def measure(model: Trained, prediction: Prediction, video: VideoSigns, clips: np.ndarray) -> Measurements:
    """`clips` are those of the `video` that the prediction is of."""
    return Measurements(model, prediction, video.probes, video.by_clip(clips), video.scenes)


def chance_logit(chance: np.ndarray | np.floating | float) -> np.ndarray:
    return logit(np.clip(chance, 0.005, 0.995))


@dataclass(frozen=True)
class MeasuredSpan:
    """One candidate. Each kind of cue is worked out when it is first needed."""

    whole: Measurements
    candidate: Candidate

    @property
    def length(self) -> float:
        return max(self.candidate.end - self.candidate.start, 0.5)

    @cached_property
    def head(self) -> dict[str, np.ndarray]:
        """(2,) each: the evidential head's values for the start and the end, averaged over the span."""
        scores, clips = self.whole.prediction.scores, self.candidate.clips
        weights = scores.foreground[clips] + 1e-6
        names = ("scale", "degrees", "aleatoric", "epistemic")
        return {
            name: np.exp(weights @ np.log(getattr(scores, name)[clips]) / weights.sum()) for name in names
        }

    @cached_property
    def signs(self) -> Cues:
        """How strange the sentence is, and the footage in and round the span. "head" is the head's own."""
        clips = self.candidate.clips
        signs = {
            name: float(x[clips].mean() + self._around(x, 4).mean()) / 2
            for name, x in self.whole.signs.items()
        }
        return signs | self.whole.of_sentence | {"head": float(np.sqrt(self.head["epistemic"].mean()))}

    @cached_property
    def cues(self) -> Cues:
        """For its relevance and its confidence."""
        return self.whole.video_cues | self._vote_cues() | self._match_cues()

    @cached_property
    def band_cues(self) -> tuple[Cues, Cues]:
        """For the start and the end. A larger value never narrows a band."""
        return self._edge_cues(0), self._edge_cues(1)

    @cached_property
    def _look(self) -> np.ndarray:
        return unit(self.whole.prediction.video.features[self.candidate.clips].mean(0))

    @cached_property
    def _restored(self) -> float:
        """From 0 to 1: how far the picture after it is the one from before, as if a thing came and went."""
        features, clips = self.whole.prediction.video.features, self.candidate.clips
        before = unit(features[max(clips.start - 3, 0) : clips.start])
        after = unit(features[clips.stop : clips.stop + 3])
        if not len(before) or not len(after):
            return 0.0
        gone = 1 - min((before @ self._look).min(), (after @ self._look).min())
        left = 1 - (before @ after.T).max()
        return float(np.clip(1 - 3 * (left + 0.005) / max(gone, 1e-3), 0, 1))

    def _around(self, values: np.ndarray, reach: int) -> np.ndarray:
        clips = self.candidate.clips
        return values[max(clips.start - reach, 0) : clips.stop + reach]

    def _in_its_shot(self, peak: int) -> np.ndarray:
        """The clips round the peak that no cut parts from it. A look-alike seldom lasts through them."""
        video = self.whole.prediction.video
        near = np.arange(max(peak - AROUND_PEAK, 0), min(peak + AROUND_PEAK + 1, len(video.features)))
        shots = np.searchsorted(video.known_shots, video.times[near])
        return near[shots == shots[peak - near[0]]]

    def _vote_cues(self) -> Cues:
        span, best, scores = self.candidate, self.whole.best, self.whole.prediction.scores
        clips, inside = span.clips, scores.inside
        before, after = inside[max(clips.start - 1, 0) : clips.start], inside[clips.stop : clips.stop + 1]
        chances = {
            "support": span.support,
            "score": span.score,
            "worth": span.worth,
            "foreground": scores.foreground[clips].mean(),
            "inside": inside[clips].mean(),
            "weakest": inside[clips].min(),
            "beyond": max(before.sum(), after.sum()),
        }
        return dict(zip(chances, chance_logit(np.array(list(chances.values()))).tolist(), strict=True)) | {
            "blur": float(np.log(self.head["scale"].mean() / self.length)),
            "length": float(np.log(self.length)),
            "rivals": float(np.log(min(inside.sum() / self.length, 3) + 0.01)),
            "first": float(self is best),
            "runner_up": float(np.log((span.score + 1e-3) / (best.candidate.score + 1e-3))),
            "unlike": float(min(1 - self._look @ best._look, 0.4)),
            "restored": self._restored,
        }

    def _match_cues(self) -> Cues:
        whole, scores, clips = self.whole, self.whole.prediction.scores, self.candidate.clips
        strength = whole.strength[clips]
        peak = clips.start + int(strength.argmax())
        cues = {
            "peak": float(strength.max()),
            "under the best": max(float(strength.max() - whole.strength.max()), -8.0),
            "best three": float(np.sort(strength)[-3:].mean()),
            "steady": float(strength.mean()),
            "nearby": float(whole.strength[self._in_its_shot(peak)].mean()),
            "brief": float(np.log(min(max(self.length, 1), 4))),
        }
        if scores.matches is not None:
            things = scores.matches.things[clips].max(0)
            cues |= {"weakest thing": float(things.min()), "things": float(things.mean())}
            cues["written"] = max(float(scores.matches.written[peak]), -2.0)
            cues |= self._cell_cues(scores.matches.best_cells, peak)
        if scores.match is not None and (banks := whole.model.network.similarities) is not None:
            frame = whole.model.normalise(whole.prediction.video.features[peak : peak + 1])[0]
            cosine = float(frame @ whole.sentence)
            cues |= {
                "behind": float(
                    min(scores.match[whole.best.candidate.clips].max() - scores.match[clips].max(), 0.1)
                ),
                "cosine": cosine,
                "over sentences": cosine - float((banks.sentence_bank.cpu().numpy() @ frame).max()),
            }
            if whole.siblings is not None:
                near = slice(max(peak - AROUND_PEAK, clips.start), min(peak + AROUND_PEAK + 1, clips.stop))
                look = whole.model.normalise(whole.prediction.video.features[near]).mean(0)
                cues["sibling"] = outdone(whole.siblings, look)
        if "animation" in self.signs:  # A drawn thing looks like more things than a real one does.
            cues["animation"] = self.signs["animation"]
        return cues

    def _cell_cues(self, best: BestCells | None, peak: int) -> Cues:
        """A look-alike may match as a whole frame, though no part of that frame shows the thing."""
        if best is None:
            return {}
        cues = {"cell": float(best.above_rivals[self.candidate.clips].mean())}
        if self.whole.siblings is not None:
            cell = load_codebook().vectors(best.codes[peak])
            cues["sibling in the cell"] = outdone(self.whole.siblings, cell)
        return cues

    def _edge_cues(self, side: int) -> Cues:
        span, scores = self.candidate, self.whole.prediction.scores
        inside, length = scores.inside[span.clips], float(np.log(min(max(self.length, 1), 2 * NEAR)))
        cues = {
            "strays": float(np.log(span.strays[side] + 0.01)),
            "gentleness": min(-self._fall(scores.inside, side) / max(float(inside.max()), 1e-3), 0.0),
            "wandering": -self._restored,
            "head": float(np.log(self.head["scale"][side])),
            "votes": float(np.log(span.spread[side] + 0.1)),
            "dissent": float(np.log(span.dissent[side] + 0.01)),
            "faintness": -float(chance_logit(inside[-side])),
            "length": length,
            "sprawl": length * (1 - self._restored),
            "softness": -float(np.clip(self._fall(self.whole.strength, side), 0, 6)),
        }
        if scores.match is not None:
            cues["flatness"] = -float(np.log(np.ptp(self._around(scores.match, 8)) + 0.01))
            cues["level"] = -float(np.clip(self._fall(scores.match, side), 0, 0.04))
        return cues

    def _fall(self, values: np.ndarray, side: int) -> float:
        """How far they fall across an edge, over two clips either way. Past the video's end they are 0."""
        clips = self.candidate.clips
        if side:
            within, beyond = values[clips][-2:], values[clips.stop : clips.stop + 2]
        else:
            within, beyond = values[clips][:2], values[max(clips.start - 2, 0) : clips.start]
        return float(within.max() - (beyond.min() if len(beyond) else 0))
