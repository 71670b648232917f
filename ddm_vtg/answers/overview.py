"""The answer to "What happened?": the video's changes and its distinct scenes, each with a few words."""

from collections.abc import Sequence
from dataclasses import replace

from ..query import Overview, leaves, read
from ..results import Moment
from ..senses import Context
from ..spans import shared
from .evidence import Evidence
from .question import Question

CHANGES = ("someone comes in", "someone leaves", "someone falls", "someone stands up", "someone sits down")
MOTION = "something moves"
MOST_MOVING = 0.75  # If things move for a larger share of the video, the camera itself is moving.
GUESSED = "The words for each moment are the model's guess, from a list of everyday sights and changes."


def overview(question: Question) -> Evidence:
    scenes = question.weigh(question.sense(Overview())).noted(GUESSED)
    if question.video.known_shots:  # What changes in an edited video is the scene.
        return scenes
    # This context does not read the file again to time each change, which a list has no need of.
    quick = replace(question.context, alone=False)
    changes = [moment for words in CHANGES for moment in _named(question, words, quick)]
    motions = [m for m in _motions(question) if not _touches(m, changes)]
    scenery = [m for m in scenes.moments if not _touches(m, changes + motions)]
    return scenes.with_moments(changes + motions + scenery)


def _motions(question: Question) -> list[Moment]:
    """When something moves before a fixed camera. That reads the file, so it is not done for a folder."""
    if not (question.context.alone and question.context.has_pictures):
        return []
    motions = _named(question, MOTION, question.context)
    is_fixed = sum(m.end - m.start for m in motions) < MOST_MOVING * question.video.duration
    return motions if is_fixed else []


def _named(question: Question, words: str, context: Context) -> list[Moment]:
    leaf = next(leaves(read(words, str.split).readings[0].plan))
    evidence = question.weigh(question.sense(leaf, context))
    return [replace(m, line=words) for m in evidence.occurrences(question.options.threshold)]


def _touches(moment: Moment, others: Sequence[Moment]) -> bool:
    return any(shared(moment.span, other.span) for other in others)
