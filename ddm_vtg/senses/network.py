"""The network's evidence for one description, with the second look if it is wanted."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.ndimage import distance_transform_edt

from ..checkpoint import Checkpoint
from ..errors import DDMError, ModelError
from ..index import VideoIndex, to_shots
from ..inference import Prediction
from ..query import limit_warnings, parts_of, plain_english, query_warnings
from ..results import Moment, Part, StudentT
from ..uncertainty import Calibration, Chances, Edge, Look, LookWeights, Measurements
from .asked import Asked
from .evidence import EVEN, NEAREST_GUESSES, Doubts, Evidence

LEAST_CHANCE = 0.1  # Below this, a runner-up is not listed.
RIVAL = 0.3  # The second candidate gets the second look if it has this share of the best one's score.
APART = 2  # Clips. Otherwise the best one gets it again, if it has a clip this far from the first.
NO_LOOK = "The second look could not be taken, so this is the quick answer. {}"
NEEDS_LOOK = "This is the moment. To answer the question, take the second look: Look closer, or verify."
ONE_FRAME = (
    "Only single frames match, and one blurred frame can look like anything: check it, or look closer."
)
BORROWED = "The second look's weights were fitted for other models, so its chances are rough."


def seen(asked: Asked, description: str) -> Evidence:
    video, finder, step = asked.video, asked.finder, asked.video.clip_seconds
    first, part, shown = 0, video, np.arange(len(video.features))
    middles = (shown + 0.5) * step
    hidden = np.searchsorted(np.ravel(asked.hidden), middles) % 2 == 1
    if hidden.any() and not hidden.all():
        [shown] = distance_transform_edt(hidden, return_distances=False, return_indices=True)
        part = replace(video, features=video.features[shown])
    if asked.within is not None:
        first = min(round(asked.within[0] / step), len(video.features) - 1)
        stop = max(round(asked.within[1] / step), first + 1)
        length = min(stop * step, video.duration) - first * step
        part = VideoIndex(part.features[first:stop], length, video.backbone, step)
    measured, calibration = finder.measure(part, description), finder.checkpoint.calibration
    if asked.scenes > measured.video.scenes:
        measured = replace(measured, video=replace(measured.video, scenes=asked.scenes))
    notes = [
        *query_warnings(description, measured.prediction.text, video.backbone),
        *limit_warnings(description),
    ]
    parts: tuple[str, ...] = ()
    if asked.verify:
        try:
            calibration, borrowed = _with_look_weights(calibration, asked.senses.second_look.name)
            parts = parts_of(description) if plain_english(description) else (description,)
            looks = looks_at(asked, measured.prediction, middles[shown[first:]], description, parts)
            measured, notes = replace(measured, looks=looks), notes + [BORROWED] * borrowed
        except DDMError as error:
            notes.append(NO_LOOK.format(error))
    evidence = evidence_of(measured, calibration, asked.level, video, first, parts)
    glimpsed = (
        m.end - m.start <= step and not {m.start, m.end} <= {0, *video.known_shots, video.duration}
        for m in evidence.occurrences
    )
    notes += [ONE_FRAME] * (evidence.there and not evidence.verified and all(glimpsed))
    return replace(evidence, notes=(*evidence.notes, *notes))


def looks_at(
    asked: Asked, prediction: Prediction, times: np.ndarray, description: str, parts: Sequence[str]
) -> list[Look]:
    """`times` has each clip's. The model reads each frame once, for the sentence and all its parts."""
    sentences, looks = tuple(dict.fromkeys((description, *parts))), []
    for rank, clip in clips_to_show(prediction):
        scores = asked.senses.second_look.scores(
            asked.senses.tracks, asked.video, float(times[clip]), sentences
        )
        looks.append(Look(rank, scores[0], tuple(scores[sentences.index(part)] for part in parts)))
    return looks


def guessed(asked: Asked, evidence: Evidence, question: str) -> Evidence:
    """With the second look's reply to a question about the best moment's best frame."""
    if not asked.verify:
        return evidence.noted(NEEDS_LOOK)
    video, best = asked.video, evidence.moments[0]
    times = (np.arange(len(video.features)) + 0.5) * video.clip_seconds
    inside = (best.start <= times) & (times < best.end)
    time = (
        times[np.argmax(evidence.curve(len(times), video.clip_seconds) + inside)]
        if inside.any()
        else best.start
    )
    try:
        return replace(
            evidence, guess=asked.senses.second_look.reply(asked.senses.tracks, video, float(time), question)
        )
    except DDMError as error:
        return evidence.noted(NO_LOOK.format(error))


def evidence_of(
    measured: Measurements,
    calibration: Calibration | None,
    level: float,
    video: VideoIndex,
    first: int = 0,
    parts: Sequence[str] = (),
) -> Evidence:
    """What was measured begins at the `first` clip of `video`."""
    chances, step = Chances(measured, calibration, level), video.clip_seconds
    low, high = first * step, min(first * step + measured.prediction.video.duration, video.duration)

    def seconds(clips: float) -> float:
        return min(round(low + max(float(clips), 0.0) * step, 3), high)

    def moment(edges: tuple[Edge, Edge], chance: float) -> Moment:
        times = to_shots(seconds(edges[0].place), seconds(edges[1].place), video)
        start_band, end_band = (
            (min(seconds(edge.place - edge.reach), time), max(seconds(edge.place + edge.reach), time))
            for edge, time in zip(edges, times, strict=True)
        )
        begins, ends = (StudentT(seconds(edge.place), edge.scale * step, edge.degrees) for edge in edges)
        return Moment(
            *times, round(chance * min(1.0, presence / EVEN), 4), start_band, end_band, begins, ends
        )

    def whole(curve: np.ndarray) -> np.ndarray:
        return np.pad(curve, (first, len(video.features) - first - len(curve)))

    presence, ranked = chances.presence(), chances.ranked()
    least, tuning = 1 if presence >= EVEN else NEAREST_GUESSES, measured.prediction.tuning
    needed = np.clip(tuning.tie * ranked[0][1], tuning.tie**2 * tuning.occurrence, tuning.occurrence).item()
    listed = [
        (rank, chance) for n, (rank, chance) in enumerate(ranked) if chance >= LEAST_CHANCE or n < least
    ]
    (aleatoric, epistemic, curves), (footage, note) = chances.uncertainties(), chances.warnings()
    return Evidence(
        moments=tuple(moment(chances.edges(rank), chance) for rank, chance in listed),
        passing=max(sum(chance >= needed for _, chance in listed), 1),
        presence=presence,
        saliency=whole(chances.saliency()),
        doubts=Doubts(aleatoric, epistemic, {name: whole(curve) for name, curve in curves.items()}),
        notes=(note,) * bool(note),
        footage=footage,
        parts=tuple(map(Part, parts, chances.parts())),
        calibrated=calibration is not None,
        verified=chances.look is not None,
    )


def clips_to_show(prediction: Prediction) -> list[tuple[int, int]]:
    """Up to two, each after its candidate's rank: the best-matching clip of each leading candidate."""
    scores, (best, *others) = prediction.scores, prediction.candidates
    match = scores.saliency if scores.match is None else scores.match

    def ranked(clips: slice) -> list[int]:
        first = min(clips.start, len(match) - 1)
        return (first + np.argsort(-match[first : clips.stop], kind="stable")).tolist()

    first, *rest = ranked(best.clips)
    if others and others[0].score >= RIVAL * best.score:
        return [(0, first), (1, ranked(others[0].clips)[0])]
    return [(0, first), *[(0, clip) for clip in rest if abs(clip - first) >= APART][:1]]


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
