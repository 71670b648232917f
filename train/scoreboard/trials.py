"""One row of the scoreboard: some videos, a query, and the truth."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from PIL import Image

from ddm_vtg.spans import Span, runs
from ddm_vtg.video import Box

from ..data.annotations import Row, Window
from .scenes import Scene


@dataclass(frozen=True)
class Trial:
    kind: str
    """The table has some lines for each kind of search."""
    group: str
    """Trials of a kind that are counted apart, such as those of small things."""
    rows: tuple[Row, ...]
    """One for each video that is searched, all with one query."""
    boxes: dict[int, list[Box]] = field(default_factory=dict)
    """By the second of a single video, where people drew them."""
    options: dict[str, Any] = field(default_factory=dict)
    """For `find` or `search`."""
    photo: Callable[[], Image.Image] | None = None
    """Makes the picture that is the query."""
    right: Row | None = None
    wrong: Row | None = None
    """Another video, whose windows are marked so."""

    @property
    def query(self) -> str:
        return self.rows[0].query

    @property
    def absent(self) -> bool:
        return all(row.absent for row in self.rows)


@dataclass(frozen=True)
class Film:
    """A video that is staged from the frames of some scenes."""

    name: str
    scenes: Sequence[Scene]
    keep: tuple[int, ...]
    """The frame on show in each second, counted through the scenes."""

    @classmethod
    def of(cls, scene: Scene, seconds: int = 3) -> "Film":
        """A video as it is, or a photo held for some seconds."""
        return cls(scene.vid, [scene], () if scene.length > 1 else (0,) * seconds)

    @classmethod
    def slide_show(cls, name: str, scenes: Sequence[Scene], rng: np.random.Generator) -> "Film":
        """Each photo is held for two to five seconds, and each video plays once."""
        holds = [int(rng.integers(2, 6)) if scene.length == 1 else 1 for scene in scenes]
        holds = np.repeat(holds, [scene.length for scene in scenes]).tolist()
        return cls(name, scenes, tuple(np.repeat(range(len(holds)), holds).tolist()))

    def knows(self, words: str) -> bool:
        return all(scene.knows(words) for scene in self.scenes)

    def truth(self, words: str) -> np.ndarray:
        """Whether each second shows them."""
        by_frame = np.concatenate([scene.truth(words) for scene in self.scenes])
        return by_frame[list(self.keep)] if self.keep else by_frame

    def boxes(self, thing: str) -> dict[int, list[Box]]:
        by_frame = [own for scene in self.scenes for own in scene.boxes.get(thing, [[]] * scene.length)]
        shown = self.keep or range(len(by_frame))
        return {second: by_frame[frame] for second, frame in enumerate(shown) if by_frame[frame]}

    def row(self, words: str, query: str = "") -> Row:
        """`query` is the `words` as they are typed."""
        windows: list[Window] = [(float(first), float(stop)) for first, stop in runs(self.truth(words))]
        parts = tuple(scene.vid for scene in self.scenes) if len(self.scenes) > 1 else ()
        name = self.name if parts else self.scenes[0].vid
        return Row(0, query or words, name, None, tuple(windows), parts=parts, keep=self.keep)


Shot = tuple[Scene, Sequence[int]]
"""A scene, and those of its frames that are played."""


def cut_together(shots: Sequence[Shot], wanted: Sequence[Shot], query: str = "") -> Row:
    """A row about the shots, played in that order. Its windows are the `wanted` ones."""
    scenes = list(dict.fromkeys(scene for scene, _ in shots))
    keep, windows = list[int](), list[Window]()
    for scene, frames in shots:
        if (scene, frames) in wanted:
            windows.append((float(len(keep)), float(len(keep) + len(frames))))
        before = sum(each.length for each in scenes[: scenes.index(scene)])
        keep += [before + frame for frame in frames]
    return replace(Film("shots", scenes, tuple(keep)).row(query), windows=tuple(windows))


def of_file(
    kind: str, group: str, file: str, truth: Mapping[str, Sequence[Span]], **options: Any
) -> Iterator[Trial]:
    """`file` is a path in the data folder. `truth` has each query's windows, and none for an absent one."""
    for query, spans in truth.items():
        windows = tuple((float(start), float(end)) for start, end in spans)
        yield Trial(kind, group, (Row(0, query, file, None, windows),), options=options)
