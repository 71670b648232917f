"""What looks like an example: a photo that is the query, or the frames that a user has marked."""

import numpy as np

from ..backbones import GRID, SMALL, WINDOWS, load_codebook, unit
from ..checkpoint import Checkpoint
from ..index import Rows, to_shots
from ..spans import runs
from .context import Context
from .detections import Detection, Sensed
from .places import box_of

PHOTO, EXAMPLES = "photo", "examples"
SAME_MOMENT = 0.35  # A clip is in the moment while its likeness is within this share of the best clip's.
LEAST_DROP = 0.02
GUESSES = 20
ROWS_AT_ONCE = 256


def sense_photo(context: Context, pixels: np.ndarray) -> Sensed:
    return Sensed(PHOTO, _look_alikes(context, context.finder.encode_photo(pixels)))


def sense_examples(context: Context, examples: Rows) -> Sensed:
    return Sensed(EXAMPLES, _look_alikes(context, examples))


def likeness_curve(model: Checkpoint, features: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """(L,): each frame's best cosine with an example, after taking away what all pictures have in common."""
    frames, examples = unit(features), unit(examples)
    if (familiar := model.familiar) is not None:
        frames, examples = (unit((rows - familiar.mean) @ familiar.whitening) for rows in (frames, examples))
    return (frames @ examples.T).max(1, initial=-1)


def _cell_likeness(rows: Rows, examples: Rows) -> np.ndarray | None:
    """(L, cells): each cell's cosine with the examples' subject: what their windows have in common."""
    if rows.cells is None or examples.cells is None:
        return None
    subject = unit(
        examples.cells["codes"][:, WINDOWS].mean((0, 1)) + load_codebook().codes(examples.features).mean(0)
    )
    codes = rows.cells["codes"]
    starts = range(0, len(codes), ROWS_AT_ONCE)
    return np.concatenate([unit(codes[first : first + ROWS_AT_ONCE]) @ subject for first in starts])


def _look_alikes(context: Context, examples: Rows) -> tuple[Detection, ...]:
    video, step = context.video, context.video.clip_seconds
    whole = likeness_curve(context.finder.checkpoint, video.features, examples.features)
    by_cell = _cell_likeness(video.rows, examples)
    in_part = whole if by_cell is None else by_cell.max(1)
    scores = (whole + in_part) / 2
    # Before a fixed camera every frame is alike, so a moment also ends halfway down to the usual likeness.
    usual = float(np.quantile(scores, 0.25))
    drop = max(min(SAME_MOMENT * scores.max(), (scores.max() - usual) / 2), LEAST_DROP)
    free, detections = context.visible, list[Detection]()
    while free.any() and len(detections) < GUESSES:
        peak = int(np.where(free, scores, -np.inf).argmax())
        first, stop = next(run for run in runs(free & (scores >= scores[peak] - drop)) if peak < run[1])
        free[max(first - 1, 0) : stop + 1] = False
        cues = {"whole": whole[peak], "cell": in_part[peak], "behind": (scores.max() - scores[peak]) / drop}
        box = None
        if by_cell is not None and video.cells is not None:
            # A tenth of a cosine counts here as a few logits do for words.
            box = box_of(20 * by_cell[peak, SMALL].reshape(GRID, GRID), video.cells["picture"][peak])
        start, end = to_shots(first * step, min(stop * step, video.duration), video)
        detections.append(Detection(start, end, cues, video.times[peak], box=box))
    return tuple(detections)
