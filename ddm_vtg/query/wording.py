"""Sentences as people type them, reduced to what they describe."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

from ..backbones import EncodedText
from ..errors import QueryError

LONGEST_QUERY = 20_000  # Characters.

_LANGUAGES = ["en", "cs", "da", "de", "es", "fr", "id", "it", "nl", "pl", "pt", "ro", "sv", "tr", "vi"]
_PLACE = r"(?:part|moment|scene|bit|clip|point|section|segment|shot|time|place)s?"
_VERB = r"(?:find|show|locate|search for|look for|(?:go|jump|skip) to)(?: me)?"
_POLITE = r"(?:(?:please|can you|could you) )*"
_REQUEST = re.compile(
    rf"^{_POLITE}(?:(?:{_VERB} |where is |where's )?(?:the|a|all the|every) {_PLACE} "
    r"(?:where|when|in which|with)"
    rf"|{_VERB} (?:where|when)|{_VERB} (?:the|a) {_PLACE} of|(?:find|show) me|find(?= (?:an?|the) )) "
)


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
            "The query has no words in it: describe the moment in plain English."
            if text
            else "The query is empty: type a sentence that describes the moment."
        )
    text = " ".join("".join(" " if _is_picture(c) else c for c in text).split())
    text = re.sub(r"^\W+|\W+$", "", text)
    text = _REQUEST.sub("", re.sub(r"\s*(?:[,:]|\.{2,})\s+", " ", text))
    return re.sub(r"^\W+| please$", "", text)


def query_warnings(query: str, text: EncodedText) -> list[str]:
    """What the wording alone gives away. `text` is the encoding of the normalised query."""
    warnings = []
    if not _is_english(normalise(query), text):
        warnings.append(
            "The query is not English, or not everyday English: the model knows no other language."
        )
    if text.truncated:
        warnings.append("The query was cut at the encoder's limit: only its beginning was read.")
    if any(map(_is_picture, query)):
        warnings.append("The query has emoji or symbols, which were left out.")
    return warnings


def _is_picture(character: str) -> bool:
    return unicodedata.category(character) in ("So", "Sk") or character == "\N{VARIATION SELECTOR-16}"


@cache
def _language_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(_LANGUAGES)
    return identifier


def _is_english(query: str, text: EncodedText) -> bool:
    """Language detectors are unreliable on a few words, so the encoder's tokeniser must agree: it has a
    token for most English words, and splits foreign ones into pieces."""
    letters = [c for c in query if c.isalpha()]
    if sum(not unicodedata.name(c, "").startswith("LATIN") for c in letters) > 0.3 * len(letters):
        return False
    words = sum(piece.startswith(" ") for piece in text.pieces)
    if words < 2 or len(text.pieces) < 1.3 * words:
        return True
    return dict(_language_identifier().rank(query))["en"] > 0.045
