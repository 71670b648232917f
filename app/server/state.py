"""Everything that a visitor has asked for, as one value. Results are worked out from it, and never stored."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from ddm_vtg.files import write_whole
from ddm_vtg.lab import Setup
from ddm_vtg.spans import Span
from ddm_vtg.stored import upgraded_visit

FORMAT_VERSION = 3


@dataclass(frozen=True)
class Upload:
    file: str
    """Under the visit's folder. It is unique, so it also stands for the upload in a result's origin."""
    name: str
    bundled: bool = False
    shared: bool = False
    """Whether it is the library's. `file` is then only its id."""
    identity: str = ""
    """What a library's file keeps when it is renamed."""


@dataclass(frozen=True)
class Trim:
    """How version 2 moved the chosen moment's edges. It becomes a pick once the answer is known."""

    nudge_start: float
    nudge_end: float
    pad: bool
    frames: tuple[int, int]


@dataclass(frozen=True)
class Question:
    """A query, and all that belongs to its answer. Another query starts afresh."""

    query: str
    literal: bool = False
    verify: bool = False
    like: str = ""
    """A photo under the visit's folder, which is asked in place of the query. The query only names it."""
    chosen: Span | None = None
    """None is the best moment. It is kept by its times, as its rank may change while more is read."""
    clip: Span | None = None
    """The moment to download."""
    save: str = ""
    """The suffix of a list to download."""
    opened: bool = False
    """Whether one of several videos has been opened for it. Until then, the best opens by itself."""
    trim: Trim | None = None


@dataclass(frozen=True)
class TrayPick:
    id: str
    video: Upload
    start: float
    end: float
    name: str
    """The query that found it."""
    found: Span | None = None
    """Its moment's times, before any trimming."""
    bands: Span | None = None
    """From the earliest that its moment may start to the latest that it may end."""


@dataclass(frozen=True)
class Tray:
    """The piece that is being made. It outlasts any query."""

    picks: tuple[TrayPick, ...] = ()
    chosen: str = ""
    """The id of the pick whose edges are on show."""
    save: str = ""
    """The form in which it is to be downloaded."""


@dataclass(frozen=True)
class Chapters:
    queries: tuple[str, ...]
    save: str = ""


@dataclass(frozen=True)
class Reel:
    query: str
    """Empty for a summary."""
    seconds: float


@dataclass(frozen=True)
class Comparison:
    setups: tuple[Setup, ...] = ()
    case: str = ""
    """The title of one of the paper's cases, which then chooses the setups."""
    tools: tuple[tuple[str, int], ...] = ()
    """Each tool that was used, with the number of its run."""
    report: bool = False


@dataclass(frozen=True)
class State:
    video: Upload | None = None
    paused: bool = False
    level: float = 90
    strictness: float = 0
    question: Question | None = None
    chapters: Chapters | None = None
    reel: Reel | None = None
    controls: tuple[Setup, ...] = ()
    """The lab's, once they have been touched."""
    comparison: Comparison | None = None
    looks_closer: bool = False
    """While this is on, every doubtful answer gets a second look."""
    transcript: bool = False
    """Whether the transcript is on show, although no query asks for it."""
    version: int = FORMAT_VERSION
    videos: tuple[Upload, ...] = ()
    """All of the visit's own, of which `video` is open."""
    tracks: tuple[str, ...] = ()
    """What the visitor has asked to have searched in the open video, beside its picture."""
    marks_table: bool = False
    tray: Tray = field(default_factory=Tray)
    shows_where: bool = False
    """Whether the match of each part of the picture is drawn over the player."""
    subfolder: str = ""
    """The part of the library that is listed and searched. Empty is every video."""

    def save(self, path: Path) -> None:
        write_whole(path, _FORMAT.dump_json(self))

    @staticmethod
    def load(path: Path) -> "State | None":
        """None if it is missing, damaged or from a later release."""
        try:
            state = _FORMAT.validate_python(upgraded_visit(json.loads(path.read_bytes())))
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return None
        return state if state.version <= FORMAT_VERSION else None


_FORMAT = TypeAdapter(State)
