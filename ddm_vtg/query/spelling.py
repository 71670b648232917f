"""Mend typing slips in English words, and leave names and other languages alone."""

import gzip
import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

RARE = 100  # Uses in the dictionary's corpus. So rare a word, such as "carr", may be a slip of a common one.
COMMON = 1000
AMERICAN = (
    ("re(s?)$", r"er\1"),
    ("our", "or"),
    ("is(e|ing|at)", r"iz\1"),
    ("ll(ed|ing|er)", r"l\1"),
    ("ence", "ense"),
)
"""The dictionary is American, and a British spelling is no slip."""
WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?")


@cache
def _dictionary() -> bytes:
    """pyspellchecker's, as it is stored.

    Searching it is far quicker than loading it, which only a slip needs.
    """
    spec = find_spec("spellchecker")
    assert spec and spec.origin
    return gzip.decompress((Path(spec.origin).with_name("resources") / "en.json.gz").read_bytes())


@lru_cache(4096)  # A folder reads one sentence for each of its videos.
def uses(word: str) -> int:
    """How common an English word is; 0 if it is not one."""
    at = _dictionary().find(key := f'"{word.lower()}":'.encode(errors="replace"))
    return 0 if at < 0 else int(re.findall(rb"\d+", _dictionary()[at + len(key) : at + len(key) + 16])[0])


def plain_english(text: str) -> bool:
    """Judged from a sample of its words. The bar is high, as half of a French sentence is English words."""
    words = WORD.findall(text)
    sample = words[:: len(words) // 100 + 1]
    return sum(uses(word) > 0 for word in sample) > 0.85 * len(sample)


@cache
def _checker() -> Any:
    from spellchecker import SpellChecker

    return SpellChecker(distance=1)


def mend(query: str, pieces: Callable[[str], Sequence[str]]) -> tuple[str, list[str]]:
    """The query with its slips mended, and a phrase for each. `pieces` gives a sentence's tokens.

    Nothing is mended in a sentence that would still not be English. Quoted words are left as they are.
    """
    unquoted = re.sub(r'["“].*?["”]', lambda quote: " " * len(quote[0]), query)
    words = list(WORD.finditer(unquoted))
    capitals = sum(word[0][0].isupper() for word in words)
    doubtful = [
        word
        for word in words[:60]
        if len(word[0]) > 2 and uses(word[0]) < RARE
        if not word[0][0].isupper() or query.isupper() or (word.start() == 0 and capitals == 1 < len(words))
    ]
    if not doubtful or not all(word[0].isascii() for word in words):
        return query, []
    tokens = {piece.strip() for piece in pieces(query)}
    mended = {
        word: _meant(word[0].lower(), word[0].lower() in tokens or word[0].istitle()) for word in doubtful
    }
    foreign = [
        word
        for word in words
        if not mended.get(word) and not uses(word[0]) and not word[0].istitle() and word[0] != "tv"
    ]
    if foreign and 3 * len(foreign) >= len(words):
        return query, []
    phrases = [f"“{word[0]}” read as “{meant}”" for word, meant in mended.items() if meant]
    for word, meant in reversed(mended.items()):
        query = query[: word.start()] + (meant or word[0]) + query[word.end() :]
    return query, phrases


def _meant(word: str, encoder_knows: bool) -> str | None:
    """A word that the encoder or the dictionary knows may be a name, so only the surest slips count there."""
    checker = _checker()
    if any(word != (other := re.sub(*change, word)) and checker[other] for change in AMERICAN):
        return None
    near = {each for each in checker.known(checker.edit_distance_1(word)) if each != word and "'" not in each}
    slips = {each for each in near if sorted(each) == sorted(word) or _undoubled(each) == _undoubled(word)}
    if encoder_knows or checker[word]:
        near = {
            each
            for each in slips
            if checker[each] >= 10 * COMMON and len(word) <= 5 + 9 * (not checker[word])
        }
    elif len(word) < 4:
        near = slips

    def likelihood(each: str) -> float:
        return (
            checker[each]
            * (30 if each in slips else 3 if len(each) > len(word) else 1)
            * (1 if each[0] == word[0] else 0.02)
        )

    best = max(sorted(near), key=likelihood, default=None)
    return best if best and likelihood(best) >= COMMON else None


def _undoubled(word: str) -> str:
    return re.sub(r"(.)\1+", r"\1", word)
