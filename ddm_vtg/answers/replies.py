"""One sentence that answers a question. All but a guess are worked out from the list of moments."""

from ..export import format_time
from ..query import GUESS, LENGTH, TIMES, WHEN, WHETHER
from ..results import Answer, in_part

SURE_CHANCE, SURE_PRESENCE = 0.5, 0.85  # Under either, the reply is hedged.
MOST_NAMED = 3


def reply(kind: str, answer: Answer, guess: str = "") -> str:
    so_far, listed = " so far" * answer.partial, answer.occurrences
    if not listed:
        why = (
            f"there is {in_part(answer)}"
            if in_part(answer)
            else f"it is not found{so_far or ' in this video'}"
        )
        return {WHETHER: f"No: {why}.", TIMES: f"0 times: {why}."}.get(kind, "")
    sure = answer.presence >= SURE_PRESENCE and min(m.confidence for m in listed) >= SURE_CHANCE
    doubt, lengths = "" if sure else ", though that is not certain", [m.end - m.start for m in listed]
    times = "once" if len(listed) == 1 else f"{len(listed)} times"
    starts = [format_time(m.start) for m in listed[:MOST_NAMED]]
    starts += [f"{len(listed) - MOST_NAMED} more times"] * (len(listed) > MOST_NAMED)
    each = f" in all, over {times}, of which the longest is {_length(max(lengths))}" * (len(listed) > 1)
    words = {
        WHETHER: f"Yes, {times}",
        TIMES: f"{len(listed)} time{'s' * (len(listed) > 1)}, counting times and not individuals",
        LENGTH: _length(sum(lengths)) + each,
        WHEN: "At " + " and ".join(filter(None, (", ".join(starts[:-1]), starts[-1]))),
        GUESS: guess and f"A guess, from one frame: {guess}",
    }.get(kind)
    return f"{words}{so_far * (kind != GUESS)}{doubt}." if words else ""


def _length(seconds: float) -> str:
    whole = round(seconds, 1 if seconds < 10 else None)
    return f"{whole:g} second{'s' * (whole != 1)}"
