"""What a question gets back. Times are seconds on the player's clock, inside the video."""

import re
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from .video import Box, Recording

if TYPE_CHECKING:
    from .index import VideoIndex

FOUND, UNSURE, ABSENT = "found", "unsure", "absent"
PICTURE, SPEECH, WRITING = "picture", "speech", "writing"


@dataclass(frozen=True)
class StudentT:
    """The calibrated belief about one boundary, in seconds. Its band is a central interval of this."""

    centre: float
    scale: float
    degrees: float


@dataclass(frozen=True)
class Moment:
    start: float
    end: float
    confidence: float
    """The chance that its times are right (IoU >= 0.5). It is never above `relevance`."""
    start_band: tuple[float, float]
    end_band: tuple[float, float]
    start_belief: StudentT | None = None
    end_belief: StudentT | None = None
    source: str = PICTURE
    """Or "speech", or "writing"."""
    line: str = ""
    """What is said or written."""
    relevance: float = 0.0
    """The chance that it shows what was asked."""
    peak: float = 0.0
    """The time of its best frame."""
    box: Box | None = None
    """Where the thing is in that frame: left, top, right and bottom, as shares of the upright picture."""

    @property
    def span(self) -> tuple[float, float]:
        return self.start, self.end

    def __setstate__(self, state: dict[str, Any]) -> None:
        """One that an earlier release pickled has no relevance and no peak."""
        middle = (state["start"] + state["end"]) / 2
        vars(self).update({"relevance": state["confidence"], "peak": middle} | state)

    def to_dict(self) -> dict[str, Any]:
        return {key: _plain(value) for key, value in vars(self).items() if not key.endswith("_belief")}


@dataclass(frozen=True)
class Part:
    """One of the things that a sentence names."""

    text: str
    presence: float
    """From 0 to 1, by the second look at the leading moment. From the answer's threshold up, it is there."""

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True)
class Answer:
    query: str
    duration: float
    found: bool
    presence: float
    """The best moment's relevance."""
    threshold: float
    """`found` is `presence >= threshold`."""
    moments: tuple[Moment, ...]
    """The most relevant first, never empty: the nearest guesses when `found` is false."""
    level: float
    """How often a band should hold its true boundary."""
    aleatoric: float
    """From 0 to 1: how blurred the best moment's edges are, as a rank among the calibration answers."""
    epistemic: float
    """From 0 to 1: how unfamiliar the footage or the sentence is, ranked in the same way."""
    warnings: tuple[str, ...]
    clip_seconds: float
    saliency: tuple[float, ...]
    """From 0 to 1, by clip: how well it matches the sentence."""
    aleatoric_curve: tuple[float, ...]
    """From 0 to 1, by clip, on the scale of `aleatoric`."""
    epistemic_curve: tuple[float, ...]
    """From 0 to 1, by clip, on the scale of `epistemic`."""
    head_aleatoric: tuple[float, ...]
    """The evidential head's own value by clip, as a standard deviation in seconds."""
    head_epistemic: tuple[float, ...]
    partial: bool = False
    """True when only the first `duration` seconds had been indexed, or the video only `skimmed`."""
    calibrated: bool = True
    """Whether the chances come from weights that were fitted to examples. Otherwise they are rough scores."""
    occurrences: tuple[Moment, ...] = ()
    """The members of `moments` that pass, in time order. The best is among them, unless `found` is false."""
    understood: str = ""
    """How the query was read, such as "the last of: a car drives past"."""
    verified: bool = False
    """Whether the second look was taken."""
    shots: tuple[float, ...] = ()
    """When each shot after the first begins."""
    recording: Recording | None = field(default=None, compare=False, repr=False)
    """The file, for `save_moments`. It is internal."""
    parts: tuple[Part, ...] = ()
    """Empty unless the second look has checked them."""
    reply: str = ""
    """One sentence that answers a question. Empty for a description."""
    marked: bool = False
    """Whether the user's marks shaped it."""
    skimmed: bool = False
    """True for a partial answer from across the whole video, of which only some seconds had been read."""
    verdict: str = UNSURE
    """"found", "unsure" or "absent". The first and the last are each right nine times in ten."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        """One that an earlier release pickled has no verdict."""
        vars(self).update({"verdict": FOUND if state["found"] else ABSENT} | state)

    def to_dict(self) -> dict[str, Any]:
        """The answer in JSON's types."""
        return {
            each.name: _plain(getattr(self, each.name)) for each in fields(self) if each.name != "recording"
        }


@dataclass(frozen=True)
class Hit:
    """One moment in a ranking across videos."""

    video: "VideoIndex"
    answer: Answer
    moment: Moment


def on_show(answer: Answer) -> tuple[Moment, ...]:
    """The one list that people see: the occurrences, or else the nearest guesses."""
    return answer.occurrences or answer.moments


def in_part(answer: Answer) -> str:
    """What was seen of a sentence that is not found, if any of it was: "a woman, but no giraffe"."""
    there = [part.text for part in answer.parts if part.presence >= answer.threshold]
    missing = [part.text for part in answer.parts if part.presence < answer.threshold]
    if answer.found or not there or not missing:
        return ""
    return (
        f"{' and '.join(there)}, but no {' or '.join(re.sub('^(?:an?|the|some) ', '', x) for x in missing)}"
    )


def by_network(answer: Answer) -> bool:
    """False for speech, a picture or a bare time, whose two uncertainties are 0 and mean nothing."""
    return any(answer.head_aleatoric)


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [each.to_dict() if isinstance(each, Moment | Part) else each for each in value]
    return value
