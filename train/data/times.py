"""Times as people write them, in seconds."""

import re
import sys
import unicodedata
from collections.abc import Iterable

from ddm_vtg.errors import DataError

_NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)"
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]\d(?:[.,]\d+)?)")
_UNITS = re.compile(rf"(?:({_NUMBER})h)?(?:({_NUMBER})m(?:in)?)?(?:({_NUMBER})s(?:ecs?|econds?)?)?")
_PLAIN = re.compile(rf"\+?{_NUMBER}(?:e[-+]?\d+)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?!\1)[.,]\d+")
_EITHER = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:s[a-z]*)?")


def decimal_marks(values: Iterable[object]) -> set[str]:
    """The decimal marks that a file's times show beyond doubt: "12,5" shows one, and "1,250" does not."""
    texts = (_tidy(value) for value in values if isinstance(value, str))
    return {mark for text in texts if not _EITHER.fullmatch(text) for mark in re.findall("[.,]", text)[-1:]}


def parse_time(value: object, name: str, marks: set[str]) -> float:
    """Read 83.5, "83,5", "83.5 s", "1:23.5", "0:01:23.5" or "1m23.5s". `marks` settles what "1,250" means."""
    seconds = _from_text(value, name, marks) if isinstance(value, str) else value
    if (
        isinstance(seconds, bool)
        or not isinstance(seconds, int | float)
        or not 0 <= seconds <= sys.float_info.max
    ):
        raise DataError(
            f"The {name} {value!r:.60} is not a time in the video: write seconds (83.5), 1:23.5 or 1:02:03."
        )
    return float(seconds)


def _tidy(value: str) -> str:
    """Without the spaces around units, or the spaces and apostrophes that group thousands."""
    text = unicodedata.normalize("NFKC", value).strip().lower()
    return re.sub(r"\s+(?=[a-z])|(?<=[a-z])\s+|(?<=\d)[ '\u2019](?=\d{3}(?!\d))", "", text)


def _from_text(value: str, name: str, marks: set[str]) -> float | None:
    text = _tidy(value)
    if (match := _EITHER.fullmatch(text)) and marks != {match[1]}:
        whole, part = text[: match.start(1)], text[match.end(1) :][:3]
        raise DataError(
            f"The {name} {value!r} could be {whole}{part} seconds or just over {whole}: "
            f"write {whole}{part} or {whole}{match[1]}{part}0."
        )
    if match := _GROUPED.fullmatch(text):
        text = text.replace(match[1], "")
    if _PLAIN.fullmatch(text):
        return float(text.replace(",", "."))
    if text and (match := _CLOCK.fullmatch(text) or _UNITS.fullmatch(text)):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
        return round(3600 * hours + 60 * minutes + seconds, 9)
    return None
