"""Where some words, or a topic, are spoken."""

import numpy as np
from scipy.special import logit

from ..query import Said, plain_english
from ..results import SPEECH
from ..spans import Span
from ..speech import WHISPER, Match, Transcript, quotations, topics
from .context import Context
from .detections import Detection, Sensed

QUOTATION, TOPIC = "quotation", "topic"
MISHEARD = "The transcript has other words there, which may be misheard: check the line."
NO_SPEECH = "No speech was found in this video."
BREATH = 0.3  # Seconds of a pause that a moment takes in, so that no word is clipped.


def sense_speech(context: Context, leaf: Said) -> Sensed:
    senses, duration = context.senses, context.video.duration
    transcript = senses.speech.transcript(senses.tracks, context.video)
    if leaf.quoted:
        matches = quotations(transcript, leaf.text)
    else:
        english = plain_english(leaf.text) and plain_english(" ".join(x.text for x in transcript.lines))
        matches = topics(transcript, leaf.text, senses.meanings, english)
    by_span: dict[Span, Detection] = {}  # Words that come twice in one caption are one moment.
    for match in matches:
        start, end, line = _spoken_at(transcript, match)
        if start < duration:
            span, cues = (start, min(end, duration)), {"match": match_cue(match.score)}
            if leaf.quoted:
                cues["exact"] = float(match.exact)
            by_span.setdefault(span, Detection(*span, cues, sum(span) / 2, SPEECH, line))
    notes = list(transcript.warnings)
    if not transcript.lines:
        notes.append(NO_SPEECH)
    if matches and not matches[0].exact and match_cue(matches[0].score) >= 0:
        notes.insert(0, MISHEARD)
    return Sensed(QUOTATION if leaf.quoted else TOPIC, tuple(by_span.values()), SPEECH, tuple(notes))


def match_cue(score: float) -> float:
    """A match of words, which is from 0 to 1, on a scale that is 0 where they are as like as unlike."""
    return float(logit(np.clip(score, 0.01, 0.99)))


def _spoken_at(transcript: Transcript, match: Match) -> tuple[float, float, str]:
    words = [(line, word) for line in transcript.lines for word in line.words]
    (opening, first), (closing, last) = words[match.first], words[match.last]
    start, end = opening.start, closing.end  # Subtitles only say when a caption begins and ends.
    if transcript.source == WHISPER:
        before = words[match.first - 1][1].end if match.first else 0.0
        after = words[match.last + 1][1].start if match.last + 1 < len(words) else np.inf
        start = max(first.start - BREATH, min(before, first.start))
        end = min(last.end + BREATH, max(after, last.end))
    lines = dict.fromkeys(line for line, _ in words[match.first : match.last + 1])
    return round(start, 3), round(max(end, start + BREATH), 3), " ".join(line.text for line in lines)
