"""An encoded video, as a plain value."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Self

import numpy as np

from ..errors import VideoError
from ..spans import Span
from ..video import Recording, probe, when_filmed
from .outline import Outline
from .rows import Rows


@dataclass(frozen=True, eq=False)
class VideoIndex:
    """What `Grounder.index` returns and `Grounder.find` searches. It pickles, and threads can share it."""

    features: np.ndarray
    """(L, D), not normalised. Row n describes the frame at (n + 0.5) x `clip_seconds`."""
    duration: float
    """Seconds covered, on the player's clock."""
    backbone: str
    clip_seconds: float = 1.0
    path: Path | None = None
    """The file that was read."""
    partial: bool = False
    """True while indexing is under way: only the first `duration` seconds are in it."""
    expected_duration: float | None = None
    """For a partial index, the whole video's length, if its header gives one."""
    warnings: tuple[str, ...] = ()
    """Sentences about the file, such as that it is cut short. Every answer repeats them."""
    shots: tuple[float, ...] | None = None
    """When each shot after the first begins, in order. None if they have not been looked for."""
    recording: Recording | None = None
    skimmed: bool = False
    """True for a rough, partial index of all of the video: a row not yet read repeats the nearest that is."""
    cells: np.ndarray | None = field(default=None, repr=False)
    """(L,) of `CELLS`, if the backbone has them. Those of a long video stay on disk until they are read."""
    outline: Outline | None = field(default=None, repr=False)
    """A compact copy of the features. An index with cells has one once it is whole."""

    @property
    def known_outline(self) -> Outline | None:
        """None if a program has since cut or joined the features."""
        return self.outline if self.outline and len(self.outline.codes) == len(self.features) else None

    @property
    def rows(self) -> Rows:
        """Without the cells if a program has since cut or joined the features."""
        if self.cells is None or len(self.cells) != len(self.features):
            return Rows(self.features)
        return Rows(self.features, self.cells)

    def with_rows(self, rows: Rows) -> Self:
        return replace(self, features=rows.features, cells=rows.cells, outline=None)

    def only(self, clips: np.ndarray) -> "VideoIndex":
        """These clips, played end to end."""
        if len(clips) == len(self.features):
            return self
        rows, step = self.rows[clips], self.clip_seconds
        duration = len(clips) * step - max((clips[-1] + 1) * step - self.duration, 0)
        return VideoIndex(rows.features, duration, self.backbone, step, cells=rows.cells)

    @property
    def times(self) -> np.ndarray:
        """(L,) of each clip's frame."""
        return np.minimum((np.arange(len(self.features)) + 0.5) * self.clip_seconds, self.duration)

    def clip_at(self, time: float) -> int:
        return min(int(time / self.clip_seconds), len(self.features) - 1)

    def clips_in(self, span: Span) -> slice:
        """Those whose frame is in the span, or else the nearest."""
        first = min(round(span[0] / self.clip_seconds), len(self.features) - 1)
        return slice(first, max(min(round(span[1] / self.clip_seconds), len(self.features)), first + 1))

    def nearest_shot(self, time: float) -> float:
        """The change of shot that lies within half a clip of the time, or else the time itself."""
        shots = self.known_shots
        after = bisect_left(shots, time)
        near = [x for x in shots[max(after - 1, 0) : after + 1] if abs(x - time) <= self.clip_seconds / 2]
        return min(near, key=lambda shot: abs(shot - time), default=time)

    @property
    def recorded(self) -> datetime | None:
        """When it was filmed, by the file's metadata or else by its name. It always has a time zone."""
        stated = self.recording.created if self.recording else ""
        return when_filmed(stated, Path(self.path).name if self.path else "")

    @property
    def known_shots(self) -> tuple[float, ...]:
        """Empty if a program has since cut or joined the rows, as the times would then mean nothing."""
        whole = (
            self.recording is None
            or self.partial
            or self.warnings
            or abs(self.recording.duration - self.duration) < 0.01
        )
        if not whole or not self.shots:
            return ()
        return tuple(self.shots[bisect_right(self.shots, 0) : bisect_left(self.shots, self.duration)])

    def place(self, time: float) -> tuple[Path, float]:
        """The file that shows what is at `time`, and when it does."""
        return self.file(), min(time, self.duration)

    def file(self) -> Path:
        """The video that was indexed. Raises `VideoError` if it is gone, or no longer the same."""
        if self.recording is not None:
            return self.recording.unchanged_file()
        if self.path is None:
            raise VideoError("This index does not say which file it was made from.")
        # One from the first release has no checksum, so only its length can tell.
        if abs((probe(self.path).duration or 0) - (self.expected_duration or self.duration)) > 1:
            raise VideoError(f"{self.path.name!r} has changed since it was indexed: index it again.")
        return self.path
