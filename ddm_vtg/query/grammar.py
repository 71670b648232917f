"""Read an English query into a plan. A sentence that fits no rule is left whole.

The rules are tried in the order of `RULES`, and each reads the parts that it splits off in the same way.
`tests/ddm_vtg/query/test_grammar.py` is the table of what they take and what they leave.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from .events import event
from .phrases import (
    ANYTHING,
    COLOUR,
    COUNT,
    EVERY,
    FIXED,
    IN_VIEW,
    LENGTH,
    PLACE,
    ROADS,
    ROOMS,
    SAYS,
    STRETCH,
    SYNONYMS,
    TALKS,
    VERB_AND_SIDE,
    VIDEO,
)
from .plans import PLACES, Beside, Lasting, Nth, Pair, Plan, Seen, Without, Written
from .quoting import HIDE, PROSE, SHOWS, plain, said, written
from .times import WHEN, seconds_in
from .wording import normalise, tidy

LONGEST = 300  # Characters. A longer query is a description.


@lru_cache(maxsize=1024)
def parse(query: str) -> Plan:
    whole = Seen(normalise(query))
    if len(query) > LONGEST:
        return whole
    text = re.sub(r"(?<!\w)'(.+?)'(?!\w)", r'"\1"', tidy(query))
    masked = re.sub(r'"[^"]*"', _hidden, FIXED.sub(_hidden, text))
    for words, plainer in SYNONYMS.items():
        masked = re.sub(words, plainer, masked) if not re.match(EVERY, masked) else masked
    plan = _read(masked)
    return whole if plan is None or (isinstance(plan, Seen) and not re.match(EVERY, text)) else plan


def _hidden(words: re.Match[str]) -> str:
    return words[0] if re.fullmatch(r"\d+s?-\d+s?", words[0]) else words[0].translate(HIDE)


def _match(text: str, *patterns: str) -> re.Match[str] | None:
    return next(filter(None, (re.fullmatch(pattern, text) for pattern in patterns)), None)


def _read(text: str) -> Plan | None:
    """None if it names nothing in particular, as "the part" does."""
    text = re.sub(EVERY, "", text.strip(" ,"))
    if not any(map(str.isalnum, text)) or re.fullmatch(ANYTHING, text):
        return None
    opening = rf"^(?:{STRETCH} (?:where|when|of|with|in which)|when|where|we see|you see) (?=.*\w)"
    plans = (rule(text) for rule in RULES)
    return next(filter(None, plans), None) or event(rest := plain(re.sub(opening, "", text))) or Seen(rest)


def _order(text: str) -> Plan | None:
    """As in "the second time X" and "X for the last time"."""
    place = rf"(?:very )?(?P<place>{PLACE})"
    match = _match(
        text,
        rf"(?:when was |when's |when is )?(?:the )?{place} (?:time|occurrence|appearance|instance|sighting"
        r"|shot|scene|moment)(?: (?:that|when|where|of|with|we see|you see))? (?!before |after )(?P<of>.+)",
        rf"(?P<of>.+?),? \(?(?:for )?(?:the|a) {place} time\)?",
        rf"(?P<of>.+?)(?:, | \()(?:the )?{place}(?: time| one)?\)?",
        rf"(?P<of>.+?)'s {place} appearance",
        r"(?:when |where )?(?:does |do |is )?(?P<of>.+) (?P<place>first|last) (?:appears?|shows? up|seen)",
        r"(?:when |where )?(?:we|you) (?P<place>first|last) see (?P<of>.+)",
    )
    return match and Nth(_place(match["place"]), _read(match["of"]))


def _numbered(text: str) -> Plan | None:
    """As in "the last car". It comes after the rule for time, since "the last minute" is a time."""
    match = re.fullmatch(rf"(?:the )?(?:very )?({PLACE}) (?!(?:of|and|to|in|is|at)\b)(.+)", text)
    if match is None:
        return None
    if re.fullmatch(rf"{STRETCH}{VIDEO}?", match[2]):
        return Nth(_place(match[1]), None)
    subject = re.sub(r" (?:that |who |to )(?:appears?|shows? up|we see)$", "", match[2])
    if not re.match(r"(?:the|a|an|two|three) |\S+[^s]s$", subject):
        subject = f"{'an' if subject[0] in 'aeiou' else 'a'} {subject}"
    return Nth(_place(match[1]), _read(subject))


def _place(words: str) -> int:
    if words in PLACES:
        return PLACES.index(words) + 1
    if "last" in words or words in ("final", "penultimate"):
        return -1 if words in ("last", "final") else -3 if words.startswith(("third", "3")) else -2
    return max(int(words[:-2]), 1)


def _time(text: str) -> Plan | None:
    """It ends the sentence, or begins it."""
    rest = r"(?!(?:of|line|zone|screen|card|credits|scene|before|after|long)\b)"
    for when, stretch in WHEN.items():
        match = _match(text, rf"(?P<of>(?:.*?,? )??)(?:{when})", rf"(?:{when}),? {rest}(?P<of>.+)")
        if match and not (match.start("of") and re.match(r"the (?:end|start|beginning) ", text)):
            subject = re.sub(r" (?:that |who )?(?:is|are|appears?) $", "", match["of"])
            during, of = stretch(match), _read(subject)
            # "The first car after 0:30" counts from 0:30.
            if isinstance(of, Nth) and of.of and during.trims:
                return replace(of, of=replace(during, of=of.of))
            return replace(during, of=of, doubtful=bool(re.search(r"(?<![\d:hm])\d+ ?[smh]\b", text)))
    return None


def _relation(text: str) -> Plan | None:
    """As in "X after Y", "after Y, X", "the shot before Y" and "the 5 seconds after Y"."""
    side = r"(?:(?:just|right|immediately|shortly|directly) )?(?P<side>before|after)"
    comes = r"(?: (?:(?:who|that|which) )?(?:comes?|came|coming|is|appears?|happens?|shown))?"
    match = _match(
        text,
        rf"{side} (?P<anchor>[^,]+), (?P<of>.+)",
        rf"(?P<of>(?:.*?)??){comes},?(?:^| ){side} (?P<anchor>.+)",
        rf"(?P<of>{STRETCH}) (?P<side>following|preceding) (?P<anchor>.+)",
    )
    if match is None or re.fullmatch(r"it|that|this|him|her|them|a while", match["anchor"]):
        return None
    length = re.fullmatch(rf"(?:the )?({LENGTH})", match["of"])
    # In "she waves before leaving", the same subject goes on, and so does the description.
    goes_on = re.match(r"\w+ing\b", match["anchor"]) or _is_prose(match["anchor"])
    if _is_prose(match["of"]) or re.match(VERB_AND_SIDE, f"{match['of'].rpartition(' ')[2]} {match['side']}"):
        return None
    if goes_on and not length and _read(match["of"]) and not said(match["anchor"]):
        return None
    of = None if length else _read(re.sub(r"^the (?:next|previous) ", "the ", match["of"]))
    anchor = _read(_named(match["anchor"], match["of"]) if of else match["anchor"])
    if isinstance(anchor, Seen) and re.fullmatch(
        r"(?:the |a )?slide", match["of"]
    ):  # Slides go by their titles.
        anchor = Written(re.sub(r"^(?:the|an?) | (?:slide|one)$", "", anchor.text), anchor.text, quoted=False)
    before = match["side"] in ("before", "preceding")
    # "The fire" and "she leaves" take it for granted that the video shows them.
    doubtful = bool(of) and not re.match(
        r"(?:the|that|this|he|she|they|it|we|some\w+)\b|.*\"", match["anchor"]
    )
    return anchor and Beside(
        "before" if before else "after", anchor, of, length and seconds_in(length[1]), doubtful
    )


def _is_prose(*parts: str) -> bool:
    return any(len(part.split()) > PROSE for part in parts)


def _named(text: str, earlier: str) -> str:
    """After "the car", "the red one" is the red car."""
    return re.sub(r"(?<= )one$", lambda _: earlier.rpartition(" ")[2] or "one", text)


def _without(absent: str, of: str = "") -> Plan | None:
    absent = re.sub(rf"^(?:any|more) |(?: (?:is|are))?(?: {IN_VIEW})+$| in it$| left$| at all$", "", absent)
    absent = re.sub(r"^(?:any|some|no) ?(?:body|one)\b", "a person", absent)
    unseen = re.match(r"(?:sound|audio|music|noise|speech|talking)\b", absent)
    if unseen or _is_prose(of, absent) or not (plan := _read(absent)):
        return None
    of = re.sub(r",?(?: (?:that|which|who))?(?: (?:is|are|has|have))?$", "", of)
    return Without(plan, _read(of), place=bool(re.search(rf"\b(?:{ROADS}|{ROOMS})$", of)))


def _absence(text: str) -> Plan | None:
    """As in "no cars", "nobody in the room", "X without Y" and "a car that isn't white"."""
    there, nobody = r"(?:(?:where|when|while|and|but) )?(?:there(?: is| are|'s) )?", r"no ?(?:body|one)\b"
    if match := re.fullmatch(rf"{there}({nobody}) (?:is )?(?!{IN_VIEW}$)(?:in|on|at|inside) (.+)", text):
        return _without(match[1], match[2])
    # The backbone reads past "empty": to it, an empty road is most of all a road with cars on it.
    place, empty = rf"(?P<place>(?:\w+ )?(?:(?P<road>{ROADS})|{ROOMS})s?)", "(?:empty|deserted|unoccupied)"
    if match := _match(
        text, rf"(?:an? |the )?{empty} {place}", rf"(?:when )?(?:the )?{place} (?:is |are )?{empty}"
    ):
        return Without(
            Seen("a car" if match["road"] else "a person"), Seen(f"the {match['place']}"), place=True
        )
    no = rf"(?:no (?!one\b|longer)|(?={nobody}))"
    if match := re.fullmatch(rf"(?:(.*?),? )??(?:with |has |have |containing )?{there}{no}(.+)", text):
        where = None if match[1] else re.fullmatch(rf"(.+?) (?!{IN_VIEW}$)(?:on|in|at) (the .+)", match[2])
        return _without(*where.groups()) if where else _without(match[2], match[1] or "")
    but = r"without|except(?: for| when| where)?|(?:empty|free) of|other than|apart from|excluding|but not"
    if match := re.fullmatch(rf"(.*?),? ?\b(?:{but}) (.+)", text):
        return _without(_named(match[2], match[1]), match[1])
    denies = r"(?:(?:is|are|does|do|was)(?:n'?t| not| no longer)|not)"
    if match := re.fullmatch(rf"(?:when |where )?(.+?)(?: that| who| which)? {denies} (.+)", text):
        subject, denied = match.groups()
        if re.fullmatch(rf"(?:{IN_VIEW} ?)+|appear|here", denied):
            return _without(subject)
        if re.fullmatch(COLOUR, denied):
            return _without(f"a {denied} {subject.rpartition(' ')[2]}", subject)
        return _without(f"{subject} {denied}", subject)
    match = _match(text, r"not (.+)", r"(?:when |where )?(.+) (?:is|are) (?:gone|absent|missing|off screen)")
    return match and _without(match[1])


def _words(text: str) -> Plan | None:
    """What is said or written may hold any words, so "before" and "after" count only outside it."""
    if (leaf := written(text) or said(text)) is None:
        return None
    outside = text if '"' in text else re.split(rf"\b(?:{SAYS}|{TALKS}|{SHOWS})", text)[0]
    return (re.search(r"\b(?:before|after) ", outside) and _relation(text)) or leaf


def _lasting(text: str) -> Plan | None:
    """As in "the longest stay" and "a car for more than 25 seconds"."""
    stays = r"(?: (?:who|that|which))?(?: (?:stay|last|remain|wait)(?:s|ed|ing)?| (?:is|are|was) there)"

    def subject(words: str) -> Plan | None:
        return _read(
            re.sub(
                r"^(?:who|some ?(?:one|body)|stay|visit)$", "a person", re.sub(rf" is {IN_VIEW}$", "", words)
            )
        )

    if match := _match(
        text,
        r"(?:what is |what's |which is )?the (?P<most>longest|shortest) "
        r"(?:(?:time|shot|scene|stretch|appearance) (?:that |when |where |of |with |we see )?)?(?P<of>.+)",
        rf"(?:which )?(?P<of>.+?){stays} (?:for )?(?:the )?(?P<most>longest|shortest)(?: time)?",
    ):
        return Lasting(
            subject(match["of"]), f"the {match['most']} of", extreme=1 if match["most"] == "longest" else -1
        )
    longer, shorter = r"(?:more|longer) than|over|at least", r"(?:less|shorter) than|under|at most"
    limit = rf"(?:(?P<longer>{longer})|{shorter}) (?P<length>{LENGTH})"
    if (match := re.fullmatch(rf"(?P<of>.+?)(?:{stays}(?: for)?| for) {limit}", text)) and (
        of := subject(match["of"])
    ):
        seconds = seconds_in(match["length"])
        if match["longer"]:
            return Lasting(of, f"for more than {seconds:g} seconds", least=seconds)
        return Lasting(of, f"for less than {seconds:g} seconds", most=seconds)
    return None


def _pair(text: str) -> Plan | None:
    """As in "snow or desert", "X and Y in the same shot" and "X then Y"."""
    at_once = r"(?:together )?(?:in (?:the same|one) (?:shot|frame|scene|picture)|at (?:the same time|once))"
    forms = {
        "then": r"(?:first )?(.+?),? (?:(?:and )?then|followed by) (.+)",
        "with": rf"(?:both (?=.+ and ))?(.+?) and (.+?),? (?:are )?{at_once}",
        "or": r"(?:either )?(.+?)(?:,? or|,(?=.* or )) (?!not\b|so\b|more\b|less\b)(.+)",
    }
    for join, form in forms.items():
        if (match := re.fullmatch(form, text)) and not _is_prose(*match.groups()):
            first, second = match.groups()
            if (
                join == "or" and re.search(rf"\b(?:{COLOUR}|{COUNT})$", first) and " " in second
            ):  # A red or blue car.
                first = f"{first} {second.rpartition(' ')[2]}"
            if (
                join == "then"
                and (doer := re.match(r"(.+?) \w+[^s]s\b", first))
                and re.match(r"\w+[^s]s\b(?! \w+s\b)", second)
            ):
                second = f"{doer[1]} {second}"  # He stands up, then leaves.
            of, other = _read(first), _read(second)
            return of and other and Pair(join, of, other)
    return None


RULES: tuple[Callable[[str], Plan | None], ...] = (
    _order,
    _lasting,
    _time,
    _words,
    _numbered,
    _relation,
    _pair,
    _absence,
)
