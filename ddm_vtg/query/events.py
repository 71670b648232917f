"""Read a clause that tells of one change, or of one motion, by the tables in `verbs`."""

import re
from functools import cache

from .plans import Changed, Moving
from .verbs import ANY, ANY_CHANGE, CAMERA, COMES, GOES, IRREGULAR, MOVERS, MOVES, VERBS, WAYS

OWNED = r"(?:an?|the|his|her|their|its|my|some|one|two)"
NOUN = rf"{OWNED} (?:[\w'-]+ ){{0,3}}?[\w'-]+"
SUBJECT = r"(?P<who>(?:[\w'-]+ ){0,9}?)(?:(?:is|are|was|finally|suddenly|slowly|quickly|just) )*"
WHERE = (
    r"(?: again| slowly| quickly)?(?: (?:on|in|into|onto|from|at|off|through|by|to|behind|over|of) [\w' -]+)?"
)
MORE = re.compile(
    r"\b(?:and|then|while|as|who|that|which|to|is|are|not|after|before)\b|\b(?!wearing|\w*thing)\w{3,}ing \w"
)
LENS = (
    r"(?:an? |the )?(?:slow |fast |quick )?"
    r"(?P<camera>(?:camera|shot|view|picture|it) (?:is |slowly |quickly )?)?"
)
SHOWN = r"(?: (?:on|from|to|over|across|of) (?:.* to (?:show )?)?(?P<shown>.+))?"
NO_THING = (
    "drink|selfie|photo|picture|step|bite|sip|look|bow|shot|turn|bend|walk|break|breath|bath|shower|speech|talk"
    "|lecture|news"
)
ANYONE = r"|(?:some|any) ?(?:one|body)|he|she|they|i|we|you|person|people"


@cache
def _pattern(words: str) -> re.Pattern[str]:
    def forms(match: re.Match[str]) -> str:
        verb, stem = match[1], match[1].removesuffix("e")
        return f"(?:{verb}|{verb}e?s|{stem}{stem[-1]}?(?:ed|ing)|{IRREGULAR.get(verb, verb)})"

    return re.compile(re.sub(r"(?<!P)<(\w+)>", forms, words))


def event(text: str) -> Changed | Moving | None:
    """`text` is normalised. A sentence that tells of more than the one thing is none."""
    return _camera(text) or _motion(text) or _change(text)


def _subject(words: str) -> str | None:
    """None if they are no plain noun phrase."""
    if re.fullmatch(ANYONE, words := words.strip()):
        return "a person"
    later_verb = re.search(rf" \w{{2,}}[^s' ]s (?:{OWNED}|in|on|at|up|down)\b", words)
    return (
        None if MORE.search(words) or later_verb or re.search(rf"\b(?:{OWNED}|with|of|in)$", words) else words
    )


def _camera(text: str) -> Moving | None:
    for way, words in (("any", ANY), ("change", ANY_CHANGE)):
        if _pattern(words).fullmatch(text):
            return Moving(text, way)
    for way, words in CAMERA.items():
        match = _pattern(rf"{LENS}(?:{words})(?P<shot> shot)?{SHOWN}").fullmatch(text)
        # "A pan on the stove" and "still" are things, and "motion" is not the camera's.
        plain = match and (match["camera"] or match["shot"] or "camera" in text)
        if match and (
            plain
            or " " in way
            or (way in ("pan", "tilt", "zoom") and re.fullmatch(r"\w+(?:s|ing)|zoom", text))
        ):
            return Moving(text, way, match["shown"] or "")
    return None


def _motion(text: str) -> Moving | None:
    for way, words in WAYS.items():
        match = _pattern(
            rf"{SUBJECT}{MOVES}(?: (?:across|along|down|through) the \w+)? (?:{words}){WHERE}"
        ).fullmatch(text)
        if match and (who := _subject(match["who"])) and not re.search(r"away from (?!the camera|us)", text):
            return Moving(
                text, way, "" if re.fullmatch(r"(?:(?:some|any)thing |it )?", match["who"]) else who
            )
    return None


def _change(text: str) -> Changed | None:
    for verb in VERBS:
        for words, ending in _forms(verb.kind, verb.words):
            if not (match := _pattern(rf"{SUBJECT}(?P<verb>{words}){ending}").fullmatch(text)):
                continue
            found, who = match.groupdict(), _subject(match["who"])
            what = next((found[name] for name in found if name.startswith("what") and found[name]), "")
            rest = re.sub(rf" to(?= {OWNED}\b)", "", what + text[match.end("verb") :])
            if not who or MORE.search(rest) or _is_no_verb(match):
                continue
            if "_" in verb.words and not what:  # The door opens, or is opened.
                who, what = "a person", who
            doing = found.get("doing")
            before, after, unlike = (
                tuple(filter(None, state.format(who=who, what=what, doing=doing).split("|")))
                for state in (verb.before, verb.after, verb.unlike)
            )
            needs = (what, *{who} - {"a person"}) if what else (who,)
            if doing:  # The "it" of "it starts to rain" is nothing that could be seen.
                needs = (doing.removeprefix("to "),) if who == "it" else (*needs, f"{who} {doing}")
            return Changed(text, verb.kind, needs, before, after, verb.lean, unlike)
    return None


def _forms(kind: str, words: str) -> list[tuple[str, str]]:
    """With an object, and then without."""
    if "_" not in words:
        return [(words, rf"(?: the \w+)?{WHERE}" if kind in (COMES, GOES) else WHERE)]
    numbers = iter(range(words.count("_")))
    return [
        (re.sub("_", lambda _: f"(?P<what{next(numbers)}>{NOUN})", words), WHERE),
        (re.sub(r" _|_ |_\$", "", words), ""),
    ]


def _is_no_verb(match: re.Match[str]) -> bool:
    """As in "autumn leaves", "the door is open" and "a man takes a selfie"."""
    who, verb, between = match["who"], match["verb"], match.string[match.end("who") : match.start("verb")]
    if verb in ("leaves", "left", "falls", "fall", "falling", "exit", "exits"):
        return bool(between and verb == "left") or not re.search(
            rf"\b(?:{MOVERS})s?\b", who or "he" * (verb == "leaves")
        )
    if verb in ("open", "closed", "close", "shut", "lift", "return", "returns"):
        stays = re.search(r" with |\b(?:up|wide|(?:stand|stay|lie|hang)s?) $", who)
        return bool(between or stays) or not who or verb.startswith(("lift", "return"))
    takes = rf"(?:tak|took|deliver).*\b(?:{NO_THING})\b"
    return bool(re.match(takes, verb)) or (not who and " " not in verb and not verb.endswith("s"))
