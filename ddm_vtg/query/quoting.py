"""The rules for words that are said or written."""

import re

from .plans import Said, Written
from .rules import Reading, Readings, Role, literal, rule
from .wording import ANYONE, IN_VIEW, LONGEST_PART, STRETCH, normalise
from .words import NOUN_PHRASE, has_shape, is_listed, uses

SAYS = r"(?:<say>|<shout>|<whisper>|<yell>|<mention>|<ask>)"
TALKS = (
    r"(?:(?:<talk>|<speak>|<chat>|<ask>|<tell> \w+|something|anything|discussion|conversation) about"
    r"|<discuss>|<explain>|<describe>|<bring> up|mentions? of)"
)
READS = r"(?:<say>|<read>|<mention>|<spell>(?: out)?|(?:en)?titled|labell?ed|headed|captioned)"
VOICE = rf"(?:{ANYONE}|(?:the )?(?:narrator|speaker|voice(?:over)?))(?: is| are|'s|'re| was| were)?"
WRITING = r"(?:text|writing|words|titles?|captions?|subtitles?|credits|lyrics)"
CARRIER = (
    rf"(?:{WRITING}|(?:sign|heading|credit|lower third|banner|poster|screen|slide|(?:t-)?shirt|logo|label"
    r"|card|board|headline|button|sticker|billboard|menu|graffiti|lettering|page|cover|book)s?)"
)
SHOWN = r"(?:<appear>|written|printed|displayed|shown|typed)"
ON_SCREEN = r"(?: (?:on (?:an? |the )?\w+|in the (?:credits|titles)))"
WORDS = r"(?P<words>(?!(?:something|anything|it|them)$).*?[^\W_].*?)"
NAMED = rf"(?!(?:is|are|appears?|in|on|of|and|with|at|while|as)\b){WORDS}"  # No verb shows where these begin.
TOPIC = rf",? (?!(?:an? )?questions?$)(?:that |(?:something )?about |the words? |for )?{NAMED}"
WRITING_CUE = rf"{CARRIER}|{SHOWN}|<read>|<spell>|name|that <say>"
# A quotation that has a cue outside it, and that is not placed before or after something.
QUOTATION = r'(?!(?:.* )?(?:before|after) )(?=(?:.* )?(?:{cue})\b)[^"]*"(?P<words>[^"]*[^\W_][^"]*)".*'


def mark_names(query: str) -> str:
    """Quote the words that capitals set apart, as in "the title Big Buck Bunny"."""
    return re.sub(r"(\b(?:text|title|name|caption)(?: is)? )([A-Z]\w*(?: [A-Z\d]\w*)*)", r'\1"\2"', query)


def is_name(query: str) -> bool:
    """Whether it may be a person's name. In small letters, it must have no everyday word."""
    words = re.findall(r"[^\s-]+", query.lower())
    is_given_name = len(words[0]) > 2 and uses(words[0]) > 0 and not any(map(is_listed, words))
    return (query.istitle() or is_given_name) and has_shape(" ".join(words), "[NV][NSAZ]{1,2}")


@rule(
    rf"(?!{VOICE} (?:{SAYS}|reads (?:out|aloud))){QUOTATION.format(cue=WRITING_CUE)}",
    rf"(?:it|(?:an? |the )?(?:(?!in |with |on )[\w'-]+ ){{0,2}}{CARRIER}){ON_SCREEN}? {READS}[,:]? {WORDS}",
    rf"(?:.* )?{CARRIER} (?:(?:that|which) {READS}|saying)[,:]? {WORDS}",
    rf"(?:.* )?{CARRIER} (?:with|showing) the (?:words?|text|title|name) {WORDS}",
    rf"the (?:words?|phrase) {NAMED}(?: is| are)?(?: {SHOWN})?(?: {IN_VIEW}| in the (?:credits|titles))?",
    rf"(?:the )?(?:words?|text|name) {NAMED}(?: is| are| appears?)? on (?:the )?screen",
    rf"(?!an? |.*\b(?:{WRITING}|letters)\b){NAMED}(?: is| are)? (?:written|printed){ON_SCREEN}?",
    rf"(?:an? |the )?credits? (?:for|to) {WORDS}",
)
def _written(text: str, words: str) -> Readings:
    """A sentence that describes much besides the writing has its picture to stand in."""
    readings = [Reading(Written(normalise(words)))]
    if text.replace(words, "").count(" ") >= LONGEST_PART:
        readings.append(literal(text, Role.STAND_IN))
    return readings


@rule(rf"(?:an? |the )?(?:slide|page|title card) (?:about|on|called|named) (?:the )?{WORDS}")
def _written_about(text: str, words: str) -> Readings:
    return [Reading(Written(normalise(words))), literal(text)]


@rule(rf"(?:the |any )?{WRITING}(?: on (?:the )?screen)?")
def _any_writing(text: str) -> Readings:
    return [Reading(Written("")), literal(text, Role.STAND_IN)]


@rule(QUOTATION.format(cue=rf"{SAYS}(?! about)|<sing>|<hear>|<read>|words?|line|phrase|quote"))
def _quoted(text: str, words: str) -> Readings:
    return [Reading(Said(normalise(words), quoted=True))]


@rule(r'"(?P<words>(?P<article>an?\s)?[^"]*[^\W_][^"]*)"')
def _only_quoted(text: str, words: str, article: str) -> Readings:
    """People also put a description in quotation marks, as a command line needs them."""
    other = literal(words) if article else Reading(Written(normalise(words)))
    return [Reading(Said(normalise(words), quoted=True)), other]


@rule(
    rf"(?:{VOICE} |(?P<who>.+?) (?:is |are )?)??(?:{TALKS}|{SAYS}){TOPIC}",
    rf"{WORDS}(?: is| are| gets?| was)? (?:mentioned|discussed|talked about|explained|said)",
)
def _spoken_of(text: str, words: str, who: str = "") -> Readings:
    """A sentence that describes who speaks is a description of the picture too."""
    speech = Reading(Said(normalise(words), quoted=False))
    if not who:
        return [speech]
    return [speech, literal(text)] if has_shape(who, NOUN_PHRASE) else []


QUOTING_RULES = (_written, _written_about, _any_writing, _quoted, _only_quoted, _spoken_of)


def topic_of(text: str) -> str:
    """What a query such as "the part about copyright" is about, or nothing."""
    opening = rf"^(?:(?:{STRETCH}|(?:the |a )?(?:chapter|story|joke|question)) )?about (.*\w.*)"
    return "".join(re.findall(opening, text))
