"""What the network finds of a description in the picture."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..index import VideoIndex, to_shots
from ..query import Seen, encoder_warnings, things_in
from ..results import PICTURE, WRITING
from ..uncertainty import WITH_CELLS, WITHOUT_CELLS, Measurements, measure
from .context import Context
from .detections import Detection, Sensed
from .places import SAME_THING, box_of, cell_map, cells_at
from .stretches import likely_clips

NO_PLACES = "This index does not know where things are, so the whole picture was searched."


def sense_picture(context: Context, leaf: Seen) -> Sensed:
    """The network is shown the likeliest stretches, played end to end, or all of a short video."""
    video, finder = context.video, context.finder
    notes = encoder_warnings(leaf.text, finder.encode(leaf.text), video.backbone)
    has_cells = video.rows.cells is not None
    # The place that is wanted is the subject's: in "a dog lies on the floor", the dog's.
    subject, *_ = (things_in(leaf.text) if has_cells else ()) or (leaf.text,)
    direction = finder.direction(subject)
    clips = likely_clips(context, leaf.text)
    if leaf.where and not has_cells:
        notes.append(NO_PLACES)
    if leaf.where and video.cells is not None and len(clips):
        clips = clips[_is_at(leaf.where, cell_map(video.cells[clips], direction))]
    if not len(clips):
        return Sensed(WITHOUT_CELLS, notes=tuple(notes))
    prediction = finder.predict(video.only(clips), leaf.text)
    measured = measure(finder.checkpoint, prediction, finder.signs(video), clips)
    detections = list(_detections(video, measured, clips))
    if has_cells:
        detections = _with_boxes(detections, video, direction, leaf.where)
    weights = WITH_CELLS if has_cells else WITHOUT_CELLS
    return Sensed(weights, tuple(detections), notes=tuple(notes), measured=measured, clips=clips)


def _is_at(where: str, scores: np.ndarray) -> np.ndarray:
    """(L,) whether each clip has its best match, or one nearly as good, in that part of the picture."""
    return scores[:, cells_at(where)].max(1) >= scores.max((1, 2)) - SAME_THING / 2


def _detections(video: VideoIndex, measured: Measurements, clips: np.ndarray) -> Iterator[Detection]:
    """One for each candidate, or for each of its pieces, where it spans clips that were left out."""
    scores, step = measured.prediction.scores, video.clip_seconds
    best_by = scores.inside if scores.matches is None else scores.matches.shown
    skipped = clips - np.arange(len(clips))  # How many clips were left out before each.
    for number, span in enumerate(measured.spans):
        own = np.arange(len(clips))[span.candidate.clips]
        for offset in np.unique(skipped[own]).tolist():
            piece = own[skipped[own] == offset]
            peak = int(piece[best_by[piece].argmax()])
            start = max(span.candidate.start, piece[0]) + offset
            end = (span.candidate.end if piece[-1] == own[-1] else piece[-1] + 1) + offset
            times = to_shots(round(start * step, 3), min(round(end * step, 3), video.duration), video)
            is_writing = scores.matches and scores.matches.written[peak] > max(best_by[peak], 0)
            source = WRITING if is_writing else PICTURE
            yield Detection(*times, span.cues, video.times[peak + offset], source, candidate=number)


def _with_boxes(
    detections: list[Detection], video: VideoIndex, direction: np.ndarray, where: str
) -> list[Detection]:
    if not detections or video.cells is None:
        return detections
    cells = video.cells[[video.clip_at(each.peak) for each in detections]]
    scores = cell_map(cells, direction)
    if where:
        scores[:, ~cells_at(where)] = -np.inf
    boxes = map(box_of, scores, cells["picture"])
    return [replace(each, box=box) for each, box in zip(detections, boxes, strict=True)]
