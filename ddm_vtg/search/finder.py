"""Ask the network for one description in one video, with the second look if it is wanted."""

import math
from dataclasses import replace
from functools import cache, lru_cache
from weakref import WeakKeyDictionary

from ..backbones import Backbone, EncodedText
from ..checkpoint import Checkpoint
from ..errors import DDMError, ModelError
from ..index import VideoIndex
from ..inference import predict
from ..query import limit_warnings, query_warnings, shifted
from ..results import Answer
from ..uncertainty import Calibration, LookWeights, Measurements, VideoSigns, make_answer, measure
from ..verify import Look, Looker, clips_to_show

SENTENCES_REMEMBERED = 256
NO_LOOK = "The second look could not be taken, so this is the quick answer. {}"
BORROWED = "The second look's weights were fitted for other models, so its chances are rough."


class Finder:
    """A checkpoint and its backbone, with what they have worked out for each video and each sentence."""

    def __init__(self, checkpoint: Checkpoint, backbone: Backbone) -> None:
        self.checkpoint = checkpoint
        self._signs: WeakKeyDictionary[VideoIndex, VideoSigns] = WeakKeyDictionary()

        @lru_cache(SENTENCES_REMEMBERED)
        def encode(text: str) -> EncodedText:
            return backbone.encode_texts([text])[0]

        self.encode = encode

    def signs(self, video: VideoIndex) -> VideoSigns:
        if (signs := self._signs.get(video)) is None:
            signs = self._signs[video] = VideoSigns.of(self.checkpoint, video, self.checkpoint.probes)
        return signs

    def ask(
        self,
        video: VideoIndex,
        description: str,
        level: float,
        looker: Looker | None = None,
        within: tuple[float, float] | None = None,
        scenes: float = 0.0,
    ) -> Answer:
        """The verdict is left to the caller. `scenes` counts those of all the videos that are searched."""
        model, text, step = self.checkpoint, self.encode(description), video.clip_seconds
        first, part = 0, video
        if within is not None:
            first = min(round(within[0] / step), len(video.features) - 1)
            stop = max(round(within[1] / step), first + 1)
            shots = tuple(time - first * step for time in video.known_shots)
            length = min(stop * step, video.duration) - first * step
            part = VideoIndex(video.features[first:stop], length, video.backbone, step, shots=shots)
        measured = measure(model, predict(model, part, text), self.signs(part), model.probes)
        if scenes > measured.video.scenes:
            measured = replace(measured, video=replace(measured.video, scenes=scenes))
        calibration = model.calibration
        notes = [*query_warnings(description, text, model.backbone), *limit_warnings(description)]
        if looker is not None:
            try:
                calibration, borrowed = _with_look_weights(calibration, looker.name)
                measured = _looked_at(measured, looker, video, first, description)
                notes += [BORROWED] * borrowed
            except DDMError as error:
                notes.append(NO_LOOK.format(error))
        answer = make_answer(description, measured, calibration, level, -math.inf, notes)
        return shifted(answer, first * step) if first else answer


def _looked_at(
    measured: Measurements, looker: Looker, video: VideoIndex, first: int, description: str
) -> Measurements:
    shown, file = clips_to_show(measured.prediction), video.file()
    times = [min((first + clip + 0.5) * video.clip_seconds, video.duration) for _, clip in shown]
    scores = looker.scores([(file, time) for time in times], description)
    return replace(
        measured, looks=[Look(rank, score) for (rank, _), score in zip(shown, scores, strict=True)]
    )


def _with_look_weights(calibration: Calibration | None, verifier: str) -> tuple[Calibration, bool]:
    """And whether they were fitted for another checkpoint, or another verifier."""
    if calibration is None:
        raise ModelError("It needs a calibrated checkpoint.")
    if calibration.second_look is not None:
        return calibration, calibration.second_look.verifier != verifier
    return replace(calibration, second_look=_bundled_weights()), True


@cache
def _bundled_weights() -> LookWeights | None:
    calibration = Checkpoint.load().calibration
    return calibration.second_look if calibration else None
