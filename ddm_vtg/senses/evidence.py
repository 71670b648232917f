"""What a sense makes of a question, before anything is judged. Times are seconds on the video's clock."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..results import Moment, Part, StudentT
from ..uncertainty import t_quantile

Span = tuple[float, float]
EVEN = 0.5  # The presence at which a thing counts as there, before any strictness.
NEAREST_GUESSES, DEGREES = 3, 4.0
UNLIKELY = 0.25  # Of a rough score. Under it a span is not even a runner-up.


@dataclass(frozen=True)
class Doubts:
    """The network's two uncertainties, under the names that `Answer` has for them."""

    aleatoric: float
    epistemic: float
    curves: dict[str, np.ndarray]


@dataclass(frozen=True)
class Evidence:
    moments: tuple[Moment, ...]
    """Best first, and never empty."""
    passing: int
    """How many of the first are occurrences, if the thing is there at all."""
    presence: float
    saliency: np.ndarray | None = None
    """(L,). Without one, the moments stand for it."""
    doubts: Doubts | None = None
    notes: tuple[str, ...] = ()
    calibrated: bool = True
    verified: bool = False
    parts: tuple[Part, ...] = ()
    footage: str = ""
    """The one warning about the footage, if there is any."""
    guess: str = ""
    """What the second look's model replied to a question about the best moment."""
    unmet: bool = False
    """Whether the plan assumed something that this video lacks, so that the sentence may mean something else.
    """
    reading: str = ""
    """How the sentence was taken in the end, if not as its plan says."""

    @classmethod
    def of(cls, ranked: Sequence[Moment], presence: float, **fields: Any) -> "Evidence":
        """For a sense without a rule of its own: those nearly as confident as the best, and over a half,
        pass.
        """
        best, least = ranked[0].confidence, 1 if presence >= EVEN else NEAREST_GUESSES
        listed = tuple(m for n, m in enumerate(ranked) if m.confidence >= UNLIKELY or n < least)
        passing = sum(m.confidence >= min(max(EVEN, 0.8 * best), best) for m in listed)
        return cls(listed, passing, round(presence, 4), **fields)

    @classmethod
    def of_events(cls, moments: Iterable[Moment], span: Span, **fields: Any) -> "Evidence":
        """Each is judged alone, so all that are likelier than not pass."""
        inside = [m for m in moments if m.start < span[1] and span[0] < m.end and m.start < m.end]
        if not (ranked := sorted(inside, key=lambda m: -m.confidence)):
            return replace(nothing(span), **fields)
        passing = max(sum(m.confidence >= EVEN for m in ranked), 1)
        return replace(cls.of(ranked, ranked[0].confidence, **fields), passing=passing)

    @property
    def there(self) -> bool:
        return self.presence >= EVEN

    @property
    def occurrences(self) -> list[Moment]:
        """In time order."""
        return sorted(self.moments[: self.passing], key=lambda m: m.start)

    def curve(self, clips: int, step: float) -> np.ndarray:
        if self.saliency is not None:
            return self.saliency
        curve = np.zeros(clips)
        for m in reversed(self.moments):
            curve[(first := round(m.start / step)) : max(round(m.end / step), first + 1)] = m.confidence
        return curve

    def noted(self, *notes: str) -> "Evidence":
        return replace(self, notes=tuple(dict.fromkeys(filter(None, (*notes, *self.notes)))))

    def weighed(self, chance: Callable[[float], float]) -> "Evidence":
        """With each confidence changed by a function that keeps their order."""
        return replace(
            self, moments=tuple(replace(m, confidence=round(chance(m.confidence), 4)) for m in self.moments)
        )


def exact(start: float, end: float, confidence: float = 0.99) -> Moment:
    return Moment(float(start), float(end), confidence, (start, start), (end, end))


def timed(start: float, end: float, chance: float, scale: float, level: float, duration: float) -> Moment:
    """With bands for edges whose errors follow a Student-t of this `scale`, in seconds."""
    reach = scale * float(t_quantile(DEGREES, level))
    start, end = (round(float(min(max(edge, 0), duration)), 3) for edge in (start, end))
    first, last = ((round(max(x - reach, 0), 3), min(round(x + reach, 3), duration)) for x in (start, end))
    begins, ends = (StudentT(edge, scale, DEGREES) for edge in (start, end))
    return Moment(start, min(end, duration), round(float(chance), 4), first, last, begins, ends)


def nothing(span: Span, source: str = "picture") -> Evidence:
    """There is not even a guess."""
    return Evidence((Moment(*span, 0.0, span, span, source=source),), 0, 0.0)
