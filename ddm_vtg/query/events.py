"""The verbs of change and of motion, and the rules for a clause that tells of one such event."""

import re
from functools import partial
from typing import NamedTuple

from .plans import Changed, Moving
from .rules import Reading, Readings, Role, first_fit, literal, rule
from .wording import ANYONE, COLOUR, normalise
from .words import NOUN_PHRASE, has_shape, is_noun, is_uncounted, lexicon, shape, third_person

COMES, GOES, POSTURE, THING, TAKEN, PUT = "comes", "goes", "posture", "thing", "taken", "put"


class Verb(NamedTuple):
    kind: str
    before: str  # Wordings of the state before, between bars.
    after: str
    patterns: list[str]
    lean: int = 0  # A change lies at its narrower state: 1 if that is the state after, and -1 if before.
    unlike: str = ""  # A third state, which is easily taken for one of the two.


EMPTY = "an empty scene|an empty room|an empty street"
BARE = "an empty surface|a bare wall|an empty floor"
STANDING = "{who} standing|{who} standing upright|{who} walking"
SITTING = "{who} sitting|{who} sitting on a chair|{who} is seated"
LYING = "{who} lying down|{who} lying on the floor|{who} lying on the ground"
FALLEN = LYING + "|{who} fallen over"
HELD, SET = "{who} holding {what}|{what} in a hand", "{what} on a table|{what} on the floor"
OPEN, SHUT = "{what} wide open|{what} is open", "{what} closed|{what} is shut"
ON, OFF = "{what} turned on|{what} is on, bright", "{what} turned off|{what} is off, dark"
STILL, BUSY = "{who}|{who} keeps still", "{who} {doing}"

# After "is", these words are states: "the door is open".
HELPERS = r"(?:(?:is|are|was|were|gets|being|just|\w+ly) (?!open$|closed$|shut$|left\b))*"
WHO = rf"(?P<who>(?!it )[^,]+?) {HELPERS}"
WHAT = r"(?P<what>(?:an?|the|his|her|their|its|my|some|one|two) [^,]+?|something)"
IT = rf"(?P<what>(?!{ANYONE} |.* with )[^,]+?) {HELPERS}"  # The thing that is changed is the subject.
# "A man takes a selfie": with many senses, a verb tells of a change only if nothing else is described.
SOMEONE = rf"(?P<who>{ANYONE}|an? hand) {HELPERS}"
WALKS = "(?:<come>|<walk>|<run>|<step>|<drive>|<fly>|<go>)"
VIEW = r"(?:the )?(?:view|shot|sight|frame|picture|scene|room)"


def _acts_on(verb: str, particle: str) -> list[str]:
    return [f"{WHO}{verb} {particle} {WHAT}", f"{WHO}{verb} {WHAT} {particle}"]


