"""The phrases that the rules share, and sentences as people type them, reduced to what they describe."""

import re
import unicodedata
from functools import lru_cache

from ..errors import QueryError

LONGEST_QUERY = 20_000  # Characters.
LONGEST_PART = 6  # Words. A longer one is a clause of a description, and not a thing to be placed.

ANYONE = r"(?:(?:some|any) ?(?:one|body)|he|she|they|i|we|you|who|(?:a )?person|people)"
COLOUR = r"(?:white|black|red|blue|green|yellow|gr[ae]y|brown|orange|pink|purple|silver)"
FILM = r"(?:(?:the|this) (?:video|clip|film|movie|footage|recording))"
IN_FILM = rf"(?: (?:of|into|in) {FILM})"
STRETCH = (
    r"(?:(?:the|a|all|all the|any|every) )?"
    r"(?:shot|scene|part|bit|moment|slide|clip|footage|section|segment|frame|video|time|thing)s?"
)
IN_VIEW = (
    r"(?:visible|present|there|here|around|shown|seen|showing|on (?:the )?screen"
    r"|in (?:the )?(?:view|sight|shot|frame|picture|scene))"
)
PIECE = r"(?:part|moment|scene|bit|clip|point|section|segment|shot|time|place)s?"
FIND = r"(?:find|show|locate|search for|look for|(?:go|jump|skip) to)(?: me)?"
# Training encodes what is left without this, so it must not change.
REQUEST = (
    rf"^(?:(?:please|can you|could you) )*(?:(?:{FIND} |where is |where's )?(?:the|a|all the|every) {PIECE} "
    r"(?:where|when|in which|with)"
    rf"|{FIND} (?:where|when)|{FIND} (?:the|a) {PIECE} of|(?:find|show) me|find(?= (?:an?|the) )) "
)
# These looser openings mean "show me".
CHAT = (
    r"^(?:(?:hey|hi|ok|please|pls|just|(?:can|could|would) (?:you|u)),? )*"
    r"(?:(?:i'?m |i am )?(?:looking|searching) for|i(?: need| want|'d like| would like)(?: to (?:see|find))?"
    rf"|(?:show|find|give|get) me|take me to|let me see|{FIND}(?= (?:an?|the|all|where|when) )) (?=.*\w)"
)
QUOTES = str.maketrans("“”„«»「」\u2018\u2019", '"""""""\'\'')


def _printable(query: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", query).lower().split())
    return "".join(c for c in text if not unicodedata.category(c).startswith("C"))


def tidy(query: str) -> str:
    """As `normalise`, but for the grammar, which needs the commas and the quotation marks."""
    text = re.sub(r"(?<!\w)'(?! |s )(.+?)'(?!\w)", r'"\1"', _printable(query).translate(QUOTES))
    text = re.sub(r"^[^\w\"']+|(?:,? please|,? pls|, thanks|, thank you| if you can)?[^\w\"']*$", "", text)
    return re.sub(REQUEST, "", re.sub(CHAT, "show me ", text))


@lru_cache(maxsize=4096)
def normalise(query: str) -> str:
    """The form that is encoded: without case, spacing, outer punctuation or "find the part where"."""
    if len(query) > LONGEST_QUERY:
        raise QueryError(f"The query is over {LONGEST_QUERY:,} characters long: type one sentence.")
    text = _printable(query).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    if not text:
        raise QueryError("The query is empty: type a sentence that describes the moment.")
    if not any(c.isalnum() for c in text):
        raise QueryError("The query has no words in it: describe the moment in plain words.")
    text = " ".join("".join(" " if is_picture(c) else c for c in text).split())
    text = re.sub(r"^\W+|\W+$", "", text)
    text = re.sub(REQUEST, "", re.sub(r"\s*(?:[,:]|\.{2,})\s+", " ", text))
    return re.sub(r"^\W+| please$", "", text)


def is_picture(character: str) -> bool:
    return unicodedata.category(character) in ("So", "Sk") or character == "\N{VARIATION SELECTOR-16}"
