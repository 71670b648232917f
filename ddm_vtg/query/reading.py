"""The front door: a query as it was typed, to all that it may mean."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ..errors import QueryError
from .grammar import NUMBERED, ORDERS, PLACE, readings_of
from .plans import Lasting, Nth, Overview, Plan, Seen, Written
from .questions import LENGTH, wanted
from .quoting import is_name, mark_names
from .rules import Reading, Role, literal
from .spelling import mend
from .times import Dates, without_dates
from .warnings import wording_warnings
from .wording import FILM, IN_FILM, normalise, tidy

LONGEST_SENTENCE = 300  # Characters. A longer query is a description.
THAT_ONE = rf"(?:(?:and|now|what about|how about) )?(?:the )?{PLACE} (?:one|time)"
OVERVIEW = (
    r"(?:what(?:'s| is| was| has)? (?:happen(?:s|ed|ing)|go(?:es|ing) on)(?: here)?"
    rf"|(?:an? |the )?(?:summary|overview)|summari[sz]e|what(?:'s| is) in|describe(?= {FILM}))"
    rf"(?:{IN_FILM}| {FILM}| in this| this| it)?"
)


@dataclass(frozen=True)
class Query:
    readings: tuple[Reading, ...]  # The likeliest is first, and is always plausible.
    wanted: str = ""  # The kind of reply, or nothing for a description.
    slips: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    dates: Dates | None = None  # When the video must have been filmed.

    def plans(self, role: Role) -> list[Plan | None]:
        return [reading.plan for reading in self.readings if reading.role is role]

    @property
    def is_name(self) -> bool:
        """Whether it is a bare name, which is read as those words written, and then as a description."""
        first, *others = self.plans(Role.PLAUSIBLE)
        return isinstance(first, Written) and others == [Seen(first.text)]

    def understood_as(self, plan: Plan | str | None) -> str:
        words = str(plan or "the whole video")
        if self.dates:
            words += f", filmed {self.dates}"
        return f"{words} ({', '.join(self.slips)})" if self.slips else words


def read_literally(query: str) -> Query:
    return Query((literal(query),), warnings=wording_warnings(query))


def read(query: str, pieces: Callable[[str], Sequence[str]]) -> Query:
    """`pieces` gives the encoder's tokens for a sentence. It is called only if a word may be a slip."""
    normalise(query)  # It refuses a query that cannot be asked.
    if back := re.fullmatch(THAT_ONE, tidy(query)):
        raise QueryError(f"The {back['place']} what? Name the thing, as in “the {back['place']} car”.")
    mended, slips = mend(query, pieces)
    text, dates = without_dates(mended)
    kind, readings = _understood(text, dates is not None)
    if isinstance(readings[0].plan, Lasting):
        kind = kind or LENGTH
    return Query(readings, kind, tuple(slips), wording_warnings(query), dates)


@lru_cache(maxsize=1024)  # A folder reads one sentence for each of its videos.
def _understood(text: str, is_dated: bool) -> tuple[str, tuple[Reading, ...]]:
    """The kind of reply, and the readings."""
    if not any(map(str.isalnum, text)):
        return "", (Reading(None),)
    if len(text) > LONGEST_SENTENCE:
        return "", (literal(text),)
    kind, about = wanted(mark_names(text))
    readings = [Reading(Overview())] if re.fullmatch(OVERVIEW, about) else readings_of(about)
    if readings == [Reading(None)] and not kind and not is_dated:  # "A slide", typed alone, is a thing.
        readings = [literal(text)]
    if readings == [literal(text)] and is_name(text):
        readings = [Reading(Written(normalise(text))), *readings]
    by_plan: dict[object, Reading] = {}
    for reading in sorted([*readings, literal(text, Role.UNLIKELY)], key=lambda reading: reading.role):
        by_plan.setdefault(reading.plan, reading)
    return kind, tuple(by_plan.values())


def refers_back(query: str, earlier_query: str) -> str | None:
    """The whole query that "the last one" means after an earlier one. It is None for any other query."""
    back = re.fullmatch(THAT_ONE, tidy(query))
    if back is None or not any(map(str.isalnum, earlier_query)):
        return None
    text, dates = without_dates(earlier_query)
    about = wanted(mark_names(text)).about
    if isinstance(readings_of(about)[0].plan, Nth):
        matches = (re.fullmatch(pattern, about) for pattern in (*ORDERS, NUMBERED))
        about = next((match["of"] for match in filter(None, matches)), about)
    return f"the {back['place']} of: {about or 'the shots'} {dates or ''}".strip()
