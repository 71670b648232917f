"""The verbs of change and of motion, as data. The patterns are regular expressions."""

from typing import NamedTuple

COMES, GOES, POSTURE, THING, TAKEN, PUT = "comes", "goes", "posture", "thing", "taken", "put"


class Verb(NamedTuple):
    kind: str
    words: str
    """A verb in brackets takes any ending. "_" is the object, which may also be the subject of a passive."""
    before: str
    after: str
    """Wordings, between bars, of `{who}` and `{what}`."""
    lean: int = 0
    """1 if the state after is much the narrower, and -1 if the state before is.

    Walking up to a chair already looks half like sitting, so the change itself lies at the narrow end.
    """
    unlike: str = ""
    """A third state, which is easily taken for one of the two."""


EMPTY = "an empty scene|an empty room|an empty street"
STANDING = "{who} standing|{who} standing upright|{who} walking"
SITTING = "{who} sitting|{who} sitting on a chair|{who} is seated"
LYING = "{who} lying down|{who} lying on the floor|{who} lying on the ground"
HELD, SET = "{who} holding {what}|{what} in a hand", "{what} on a table|{what} on the floor"
BARE = "an empty surface|a bare wall|an empty floor"
OPEN, SHUT = "{what} wide open|{what} is open", "{what} closed|{what} is shut"
ON, OFF = "{what} turned on|{what} is on, bright", "{what} turned off|{what} is off, dark"
WALKS = "(?:<come>|<walk>|<run>|<step>|<drive>|<fly>|<go>)"

VERBS = (
    Verb(
        COMES,
        rf"<enter>|<arrive>|<appear>|<show> up|{WALKS} in(?:to (?:view|shot|the \w+))?$",
        EMPTY,
        "{who}",
    ),
    Verb(
        GOES,
        "<leave>|<exit>|<depart>|<disappear>|<vanish>"
        rf"|{WALKS} (?:out|off)(?: of (?:view|shot|sight|the \w+))?$",
        "{who}",
        EMPTY,
    ),
    Verb(POSTURE, "<sit> (?:back )?down|<take> a seat", STANDING, SITTING, 1),
    Verb(POSTURE, "(?:<stand>|<get>) (?:back )?up(?! to)|<rise> to \\w+ feet", SITTING, STANDING, -1),
    Verb(POSTURE, "(?:lies?|lays?) down", f"{STANDING}|{SITTING}", LYING, 1),
    Verb(
        POSTURE,
        "<fall>(?: over| down)?|<collapse>|<trip> over",
        STANDING,
        f"{LYING}|{{who}} fallen over",
        1,
        SITTING,
    ),
    Verb(THING, "<open> _", SHUT, OPEN),
    Verb(THING, "(?:<close>|<shut>) _", OPEN, SHUT),
    Verb(
        THING,
        "(?:<turn>|<switch>) (?:on _|_ on)|(?<=light )(?:comes|goes) on|(?<=lights )(?:come|go) on",
        OFF,
        ON,
    ),
    Verb(THING, "(?:<turn>|<switch>) (?:off _|_ off)", ON, OFF),
    Verb(TAKEN, "<pick> (?:up _|_ up)|<lift> _", SET, HELD),
    Verb(PUT, "(?:<put>|<set>) (?:down _|_ down)", HELD, SET),
    Verb(TAKEN, "<take> (?:away _|_ away|_$)|(?:<remove>|<steal>) _", "{what}", BARE),
    Verb(PUT, "(?:<put>|<bring>) (?:back _|_ back)|(?:<replace>|<return>|<deliver>) _", BARE, "{what}"),
    Verb(
        POSTURE,
        r"(?:<start>|<begin>) (?P<doing>(?:to \w+|\w+ing)\b.*)",
        "{who}|{who} keeps still",
        "{who} {doing}",
    ),
    Verb(POSTURE, r"(?:<stop>|<finish>) (?P<doing>\w+ing\b.*)", "{who} {doing}", "{who}|{who} keeps still"),
)
IRREGULAR = {
    "come": "came", "run": "ran", "drive": "drove", "fly": "flies|flew", "go": "went", "leave": "left",
    "sit": "sat", "take": "took|taken", "stand": "stood", "get": "got", "rise": "rose", "fall": "fell",
    "steal": "stole|stolen", "bring": "brought", "begin": "began", "swim": "swam", "ride": "rode",
}  # fmt: skip
MOVERS = (
    r"(?:some|any)(?:one|body|thing)|he|she|they|it|person|people|m[ae]n|wom[ae]n|boy|girl|child|kid|guy|lady"
    r"|baby|\w{3,}[eo]r|guest|dog|cat|bird|animal|horse|rabbit|car|truck|bus|van|train|boat|ship|plane|bike"
    r"|vehicle"
)
"""Before "leaves" or "falls", one of these shows that it is a verb."""

MOVES = (
    "(?:<move>|<walk>|<run>|<drive>|<fly>|<go>|<come>|<swim>|<ride>|<head>|<roll>|<slide>|<sail>|<travel>"
    "|<pass>|<cross>|<step>|<drift>|<cycle>|motion|movement)(?: off| away| across| past| by| along| back)?"
)
SIDEWAYS = (
    r"(?:(?:from )?(?:the )?{other} )?(?:to(?:wards?)? )?(?:the )?{to}(?:wards?)?|(?:in )?from the {other}"
)
WAYS = {
    "left": SIDEWAYS.format(to="left", other="right"),
    "right": SIDEWAYS.format(to="right", other="left"),
    "up": r"upwards?|up the (?:frame|picture|screen)",
    "down": r"downwards?|down the (?:frame|picture|screen)",
    "nearer": r"(?:straight )?(?:up )?(?:towards?|to|at) (?:the (?:camera|viewer)|us)|closer|nearer",
    "further": r"(?:further )?away(?: from (?:the camera|us))?|into the distance",
}
CAMERA = {
    "pan left": r"<pan>(?: from right)?(?: to)?(?: the)? left|left(?:ward)? pan",
    "pan right": r"<pan>(?: from left)?(?: to)?(?: the)? right|right(?:ward)? pan",
    "tilt up": r"(?:<tilt>|<pan>) up(?:wards?)?",
    "tilt down": r"(?:<tilt>|<pan>) down(?:wards?)?",
    "zoom in": r"<zoom>[ -]in|<push> in",
    "zoom out": r"<zoom>[ -]out|<pull> (?:out|back)",
    "pan": r"<pan>",
    "tilt": r"<tilt>",
    "zoom": r"<zoom>",
    "still": r"(?:(?:is|stays|holds) )?(?:still|static|fixed|locked[ -]off|stationary)(?: camera)?",
    "camera": r"<move>|movement|motion",
}
ANY = r"(?:any |some )?(?:motion|movement|activity)|(?:any|some)thing (?:is )?<move>"
ANY_CHANGE = r"(?:any|some)thing (?:has )?(?:<change>|<happen>)|(?:any|a) changes?|what <change>"
