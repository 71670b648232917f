"""Answer from the transcript, and weigh that against the picture where a query describes both."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from ..errors import ModelError, VideoError
from ..query import Said, plain_english
from ..results import Moment
from ..speech import WHISPER, Match, Transcript, quotations, topics
from ..uncertainty import Linear, t_quantile
from .asked import Asked
from .evidence import EVEN, Evidence, Span, nothing
from .network import seen

MISHEARD = "The transcript has other words there, which may be misheard: check the line."
NO_SPEECH = "No speech was found in this video."
FROM_THE_PICTURE = "{} This answer is from the picture alone."
NOT_SAID = "That is not said in this video."
BREATH = 0.3  # Seconds of a pause that a moment takes in, so that no word is clipped.
SCALE, DEGREES = 0.28, 4.0  # Of the Student-t that an edge's error follows, in seconds.
SUREST = 0.97
QUOTED, TOPIC = Linear({"score": 0.92}, 0.25), Linear({"score": 1.0}, 0.42)
"""From a match's logit. Fitted by `python benchmarks/spoken.py FOLDER dev`."""
UNSPOKEN = 0.55  # What is left of the picture's presence when there is speech and the topic is not in it.


def heard(asked: Asked, leaf: Said) -> Evidence:
    """What is said comes first. The picture answers where nothing is said, or if it is beyond doubt."""

    def from_the_picture(why: str) -> Evidence:
        return replace(seen(asked, leaf.picture), reading=leaf.picture).noted(FROM_THE_PICTURE.format(why))

    try:
        transcript = asked.senses.speech.transcript(asked.senses.tracks, asked.video)
        said = _in_transcript(asked, leaf, transcript)
    except (ModelError, VideoError) as error:
        if not leaf.picture:
            raise
        return from_the_picture(f"The speech could not be searched. {error}")
    if leaf.picture and not transcript.lines:
        return from_the_picture(NO_SPEECH)
    if not leaf.speaker_seen or not leaf.picture:
        return said
    shown = from_the_picture(NOT_SAID)
    if said.there:
        ceiling = said.moments[-1].confidence * UNSPOKEN
        others = shown.weighed(lambda chance: min(chance, ceiling)).moments[: shown.passing * shown.there]
        apart = [m for m in others if all(m.end <= x.start or m.start >= x.end for x in said.moments)]
        return replace(said, moments=(*said.moments, *apart))
    doubted = replace(
        shown.weighed(lambda chance: chance * UNSPOKEN**2), presence=round(shown.presence * UNSPOKEN, 4)
    )
    return doubted if doubted.there else said


def in_speech(asked: Asked, leaf: Said) -> Evidence:
    return _in_transcript(asked, leaf, asked.senses.speech.transcript(asked.senses.tracks, asked.video))


def _in_transcript(asked: Asked, leaf: Said, transcript: Transcript) -> Evidence:
    if leaf.quoted:
        matches = quotations(transcript, leaf.text)
    else:
        english = plain_english(leaf.text) and plain_english(" ".join(x.text for x in transcript.lines))
        matches = topics(transcript, leaf.text, asked.senses.meanings, english)
    duration, timed = asked.video.duration, dict[Span, tuple[Match, Moment]]()
    moments = _moments(transcript, matches, QUOTED if leaf.quoted else TOPIC, asked.level)
    for match, m in zip(matches, moments, strict=True):
        if m.start < duration:  # Words that come twice in one caption are one moment.
            timed.setdefault((m.start, m.end), (match, _inside(m, duration)))
    if not timed:
        return nothing((0.0, duration), "speech").noted(
            *transcript.warnings, NO_SPEECH * (not transcript.lines)
        )
    best = next(iter(timed.values()))[0]
    evidence = Evidence.of([moment for _, moment in timed.values()], best.score)
    return evidence.noted(MISHEARD * (best.score >= EVEN and not best.exact), *transcript.warnings)


def _moments(transcript: Transcript, matches: Sequence[Match], chance: Linear, level: float) -> list[Moment]:
    words = [(line, word) for line in transcript.lines for word in line.words]
    moments, reach = [], SCALE * float(t_quantile(DEGREES, level))
    for first, last, score, _ in matches:
        (opening, begins), (closing, ends) = words[first], words[last]
        if transcript.source == WHISPER:
            before = words[first - 1][1].end if first else 0.0
            after = words[last + 1][1].start if last + 1 < len(words) else np.inf
            start, end = (
                max(begins.start - BREATH, min(before, begins.start)),
                min(ends.end + BREATH, max(after, ends.end)),
            )
        else:  # Subtitles only say when a caption begins and ends.
            start, end = opening.start, closing.end
        start, end = round(start, 3), round(max(end, start + BREATH), 3)
        said = " ".join(line.text for line in dict.fromkeys(line for line, _ in words[first : last + 1]))
        bands = (start - reach, begins.start + reach), (ends.end - reach, end + reach)
        sure = SUREST * float(expit(chance({"score": logit(np.clip(score, 1e-4, 1 - 1e-4))})))
        moments.append(Moment(start, end, round(sure, 4), *bands, source="speech", line=said))
    return moments


def _inside(moment: Moment, duration: float) -> Moment:
    end = min(moment.end, duration)
    first, last = (
        (round(min(max(low, 0), edge), 3), min(round(max(high, edge), 3), duration))
        for (low, high), edge in ((moment.start_band, moment.start), (moment.end_band, end))
    )
    return replace(moment, end=end, start_band=first, end_band=last)
