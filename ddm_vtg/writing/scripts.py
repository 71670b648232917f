"""Which scripts the reader knows."""

import unicodedata

# Unicode's names for their letters begin with these. Greek is left out, as only some of its letters are read.
KNOWN_SCRIPTS = ("LATIN", "CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "MODIFIER", "MICRO")
CANNOT_READ = (
    "These words are in a script that cannot be read from the picture, so they may be written here unseen. "
    "Only the Latin, Chinese and Japanese scripts can be read."
)


def can_read(quotation: str) -> bool:
    """False if it has letters that the reader does not know, such as Cyrillic or Korean ones.

    Failing to find such a quotation says nothing about whether it is there.
    """
    letters = (letter for letter in quotation if letter.isalpha())
    return all(_name(letter).startswith(KNOWN_SCRIPTS) for letter in letters)


def _name(letter: str) -> str:
    """A full-width or raised letter goes by its plain form. The micro sign's would be Greek."""
    plain = letter if letter == "\N{MICRO SIGN}" else unicodedata.normalize("NFKC", letter)[0]
    return unicodedata.name(plain, "")
