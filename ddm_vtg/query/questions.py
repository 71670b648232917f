"""Take a question apart into what it wants to know, and the thing that it is about."""

import re
from typing import NamedTuple

from .rules import compiled
from .wording import ANYONE, FILM, IN_FILM, IN_VIEW, tidy
from .words import lexicon, shape, third_person, uses, with_article

WHETHER, TIMES, LENGTH, WHEN, GUESS = "whether", "times", "length", "when", "guess"
ASKS = r"(?:(?P<does>does|did|can)|do|is|are|was|were|has|have)"
WE_SEE = r"(?: there(?: be)?| (?:we|you|i)(?: ever)? see)"
SUBJECT = rf"(?:an?|the|any|some|it|{ANYONE}|(?:any|some)thing)\b"
QUALITY = r"what (?:colou?r|kind|type|sort|breed|make|shape|size)"
IS = r"(?:is|are|was|were)"
THERE = rf"(?:{IN_VIEW}|in (?:this|it|here)|at all|anywhere|ever|at any (?:point|time)|appears?|shows? up)"
PASSES = r"(?:(?:<come>|<go>|<pass>|<walk>|<drive>) (?:by|past|through)|<pass>|<visit>)"
LASTS = r"(?: (?:stay|last|remain|go on|take))?(?: for)?"
MANY = r"(?P<many>(?:\w+ )??(?:\w+[^s]s|people|men|women|children))\b"

# Each form has its kind, its pattern, and what is then looked for.
FORMS = (
    (WHETHER, rf"(?:{ASKS}{WE_SEE}|does {FILM} (?:show|have|contain|include)) (?P<about>.+)", "{about}"),
    (WHETHER, rf"{ASKS} (?P<about>{SUBJECT}.*)", "{about}"),
    (WHETHER, r"(?P<about>(?:(?:any|some) ?(?:one|body)|any ).*)\?", "{about}"),
    (TIMES, rf"how (?:many times|often)(?: {ASKS})?{WE_SEE}? (?P<about>.+)", "{about}"),
    (GUESS, rf"how many (.+?) {ASKS} (?:.*\b(?:(?:in|on|at) (?!{FILM})the .+|see\b.*|visible)|there)", "{0}"),
    (TIMES, rf"how many {MANY}(?: {IS}| do| did| have)?(?: {PASSES}|(?P<about>.*))", "{one}{about}"),
    (LENGTH, rf"(?:for )?how (?:long|many seconds)(?: {ASKS})?{WE_SEE}? (?P<about>.+?){LASTS}", "{about}"),
    (WHEN, rf"(?:when|where|(?:at )?what (?:time|point))(?: {ASKS}|'s){WE_SEE}? (?P<about>.+)", "{about}"),
    (GUESS, rf"{QUALITY} of (\w+) {IS} (?:it|th\w+)", "a {0}"),
    (GUESS, rf"{QUALITY}(?: of \w+)? {IS} (.+)", "{0}"),
    (GUESS, rf"what {IS} ({SUBJECT}.*?) (?:doing|wearing)", "{0}"),
    (GUESS, rf"what ({IS}) ({SUBJECT}.*?) (\w+ing(?: (?:at|on|with|in))?)", "{1} {0} {2} something"),
    (GUESS, rf"what(?: {IS}|'s) ((?:on|in|under|behind|next to|beside) the .+)", "something {0}"),
)


class Wanted(NamedTuple):
    kind: str  # Empty for a description.
    about: str  # What has to be found, tidied. Empty for the whole video.


def wanted(query: str) -> Wanted:
    text = tidy(query)
    asked = text + "".join(re.findall(r"\?(?=\s*$)", query))
    for kind, pattern, template in FORMS:
        if match := compiled(pattern).fullmatch(text) or compiled(pattern).fullmatch(asked):
            groups = match.groupdict("")
            one = with_article(
                " ".join(lexicon().singulars.get(x, x) for x in groups.get("many", "").split())
            )
            about = _bare(template.format(*match.groups(), one=one, **groups))
            return Wanted(kind, statement(about) if groups.get("does") or groups.get("many") else about)
    return Wanted("", text)


def _bare(text: str) -> str:
    """Without the words that only say that it is seen."""
    text = re.sub(rf"(?:(?: (?:is|are))?(?<!first)(?<!last) {THERE}|{IN_FILM})+$", "", f" {text}")
    text = re.sub(rf"^ {FILM}$|^ any(?= )| ever(?= )", "", text).strip()
    return re.sub(r"^any ?(?=one|body)", "some", re.sub(rf"^{ANYONE}(?<!people)$", "a person", text))


def statement(clause: str) -> str:
    """After "does", "the bird land" is "the bird lands". The verb is the word with the commonest "-ing"."""
    words, kinds, verbs = clause.split(" "), shape(clause), lexicon().verbs
    after_subject = [found.end() for found in re.finditer(r"[NOR](?=.)", re.sub("[ZSGE].*", "", kinds))]
    places = [n for n in after_subject if words[n] in verbs]
    if places:
        verb = max(places, key=lambda n: uses(verbs[words[n]][-2]))
        words[verb] = third_person(words[verb])
    return " ".join(words)
