"""Two slips that the reader makes even in clear writing, so that they are no sign of other words.

In a code, it cannot tell O from 0, or I from 1. In Vietnamese, it leaves out most vowels with a tone mark,
and reads "Hà Nội" as "Hà Ni".
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from ..query import COMMON, uses
from ..speech import unaccented
from .words import Word, split

MAX_CODE_LENGTH = 12  # Letters and digits, of a number plate or the like.
LOOK_ALIKES = {"o": "[o0]", "0": "[o0]", "i": "[i1]", "1": "[i1]"}

VIETNAMESE_VOWEL = re.compile("[\u1ea0-\u1ef9]")  # The reader has none of these.
# A Vietnamese word without its accents. The tone mark lies on one of the vowels in a named group.
SYLLABLE = re.compile(
    r"(?:ngh?|[cgknpt]h|tr|gi|qu|[bcdghklmnprstvx])?"
    r"(?:(?:[iyuo]|uy)?(?P<before_ending>[aeiouy])(?:ng|nh|ch|[cmnpt])|(?P<at_end>[aeiouy]{1,3}))"
)
MIN_VIETNAMESE_LETTERS = 5  # A shorter word, such as "Kim", has that shape in any language.


def is_code(quotation: str) -> bool:
    """Such as "KX58 BDF": short, and with a digit."""
    plain = unaccented(quotation)
    return len(plain) <= MAX_CODE_LENGTH and any(map(str.isdecimal, plain))


def with_known_slips(runs: Sequence[Sequence[Word]], quotation: str) -> Iterator[tuple[int, int]]:
    """The first and last word of each place that may be the quotation, counted through all the runs."""
    pattern = _pattern(quotation)
    if pattern is None:
        return
    counted = 0
    for run in runs:
        # With one space before each word, a match can begin and end only where a word does.
        text = "".join(f" {unaccented(word.text)}" for word in run)
        for match in re.finditer(rf"(?= \w){pattern}(?= |$)", text):
            if match[0]:
                first = counted + text.count(" ", 0, match.start())
                yield first, first + match[0].count(" ") - 1
        counted += len(run)


def _pattern(quotation: str) -> str | None:
    """What the reader may make of it. None if neither slip can happen in it."""
    plain = unaccented(quotation)
    if is_code(quotation) and not plain.isdecimal():
        return "".join(" *" + LOOK_ALIKES.get(letter, letter) for letter in plain)
    if VIETNAMESE_VOWEL.search(unicodedata.normalize("NFC", quotation)) or _looks_vietnamese(quotation):
        return "".join(_less_a_vowel(unaccented(word)) for word in split(quotation))
    return None


def _looks_vietnamese(quotation: str) -> bool:
    """For words that were typed without accents. "The boat" has the right shape, but is plain English."""
    syllables = [word for word in map(unaccented, split(quotation)) if SYLLABLE.fullmatch(word)]
    return len("".join(syllables)) >= MIN_VIETNAMESE_LETTERS and min(map(uses, syllables)) < COMMON


def _less_a_vowel(word: str) -> str:
    """A pattern for the word, whole or without the vowel that may carry a tone mark."""
    spellings = [word]
    if syllable := SYLLABLE.fullmatch(word):
        vowels = syllable.span("at_end" if syllable["at_end"] else "before_ending")
        spellings += [word[:n] + word[n + 1 :] for n in range(*vowels)]
    patterns = ["".join(f" *{letter}" for letter in spelling) for spelling in dict.fromkeys(spellings)]
    return f"(?:{'|'.join(patterns)})"
