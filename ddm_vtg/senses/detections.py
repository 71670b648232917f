"""What a sense gives. Times are seconds on the video's clock."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..results import PICTURE
from ..spans import Span
from ..uncertainty import Measurements
from ..video import Box


@dataclass(frozen=True)
class Detection:
    """A span that may be what was asked for."""

    start: float
    end: float
    cues: Mapping[str, float]
    """Named numbers that speak for it or against it. Only `answers.chances` weighs them."""
    peak: float
    """The time of its best frame."""
    source: str = PICTURE
    line: str = ""
    box: Box | None = None
    candidate: int = 0
    """Which of the network's candidates it is, if it is one."""

    @property
    def span(self) -> Span:
        return self.start, self.end


@dataclass(frozen=True)
class Sensed:
    """All that one sense makes of one leaf."""

    weights: str
    """The name of the weights that its cues are for."""
    detections: tuple[Detection, ...] = ()
    source: str = PICTURE
    """What was searched."""
    notes: tuple[str, ...] = ()
    may_miss: bool = False
    """Whether it could not look everywhere, so that finding nothing proves nothing."""
    measured: Measurements | None = None
    """The network's, if it was asked."""
    clips: np.ndarray | None = None
    """The numbers of the video's clips that the network was shown, in order."""
