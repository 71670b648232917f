"""Sentences as people type them, reduced to what they describe."""

import re
import unicodedata
from functools import lru_cache

from ..errors import QueryError

LONGEST_QUERY = 20_000  # Characters.

_PLACE = r"(?:part|moment|scene|bit|clip|point|section|segment|shot|time|place)s?"
_VERB = r"(?:find|show|locate|search for|look for|(?:go|jump|skip) to)(?: me)?"
_POLITE = r"(?:(?:please|can you|could you) )*"
_REQUEST = re.compile(
    rf"^{_POLITE}(?:(?:{_VERB} |where is |where's )?(?:the|a|all the|every) {_PLACE} "
    r"(?:where|when|in which|with)"
    rf"|{_VERB} (?:where|when)|{_VERB} (?:the|a) {_PLACE} of|(?:find|show) me|find(?= (?:an?|the) )) "
)

QUOTES = str.maketrans(
    dict.fromkeys("“”„«»「」", '"')
    | dict.fromkeys("\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}", "'")
)


def tidy(query: str) -> str:
    """As `normalise`, for the grammar, which needs the commas and the quotation marks."""
    text = " ".join(unicodedata.normalize("NFKC", query).lower().translate(QUOTES).split())
    text = "".join(c for c in text if not unicodedata.category(c).startswith("C"))
    text = re.sub(r"^[^\w\"']+|(?:,? please)?[^\w\"']*$", "", text)
    return _REQUEST.sub("", text)


@lru_cache(maxsize=4096)
def normalise(query: str) -> str:
    """Drop what does not change the meaning: case, spacing, outer punctuation, "find the part where".

    Training and serving both encode this form.
    """
    if len(query) > LONGEST_QUERY:
        raise QueryError(f"The query is over {LONGEST_QUERY:,} characters long: type one sentence.")
    text = unicodedata.normalize("NFKC", query).lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = "".join(c for c in " ".join(text.split()) if not unicodedata.category(c).startswith("C"))
    if not any(c.isalnum() for c in text):
        raise QueryError(
            "The query has no words in it: describe the moment in plain words."
            if text
            else "The query is empty: type a sentence that describes the moment."
        )
    text = " ".join("".join(" " if is_picture(c) else c for c in text).split())
    text = re.sub(r"^\W+|\W+$", "", text)
    text = _REQUEST.sub("", re.sub(r"\s*(?:[,:]|\.{2,})\s+", " ", text))
    return re.sub(r"^\W+| please$", "", text)


def is_picture(character: str) -> bool:
    return unicodedata.category(character) in ("So", "Sk") or character == "\N{VARIATION SELECTOR-16}"
