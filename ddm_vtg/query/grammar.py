"""Read a sentence by the first of `RULES` that fits. The parts that it splits off are read likewise."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from .events import EVENT_RULES, MOVES
from .plans import PLACES, Beside, During, Lasting, Nth, Pair, Plan, Seen, Without, leaves, seconds_as_words
from .questions import statement
from .quoting import QUOTING_RULES
from .rules import Reading, Readings, first_fit, joined, literal, rule
from .times import LENGTH, STRETCHES, seconds_in
from .wording import ANYONE, COLOUR, IN_FILM, IN_VIEW, LONGEST_PART, STRETCH, normalise
from .words import NOUN_PHRASE, SIMPLE, THING, has_shape, is_set_phrase, is_uncounted, shape, with_article

ANYTHING = (
    rf"(?:{STRETCH}{IN_FILM}?|what(?: happen(?:s|ed)| comes|'s| is)?(?: next)?|everything|anything|where|when"
    r"|whenever|show(?: me)?|(?:go|jump|skip) to|[\W_]*)"
)
OPENING = (
    r"^(?:(?:(?:every|each|any) time|whenever|all the times?)(?: that| when)?|when|where|(?:we|you) see"
    rf"|(?:every|each|all(?: the)?) (?:shot|scene)s? (?:of|with(?! no))|{STRETCH} (?:where|when|in which)) "
)
NUMBERS = PLACES | {"earliest": 1, "opening": 1, "final": -1, "closing": -1, "penultimate": -2}
NUMBERS |= dict.fromkeys(("next from last", "2nd from last"), -2)
PLACE = (
    r"(?:very )?(?P<place>(?:second|next|2nd|third)[ -](?:to[ -]|from )?last|penultimate|final|earliest"
    rf"|(?:opening|closing)(?= shot| scene| of:)|{'|'.join(PLACES)}|[1-9]\d{{0,3}}(?:st|nd|rd|th))"
)
ORDERS = (
    rf"(?:the )?{PLACE} (?:of:|(?:time|occurrence|appearance|instance|sighting|shot|scene|moment)"
    r"(?: (?:that|when|where|of|with))?) (?!before |after )(?P<of>.+)",
    rf"(?P<of>.+?),? \(?(?:for )?(?:the|a) {PLACE} time\)?",
    rf"(?P<of>.+?)(?:, | \()(?:the )?{PLACE}(?: time| one)?\)?",
    rf"(?P<of>.+?)'s {PLACE} appearance",
    rf"(?P<of>.+) {PLACE} (?:appears?|shows? up|seen)",
    rf"(?:we|you) {PLACE} see (?P<of>.+)",
)
NUMBERED = rf"(?:the )?{PLACE} (?P<of>.+?)(?: (?:that|who|to) (?:appears?|shows? up|we see))?"
STAYS = r"(?: (?:who|that|which))?(?: (?:<stay>|<last>|<remain>|<wait>)| (?:is|are|was) there)"
SIDES = {"before": "before", "prior to": "before", "after": "after", "following": "after", "once": "after"}
SIDE = r"(?:(?:just|right|immediately|shortly|directly) )?(?P<side>before|prior to|after)"
COMES = r"(?: (?:(?:who|that|which) )?(?:<come>|is|appears?|happens?|shown))?"
ANCHOR = r"(?P<anchor>(?!(?:it|that|this|him|her|them|another|the other|a while)$)[^,]+)"
NO = r"(?:there(?: is| are|'s) )?no(?: (?!one\b|longer|\d)|(?= ?one\b|body))"
NOT_ANY = r"there (?:is|are)(?:n'?t| not) (?:any|an?) |not a single "
CHASES = rf"(?:{MOVES}|<chase>)(?<!comes)(?<!came) after (?!{ANYONE} )"
WHERE = (
    r"(?:on|at|in) the (?:far |top |bottom )?(?P<where>left|right|top|bottom|middle|centre|center)"
    r"(?:[ -]hand)?(?: side| corner)?(?: of the (?:frame|picture|screen|shot|image))?"
)
BUT = (
    r"(?:without|with no|(?:has|have|containing|and|but|where there (?:is|are)) no|other than|apart from"
    r"|except(?: for| when| where)?|excluding|but not|(?:when it(?:'s| is) )?(?:empty|clear|free|devoid) of"
    r"|(?<=thing )but|(?:that|which) do(?:es)?(?:n'?t| not) (?:have|show|contain|include))"
)
IS_NOT = r"(?: that| who| which)? (?:(?:is|are|does|do|was)(?:n'?t| not| no longer)|not)"
AT_ONCE = r"in (?:the same|one) (?:shot|frame|scene|picture)|at (?:the same time|once)"
CLAUSE = rf"(?:{NOUN_PHRASE})?R*[BVZGE].*"
SENTENCE = rf"{NOUN_PHRASE}R*[BVZ].*"  # A clause with a subject, and a verb that has a tense.


def readings_of(text: str) -> Readings:
    """`text` is tidied. Words that name nothing in particular, such as "the part", have the plan None."""
    # The spaces in a quotation are made unbreakable, so that no rule splits it.
    text = re.sub(r'"[^"]*"', lambda quote: quote[0].replace(" ", "\N{NO-BREAK SPACE}"), text)
    text = re.sub(OPENING, "", text.strip(" ,"))
    text = re.sub(rf"^(?:{ANYONE}(?<!people)|the person)$", "a person", text)  # The model knows this best.
    if re.fullmatch(ANYTHING, text):
        return [Reading(None)]
    return first_fit(RULES, text) or [literal(text)]


def _part(text: str, pattern: str = rf"{NOUN_PHRASE}|{CLAUSE}") -> Readings:
    """The readings of something that is to be joined to another. Prose and fragments have none."""
    if has_shape(text, pattern) and text.count(" ") < LONGEST_PART and not re.fullmatch(ANYTHING, text):
        return readings_of(text)
    return []


def _named(text: str, earlier: str) -> str:
    """After "the car", "the red one" is the red car."""
    return re.sub(r"(?<= )one$", lambda _: earlier.rpartition(" ")[-1] or "one", text)


@rule(*ORDERS, r"(?P<of>.+) (?:(?:appears|shows up|comes back) again|reappears)")
def _order(text: str, of: str, place: str = "second") -> Readings:
    """As in "the second time X" and "X for the last time"."""
    name = re.sub(r"[ -](?:to[ -]|from )?last", " from last", place)
    return joined(partial(Nth, NUMBERS.get(name) or int(re.sub(r"\D", "", name))), readings_of(of))


@rule(NUMBERED)
def _numbered(text: str, place: str, of: str) -> Readings:
    """As in "the last car". In "first aid" and "the third baseman catches a ball", nothing is counted."""
    thing = re.match(THING, shape(of))
    if thing is None or is_set_phrase(of.split(" ")[: thing.end()]):
        return []
    if re.fullmatch(r"[AN]+", thing[0]):
        of = with_article(of)
    if has_shape(of, rf"{THING}[TW][VZE].*"):  # "The last person to come in" tells of a change.
        of = statement(re.sub(r" (?:to|who|that)\b", "", of, count=1))
    readings = _order(f"the {place} of: {of}")
    is_described = all(isinstance(leaf, Seen) for leaf in leaves(readings[0].plan))
    return [] if is_described and has_shape(text, SENTENCE) else readings


@rule(
    r"(?:what is |what's |which is )?(?:the )?(?P<extreme>longest|shortest) "
    r"(?:(?:time|shot|scene|stretch|gap|appearance) (?:that |when |where |of |with )?)?(?P<of>.+)",
    rf"(?:which )?(?P<of>.+?){STAYS} (?:for )?(?:the )?(?P<extreme>longest|shortest)(?: time)?",
    rf"(?P<of>.+?)(?:{STAYS}(?: for)?| for) (?:(?P<more>(?:more|longer) than|over|at least)"
    rf"|(?:less|shorter) than|under|at most) (?P<length>{LENGTH})",
)
def _lasting(text: str, of: str, extreme: str = "", more: str = "", length: str = "") -> Readings:
    """As in "the longest shot" and "a car for more than 25 seconds"."""
    seconds = seconds_in(length)
    if extreme:
        build = partial(Lasting, words=f"the {extreme} of", extreme={"longest": 1, "shortest": -1}[extreme])
    elif more:
        build = partial(Lasting, words=f"for more than {seconds_as_words(seconds)}", least=seconds)
    else:
        build = partial(Lasting, words=f"for less than {seconds_as_words(seconds)}", most=seconds)
    return joined(build, readings_of(re.sub(rf"(?: is| are)? {IN_VIEW}$", "", of)))


def _time(stretch: Callable[..., During], text: str, of: str, **words: str) -> Readings:
    """As in "a dog at 1:20". In "a diver at 10m", the time may be a length."""
    during = stretch(**words)

    def timed(plan: Plan | None) -> Plan:
        if isinstance(plan, Nth) and plan.of and during.trims:  # "The first car after 0:30" counts from then.
            return replace(plan, of=replace(during, of=plan.of))
        return replace(during, of=plan)

    readings = joined(timed, readings_of(re.sub(r" (?:that |who )?(?:is|are|appears?)$", "", of)))
    return [*readings, literal(text)] if re.fullmatch(r"[\d.]+ ?m", words.get("time", "")) else readings


# A time ends the sentence, or begins it. "Last minute goal" does not, as no new phrase follows.
NEXT_PHRASE = rf"(?:, |(?<=\d) (?!mark|of )| (?=(?:an?|the|{ANYONE}) ))"
TIME_RULES = [
    rule(rf"(?:(?P<of>.+?),? )??(?:{when})", rf"(?:{when}){NEXT_PHRASE}(?P<of>.+)")(partial(_time, stretch))
    for when, stretch in STRETCHES.items()
]


@rule(
    rf"(?:(?:{ANYTHING}|(?:the )?(?P<length>{LENGTH})){COMES} )?{SIDE} {ANCHOR}",
    rf"{STRETCH} (?P<side>following) {ANCHOR}",
)
def _next_stretch(text: str, side: str, anchor: str, length: str = "") -> Readings:
    """As in "the shot before Y" and "the 5 seconds after Y"."""
    if is_uncounted(anchor) or has_shape(anchor, "[CW].*") or re.fullmatch(ANYTHING, anchor):
        return []
    if re.match(r"(?:the )?slide ", text):  # Slides go by their titles.
        anchor = "the slide about " + re.sub(r" (?:slide|one)$", "", anchor)
    build = partial(Beside, SIDES[side], of=None, seconds=seconds_in(length) or None)
    return joined(build, readings_of(anchor))


@rule(
    rf"(?:just |right )?(?P<side>{'|'.join(SIDES)}) {ANCHOR}, (?P<of>.+)",
    rf"(?!.*\b{CHASES})(?P<of>.+?){COMES},? {SIDE} (?!\w+(?<!th)ing\b){ANCHOR}",
)
def _relation(text: str, of: str, side: str, anchor: str) -> Readings:
    """As in "X after Y". "The fire" takes for granted that the video shows it, and "a fire" does not."""
    is_definite, acts = re.match(rf'(?:the|that|this|it|{ANYONE})\b|.*"', anchor), has_shape(of, CLAUSE)
    if is_uncounted(anchor) or (acts and not is_definite and has_shape(anchor, NOUN_PHRASE)):
        return []
    build = partial(Beside, SIDES[side])
    sides = _named(anchor, of), re.sub(r"^the (?:next|previous) ", "the ", of)
    if readings := joined(build, *map(_part, sides)):
        return [*readings, literal(text)] if acts or not is_definite else readings
    # In a long sentence only an event places another: "after the swimmer turns", but not "after a jump".
    if has_shape(anchor, SENTENCE) and has_shape(of, rf"{SIMPLE}.*"):
        return [*joined(build, *(_part(each) or [literal(each)] for each in sides)), literal(text)]
    return []


def _with_subject(first: str, second: str) -> str:
    """In "he stands up, then leaves", the first clause's subject goes on."""
    subject = re.match(rf"{NOUN_PHRASE}(?=Z)", shape(first))
    if subject and has_shape(f"he {second}", "OZ(?![ZV]).*"):
        return " ".join([*first.split(" ")[: subject.end()], second])
    return second


