"""Words reduced to what can be compared, however they were heard, read or typed."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

from anyascii import anyascii

NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORD = re.compile(
    rf"\b(?:(?:{'|'.join(f'{NUMBERS} {TENS} hundred thousand million billion'.split())})(?:th)?"
    r"|first|second|third|fifth|eighth|ninth|twelfth|\w+tieth)\b"
)
SPELT_OUT = {
    "%": " percent",
    "&": " and ",
    "can't": "cannot",
    "won't": "will not",
    "n't": " not",
    "'re": " are",
    "'ll": " will",
    "'m": " am",
    "'ve": " have",
    "mr.": "mister",
    "dr.": "doctor",
    "gonna": "going to",
}
DENIAL = re.compile(
    r"\b(?:not?|never|cannot|(?:do|does|did|is|are|was|were|ca|wo|could|would|should|has|have)nt|pas|jamais"
    r"|nicht|nie|kein\w*|niet|não|non|nunca|не|нет|안)\b|[不没沒않]|ない|ません"
)


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


@cache
def _number_reader() -> Any:
    from transformers.models.whisper.english_normalizer import EnglishNumberNormalizer

    return EnglishNumberNormalizer()


def _plain(text: str) -> str:
    text = text.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    for short, long in SPELT_OUT.items():
        text = text.replace(short, long)
    text = re.sub(r"(?<=\d),(?=\d{3})", "", text)
    return _simplifier().convert(text) if re.search("[\u4e00-\u9fff]", text) else text


@lru_cache(2**16)
def letters(text: str) -> str:
    """Without spelling that cannot be heard."""
    return unaccented(re.sub(r"\d{1,9}", lambda digits: _spelt(int(digits[0])), _plain(text)))


@lru_cache(2**16)
def unaccented(text: str) -> str:
    """Its letters and digits, in lower case, as a plain keyboard would type them: "Łódź" is "lodz"."""
    bare = (c for c in unicodedata.normalize("NFKD", text).casefold() if c.isalnum())
    # Unicode does not take apart letters such as ł, đ and ø. Other scripts keep their own letters.
    plain = "".join(anyascii(c) if unicodedata.name(c, "").startswith("LATIN") else c for c in bare)
    return "".join(filter(str.isalnum, plain.lower()))


def _spelt(number: int) -> str:
    if 1100 <= number < 2000 and number % 100:  # A year.
        return _spelt(number // 100) + _spelt(number % 100)
    for size, name in ((10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if number >= size:
            return _spelt(number // size) + name + (_spelt(number % size) if number % size else "")
    if number < 20:
        return NUMBERS.split()[number]
    return TENS.split()[number // 10 - 2] + (_spelt(number % 10) if number % 10 else "")


@lru_cache(2**12)
def in_digits(text: str) -> str:
    """As in "2017" for "twenty seventeen", and "$25" for "twenty five dollars"."""
    if not NUMBER_WORD.search(text := _plain(text)):
        return text
    words = re.sub(r"[^\w$£€.]|\.(?!\d)", " ", text)
    words = re.sub(r"(?<!teen )(?<!twenty )\b(?:oh|o)\b", "", words)  # It would be read as 0.
    return re.sub(r"\bone\b", "1", _number_reader()(words))


def digits(text: str) -> str:
    """Those of its numbers, in order."""
    return "".join(str(int(c)) for c in re.sub(r"[:.]00\b", "", in_digits(text)) if c.isdecimal())


def denials(text: str) -> int:
    return len(DENIAL.findall(_plain(text)))
