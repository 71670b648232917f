"""The grammar's rules for words that are said or written."""

import re

from .phrases import SAYS, STRETCH, TALKS, UNSEEN_VOICE, WRITTEN
from .plans import Said, Written
from .wording import normalise

PROSE = 6  # Words. A longer subject is a clause of a description, and not a thing to be placed.
# Fixed phrases and quotations are hidden from the rules behind characters that `tidy` never lets through.
HIDE, SHOW = str.maketrans(" -", "\ue000\ue001"), str.maketrans("\ue000\ue001", " -")
SHOWS = r"(?:says?|said|saying|reads?|reading|spells?(?: out)?|(?:en)?titled|labell?ed|headed|captioned)\b"
SPEAKER = rf"(?:(?:where|when) )?(?:he|she|they|someone|the narrator) (?:{SAYS}|reads (?:out|aloud))"
NO_WORDS = (
    r"(?:is|are|appears?|something|some|text|words|in|on|and|with)"
    r"(?:$| (?:text|words|written|shown|displayed|on|an?|the)\b)"
)
ON_SCREEN = r"(?:on (?:the )?screen|on (?:an?|the) \w+|in the (?:credits|titles))"


def plain(text: str) -> str:
    return normalise(text.translate(SHOW))


def said(text: str) -> Said | None:
    if quote := re.search(r'"([^"]*[^\W_][^"]*)"', text):
        around, words = (text[: quote.start()] + text[quote.end() :]).translate(SHOW), plain(quote[1])
        if re.search(WRITTEN, around):
            return None
        if re.search(rf"\b(?:{SAYS}|{TALKS}|sings?|hears?|heard|words?|line|phrase|quote|tells?)\b", around):
            return Said(words, quoted=not re.search(rf"\b{TALKS}", around))
        # People also put a description in quotation marks, as a command line needs them.
        return None if around.strip() else Said(words, True, words if re.match(r"an? ", words) else "", True)
    passive = r"(?:is |are |gets? |was )?(?:mentioned|discussed|talked about|explained|said)"
    if match := re.fullmatch(rf"(?:where |when )?(?:is |are )?(.+?) {passive}", text):
        return Said(plain(match[1]), quoted=False)
    says = rf"{SAYS}(?! .*\bquestions?$| at |,? \w+ing (?:an?|the) )(?: that)?"
    match = re.fullmatch(rf"(?P<who>.*?) ?\b(?:(?P<talks>{TALKS})|{says}),? (?P<topic>.*[^\W_].*)", text)
    if match is None or re.search(WRITTEN, match["who"]) or _does_more(match["who"], match["topic"]):
        return None
    topic = plain(re.sub(r"^(?:(?:(?:some|any)thing )?about|the words?|for) (?=.*\w)", "", match["topic"]))
    if topic in ("something", "it", "things", "anything"):
        return None
    unseen = bool(re.fullmatch(UNSEEN_VOICE, match["who"]))
    return Said(topic, False, "" if unseen and not match["talks"] else plain(text), not unseen)


def _does_more(who: str, topic: str) -> bool:
    """Whether talking is only one of the things that the sentence describes."""
    before = re.search(r"\b(?:and|while|as)\b|\b(?!wearing|\w*thing)\w{2,}ing (?:\w+ )+\w", who)
    return bool(
        before
        or len(who.split()) > PROSE + 3
        or re.search(r"^and\b|\band \w+[^s]s (?:an?|the|\w+ \w+)", topic)
    )


def written(text: str) -> Written | None:
    """As in 'a sign that says "open"', "the words coming soon" and "a credit for Ana Example"."""
    if quote := re.search(r'"([^"]*[^\W_][^"]*)"', text):
        around = (text[: quote.start()] + text[quote.end() :]).translate(SHOW)
        shown = re.search(WRITTEN, around) or re.search(r"\b(?:appears?|displayed|shown|typed)\b", around)
        return Written(plain(quote[1]), plain(text)) if shown and not re.match(SPEAKER, around) else None
    a = r"(?:(?:where|when) )?(?:the |an? )?"
    forms = (
        rf"(?P<on>(?:[\w'-]+ ){{1,5}}?)(?:that |which )?{SHOWS},?:? (?!an? |the \w+$)(?P<words>.+)",
        rf"(?P<on>.*?{WRITTEN}) (?:with|showing) the (?:words?|text|title|name) (?P<words>.+)",
        rf"{a}(?:(?:words?|text|name) )?(?P<words>.+?) (?:is |are )?(?:written|printed)(?: {ON_SCREEN})?",
        rf"{a}(?:words?|text|name) (?P<words>.+?)(?: appears?| is| are)? {ON_SCREEN}",
        rf"{a}credits? (?:for|to) (?P<words>.+)",
    )
    for match in filter(None, (re.fullmatch(form, text) for form in forms)):
        carrier = match.groupdict().get("on")
        carried = carrier is None or re.search(rf"{WRITTEN}(?: on (?:the )?screen)? ?$", carrier)
        if carried and any(map(str.isalnum, match["words"])) and not re.match(NO_WORDS, match["words"]):
            return Written(plain(match["words"]), plain(text))
    about = re.fullmatch(rf"{a}(?:slide|page|title card) (?:about|on|called|named) (?:the )?(.*\w.*)", text)
    return about and Written(plain(about[1]), plain(text), quoted=False)


def subject_of(text: str) -> str:
    """What a query such as "the part about copyright" is about, or nothing."""
    match = re.fullmatch(
        rf"(?:(?:{STRETCH}|(?:the |a )?(?:chapter|story|joke|question)) )?about (.*\w.*)", text
    )
    return match[1] if match else ""