@rule(
    r"(?:first )?(?P<first>.+?),? (?:(?:and )?then|(?<!is )(?<!are )followed by) (?P<second>.+)",
    rf"(?:both )?(?P<first>.+?) and (?P<second>.+?),? (?:are )?(?:together )?(?P<at_once>{AT_ONCE})",
)
def _both(text: str, first: str, second: str, at_once: str = "") -> Readings:
    """As in "X and Y in the same shot" and "X, then Y"."""
    pair = partial(Pair, "with" if at_once else "then")
    return joined(pair, _part(first), _part(_with_subject(first, second)))


@rule(rf"(?!.*\b{COLOUR} or )(?:either )?(?P<first>.+?)(?:,? or|,(?=.* or )) (?P<second>.+)")
def _either(text: str, first: str, second: str) -> Readings:
    """The two must be alike. "A dog jumps over a log or a branch" is one description."""
    either, clause = partial(Pair, "or"), rf"{NOUN_PHRASE}[BVZ].*|[GZV]"
    things = joined(either, _part(first, SIMPLE), _part(second, rf"{NOUN_PHRASE}(?:{THING})*(?:C{THING})?"))
    return things or joined(either, _part(first, clause), _part(_with_subject(first, second), clause))


@rule(
    rf"(?!.* (?:sign|notice|zone)$)(?:{NO}|{NOT_ANY})(?P<absent>.+?)(?:(?<!the) left)?"
    rf"(?: (?:is |are )?(?!{IN_VIEW}$)(?:in|on|at|inside) (?P<of>the (?!left|right).+))?",
    r"(?P<of>.+), no (?P<absent>[^,]+)",
    rf"(?:(?P<of>.+?)(?: that| which| who)?(?: is| are)?,? )??{BUT}(?: |(?=body))(?P<absent>.+)",
    rf"(?P<absent>.+?)(?:{IS_NOT} (?:{IN_VIEW}|appear)| (?:is|are) (?:gone|absent|missing|off screen))",
    r"not (?P<absent>.+)",
)
def _absence(text: str, absent: str, of: str = "") -> Readings:
    """As in "no cars", "nobody in the room" and "X without Y"."""
    absent = re.sub(rf"^(?:any|more) |(?: is| are)? (?:{IN_VIEW}|(?:in|on|over) it|at all)$", "", absent)
    absent = re.sub(r"^ ?(?:any|some)?(?:body|one)\b", "a person", _named(absent, of))
    if re.match(r"(?:sound|audio|music|noise|speech|talking)\b", absent):  # The picture cannot tell.
        return []
    if re.fullmatch(ANYTHING, of):
        # After "everything except", any description is what is absent, however it is worded.
        is_plain = of and not re.fullmatch(ANYTHING, absent)
        return joined(partial(Without, of=None), (readings_of(absent) if is_plain else _part(absent))[:1])
    # In "a man with no jacket in a boat", the boat is not part of what is absent.
    absent_part = _part(absent, NOUN_PHRASE if absent.startswith("the ") else SIMPLE)
    return joined(Without, absent_part[:1], _part(of, rf"{NOUN_PHRASE}(?:{THING})*"))


@rule(rf"(?P<of>.+?){IS_NOT} (?:(?P<colour>{COLOUR})|(?P<denied>.+))")
def _denial(text: str, of: str, colour: str, denied: str) -> Readings:
    """As in "a car that isn't white" and "a man who is not wearing a hat"."""
    absent = _named(with_article(f"{colour} one"), of) if colour else f"{of} {denied}"
    return joined(Without, _part(absent)[:1], _part(of, NOUN_PHRASE))


@rule(rf"(?P<of>.+?)(?: is| are)?,? {WHERE}", rf"{WHERE}, (?P<of>.+)")
def _placed(text: str, of: str, where: str) -> Readings:
    """As in "a man on the left"."""
    if not has_shape(of, rf"{NOUN_PHRASE}(?:B?[ZVG])?") or of.count(" ") >= LONGEST_PART:
        return []
    return [Reading(Seen(normalise(of), re.sub("cent..", "middle", where)))]


JOINING_RULES = (_next_stretch, _relation, _both, _either, _absence, _denial)
RULES = (_order, _lasting, *TIME_RULES, *QUOTING_RULES, _numbered, *JOINING_RULES, *EVENT_RULES, _placed)
