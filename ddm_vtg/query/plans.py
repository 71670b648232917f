"""What a query asks for, as a small tree. Each node's `str` is the plain phrase that an answer shows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

FROM_FIRST = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
FROM_LAST = ("last", "second from last", "third from last")
PLACES = {name: n for n, name in enumerate(FROM_FIRST, 1)} | {name: -n for n, name in enumerate(FROM_LAST, 1)}
PLACE_NAMES = {place: f"the {name}" for name, place in PLACES.items()}


def seconds_as_words(seconds: float) -> str:
    return "1 second" if seconds == 1 else f"{seconds:g} seconds"


@dataclass(frozen=True)
class Seen:
    """A description of the picture."""

    text: str
    where: str = ""  # "left", "right", "top", "bottom" or "middle". Empty is anywhere in the picture.

    def __str__(self) -> str:
        preposition = "in" if self.where == "middle" else "at"
        return f"{self.text}, {preposition} the {self.where} of the picture" if self.where else self.text


@dataclass(frozen=True)
class Said:
    """Words, or a topic, for the transcript."""

    text: str
    quoted: bool

    def __str__(self) -> str:
        return f"the words “{self.text}”, spoken" if self.quoted else f"speech about: {self.text}"


@dataclass(frozen=True)
class Written:
    """Words for the writing on screen. With no words, any writing will do."""

    text: str

    def __str__(self) -> str:
        return f"the words “{self.text}”, written" if self.text else "any writing on screen"


@dataclass(frozen=True)
class Changed:
    """A change from one state to another. The fields are explained in `events.Verb`."""

    text: str
    kind: str
    needs: tuple[str, ...]  # What must be there for the sentence to be true. The first is what changes.
    before: tuple[str, ...]
    after: tuple[str, ...]
    lean: int = 0
    unlike: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"the change: {self.text}"


@dataclass(frozen=True)
class Moving:
    text: str
    way: str  # A key of `events.MOTIONS`.
    who: str = ""  # What moves, or what the camera shows. Empty is anything.

    def __str__(self) -> str:
        return f"the motion: {self.text}"


@dataclass(frozen=True)
class Overview:
    """The video's changes and distinct scenes."""

    def __str__(self) -> str:
        return "what happens in the video"


@dataclass(frozen=True)
class Nth:
    place: int  # Counted from 1, or from -1 for the last.
    of: "Plan | None"  # None counts shots.

    def __str__(self) -> str:
        name = PLACE_NAMES.get(self.place, f"number {self.place}")
        return f"{name} of: {self.of}" if self.of else f"{name} shot"


@dataclass(frozen=True)
class Mark:
    """A time: `share` of the video's length, plus `seconds`."""

    seconds: float = 0
    share: float = 0

    def of(self, duration: float) -> float:
        return self.share * duration + self.seconds


@dataclass(frozen=True)
class During:
    start: Mark
    end: Mark
    words: str
    of: "Plan | None"  # None is the stretch itself.
    trims: bool = True  # Whether a moment is cut to the stretch, or only has to touch it.

    def __str__(self) -> str:
        return f"{self.words}: {self.of}" if self.of else self.words


@dataclass(frozen=True)
class Beside:
    side: str  # "before" or "after".
    anchor: "Plan"
    of: "Plan | None"  # None is whatever is there.
    seconds: float | None = None  # How much of that. None is the neighbouring shot.

    def __str__(self) -> str:
        whatever = f"the {seconds_as_words(self.seconds)}" if self.seconds else "what comes"
        subject = f"{self.of}," if self.of else whatever
        return f"{subject} {self.side}: {self.anchor}"


@dataclass(frozen=True)
class Without:
    absent: "Plan"
    of: "Plan | None"  # None is the whole video.

    def __str__(self) -> str:
        return f"{self.of or 'everything'}, but not: {self.absent}"


@dataclass(frozen=True)
class Pair:
    join: str  # "or", "then", or "with" for both at once.
    of: "Plan"
    other: "Plan"

    def __str__(self) -> str:
        return f"{self.of}, {self.join.replace('with', 'together with')}: {self.other}"


@dataclass(frozen=True)
class Lasting:
    """Occurrences chosen by their length, which is in seconds."""

    of: "Plan | None"  # None is the shots.
    words: str
    least: float = 0.0
    most: float = math.inf
    extreme: int = 0  # 1 keeps the longest alone, and -1 the shortest.

    def __str__(self) -> str:
        return f"{self.words}: {self.of or 'the shots'}"


Leaf: TypeAlias = Seen | Said | Written | Changed | Moving | Overview
Plan: TypeAlias = Leaf | Nth | During | Beside | Without | Pair | Lasting


def _nodes(plan: Plan | None) -> Iterator[Plan]:
    if plan is not None:
        yield plan
        for branch in ("of", "anchor", "absent", "other"):
            yield from _nodes(getattr(plan, branch, None))


def leaves(plan: Plan | None) -> Iterator[Leaf]:
    return (node for node in _nodes(plan) if isinstance(node, Leaf))


def looks_to_the_end(plan: Plan | None) -> bool:
    """Whether its answer depends on where the video ends."""
    return any(
        (isinstance(node, Nth) and node.place < 0) or (isinstance(node, During) and node.start.share > 0)
        for node in _nodes(plan)
    )
