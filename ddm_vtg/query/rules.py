"""What the grammar is made of: readings, and the rules that give them."""

import itertools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cache, partial
from typing import TypeAlias

from .plans import Plan, Seen
from .wording import normalise
from .words import lexicon

MOST_READINGS = 3


class Role(IntEnum):
    PLAUSIBLE = auto()  # The sentence may well mean this.
    STAND_IN = auto()  # It was not meant, but may be shown, as unsure, if no plausible reading is found.
    UNLIKELY = auto()  # It is never chosen. It only keeps the literal reading among the others.


@dataclass(frozen=True)
class Reading:
    plan: Plan | None  # None is the whole video.
    role: Role = Role.PLAUSIBLE


Readings: TypeAlias = list[Reading]
Rule: TypeAlias = Callable[[str], Readings]


def literal(text: str, role: Role = Role.PLAUSIBLE) -> Reading:
    return Reading(Seen(normalise(text)), role)


def joined(build: Callable[..., Plan], *parts: Readings) -> Readings:
    """Build a plan from each choice of the parts' readings. It has the role of its weakest part."""
    readings = (
        Reading(build(*(part.plan for part in choice)), max(part.role for part in choice))
        for choice in itertools.product(*parts)
    )
    return sorted(readings, key=lambda reading: reading.role)[:MOST_READINGS]


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """In a pattern, `<take>` stands for every form of that verb."""
    return re.compile(re.sub(r"(?<!P)<(\w+)>", lambda v: f"(?:{'|'.join(lexicon().verbs[v[1]])})", pattern))


def rule(*patterns: str) -> Callable[[Callable[..., Readings]], Rule]:
    """Make a function into a rule, which gives an empty list for a text that it does not fit.

    If a pattern matches the whole text, the function gets the text, and the pattern's groups by name.
    """

    def apply(build: Callable[..., Readings], text: str) -> Readings:
        matches = filter(None, (compiled(pattern).fullmatch(text) for pattern in patterns))
        return next(filter(None, (build(text, **match.groupdict("")) for match in matches)), [])

    return lambda build: partial(apply, build)


def first_fit(rules: Iterable[Rule], text: str) -> Readings:
    return next(filter(None, (each(text) for each in rules)), [])
