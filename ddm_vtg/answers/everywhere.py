"""One search: put a plain query to the speech and the writing too, and let the surest sense lead."""

from dataclasses import replace
from typing import NamedTuple

from ..arguments import flag
from ..errors import DDMError
from ..export import format_time
from ..index import VideoIndex
from ..query import Said, Written, normalise, subject_of
from ..results import Answer
from ..senses import Asked, Evidence, Senses, in_speech, in_writing
from ..speech import letters
from ..uncertainty import ABSTRACT
from ..video import stop_if_cancelled

SPEECH, WRITING, MEANINGS = EVERYWHERE = ("speech", "writing", "meanings")
AT_HAND = "at hand"
"""Stands for whichever of those a video can be searched by without a wait."""
MENTION, WHOLE_LINE = 20, 0.7  # Fewer letters than this are a passing mention, unless that share of a line.
READS_TOO = 0.8  # The backbone also sees large writing, but only the words themselves can be shown.
UNSEARCHED = "The {} could not be searched. {}"
ALSO = {"picture": "The picture matches too", SPEECH: "It is also said", WRITING: "It is also written"}


class Among(tuple[str, ...]):
    """In place of `everywhere=True`, only these names. It is internal."""


class Offer(NamedTuple):
    label: str
    names: tuple[str, ...]


def check_everywhere(everywhere: object) -> tuple[str, ...]:
    return everywhere if isinstance(everywhere, Among) else EVERYWHERE * flag("everywhere", everywhere)


def at_hand(senses: Senses, video: VideoIndex) -> tuple[str, ...]:
    """What can be searched with nothing made, loaded or downloaded."""
    try:
        spoken = senses.speech.at_hand(senses.tracks, video) is not None
    except DDMError:
        spoken = False
    read = senses.tracks.has(senses.writing, video)
    return (SPEECH,) * spoken + (WRITING,) * read + (MEANINGS,) * senses.meanings.loaded


def offers(senses: Senses, video: VideoIndex, answer: Answer) -> tuple[Offer, ...]:
    """The tracks that the video lacks, if they could better this answer."""
    topic, source = subject_of(normalise(answer.query)), answer.moments[0].source
    if answer.found and not (topic and source == "picture"):
        return ()
    had, silent = set(at_hand(senses, video)), video.recording is not None and not video.recording.has_sound
    spoken = Offer("Search what is said", (SPEECH, MEANINGS) if topic else (SPEECH,))
    each = [spoken] * (not silent) + [Offer("Search the writing on screen", (WRITING,))]
    return tuple(offer for offer in each if not had.issuperset(offer.names))


def by_words(asked: Asked, text: str) -> tuple[list[Evidence], list[str]]:
    """The evidence of each of those senses that is wanted, and a note for each that failed."""
    names = {*asked.everywhere, *(at_hand(asked.senses, asked.video) if AT_HAND in asked.everywhere else ())}
    topic, found, notes = subject_of(text), [], []
    said = Said(topic or text, quoted=not (topic and MEANINGS in names))
    for name in (name for name in (SPEECH, WRITING) if name in names):
        try:
            if name == SPEECH:
                found.append(replace(in_speech(asked, said), reading=str(said)))
            else:
                found.append(replace(in_writing(asked, said.text), reading=str(Written(said.text, text))))
        except DDMError as error:
            stop_if_cancelled()
            notes.append(UNSEARCHED.format(name, error))
    return found, notes


def surest(own: Evidence, asked: Asked, text: str) -> Evidence:
    """A word or two that come up in passing do not displace a picture that shows the thing."""
    if not asked.everywhere:
        return own
    others, notes = by_words(asked, text)
    length, topic = len(letters(text)), subject_of(text)
    if topic and others and ABSTRACT in own.notes:  # No picture shows such a topic, so the words alone say.
        own, *others = others

    def claim(evidence: Evidence) -> float:
        best = evidence.moments[0]
        if best.source == "picture":
            return best.confidence * (0.1 if topic else READS_TOO)
        passing = not topic and length < min(MENTION, WHOLE_LINE * len(letters(best.line)))
        return best.confidence * (0.01 if passing else 1)

    by_source = {each.moments[0].source: each for each in (*others, own) if each.there}
    if not by_source:
        return own.noted(*notes)
    leader, *rest = sorted(by_source.values(), key=claim, reverse=True)
    also = (f"{ALSO[m.source]}, at {format_time(m.start)}." for m in (each.moments[0] for each in rest))
    return leader.noted(*notes, *also)
