"""Take a question apart into what it wants to know, and the thing that it is about."""

import re
from typing import NamedTuple

from .phrases import IN_VIEW, VIDEO
from .wording import tidy

WHETHER, TIMES, LENGTH, WHEN, GUESS = "whether", "times", "length", "when", "guess"
DOES = r"(?:does|do|did|is|are|was|were|has|have)"
SOMEONE = r"(?:any|some) ?(?:one|body)"
SUBJECT = rf"(?:an?|the|any|some|he|she|they|it|{SOMEONE}|(?:any|some)thing|people)\b"
THERE = (
    rf"(?:{IN_VIEW}|here|in (?:this|it|here)|at all|anywhere|ever|at any (?:point|time)|appears?|shows? up)"
)
PASSES = (
    r"(?:(?:c[ao]me|go|went|pass(?:ed)?|walk(?:ed)?|dr[io]ve) (?:by|past|through)|pass(?:ed)?|visit(?:ed)?)"
)
IRREGULAR = {"people": "person", "men": "man", "women": "woman", "children": "child", "visitors": "person"}


class Wanted(NamedTuple):
    kind: str
    """Empty for a description."""
    about: str
    """What has to be found. Empty for the whole video."""


def wanted(query: str) -> Wanted:
    text = tidy(query)
    for kind, pattern, about in FORMS:
        if match := re.fullmatch(pattern, text):
            return Wanted(kind, _bare(match.expand(about)))
    if match := re.fullmatch(r"how many (?P<thing>.+?)(?P<rest> (?:are|were|is|do|did|can|have) .*)", text):
        if re.search(
            r"\b(?:in|on|at) the (?!video|clip|film|footage)|are there$|\bsee\b|visible", match["rest"]
        ):
            return Wanted(GUESS, match["thing"])
        text = f"how many {match['thing']}{re.sub(rf'^ {DOES}', '', match['rest'])}"
    if match := re.fullmatch(r"how many ((?:\w+ )??(?:\w+[^s]s|people|men|women|children))\b(.*)", text):
        return Wanted(
            TIMES, _one(match[1]) + re.sub(rf"^ (?:{PASSES}|there)$", "", " " + _bare(match[2])).rstrip()
        )
    if query.rstrip().endswith("?") and (match := re.fullmatch(rf"({SOMEONE}.*|any .+)", text)):
        return Wanted(WHETHER, _bare(match[1]))
    return Wanted("", query)


def _bare(text: str) -> str:
    """Without the words that only say that it is seen."""
    text = re.sub(rf"(?:(?: (?:is|are))?(?<!first)(?<!last) {THERE}|{VIDEO})+$", "", f" {text.strip()}")
    text = re.sub(r"^ (?:the|this) (?:video|clip|film|footage)$|^ (?:any|ever)(?= )", "", text)
    return re.sub(rf"^ (?:{SOMEONE}|he|she)$", "a person", text).replace(" ever ", " ").strip()


def _one(plural: str) -> str:
    *before, noun = plural.split()
    noun = IRREGULAR.get(noun) or re.sub(r"ies$", "y", re.sub(r"(?<=[sxh])es$|(?<!ie)s$", "", noun))
    words = " ".join([*before, noun])
    return f"{'an' if words[0] in 'aeiou' else 'a'} {words}"


FORMS = (
    (WHETHER, rf"{DOES} there (?:be )?(.+)", r"\1"),
    (WHETHER, r"(?:do|can|did) (?:we|you|i) (?:ever )?see (.+)", r"\1"),
    (WHETHER, r"does (?:the|this) (?:video|clip|film|footage) (?:show|have|contain|include) (.+)", r"\1"),
    (WHETHER, rf"{DOES} ({SUBJECT}.*)", r"\1"),
    (TIMES, rf"how (?:many times|often)(?: {DOES}| can)?(?: there| (?:we|you|i) see)? (.+)", r"\1"),
    (
        LENGTH,
        rf"(?:for )?how (?:long|many seconds|much time)(?: {DOES}| can)?(?: there| (?:we|you|i) see)? (.+?)"
        r"(?: (?:stay|last|remain|go on|take))?(?: for)?",
        r"\1",
    ),
    (WHEN, rf"(?:when|(?:at )?what (?:time|point)) (?:{DOES}|can)(?: there| (?:we|you|i) see)? (.+)", r"\1"),
    (
        GUESS,
        r"what (?:colou?r|kind|type|sort|breed|make|shape|size) of (\w+) (?:is|are|was|were) (?:it|th\w+)",
        r"a \1",
    ),
    (
        GUESS,
        r"what (?:colou?r|kind|type|sort|breed|make|shape|size)(?: of \w+)? (?:is|are|was|were) (.+)",
        r"\1",
    ),
    (GUESS, rf"what (?:is|are|was|were) ({SUBJECT}.*?) (?:doing|wearing)", r"\1"),
    (GUESS, rf"what (?:is|are|was|were) ({SUBJECT}.*? \w+ing(?: (?:at|on|with|in))?)", r"\1 something"),
    (GUESS, r"what (?:is|'s|are) ((?:on|in|under|behind|next to|beside) the .+)", r"something \1"),
)