ENTERS = rf"{WHO}(?:<enter>(?: the \w+)?|<arrive>|<appear>|<show> up|{WALKS} (?:in$|into {VIEW}))"
LEAVES = rf"(?!(?:only|one|two|\d+) .* left$){WHO}(?:<leave>|<exit>|<depart>)(?: the \w+)?"
VANISHES = rf"{WHO}(?:<disappear>|<vanish>|{WALKS} (?:out$|off$|out of {VIEW}))"
TURNS, SETS, BRINGS = "(?:<turn>|<switch>)", "(?:<put>|<set>)", "(?:<put>|<bring>)"
LIGHTS = "(?<=light )(?:comes|goes)|(?<=lights )(?:come|go)"
TAKES = [*_acts_on("<take>", "away"), f"{WHO}(?:<remove>|<steal>) {WHAT}", f"{SOMEONE}<take> {WHAT}$"]
RETURNS = [*_acts_on(BRINGS, "back"), f"{SOMEONE}(?:<replace>|<return>|<deliver>) {WHAT}"]
VERBS = (
    Verb(COMES, EMPTY, "{who}", [ENTERS, rf"{SOMEONE}{WALKS} into the \w+"]),
    Verb(GOES, "{who}", EMPTY, [LEAVES, VANISHES, rf"{SOMEONE}{WALKS} out of the \w+"]),
    Verb(POSTURE, STANDING, SITTING, [f"{WHO}(?:<sit> (?:back )?down|<take> a seat)"], 1),
    Verb(POSTURE, SITTING, STANDING, [rf"{WHO}(?:<stand>|<get>) (?:back )?up(?! to)"], -1),
    Verb(POSTURE, f"{STANDING}|{SITTING}", LYING, [f"{WHO}(?:lies?|lays?) down"], 1),
    Verb(POSTURE, STANDING, FALLEN, [f"{WHO}(?:<fall>(?: over| down)?|<collapse>|<trip> over)"], 1, SITTING),
    Verb(THING, SHUT, OPEN, [f"{WHO}<open> {WHAT}", f"{IT}<open>$"]),
    Verb(THING, OPEN, SHUT, [f"{WHO}(?:<close>|<shut>) {WHAT}", f"{IT}(?:<close>|<shut>)$"]),
    Verb(THING, OFF, ON, [*_acts_on(TURNS, "on"), f"{IT}(?:{TURNS}|{LIGHTS}) on$"]),
    Verb(THING, ON, OFF, [*_acts_on(TURNS, "off"), f"{IT}{TURNS} off$"]),
    Verb(TAKEN, SET, HELD, [*_acts_on("<pick>", "up"), f"{SOMEONE}<lift> {WHAT}", f"{IT}picked up$"]),
    Verb(PUT, HELD, SET, [*_acts_on(SETS, "down"), f"{IT}(?:put|set) down$"]),
    Verb(TAKEN, "{what}", BARE, [*TAKES, f"{IT}(?:taken(?: away)?|removed|stolen)$"]),
    Verb(PUT, BARE, "{what}", [*RETURNS, f"{IT}(?:(?:put|brought) back|replaced|returned|delivered)$"]),
    Verb(POSTURE, STILL, BUSY, [rf"{WHO}(?:<start>|<begin>) (?P<doing>(?:to \w+|\w+(?<!th)ing)\b.*)"]),
    Verb(POSTURE, BUSY, STILL, [rf"{WHO}(?:<stop>|<finish>) (?P<doing>\w+(?<!th)ing\b.*)"]),
)

MOVES = (
    "(?:<move>|<walk>|<run>|<drive>|<fly>|<go>|<come>|<swim>|<ride>|<head>|<roll>|<slide>|<sail>|<travel>"
    "|<pass>|<cross>|<step>|<drift>|<cycle>|motion|movement)(?: off| away| across| past| by| along| back)?"
)
ROUTE = r"(?: (?:across|along|down|through) the \w+)?"
MOVER = rf"(?:(?:(?:some|any)thing|it|(?P<who>[^,]+?)) {HELPERS})??{MOVES}{ROUTE} "
SIDEWAYS = r"(?:(?:(?:from )?(?:the )?{0} )?(?:to(?:wards?)? )?(?:the )?{1}(?:wards?)?$|(?:in )?from the {0})"
A_SHOT = r"(?:an? |the )?(?:slow |fast |quick )?"
CAMERA = rf"{A_SHOT}(?:camera|shot|view|picture|it) (?:is |slowly |quickly )?"
LENS = rf"(?:{CAMERA}|{A_SHOT})"
SHOWN = r"(?: shot)?(?: (?:on|from|to|over|across|of) (?:.* to (?:show )?)?(?P<shown>.+))?"
STEADY = r"(?:still|static|fixed|locked[ -]off|stationary)"
MOTIONS = {
    "any": r"(?:any |some )?(?:motion|movement|activity)$|(?:any|some)thing (?:is )?<move>$",
    "change": r"(?:any|some)thing (?:has )?(?:<change>|<happen>)$|(?:any|a) changes?$|what <change>$",
    "pan left": rf"{LENS}(?:<pan>(?: from right)?(?: to)?(?: the)? left|left(?:ward)? pan){SHOWN}",
    "pan right": rf"{LENS}(?:<pan>(?: from left)?(?: to)?(?: the)? right|right(?:ward)? pan){SHOWN}",
    "tilt up": rf"{LENS}(?:<tilt>|<pan>) up(?:wards?)?{SHOWN}",
    "tilt down": rf"{LENS}(?:<tilt>|<pan>) down(?:wards?)?{SHOWN}",
    "zoom in": rf"{LENS}(?:<zoom>[ -]in|<push> in){SHOWN}",
    "zoom out": rf"{LENS}(?:<zoom>[ -]out|<pull> (?:out|back)){SHOWN}",
    "pan": rf"(?:{CAMERA}<pan>|{A_SHOT}(?:panning|pan shot)){SHOWN}",
    "tilt": rf"(?:{CAMERA}<tilt>|{A_SHOT}(?:tilting|tilt shot)){SHOWN}",
    "zoom": rf"{LENS}<zoom>{SHOWN}",
    "still": rf"(?:{CAMERA}(?:stays |holds )?{STEADY}|{A_SHOT}{STEADY} (?:camera|shot)){SHOWN}",
    "camera": rf"{CAMERA}(?:<move>|movement|motion){SHOWN}",
    "left": MOVER + SIDEWAYS.format("right", "left"),
    "right": MOVER + SIDEWAYS.format("left", "right"),
    "up": rf"{MOVER}(?:upwards?|up the (?:frame|picture|screen))",
    "down": rf"{MOVER}(?:downwards?|down the (?:frame|picture|screen))",
    "nearer": rf"{MOVER}(?:(?:straight |up )?(?:towards?|to|at) (?:the camera|the viewer|us)|closer$)",
    "further": rf"{MOVER}(?:(?:further )?away(?:$| from (?:the camera|us))|into the distance)",
}
WHERE = r"(?: again| \w+ly)?(?: (?:on|in|into|onto|from|at|off|through|by|to|behind|over) (?P<place>.+))?"


