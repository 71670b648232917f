"""What looks like an example: a photo that is the query, or the frames that a user has marked."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ..backbones import GRID, SMALL, unit
from ..checkpoint import Checkpoint
from ..index import Rows, VideoIndex, to_shots
from ..spans import Span, runs
from .context import Context
from .detections import Detection, Sensed
from .places import box_of

PHOTO, EXAMPLES, WHOLE_FRAMES = "photo", "examples", "whole frames"
MOST_EXAMPLES = 48  # Frames of each kind of mark, in one video.
SAME_MOMENT = 0.35  # A clip is in the moment while its likeness is within this share of the best clip's.
LEAST_DROP = 0.02
GUESSES = 20
ROWS_AT_ONCE = 256
USUAL, NEW = 0.07, 0.6  # One less the cosine of a cell with its usual look, if it is the same, and if not.
_FROM_THE_MIDDLE = np.hypot(*np.meshgrid(*[np.linspace(-1, 1, GRID)] * 2)).ravel()
CENTRAL = np.exp(-(_FROM_THE_MIDDLE**2))
"""(small cells,). People frame what they mean, so a cell counts for more the nearer it is to the middle."""


class Examples(NamedTuple):
    features: np.ndarray
    """(N, D) of their whole frames."""
    subjects: np.ndarray | None
    """(K, 2, CODE_SIZE), like cells: what each photo or span is of, and the setting that it is seen in.

    Each has length 1, or 0 for a setting that is not known. It is None if there are no cells.
    """

    @classmethod
    def of_photo(cls, rows: Rows) -> Self:
        if rows.cells is None:
            return cls(rows.features, None)
        [look] = CENTRAL @ _small_cells(rows.cells)
        return cls(rows.features, _subject(look, np.zeros_like(look))[None])

    @classmethod
    def of_spans(cls, video: VideoIndex, spans: Sequence[Span]) -> Self:
        """A span is of what is new in it. Before a fixed camera, that is the visitor and not the room."""
        span_of = np.full(len(video.features), -1)
        is_inner = np.zeros(len(video.features), bool)
        for number, clips in enumerate(map(video.clips_in, spans)):
            # A frame at an edge may belong to what comes next, so a long span does without those.
            margin = 1 if clips.stop - clips.start > 5 else 0
            span_of[clips], is_inner[clips.start + margin : clips.stop - margin] = number, True
        marked, others = _some(np.flatnonzero(is_inner)), _some(np.flatnonzero(span_of < 0))
        if (cells := video.rows.cells) is None:
            return cls(video.features[marked], None)
        own = _small_cells(cells[marked])
        usual = unit(np.median(_small_cells(cells[others]), 0)) if len(others) else np.zeros_like(own[0])
        newness = (1 - (own * usual).sum(-1)).clip(USUAL, NEW)
        weights = CENTRAL**2 * newness**4  # So steep that the few newest cells outweigh all the others.
        looks, settings = (weights[..., None] * own).sum(1), weights @ usual
        by_span = (span_of[marked] == number for number in np.unique(span_of[marked]))
        subjects = [_subject(looks[frames].sum(0), settings[frames].sum(0)) for frames in by_span]
        return cls(video.features[marked], np.array(subjects))

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> Self:
        """They have subjects only if every part has."""
        subjects = [part.subjects for part in parts if part.subjects is not None]
        features = np.concatenate([part.features for part in parts])
        return cls(features, np.concatenate(subjects) if len(subjects) == len(parts) else None)


def _subject(look: np.ndarray, setting: np.ndarray) -> np.ndarray:
    """(2, CODE_SIZE). A cell also holds some of what is round it, so the setting is taken out of the look."""
    setting = unit(setting)
    return np.stack([unit(look - max(look @ setting, 0) * setting), setting])


def _some(clips: np.ndarray) -> np.ndarray:
    return clips[:: len(clips) // (MOST_EXAMPLES + 1) + 1]


def _small_cells(cells: np.ndarray) -> np.ndarray:
    """(L, small cells, CODE_SIZE) of length 1."""
    return unit(cells["codes"][:, SMALL])


def sense_photo(context: Context, pixels: np.ndarray) -> Sensed:
    return _look_alikes(context, Examples.of_photo(context.finder.encode_photo(pixels)), PHOTO)


def sense_examples(context: Context, examples: Examples) -> Sensed:
    return _look_alikes(context, examples, EXAMPLES)


def _likeness_curve(model: Checkpoint, features: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """(L,): each frame's best cosine with an example, after taking away what all pictures have in common."""
    frames, examples = unit(features), unit(examples)
    if (familiar := model.familiar) is not None:
        frames, examples = (unit((rows - familiar.mean) @ familiar.whitening) for rows in (frames, examples))
    return (frames @ examples.T).max(1, initial=-1)


def _cell_likeness(cells: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """(L, cells): each cell's best cosine with a subject."""
    blocks = (cells["codes"][first : first + ROWS_AT_ONCE] for first in range(0, len(cells), ROWS_AT_ONCE))
    return np.concatenate([(unit(codes) @ subjects.T).max(-1) for codes in blocks])


def _look_alikes(context: Context, examples: Examples, weights: str) -> Sensed:
    video, cells = context.video, context.video.rows.cells
    whole = _likeness_curve(context.finder.checkpoint, video.features, examples.features)
    if cells is None or examples.subjects is None:
        detections = [
            Detection(*span, {"whole": whole[peak]}, video.times[peak])
            for span, peak in _stretches(context, whole)
        ]
        return Sensed(WHOLE_FRAMES, tuple(detections))
    by_cell = _cell_likeness(cells, examples.subjects[:, 0])
    scores, detections = by_cell.max(1), []
    for span, peak in _stretches(context, scores):
        cues = {"whole": whole[peak], "cell": scores[peak]}
        if weights == PHOTO:  # A mark is its own best match, and that says nothing against the others.
            cues["behind"] = scores.max() - scores[peak]
        else:
            subjects, settings = (examples.subjects @ unit(cells["codes"][peak, by_cell[peak].argmax()])).T
            cues["setting"] = settings[subjects.argmax()]
        # A tenth of a cosine counts here as a few logits do for words.
        box = box_of(20 * by_cell[peak, SMALL].reshape(GRID, GRID), cells["picture"][peak])
        detections.append(Detection(*span, cues, video.times[peak], box=box))
    return Sensed(weights, tuple(detections))


def _stretches(context: Context, scores: np.ndarray) -> list[tuple[Span, int]]:
    """Each with its best clip. The likest comes first."""
    video, step = context.video, context.video.clip_seconds
    # Before a fixed camera every frame is alike, so a moment also ends halfway down to the usual likeness.
    usual = float(np.quantile(scores, 0.25))
    drop = max(min(SAME_MOMENT * scores.max(), (scores.max() - usual) / 2), LEAST_DROP)
    free, stretches = context.visible, list[tuple[Span, int]]()
    while free.any() and len(stretches) < GUESSES:
        peak = int(np.where(free, scores, -np.inf).argmax())
        first, stop = next(run for run in runs(free & (scores >= scores[peak] - drop)) if peak < run[1])
        free[max(first - 1, 0) : stop + 1] = False
        stretches.append((to_shots(first * step, min(stop * step, video.duration), video), peak))
    return stretches
