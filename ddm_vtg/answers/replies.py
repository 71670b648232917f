"""One sentence that answers a question. All but a guess are worked out from the verdict and the moments."""

from collections.abc import Sequence

from ..export import format_time
from ..query import GUESS, LENGTH, TIMES, WHEN, WHETHER
from ..results import ABSENT, FOUND, Answer, in_part

SCENES = "scenes"
MOST_NAMED = 3
CLEAR = 0.5  # The confidence from which a moment stands as one time. Under it, times may have run together.


def reply(kind: str, answer: Answer, guess: str = "") -> str:
    if not answer.found:
        return _not_found(kind, answer)
    lengths, is_sure = [m.end - m.start for m in answer.occurrences], answer.verdict == FOUND
    if kind == GUESS:
        return f"A guess, from one frame: {guess}." if guess else ""
    if kind == SCENES:
        return (
            "; ".join(f"{format_time(m.start)} {m.line or 'another scene'}" for m in answer.occurrences) + "."
        )
    words = {
        WHETHER: f"{'yes' if is_sure else 'perhaps'}, {_count(answer)}",
        TIMES: _count(answer),
        LENGTH: _lengths(lengths),
        WHEN: _starts([m.start for m in answer.occurrences]),
    }.get(kind)
    if words is None:
        return ""
    if answer.partial:
        words += " so far"
    if not is_sure:
        words += ", but that is not certain"
    return f"{words[0].upper()}{words[1:]}."


def how_often(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def _not_found(kind: str, answer: Answer) -> str:
    if kind not in (WHETHER, TIMES):
        return ""
    why = "it is not found so far" if answer.partial else "it is not found in this video"
    if some := in_part(answer):
        why = f"there is {some}"
    if answer.verdict == ABSENT:
        return f"{'No' if kind == WHETHER else 'Never'}: {why}."
    return f"Not sure: {why}, but it may have been missed."


def _count(answer: Answer) -> str:
    clear = sum(m.confidence >= CLEAR for m in answer.occurrences)
    if clear == len(answer.occurrences):
        return how_often(clear)
    return f"at least {how_often(max(clear, 1))}"


def _lengths(lengths: Sequence[float]) -> str:
    total = _seconds(sum(lengths))
    if len(lengths) == 1:
        return total
    return f"{total} in all, over {len(lengths)} times; the longest lasts {_seconds(max(lengths))}"


def _seconds(seconds: float) -> str:
    if seconds >= 120:
        return f"{seconds / 60:.0f} minutes"
    rounded = round(seconds, 1 if seconds < 10 else None)
    return "1 second" if rounded == 1 else f"{rounded:g} seconds"


def _starts(starts: Sequence[float]) -> str:
    named = [format_time(start) for start in starts[:MOST_NAMED]]
    if len(starts) > MOST_NAMED:
        return f"at {', '.join(named)}, and {how_often(len(starts) - MOST_NAMED)} more"
    return "at " + " and ".join(filter(None, (", ".join(named[:-1]), named[-1])))
