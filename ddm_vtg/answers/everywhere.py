"""One search: put a plain query to the speech and the writing too, and let the surest sense lead."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ..errors import DDMError
from ..export import format_time
from ..index import VideoIndex
from ..query import Leaf, Said, Written, normalise, topic_of
from ..results import PICTURE, SPEECH, WRITING, Answer
from ..senses import Context, Senses
from ..speech import letters
from ..uncertainty import ABSTRACT
from ..video import stop_if_cancelled
from .evidence import Evidence
from .options import AT_HAND, MEANINGS, Options

MENTION, WHOLE_LINE = 20, 0.7  # Fewer letters than this are a passing mention, unless that share of a line.
UNSEARCHED = "The {} could not be searched. {}"
ALSO = {PICTURE: "The picture matches too", SPEECH: "It is also said", WRITING: "It is also written"}


class Offer(NamedTuple):
    label: str
    names: tuple[str, ...]


def at_hand(senses: Senses, video: VideoIndex) -> set[str]:
    """What can be searched with nothing made, loaded or downloaded."""
    ready = {WRITING: senses.tracks.has(senses.writing, video), MEANINGS: senses.meanings.loaded}
    with suppress(DDMError):
        ready[SPEECH] = senses.speech.at_hand(senses.tracks, video) is not None
    return {name for name in ready if ready[name]}


def offers(senses: Senses, video: VideoIndex, answer: Answer) -> tuple[Offer, ...]:
    """The tracks that the video lacks, if they could better this answer."""
    topic = topic_of(normalise(answer.query))
    if answer.verdict == "found" and not (topic and answer.moments[0].source == PICTURE):
        return ()
    useful = [Offer("Search the writing on screen", (WRITING,))]
    if video.recording is None or video.recording.has_sound:
        useful.insert(0, Offer("Search what is said", (SPEECH, MEANINGS) if topic else (SPEECH,)))
    return tuple(offer for offer in useful if not at_hand(senses, video).issuperset(offer.names))


def word_leaves(text: str, context: Context, options: Options) -> dict[str, Leaf]:
    """How the text is put to each track that is searched beside the picture."""
    names, topic = set(options.everywhere), topic_of(text)
    if AT_HAND in names:
        names |= at_hand(context.senses, context.video)
    words = topic or text
    leaves: dict[str, Leaf] = {
        SPEECH: Said(words, not (topic and MEANINGS in names)),
        WRITING: Written(words),
    }
    return {name: leaf for name, leaf in leaves.items() if name in names}


def surest(
    own: Evidence, text: str, ask: Callable[[Leaf], Evidence], context: Context, options: Options
) -> Evidence:
    """Words that are found lead, but for a word or two in passing where the picture shows the thing."""
    leading, passing, failures = list[Evidence](), list[Evidence](), list[str]()
    for name, leaf in word_leaves(text, context, options).items():
        try:
            evidence = replace(ask(leaf), reading=str(leaf))
        except DDMError as error:
            stop_if_cancelled()
            failures.append(UNSEARCHED.format(name, error))
            continue
        if topic_of(text) and ABSTRACT in own.notes:  # No picture shows such a topic, so only words can.
            own = evidence
        elif evidence.presence >= options.threshold:
            in_passing = len(letters(text)) < min(
                MENTION, WHOLE_LINE * len(letters(evidence.moments[0].line))
            )
            (passing if in_passing and not topic_of(text) else leading).append(evidence)
    leading.sort(key=lambda each: -each.presence)
    found = [each for each in (*leading, own, *passing) if each.presence >= options.threshold] or [own]
    bests = (each.moments[0] for each in found[1:] if each.moments[0].source != found[0].moments[0].source)
    return found[0].noted(*failures, *(f"{ALSO[m.source]}, at {format_time(m.start)}." for m in bests))
