"""What a user has said of moments, right or wrong, as a value that can be undone, stored and tabled."""

import csv
import io
import json
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from ..arguments import instance, span_of
from ..errors import DataError, DDMError
from ..query import normalise

JSON_VERSION = 1  # Of the `marks.json` that earlier releases wrote.
COLUMNS = ("video", "sentence", "start", "end", "kind", "keep")
MARKED_WRONG = "marked_wrong"

_sentence = lru_cache(4096)(normalise)  # Many marks share one query.


@dataclass(frozen=True)
class Mark:
    query: str
    video: str
    """Whatever its keeper knows the video by."""
    start: float
    end: float
    right: bool

    def __post_init__(self) -> None:
        _sentence(instance("query", self.query, str))
        instance("video", self.video, str)
        instance("right", self.right, bool)
        for name, time in zip(("start", "end"), span_of("A mark", (self.start, self.end)), strict=True):
            object.__setattr__(self, name, time)

    @property
    def subject(self) -> tuple[str, str]:
        return _sentence(self.query), self.video


class MarkStep(NamedTuple):
    added: Mark | None
    removed: Mark | None
    author: str = ""
    """Who may undo it. Empty for anyone, as earlier releases did not record it."""
    time: float = 0.0
    """When it was taken, in seconds since 1970. Earlier releases did not record it."""

    @property
    def subject(self) -> tuple[str, str]:
        mark = self.added or self.removed
        assert mark is not None
        return mark.subject


@dataclass(frozen=True)
class Marks:
    steps: tuple[MarkStep, ...] = ()
    """All that was done, in order. The marks in force follow from it."""

    @classmethod
    def given(cls, marks: Iterable[Mark]) -> "Marks":
        return cls(tuple(MarkStep(mark, None) for mark in marks))

    @classmethod
    def from_json(cls, stored: Any) -> "Marks":
        try:
            if stored["version"] <= JSON_VERSION:
                steps = (MarkStep(_mark(x["added"]), _mark(x["removed"])) for x in stored["steps"])
                return cls(tuple(step for step in steps if step.added or step.removed))
        except (DDMError, KeyError, TypeError):
            raise DataError("The stored marks are damaged.") from None
        raise DataError("The marks were stored by a later release: upgrade to open them.")

    @cached_property
    def _in_force(self) -> dict[tuple[str, str], list[Mark]]:
        """By sentence and video, in time order. A later mark replaces any that it overlaps."""
        in_force: dict[tuple[str, str], list[Mark]] = {}
        for step in self.steps:
            own = in_force.setdefault(step.subject, [])
            if step.removed and step.removed in own[_overlapped(own, step.removed)]:
                del own[_overlapped(own, step.removed)]
            if step.added:
                own[_overlapped(own, step.added)] = [step.added]
        return in_force

    @property
    def all(self) -> tuple[Mark, ...]:
        """Those in force."""
        return tuple(mark for own in self._in_force.values() for mark in own)

    def __bool__(self) -> bool:
        return any(self._in_force.values())

    def of(self, query: str, video: str) -> tuple[Mark, ...]:
        return tuple(self._in_force.get((_sentence(query), video), ()))

    def after(self, step: MarkStep) -> "Marks":
        """A step that changes nothing is left out, unless it makes someone else's mark its author's too.

        That mark then stays when the other person takes theirs back.
        """
        if step.removed and step.removed not in self._in_force.get(step.subject, ()):
            return self
        if step.added in self._in_force.get(step.subject, ()):
            latest = next(each for each in reversed(self.steps) if each.added == step.added)
            if latest.author == step.author:
                return self
        return Marks((*self.steps, step))

    def latest(self, query: str, author: str, videos: Container[str]) -> MarkStep | None:
        """The last step that `author` may undo for this query, in one of the `videos`."""
        for step in reversed(self.steps):
            sentence, video = step.subject
            if sentence == _sentence(query) and step.author in (author, "") and video in videos:
                return step
        return None

    def without(self, step: MarkStep) -> "Marks":
        return Marks(tuple(each for each in self.steps if each is not step))

    def without_video(self, video: str) -> "Marks":
        return Marks(tuple(step for step in self.steps if step.subject[1] != video))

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


def _mark(stored: Any) -> Mark | None:
    return None if stored is None else Mark(**stored)


def _overlapped(marks: list[Mark], mark: Mark) -> slice:
    """Where it overlaps `marks`, which are in order and apart; or else where it would go."""
    first = bisect_right(marks, mark.start, key=lambda each: each.end)
    return slice(first, bisect_left(marks, mark.end, key=lambda each: each.start))


def _as_text(cell: str, guard: str) -> str:
    return guard + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
