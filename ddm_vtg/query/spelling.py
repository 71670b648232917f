"""Mend typing slips in English words, and leave names and other languages alone."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from spellchecker import SpellChecker

from .words import is_listed, uses

# These count a word's uses. A rare word, such as "carr", may be a slip of a common one.
RARE, COMMON, VERY_COMMON = 100, 1000, 10_000
# These say how much likelier a slip is than one wrong letter.
SWAPPED_OR_DOUBLED, DROPPED_LETTER, FIRST_LETTER = 30, 3, 0.02
MOST_WORDS = 60  # No more of a text is looked at.
WORD = r"[^\W\d_]+(?:'[a-z]+)?"
QUOTATION = r'["“].*?["”]'
DOUBLE = r"(.)(?=\1)"  # The first of two like letters.
dictionary = cache(SpellChecker)  # It is slow to load, and only a slip needs it.


def plain_english(text: str, share: float = 0.85) -> bool:
    """Whether at least that share of its words are English. Half of a French sentence's words are."""
    words = re.findall(WORD, text)[:MOST_WORDS]
    return sum(uses(word) > 0 for word in words) >= share * len(words)


def mend(query: str, pieces: Callable[[str], Sequence[str]]) -> tuple[str, list[str]]:
    """The query with its slips mended, and a phrase for each. Quoted words are left as they are."""
    words = re.findall(WORD, re.sub(QUOTATION, " ", query))[:MOST_WORDS]
    capitals_mark_names = not query.isupper() and (query != query.capitalize() or len(words) == 1)
    rare = [word for word in words if len(word) > 2 and not is_listed(word.lower()) and uses(word) < RARE]
    unknown = [word for word in rare if not (capitals_mark_names and word[0].isupper())]
    if not unknown or not "".join(words).isascii():
        return query, []
    tokens = {piece.strip() for piece in pieces(query)}
    meant = {word: _meant(word.lower(), word.lower() in tokens or word.istitle()) for word in unknown}
    slips = {word: mended for word, mended in meant.items() if mended}
    foreign = sum(word not in slips and not uses(word) and not word.istitle() for word in unknown)
    if 3 * foreign >= len(words):  # Even when mended, it would not be English.
        return query, []
    mended = re.sub(f"{QUOTATION}|{WORD}", lambda found: slips.get(found[0], found[0]), query)
    return mended, [f"“{typed}” read as “{word}”" for typed, word in slips.items()]


def _meant(word: str, may_be_name: bool) -> str:
    """The likeliest word that is one slip away, or nothing. A name or a short word needs the surest slips."""
    checker = dictionary(distance=1)
    careful = may_be_name or word in checker

    def likelihood(other: str) -> float:
        weight = checker[other] * (1 if other[0] == word[0] else FIRST_LETTER)
        if sorted(other) == sorted(word) or re.sub(DOUBLE, "", other) == re.sub(DOUBLE, "", word):
            return 0 if careful and checker[other] < VERY_COMMON else weight * SWAPPED_OR_DOUBLED
        if careful or len(word) <= 3:
            return 0
        return weight * DROPPED_LETTER if len(other) > len(word) else weight

    near = filter(str.isalpha, sorted(checker.known(checker.edit_distance_1(word)) - {word}))
    likely = [other for other in near if likelihood(other) >= COMMON]
    return max(likely, key=likelihood, default="")
