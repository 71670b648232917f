"""Everything that a visitor has asked for, as one value. Results are worked out from it, and never stored."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from ddm_vtg.files import write_whole
from ddm_vtg.lab import Setup

FORMAT_VERSION = 2

Span = tuple[float, float]


@dataclass(frozen=True)
class Upload:
    file: str
    """Under the visit's folder. It is unique, so it also stands for the upload in a result's origin."""
    name: str
    bundled: bool = False
    shared: bool = False
    """Whether it is the library's. `file` is then only its id."""


@dataclass(frozen=True)
class Choice:
    """The "Take it away" panel."""

    moment: Span | None = None
    """None is the best. It is kept by its times, as its rank may change while more of the video is read."""
    nudge_start: float = 0.0
    nudge_end: float = 0.0
    pad: bool = False
    frames: tuple[int, int] = (0, 0)
    """By how many frames its start and its end are moved, beside the nudges."""


@dataclass(frozen=True)
class Cut:
    spans: tuple[Span, ...]
    level: float | None = None
    """Of the bands that it was padded to."""


@dataclass(frozen=True)
class Question:
    """A query, and all that belongs to its answer. A new one starts afresh."""

    query: str
    choice: Choice = field(default_factory=Choice)
    cut: Cut | None = None
    save: str = ""
    """The suffix of a list to download."""
    verify: bool = False
    like: str = ""
    """A photo beside the video, which is asked in place of the query. The query then only names it."""
    literal: bool = False
    like_from: str = ""
    """The video that the photo lies beside, if that is not the open one."""
    opened: float | None = None
    """Among several videos, the time at which one was opened. Until then, the best hit opens by itself."""
    ticked: tuple[tuple[str, float, float], ...] = ()
    """Hits, by their video and times."""
    gather: str = ""
    """The suffix of the reel or the timeline that is made of those."""


@dataclass(frozen=True)
class Chapters:
    queries: tuple[str, ...]
    save: str = ""


@dataclass(frozen=True)
class Speech:
    wanted: bool = False
    """Whether the transcript is on show, although no query asks for it."""
    subtitles: str = ""
    """Stands for the latest upload of subtitles."""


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
    """Once the visitor has asked for a second look, every doubtful answer gets one."""
    speech: Speech = field(default_factory=Speech)
    version: int = FORMAT_VERSION
    videos: tuple[Upload, ...] = ()
    """All of the visit's own, of which `video` is open. Version 1 has only that one."""
    tracks: tuple[str, ...] = ()
    """What the visitor has asked to have searched in the open video, beside its picture."""
    marks_table: bool = False

    def save(self, path: Path) -> None:
        write_whole(path, _FORMAT.dump_json(self))

    @staticmethod
    def load(path: Path) -> "State | None":
        """None if it is missing, damaged or from a later release."""
        try:
            state = _FORMAT.validate_json(path.read_bytes())
        except (OSError, ValueError):
            return None
        if state.version == 1:
            state = replace(state, version=FORMAT_VERSION, videos=(state.video,) if state.video else ())
        return state if state.version <= FORMAT_VERSION else None


_FORMAT = TypeAdapter(State)
