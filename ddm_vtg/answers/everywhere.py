"""One search: put a plain query to the speech and the writing too, and let the surest sense lead."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ..errors import DDMError
from ..export import format_time
from ..index import VideoIndex
from ..query import Leaf, Said, Written, normalise, topic_of
from ..results import FOUND, PICTURE, SPEECH, WRITING, Answer
from ..senses import Context, Senses
from ..speech import letters
from ..uncertainty import ABSTRACT
from ..video import stop_if_cancelled
from .evidence import Evidence
from .options import AT_HAND, MEANINGS, Options

MENTION = 20  # Fewer letters than this are a passing mention.
WHOLE_LINE = 0.7  # They are not if they make up this share of their line.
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
    if answer.verdict == FOUND and not (topic and answer.moments[0].source == PICTURE):
        return ()
    useful = [Offer("Search the writing on screen", (WRITING,))]
    if video.recording is None or video.recording.has_sound:
        useful.insert(0, Offer("Search what is said", (SPEECH, MEANINGS) if topic else (SPEECH,)))
    return tuple(offer for offer in useful if not at_hand(senses, video).issuperset(offer.names))


def tracks_to_search(context: Context, options: Options) -> set[str]:
    names = set(options.everywhere)
    if AT_HAND in names:
        names |= at_hand(context.senses, context.video)
    return names


def word_leaves(text: str, context: Context, options: Options) -> dict[str, Leaf]:
    """How the text is put to each track that is searched beside the picture."""
    names, topic = tracks_to_search(context, options), topic_of(text)
    by_meaning = bool(topic) and MEANINGS in names
    leaves: dict[str, Leaf] = {SPEECH: Said(topic or text, not by_meaning), WRITING: Written(topic or text)}
    return {name: leaf for name, leaf in leaves.items() if name in names}


def surest(
    picture: Evidence, text: str, ask: Callable[[Leaf], Evidence], context: Context, options: Options
) -> Evidence:
    """Words that are found lead, but for a word or two in passing where the picture shows the thing."""
    by_words = [_searched(ask, *each) for each in word_leaves(text, context, options).items()]
    by_words.sort(key=lambda each: -each.presence)
    found = [each for each in by_words if each.moments and each.presence >= options.threshold]
    doubtful = [each for each in by_words if each.may_miss]
    doubts = [note for each in doubtful for note in each.notes]

    if topic_of(text) and ABSTRACT in picture.notes:  # No picture shows such a topic, so only words can.
        picture = next(iter(by_words), picture)
    elif picture.presence >= options.threshold:
        ahead = [each for each in found if not _is_in_passing(text, each)]
        found = [*ahead, picture, *found]
    if not found:
        return replace(picture, may_miss=picture.may_miss or bool(doubtful)).noted(*doubts)
    leader = found[0]
    others = [each.moments[0] for each in found if each.moments[0].source != leader.moments[0].source]
    failures = [note for each in doubtful if not each.reading for note in each.notes]
    return leader.noted(*failures, *(f"{ALSO[m.source]}, at {format_time(m.start)}." for m in others))


def _searched(ask: Callable[[Leaf], Evidence], track: str, leaf: Leaf) -> Evidence:
    """If the track cannot be searched, the evidence has no reading, and a note that says why."""
    try:
        return replace(ask(leaf), reading=str(leaf))
    except DDMError as error:
        stop_if_cancelled()
        return Evidence(source=track, may_miss=True).noted(UNSEARCHED.format(track, error))


def _is_in_passing(text: str, words: Evidence) -> bool:
    """As "a dog" is in "We once had a dog, a long time ago". A topic never is."""
    line = words.moments[0].line
    return not topic_of(text) and len(letters(text)) < min(MENTION, WHOLE_LINE * len(letters(line)))
