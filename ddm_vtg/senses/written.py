"""Answer from the writing on screen. Lettering that cannot be read may still be the picture's."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from ..backbones import unit
from ..errors import ModelError, VideoError
from ..query import Written
from ..results import Moment
from ..speech import letters
from ..uncertainty import Linear
from ..writing import CANNOT_READ, Writing, can_read
from .asked import Asked
from .evidence import EVEN, Evidence, nothing, timed
from .network import seen

CHANCE = Linear({"score": 1.34}, -0.35)
"""From a match's logit. Fitted by `python benchmarks/words.py DATA fit`."""
SUREST, SCALE = 0.97, 0.3  # The second is of an edge's error, in seconds: a picture a second is read.
UNREAD, LETTERING = 0.55, 0.03  # What is left of the picture's presence, and the cosine that the words add.
MISREAD = "The writing was read as other words, which may be a misreading: check them."
NO_WRITING = "No writing was found in this video."
NOT_READ = "Those words were not read anywhere. This answer is from the picture alone."
NOT_SEARCHED = "The writing could not be searched, so this answer is from the picture alone. {}"


def written(asked: Asked, leaf: Written) -> Evidence:
    def from_the_picture(why: str) -> Evidence:
        return replace(seen(asked, leaf.picture), reading=leaf.picture).noted(why)

    try:
        read = in_writing(asked, leaf.text)
    except (ModelError, VideoError) as error:
        return from_the_picture(NOT_SEARCHED.format(error))
    if read.there:
        return read
    shown = from_the_picture(NOT_READ)
    if not can_read(leaf.text):
        shown = shown.noted(CANNOT_READ)
    if not leaf.quoted:
        return shown if shown.there else read
    presence = round(shown.presence * UNREAD, 4)
    if presence >= EVEN and _unread_lettering(asked, leaf.text, shown.moments[0]):
        return replace(shown.weighed(lambda chance: chance * UNREAD**2), presence=presence)
    return read


def in_writing(asked: Asked, quotation: str) -> Evidence:
    writing, duration = _writing(asked), asked.video.duration

    def moment(start: float, end: float, chance: float, line: str = "") -> Moment:
        return replace(timed(start, end, chance, SCALE, asked.level, duration), source="writing", line=line)

    places = writing.find(quotation)
    found = bool(places) and places[0].score >= EVEN
    if not found and not can_read(quotation):
        guesses = [moment(stretch.start, stretch.end, 0.0) for stretch in writing.unread()]
        evidence = Evidence.of(guesses, 0.0) if guesses else nothing((0.0, duration), "writing")
        return evidence.noted(CANNOT_READ)
    if not places:
        evidence = nothing((0.0, duration), "writing")
        return evidence if writing.passages else evidence.noted(NO_WRITING)
    moments = [moment(place.start, place.end, _chance(place.score), place.line) for place in places]
    evidence = Evidence.of(moments, places[0].score)
    return evidence.noted(MISREAD) if found and not places[0].exact else evidence


def _writing(asked: Asked) -> Writing:
    return Writing.of(asked.video, asked.senses.tracks, asked.senses.writing)


def _chance(score: float) -> float:
    return SUREST * float(expit(CHANCE({"score": logit(np.clip(score, 1e-4, 1 - 1e-4))})))


def _unread_lettering(asked: Asked, words: str, m: Moment) -> bool:
    """Whether little was read there, and the picture is nearer to these words than to any writing."""
    there = (each.text for each in _writing(asked).passages if each.start < m.end and m.start < each.end)
    step, encode = asked.video.clip_seconds, asked.finder.encode
    rows = unit(
        asked.video.features[min(int(m.start / step), len(asked.video.features) - 1) : int(m.end / step) + 1]
    )
    gain = rows @ (unit(encode(f"the text {words}").sentence) - unit(encode("the text").sentence))
    return 2 * max(map(len, map(letters, there)), default=0) < len(letters(words)) and gain.max() > LETTERING
