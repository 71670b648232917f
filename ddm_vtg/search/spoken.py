"""Answer from the transcript, and weigh that against the picture where a query describes both."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..index import VideoIndex
from ..results import Answer, Moment
from ..speech import WHISPER, Match, Transcript
from .verdicts import noted, plain_answer

NOT_FITTED = "For speech, the confidence and the bands are rough scores: they are not fitted to examples."
MISHEARD = "The transcript has other words there, which may be misheard: check the line."
NO_SPEECH = "No speech was found in this video."
FROM_THE_PICTURE = "{} This answer is from the picture alone."
NOT_SAID = "That is not said in this video."
BREATH = 0.3  # Seconds of a pause that a moment takes in, so that no word is clipped.
REACH = 0.6  # Seconds. Half a band.
SUREST = 0.95
UNSPOKEN = 0.55  # What is left of the picture's presence when there is speech and the topic is not in it.


def spoken_answer(
    video: VideoIndex, transcript: Transcript, matches: Sequence[Match], level: float
) -> Answer:
    timed = [
        (match, m)
        for match, m in zip(matches, _moments(transcript, matches), strict=True)
        if m.start < video.duration
    ]
    moments = [_inside(moment, video.duration) for _, moment in timed]
    if not moments:
        blank = plain_answer(video, level)
        blank = replace(blank, moments=(replace(blank.moments[0], source="speech"),))
        return noted(blank, *transcript.warnings) if transcript.lines else noted(blank, NO_SPEECH)
    answer = plain_answer(video, level, moments, timed[0][0].score)
    saliency, step = np.zeros(len(video.features)), video.clip_seconds
    for moment in reversed(moments):
        saliency[
            round(moment.start / step) : max(round(moment.end / step), round(moment.start / step) + 1)
        ] = moment.confidence
    answer = replace(answer, saliency=tuple(saliency.tolist()), calibrated=False)
    misheard = [MISHEARD] * (answer.presence >= 0.5 and not timed[0][0].exact)
    return noted(answer, *misheard, *transcript.warnings, NOT_FITTED)


def both(said: Answer, seen: Answer, has_speech: bool, speaker_seen: bool) -> Answer:
    """What is said comes first. The picture answers where nothing is said, or if it is beyond doubt."""
    if not has_speech:
        return noted(seen, FROM_THE_PICTURE.format(NO_SPEECH))
    if said.presence >= 0.5:
        ceiling = said.moments[-1].confidence * UNSPOKEN
        others = [
            m
            for m in seen.occurrences
            if seen.presence >= 0.5 and all(m.end <= x.start or m.start >= x.end for x in said.moments)
        ]
        others = [replace(m, confidence=round(min(m.confidence, ceiling), 4)) for m in others]
        return replace(said, moments=(*said.moments, *sorted(others, key=lambda m: -m.confidence)))
    if not speaker_seen or seen.presence * UNSPOKEN < 0.5:
        return said
    moments, occurrences = (
        tuple(replace(m, confidence=round(m.confidence * UNSPOKEN**2, 4)) for m in each)
        for each in (seen.moments, seen.occurrences)
    )
    doubted = replace(
        seen, presence=round(seen.presence * UNSPOKEN, 4), moments=moments, occurrences=occurrences
    )
    return noted(doubted, FROM_THE_PICTURE.format(NOT_SAID))


def _moments(transcript: Transcript, matches: Sequence[Match]) -> list[Moment]:
    words = [(line, word) for line in transcript.lines for word in line.words]
    moments = []
    for first, last, score, _ in matches:
        (opening, begins), (closing, ends) = words[first], words[last]
        if transcript.source == WHISPER:
            before = words[first - 1][1].end if first else 0.0
            after = words[last + 1][1].start if last + 1 < len(words) else np.inf
            start, end = (
                max(begins.start - BREATH, min(before, begins.start)),
                min(ends.end + BREATH, max(after, ends.end)),
            )
        else:  # Subtitles only say when a cue begins and ends.
            start, end = opening.start, closing.end
        start, end = round(start, 3), round(max(end, start + BREATH), 3)
        said = " ".join(line.text for line in dict.fromkeys(line for line, _ in words[first : last + 1]))
        bands = (start - REACH, begins.start + REACH), (ends.end - REACH, end + REACH)
        moments.append(Moment(start, end, round(SUREST * score, 4), *bands, source="speech", line=said))
    return moments


def _inside(moment: Moment, duration: float) -> Moment:
    end = min(moment.end, duration)
    first, last = (
        (round(min(max(low, 0), edge), 3), min(round(max(high, edge), 3), duration))
        for (low, high), edge in ((moment.start_band, moment.start), (moment.end_band, end))
    )
    return replace(moment, end=end, start_band=first, end_band=last)