def _are_things(*phrases: str) -> bool:
    """If one of them is more than a thing, the sentence tells of more than the one event."""
    return all(has_shape(phrase, NOUN_PHRASE) for phrase in filter(None, phrases))


def _has_verb(text: str, subject: str) -> bool:
    """There is none in "a fire exit" or "autumn leaves". In "snow falls", nothing changes its posture."""
    place = len(subject.split(" "))
    noun, verb = text.split(" ")[place - 1 : place + 1]
    kinds = shape(text)[place - 1 : place + 1]
    is_stuff = (is_uncounted(noun) or kinds.startswith("A")) and not re.search(rf" in {COLOUR}$", subject)
    is_verb = verb.endswith("ing") or not kinds.endswith(("A", "N"))
    return is_verb and not (is_stuff and is_noun(lexicon().stems.get(verb, "")))


def _change(verb: Verb, text: str, place: str, who: str = "", what: str = "", doing: str = "") -> Readings:
    if not _are_things(who, what, place) or has_shape(doing, ".*[CW].*") or not _has_verb(text, who or what):
        return []
    who = re.sub(rf"^{ANYONE}?$", "a person", who)
    needs = [what, *{who} - {"a person"}] if what else [who]
    if doing:
        needs.append(f"{who} {doing}")
    before, after, unlike = (
        tuple(filter(None, state.format(who=who, what=what, doing=doing).split("|")))
        for state in (verb.before, verb.after, verb.unlike)
    )
    change = Changed(normalise(text), verb.kind, tuple(needs), before, after, verb.lean, unlike)
    return [Reading(change), literal(text, Role.STAND_IN)]


def _motion(way: str, text: str, place: str, who: str = "", shown: str = "") -> Readings:
    if not _are_things(who, place):
        return []
    moving = Moving(normalise(text), way, re.sub(rf"^{ANYONE}$", "a person", who or shown))
    return [Reading(moving), literal(text, Role.STAND_IN)]


MOTION_RULES = [rule(f"(?:{words}){WHERE}")(partial(_motion, way)) for way, words in MOTIONS.items()]
CHANGE_RULES = [rule(*(words + WHERE for words in verb.patterns))(partial(_change, verb)) for verb in VERBS]


@rule(r"(?:an? |the |any )?(?P<verb>\w+)(?P<rest> .+)?")
def _without_subject(text: str, verb: str, rest: str) -> Readings:
    """As in "falling". The picture leads if the verb lacks its object, or is another noun, as "leaves" is."""
    clause = f"someone {third_person(verb)}{rest}"
    whole = first_fit(CHANGE_RULES, clause)
    events = (whole or first_fit(CHANGE_RULES, f"{clause} something"))[:1]
    if not events:
        return []
    if not whole or lexicon().singulars.get(verb, verb) not in (verb, lexicon().stems.get(verb)):
        return [literal(text), *events]
    may_be_thing = not rest or has_shape(text, NOUN_PHRASE)
    return [*events, literal(text, Role.PLAUSIBLE if may_be_thing else Role.STAND_IN)]


EVENT_RULES = (*MOTION_RULES, *CHANGE_RULES, _without_subject)
