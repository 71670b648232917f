"""What a user has said of moments, right or wrong, as a value that can be undone, stored and tabled."""

import csv
import io
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ..arguments import instance, span_of
from ..errors import DataError, DDMError
from ..index import VideoIndex
from ..query import normalise
from ..senses import Span

FORMAT_VERSION = 1
COLUMNS = ("video", "sentence", "start", "end", "kind", "keep")
MARKED_WRONG = "marked_wrong"


@dataclass(frozen=True)
class Mark:
    query: str
    video: str
    """Whatever its keeper knows the video by."""
    start: float
    end: float
    right: bool

    def __post_init__(self) -> None:
        normalise(instance("query", self.query, str))
        instance("video", self.video, str)
        instance("right", self.right, bool)
        for name, time in zip(("start", "end"), span_of("A mark", (self.start, self.end)), strict=True):
            object.__setattr__(self, name, time)

    @property
    def subject(self) -> tuple[str, str]:
        return normalise(self.query), self.video


class Step(NamedTuple):
    added: Mark | None
    removed: Mark | None

    @property
    def subject(self) -> tuple[str, str]:
        return next(filter(None, self)).subject


@dataclass(frozen=True)
class Marks:
    steps: tuple[Step, ...] = ()
    """All that was done, in order. The marks in force follow from it."""

    @cached_property
    def all(self) -> tuple[Mark, ...]:
        """Those in force. A later mark replaces any of its query and video that it overlaps."""
        held: dict[tuple[str, str], list[Mark]] = {}
        for step in self.steps:
            own, new = [x for x in held.get(step.subject, ()) if x != step.removed], step.added
            held[step.subject] = (
                [*(x for x in own if x.end <= new.start or new.end <= x.start), new] if new else own
            )
        return tuple(mark for own in held.values() for mark in sorted(own, key=lambda x: x.start))

    def __bool__(self) -> bool:
        return bool(self.all)

    def add(self, mark: Mark, instead_of: Mark | None = None) -> "Marks":
        return self if mark in self.all else Marks((*self.steps, Step(mark, instead_of)))

    def remove(self, mark: Mark) -> "Marks":
        return Marks((*self.steps, Step(None, mark))) if mark in self.all else self

    def can_undo(self, query: str) -> bool:
        return self.undo(query) is not self

    def undo(self, query: str) -> "Marks":
        """Take back the last thing that was done for this query."""
        own = [n for n, step in enumerate(self.steps) if step.subject[0] == normalise(query)]
        return Marks(self.steps[: own[-1]] + self.steps[own[-1] + 1 :]) if own else self

    def without_video(self, video: str) -> "Marks":
        return Marks(tuple(step for step in self.steps if step.subject[1] != video))

    def of(self, query: str, video: str | None = None) -> tuple[Mark, ...]:
        return tuple(
            x for x in self.all if x.subject == (normalise(query), x.video if video is None else video)
        )

    def options(self, query: str, videos: Mapping[str, VideoIndex]) -> dict[str, Any]:
        """`right` and `wrong`, for `find` or `search`. The marks of any other video are left out."""
        options: dict[str, dict[VideoIndex, list[Span]]] = {"right": {}, "wrong": {}}
        for mark in self.of(query):
            if mark.video in videos:
                own = options["right" if mark.right else "wrong"].setdefault(videos[mark.video], [])
                own.append((mark.start, mark.end))
        return options

    def to_json(self) -> dict[str, Any]:
        steps = [{name: x and asdict(x) for name, x in step._asdict().items()} for step in self.steps]
        return {"version": FORMAT_VERSION, "steps": steps}

    @classmethod
    def from_json(cls, stored: Any) -> "Marks":
        try:
            if stored["version"] <= FORMAT_VERSION:
                steps = (
                    Step(*(None if x[name] is None else Mark(**x[name]) for name in Step._fields))
                    for x in stored["steps"]
                )
                return cls(tuple(filter(any, steps)))
        except (DDMError, KeyError, TypeError):
            raise DataError("The stored marks are damaged.") from None
        raise DataError("The marks were stored by a later release: upgrade to open them.")

    def table(self, names: Mapping[str, str], clip_seconds: float = 1.0) -> str:
        """As docs/annotations.md has tables, for the videos that have `names`.

        A wrong span says nothing of the rest of its video, so its row is an absent query on its own clips.
        """
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(COLUMNS)
        for mark in (mark for mark in self.all if mark.video in names):
            # A spreadsheet would run some as formulas. The reader drops what is put before them.
            cells = [_as_text(names[mark.video], "./"), _as_text(" ".join(mark.query.split()), "'")]
            clips = list(range(round(mark.start / clip_seconds), round(mark.end / clip_seconds)))
            if mark.right:
                writer.writerow([*cells, mark.start, mark.end, "", ""])
            elif clips:
                writer.writerow([*cells, "", "", MARKED_WRONG, json.dumps(clips)])
        return "\N{BYTE ORDER MARK}" + text.getvalue()


def _as_text(cell: str, guard: str) -> str:
    return guard + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
