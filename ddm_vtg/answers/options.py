"""A caller's options, checked once at the front door."""

from dataclasses import dataclass
from typing import Self

from scipy.special import expit

from ..arguments import flag, number
from ..errors import DDMError
from ..results import SPEECH, WRITING

MEANINGS = "meanings"
EVERYWHERE = (SPEECH, WRITING, MEANINGS)
AT_HAND = "at hand"
"""Stands for whichever of those a video can be searched by without a wait."""
STRICTNESS_LOGITS = 2.5  # How far strictness 1 moves the threshold.
LEAST_SHARE = 1e-12  # A level nearer to 0 or 1 is lost in rounding.


class Among(tuple[str, ...]):
    """In place of `everywhere=True`, only these names. It is internal."""


@dataclass(frozen=True)
class Options:
    level: float = 0.9
    strictness: float = 0.0
    verify: bool = False
    literal: bool = False
    everywhere: tuple[str, ...] = ()
    """What is searched beside the picture."""

    @classmethod
    def checked(
        cls,
        level: float,
        strictness: float,
        verify: bool = False,
        literal: bool = False,
        everywhere: object = False,
    ) -> Self:
        level, strictness = number("level", level), number("strictness", strictness)
        if not LEAST_SHARE <= level <= 1 - LEAST_SHARE:
            raise DDMError(f"The bands' level must be between 0 and 1, such as 0.9, not {level}.")
        if not -1 <= strictness <= 1:
            raise DDMError(f"Strictness must be from -1 (loose) to 1 (strict), not {strictness}.")
        if not isinstance(everywhere, Among):
            everywhere = Among(EVERYWHERE if flag("everywhere", everywhere) else ())
        return cls(level, strictness, flag("verify", verify), flag("literal", literal), everywhere)

    @property
    def threshold(self) -> float:
        """The relevance from which a moment counts as an occurrence."""
        return round(float(expit(STRICTNESS_LOGITS * self.strictness)), 4)


USUAL_THRESHOLD, LOOSEST_THRESHOLD = Options().threshold, Options(strictness=-1).threshold
