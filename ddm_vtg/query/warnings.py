"""What the wording alone gives away."""

import re
import unicodedata
from typing import NamedTuple

from ..backbones import SIGLIP_2, EncodedText
from .plans import Changed, Leaf, Seen
from .spelling import plain_english
from .wording import is_picture

READ_BY_SIGLIP_2 = ("LATIN", "CYRILLIC", "CJK", "HIRAGANA", "KATAKANA", "HANGUL", "ARABIC")
UNHEARD = "The query asks for a sound (“{}”). Only speech is heard, so the answer is from the picture."
EMPTY = "The model hardly sees that something is “{}”. Name what is absent, as in “no cars”."
LIMITS = {
    UNHEARD: (
        r"sounds?(?! (?:system|desk|board))|noises?|noisy|audio|hears?|heard|loud(?:ly|est)?|silence|silent"
        r"|applause|laughter|(?:the |background )music(?! \w)|music (?:plays|playing|starts|stops|begins)"
        r"|^music$|(?<!tree )bark(?:s|ing)|meow(?:s|ing)?|beep(?:s|ing)?|honk(?:s|ing)?|gunshots?|thunder"
        r"|sirens?|(?:phone|bell|alarm) (?:rings|ringing|goes off)"
    ),
    "The query asks for a count (“{}”), and the model cannot count: there may be more or fewer.": (
        r"(?:exactly|only|just|at least|more than|fewer than) (?:one|two|three|four|five|\d+)|how many|both"
        r"|(?:two|three|four|five|six|seven|eight|nine|ten|(?<![:.\d])\d{1,2})"
        r"(?= (?:\w+ )?(?:\w+s|people|men|women|children)\b)"
    ),
    "The query asks for a speed or a turn (“{}”), which the model does not see.": (
        r"(?:counter|anti)?-?clockwise|backwards?|in reverse|reversing|slow[ -]motion"
        r"|(?:speeds?|speeding) up|slow(?:s|ing) down|(?:mov|walk|driv|fl|head)\w* (?:north|south|east|west)"
    ),
    "The direction (“{}”) was not checked for these moments.": (
        r"(?:left|right) to (?:left|right)|(?:towards?|away from) the camera|zoom(?:s|ing)? (?:in|out)"
        r"|(?:mov|walk|driv|run|turn|fl|go|pan|swim|com|head)\w* "
        r"(?:to the |from the )?(?:left|right)(?:wards?)?|^the (?:left|right)(?= \w)"
    ),
    EMPTY: "empty|deserted",
    "The time of day (“{}”) is ignored. For a time in the video, write it as in “at 3:00”.": (
        r"(?:at|around|after|before|between|from|until) "
        r"(?:\d{1,2}(?:[:.]\d\d)? ?(?:[ap]\.?m|o'clock)|noon|midnight)"
    ),
}
FOREIGN_LOGIC = re.compile(
    r"\b(?:sin|sem|sans|senza|ohne|zonder|kein\w*|aucun\w*|ning[uú]n\w*|nessun\w*|nadie|niemand|nicht|pas de"
    r"|no hay|[uú]ltim[oa]s?|derni[eè]re?s?|letzte\w?|laatste|prime(?:r|i?r[oa])|premi[eè]re?|prim[oa]"
    r"|erste\w?|eerste|segund[oa]|deuxième|second[oa]|zweite\w?|tercer[oa]?|troisième|dritte\w?|después"
    r"|depois|antes|après|avant|dopo|nach(?:dem)?|bevor|без|нет|не|после|перед"
    r"|последн\w+|перв\w+|втор\w+|بدون|بعد|قبل|آخر|أول)\b"
    r"|没有|沒有|之后|之後|之前|最后|最後|第[一二三]|最初|いない|없는|마지막|첫"
)
IGNORED = "Order and absence are understood in English only, so “{}” is ignored."
NOT_ENGLISH = "The query is not English, or has rare words, and this model knows only everyday English."


class Limit(NamedTuple):
    """Something that is asked for, and that the picture cannot tell."""

    warning: str
    may_miss: bool  # Whether the thing may be there even if the picture does not fit the words.


def limits_of(leaf: Leaf) -> list[Limit]:
    if not isinstance(leaf, Seen | Changed):
        return []
    limits = []
    if (logic := FOREIGN_LOGIC.search(leaf.text)) and not plain_english(leaf.text):
        limits.append(Limit(IGNORED.format(logic[0]), may_miss=True))
    for warning, words in LIMITS.items():
        if found := re.search(rf"\b(?:{words})\b", leaf.text):
            limits.append(Limit(warning.format(found[0]), may_miss=warning in (UNHEARD, EMPTY)))
    return limits


def wording_warnings(query: str) -> tuple[str, ...]:
    return ("The query has emoji or symbols, which were left out.",) if any(map(is_picture, query)) else ()


def encoder_warnings(query: str, text: EncodedText, backbone: str) -> list[str]:
    """`text` is the encoding of the normalised query. One strange word alone may be a name."""
    warnings = []
    scripts = [re.split("[ -]", unicodedata.name(c, ""))[0] for c in filter(str.isalpha, query)]
    unread = [script for script in scripts if script not in READ_BY_SIGLIP_2]
    if backbone == SIGLIP_2 and len(unread) > 0.3 * len(scripts):
        warnings.append(f"The model reads the {unread[0].title()} script badly: try English.")
    is_one_word = re.fullmatch(r"[a-z]+", query)
    if backbone != SIGLIP_2 and text.pieces and not is_one_word and not plain_english(query, 0.5):
        warnings.append(NOT_ENGLISH)
    if text.truncated:
        warnings.append("The query was cut at the encoder's limit: only its beginning was read.")
    return warnings
