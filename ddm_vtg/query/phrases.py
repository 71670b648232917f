"""The words and phrases that the grammar's rules are made of, as regular expressions."""

import re

from .plans import PLACES

NUMBERS = {"a": 1, "an": 1, "half a": 0.5, "a few": 4, "few": 4, "a couple of": 2, "couple of": 2}
NUMBERS |= {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9}
NUMBERS |= {"ten": 10, "fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "ninety": 90}
COLOUR = r"(?:white|black|red|blue|green|yellow|gr[ae]y|brown|orange|pink|purple|silver)"

COUNT = rf"(?:\d+(?:\.\d+)?|(?:{'|'.join(sorted(NUMBERS, key=len, reverse=True))})\b)"
UNIT = r"(?:seconds?|secs?|minutes?|mins?|hours?)\b"
HALF = r"(?: and a half)?"
LENGTH = (
    rf"(?:(?:{COUNT}{HALF}[ -]?{UNIT}{HALF}|\d+h ?\d+(?:m(?:in)?(?: ?\d+s)?)?\b"
    r"|\d+(?:\.\d+)? ?[smh](?![a-z]))"
    rf"(?: ?(?:and )?\d+ ?(?:{UNIT}|s\b))?)"
)
CLOCK = r"\d+(?::[0-5]\d){1,2}(?:\.\d+)?(?! ?[ap]\.?m\b)"
TIME = rf"(?:(?:the )?(?:{CLOCK}|{LENGTH}|(?:minute|second) \d+)(?: mark| in(?=,|$))?)"
VIDEO = r"(?: (?:of|into|in) (?:the|this) (?:video|clip|film|movie|footage|recording))"
STRETCH = (
    r"(?:the |a )?(?:shot|scene|part|bit|moment|slide|clip|footage|section|segment|frame|video|time|thing)s?"
)
ANYTHING = (
    rf"(?:{STRETCH}|what(?: happens| comes|'s| is)?(?: next)?|everything|anything|where|when|whenever"
    r"|show(?: me)?|(?:go|jump|skip) to)"
)
EVERY = (
    r"^(?:(?:(?:every|each|any) time|whenever|all the times?)(?: that| when)?"
    r"|(?:every|each|all(?: the)?) (?:shot|scene)s? (?:of|with(?! no)|where)) "
)
PLACE = (
    r"(?:(?:second|next|third|2nd|3rd)[ -](?:to[ -]|from )?last|penultimate|last|final"
    rf"|{'|'.join(PLACES)}|\d+(?:st|nd|rd|th))"
)
IN_VIEW = (
    r"(?:visible|present|there|around|shown|seen|showing|on (?:the )?screen"
    r"|in (?:the )?(?:view|sight|shot|frame|picture|scene))"
)

ROADS = r"road|street|highway|motorway|lane|driveway|car park|parking lot|junction|crossroads"
ROOMS = (
    r"room|office|kitchen|hall|hallway|corridor|lobby|classroom|shop|store|stage|studio|platform|beach|park"
    r"|playground|pool|square|garden|yard|pavement|sidewalk|court|pitch|gym|restaurant|scene|frame"
)
SAYS = r"(?:says?|said|saying|shouts?|whispers?|yells?|mentions?|mentioned|mentioning|asks?|asked|asking)"
TALKS = (
    r"(?:(?:talks?|talked|talking|speaks?|spoke|speaking|chats?|chatting|asks?|asked|asking|something"
    r"|anything|tells? \w+|telling \w+|discussion|conversation) about|discuss(?:es|ed|ing)?"
    r"|explain(?:s|ed|ing)?|describ(?:es?|ed|ing)|brings? up|mentions? of)"
)
VERB_AND_SIDE = (
    r"(?:look|runn?|ran|chase?|name|goe?)(?:s|d|ed|ing)? after"
    r"|(?:stand|kneel|bow|perform|speak)(?:s|ing)? before"
)
UNSEEN_VOICE = (
    r"(?:(?:where|when) )?(?:(?:do|does|did) )?(?:he|she|they|i|we|you|someone|somebody|anyone"
    r"|(?:the )?(?:narrator|speaker|voice(?:over)?))?(?: is| are|'s|'re| was| were)?"
)
WRITTEN = (
    r"\b(?:signs?|text|titles?|captions?|subtitles?|heading|credits?|lower third|banner|poster|screen|slide"
    r"|shirt|logo|label|card|board|headline|button|sticker|billboard|menu|graffiti|lettering|page|cover|book"
    r"|spells?|reads?|reading|written|printed)\b"
)

SYNONYMS = {
    r"\bprior to\b": "before",
    r"^following (?=the [^,]+,)|^once (?=the |he |she |they )": "after ",
    r"\bearliest\b|\bopening(?= (?:shot|scene)$)": "first",
    r"\bclosing(?= (?:shot|scene)$)": "last",
    r"^(?:when )?(.+) (?:(?:appears|shows up|comes back) again|reappears)$": r"the second time \1",
    r"(?<=thing) but(?! not)\b": " except",
    r"(?:when it(?:'s| is) )?\b(?:devoid|clear) of\b": "without",
    r"(?:that|which) do(?:es)?(?:n'?t| not) (?:have|show|contain|include)\b": "without",
    r"\bthere (?:is|are)(?:n'?t| not) (?:any|a single|an?)\b|^not a single\b|^zero(?= \w+s$)": "no",
    r"^(?:all|any)(?: the)? (?=(?:shot|scene|part)s? )": "",
}
"""Other ways to say what the rules read."""

FIXED = re.compile(
    r"""\b(?:
    first\ (?:aid|person\ (?:view|shooter|perspective|game\w*)|lady|class|dance|base(?:man)?|responders?
        |floor|place|prize|steps|communion|gear|light)
    | second\ (?:hand\ \w+|floor|base|place|world\ war) | third\ (?:person\ (?:view|shooter)|base|floor|place)
    | last\ (?:minute|second)\ (?:goal|save|shopping|win\w*)
    | (?:clock|watch|timer)\ at | the\ (?:19|20)?\d0s(?!\ mark)
    | fourth\ of\ july | \w+\ (?:century|birthday|anniversary|avenue|grade|graders?)
    | last\ (?:supper|night|name|lap|judge?ment|samurai|jedi|post|of\ us)
    | final\ (?:score|whistle|exam|fantasy|boss|lap|cut)
    | no\ (?:\w+\ ){1,2}(?:sign|zone|notice)s? | no\ (?:entry|smoking|parking|doubt|man's\ land) | no\.?\ \d+
    | one\ after\ (?:another|the\ other) | (?:day|time)\ after\ (?:day|time) | before\ (?:and|&)\ after
    | ever\ after | (?:before|after)\ (?:dark|dawn|sunrise|sunset)
    | tr(?:y|ies|ying)\ not\ to | not\ only | whether\ or\ not
    | \w+(?:-\w+)+(?<!-last)(?<!-second)(?<!-minute)
    )\b""",
    re.VERBOSE,
)
"""Phrases that only look like a rule, and any word with a hyphen."""
