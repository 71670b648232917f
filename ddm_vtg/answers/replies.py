"""One sentence that answers a question, worked out from the verdict and the moments."""

from collections.abc import Sequence

from ..export import format_time
from ..query import LENGTH, TIMES, WHEN, WHETHER, seconds_as_words
from ..results import ABSENT, FOUND, Answer, Moment, in_part
from .evidence import separate_times

SCENES = "scenes"
MOST_NAMED = 3
CLEAR = 0.5  # The confidence from which a moment stands as one time. Under it, times may have run together.


def reply(kind: str, answer: Answer, is_change: bool = False) -> str:
    """It is empty for a description, and for a question that the moments do not answer."""
    if not answer.found:
        return _not_found(kind, answer, is_change)
    if kind == SCENES:
        return _scenes(answer.occurrences)
    if kind not in (WHETHER, TIMES, LENGTH, WHEN):
        return ""
    times = separate_times(answer.occurrences, answer.shots)
    count, starts = _count(times, len(answer.occurrences)), _starts([m.start for m in times])
    lengths = _lengths([m.end - m.start for m in times])
    so_far = " so far" if answer.partial else ""
    sure, unsure = {
        WHETHER: (f"Yes, {count}", starts),
        TIMES: (f"It was found {count}", count),
        LENGTH: (lengths, lengths),
        WHEN: (starts.capitalize(), starts),
    }[kind]
    return f"{sure}{so_far}." if answer.verdict == FOUND else f"Not sure: perhaps {unsure}{so_far}."


def how_often(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def _not_found(kind: str, answer: Answer, is_change: bool) -> str:
    if kind not in (WHETHER, TIMES):
        return ""
    why = "it has not been found so far" if answer.partial else "it was not found in this video"
    if some := in_part(answer):
        why = f"the video shows {some}"
    if answer.verdict != ABSENT:
        return f"Not sure: {why}. It may have been missed."
    if is_change:  # A change is over in a moment, so it never gets a flat no.
        return "It was not seen to happen."
    return f"{'No' if kind == WHETHER else 'Never'}: {why}."


def _scenes(scenes: Sequence[Moment]) -> str:
    return "; ".join(f"{format_time(m.start)} {m.line or 'no clear subject'}" for m in scenes) + "."


def _count(times: Sequence[Moment], listed: int) -> str:
    """It is a lower bound if some of the `listed` occurrences run together, or have no clear edges."""
    clear = sum(m.confidence >= CLEAR for m in times)
    if clear == listed:
        return how_often(clear)
    return f"at least {how_often(max(clear, 1))}"


def _lengths(lengths: Sequence[float]) -> str:
    total = _seconds(sum(lengths))
    if len(lengths) == 1:
        return total
    return f"{total} in all, in {len(lengths)} stretches of up to {_seconds(max(lengths))}"


def _seconds(seconds: float) -> str:
    if seconds >= 120:
        return f"{seconds / 60:.0f} minutes"
    return seconds_as_words(round(seconds, 1 if seconds < 10 else None))


def _starts(starts: Sequence[float]) -> str:
    named = [format_time(start) for start in starts[:MOST_NAMED]]
    if len(starts) > MOST_NAMED:
        return f"at {', '.join(named)}, and {how_often(len(starts) - MOST_NAMED)} more"
    return "at " + " and ".join(filter(None, (", ".join(named[:-1]), named[-1])))
