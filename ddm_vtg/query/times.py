"""The ways in which a query names a stretch of the video."""

import re
from collections.abc import Callable

from .phrases import COUNT, LENGTH, NUMBERS, TIME, UNIT, VIDEO
from .plans import During, Mark

SECONDS = {"s": 1, "m": 60, "h": 3600}
SHARES = {"half": 1 / 2, "third": 1 / 3, "quarter": 1 / 4}
NEAR = {"start": (0, 0.25), "middle": (0.35, 0.65), "end": (0.75, 1)}
END = Mark(share=1)


def seconds_in(text: str) -> float:
    if clock := re.search(r"\d+(?::\d+)+(?:\.\d+)?", text):
        return sum(float(part) * 60**n for n, part in enumerate(reversed(clock[0].split(":"))))
    if half := re.fullmatch(r"(.*?)(?: and a half (\w)\w*| (\w)\w* and a half)\b.*", text):
        return seconds_in(f"{half[1]} {(unit := half[2] or half[3])}") + SECONDS[unit] / 2
    text = re.sub(r"(?<=\d)([hm])(?=\d)", r"\1 ", re.sub(r"(minute|second) (\d+)$", r"\2 \1", text))
    found = re.findall(rf"(?<![a-z])({COUNT})[ -]?([smh])", re.sub(r"(h \d+)$", r"\1m", text))
    return sum((NUMBERS.get(count) or float(count)) * SECONDS[unit] for count, unit in found)


def _clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{seconds % 60:02g}" if seconds % 1 == 0 else f"{seconds:g} s"


def _between(match: re.Match[str]) -> During:
    low, high = match["low"], match["high"]
    if re.fullmatch(COUNT, low):  # Between 10 and 20 seconds.
        low += " " + "".join(re.findall(r"(?<![a-z])[mh](?:in|our|\b)", high)[:1] or "s")
    start, end = sorted((seconds_in(low), seconds_in(high)))
    return During(Mark(start), Mark(end), f"between {_clock(start)} and {_clock(end)}", None)


def _first_or_last(match: re.Match[str]) -> During:
    size, share = match["length"], SHARES.get(match["length"], 0)
    seconds = 0 if share else seconds_in(size) or seconds_in(f"1 {size}")
    size = size if share else f"{seconds:g} seconds"
    if match["which"] in ("first", "opening"):
        return During(Mark(), Mark(seconds, share), f"the first {size}", None)
    return During(Mark(-seconds, 1 - share), END, f"the last {size}", None)


def _point(match: re.Match[str]) -> During:
    time, word = seconds_in(match["time"]), match.groupdict().get("word", "at")
    if word in ("after", "from", "past", "since"):
        return During(Mark(time), END, f"after {_clock(time)}", None)
    if word in ("before", "until", "till", "up to"):
        return During(Mark(), Mark(time), f"before {_clock(time)}", None)
    reach = 2 if word == "at" else 5
    return During(Mark(time - reach), Mark(time + reach), f"at {_clock(time)}", None, trims=False)


def _roughly(match: re.Match[str]) -> During:
    word = match["where"]
    name = "end" if word.startswith(("end", "late")) else "middle" if word.startswith(("m", "h")) else "start"
    return During(Mark(share=NEAR[name][0]), Mark(share=NEAR[name][1]), f"near the {name}", None, trims=False)


WHEN: dict[str, Callable[[re.Match[str]], During]] = {
    rf"(?:(?:between|from) |(?<!\S)(?=\d+:)|^(?=\d+s))(?P<low>{TIME}|{COUNT})"
    rf" ?(?:and|to|until|till|-|\N{{EN DASH}}) ?(?P<high>{TIME})": _between,
    r"(?:(?:in|during|within|from) )?(?:the )?(?P<which>first|opening|last|final|second(?= half)) "
    rf"(?P<length>{LENGTH}|{UNIT}|half|third|quarter){VIDEO}?": _first_or_last,
    r"(?:(?:just|right|shortly|starting) )?(?P<word>after|from|past|since|before|until|till|up to|at|around"
    rf"|near|about)(?: about| around)? (?P<time>{TIME})(?: onwards?| on| to the end)?{VIDEO}?": _point,
    rf"(?P<time>^\d+(?::[0-5]\d){{1,2}}$|{LENGTH}(?= in(?:,|$)|{VIDEO}))(?: in|{VIDEO})?": _point,
    r"(?:(?:right )?(?:at|near|towards?|in|around|close to) |^)the (?:very )?"
    rf"(?P<where>end|ending|beginning|start){VIDEO}?": _roughly,
    rf"(?:(?:in|around|near) |^)the (?P<where>middle){VIDEO}": _roughly,
    r"(?P<where>half ?way through|early on|(?:early|late) in)(?:(?<!in)| the (?:video|clip))": _roughly,
}
