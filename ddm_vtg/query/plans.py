"""What a query asks for, as a small tree. Each node's `str` is the plain phrase that an answer shows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

PLACES = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
BRANCHES = ("of", "anchor", "absent", "other")


@dataclass(frozen=True)
class Seen:
    """A description for the network."""

    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Said:
    """Words, or a topic, for the transcript."""

    text: str
    quoted: bool
    picture: str = ""
    """The whole sentence, if it also describes a picture."""
    speaker_seen: bool = False
    """Whether it describes who speaks, so that the picture may answer although the speech does not."""

    def __str__(self) -> str:
        return f"the words “{self.text}”, spoken" if self.quoted else f"speech about: {self.text}"


@dataclass(frozen=True)
class Written:
    """Words for the writing on screen."""

    text: str
    picture: str
    """The whole sentence, which also describes a picture."""
    quoted: bool = True
    """False if they only say what the writing is about, so that the picture may answer as well."""

    def __str__(self) -> str:
        return f"the words “{self.text}”, written"


@dataclass(frozen=True)
class Changed:
    """A change from one state to another. Each state is given in several wordings."""

    text: str
    kind: str
    """As in `verbs.VERBS`."""
    needs: tuple[str, ...]
    """What must be there for the rest of the sentence to be true. The first is what changes."""
    before: tuple[str, ...]
    after: tuple[str, ...]
    lean: int = 0
    unlike: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"the change: {self.text}"


@dataclass(frozen=True)
class Moving:
    text: str
    way: str
    """As in `verbs.WAYS` or `verbs.CAMERA`."""
    who: str = ""
    """What moves, or what the camera shows. Empty for anything."""

    def __str__(self) -> str:
        return f"the motion: {self.text}"


@dataclass(frozen=True)
class Nth:
    place: int
    """From 1, or from -1 for the last."""
    of: "Plan | None"
    """None counts shots."""

    def __str__(self) -> str:
        count = abs(self.place)
        name = PLACES[count - 1] if count <= len(PLACES) else f"number {count}"
        name = name if self.place > 0 else "last" if count == 1 else f"{name} from last"
        return f"the {name} of: {self.of}" if self.of else f"the {name} shot"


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
    of: "Plan | None"
    """None is the stretch itself."""
    trims: bool = True
    """Whether a moment is cut to the stretch, or only has to touch it."""
    doubtful: bool = False
    """Whether the words could be something other than a time, as "10m" could be metres."""

    def __str__(self) -> str:
        return f"{self.words}: {self.of}" if self.of else self.words


@dataclass(frozen=True)
class Beside:
    side: str
    """"before" or "after"."""
    anchor: "Plan"
    of: "Plan | None"
    """None is whatever is there."""
    seconds: float | None = None
    """How much of that. None is the neighbouring shot."""
    doubtful: bool = False
    """Whether the anchor may be no moment of the video, as in "a house after a fire"."""

    def __str__(self) -> str:
        subject = self.of or (f"the {self.seconds:g} seconds" if self.seconds else "what comes")
        return f"{subject}, {self.side}: {self.anchor}"


@dataclass(frozen=True)
class Without:
    absent: "Plan"
    of: "Plan | None"
    """None is the whole video."""
    place: bool = False
    """Whether that is somewhere, which is still there once the other has gone."""

    def __str__(self) -> str:
        return f"{self.of or 'everything'}, but not: {self.absent}"


@dataclass(frozen=True)
class Pair:
    join: str
    """"or", "with" for both at once, or "then"."""
    of: "Plan"
    other: "Plan"

    def __str__(self) -> str:
        return f"{self.of}, {'together with' if self.join == 'with' else self.join}: {self.other}"


@dataclass(frozen=True)
class Lasting:
    """Occurrences chosen by their length."""

    of: "Plan | None"
    """None is the shots."""
    words: str
    least: float = 0.0
    most: float = math.inf
    extreme: int = 0
    """1 for the longest alone, and -1 for the shortest."""

    def __str__(self) -> str:
        return f"{self.words}: {self.of or 'the shots'}"


Leaf: TypeAlias = Seen | Said | Written | Changed | Moving
Plan: TypeAlias = Leaf | Nth | During | Beside | Without | Pair | Lasting


def leaves(plan: Plan | None) -> Iterator[Leaf]:
    if isinstance(plan, Leaf):
        yield plan
    else:
        for name in BRANCHES if plan else ():
            yield from leaves(getattr(plan, name, None))


def looks_to_the_end(plan: Plan | None) -> bool:
    """Whether its answer depends on where the video ends."""
    if (isinstance(plan, Nth) and plan.place < 0) or (isinstance(plan, During) and plan.start.share > 0):
        return True
    return any(looks_to_the_end(getattr(plan, name)) for name in BRANCHES if hasattr(plan, name))
