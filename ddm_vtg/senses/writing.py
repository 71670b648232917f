"""Where some words, or any prominent ones, are written on screen."""

from ..query import Written
from ..results import WRITING
from ..writing import CANNOT_READ, Stretch, Writing, can_read
from .context import Context
from .detections import Detection, Sensed
from .speech import match_cue

READING = "reading"
MISREAD = "The writing was read as other words, which may be a misreading: check them."
HARD_TO_READ = (
    "Some writing like these words was hard to read, so they may be here: check the nearest moment."
)
NO_WRITING = "No writing was found in this video."


def sense_writing(context: Context, leaf: Written) -> Sensed:
    writing = Writing.of(context.video, context.senses.tracks, context.senses.writing)

    def detection(stretch: Stretch, score: float) -> Detection:
        end, cues = min(stretch.end, context.video.duration), {"match": match_cue(score)}
        return Detection(stretch.start, end, cues, stretch.peak, WRITING, stretch.line, stretch.box)

    notes = () if writing.passages else (NO_WRITING,)
    if not leaf.text:
        return Sensed(READING, tuple(detection(each, 1.0) for each in writing.prominent()), WRITING, notes)
    places = writing.find(leaf.text)
    is_read = bool(places) and match_cue(places[0].score) >= 0
    if not is_read and not can_read(leaf.text):
        guesses = tuple(detection(each, 0.0) for each in writing.unread())
        return Sensed(READING, guesses, WRITING, (CANNOT_READ,), may_miss=True)
    detections = tuple(detection(place, place.score) for place in places)
    if not is_read and writing.may_be_misread(leaf.text):
        return Sensed(READING, detections, WRITING, (HARD_TO_READ,), may_miss=True)
    if is_read and not places[0].exact:
        notes = (MISREAD,)
    return Sensed(READING, detections, WRITING, notes)
