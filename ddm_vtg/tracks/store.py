"""Tracks in memory, and on disk beside their video's index."""

import contextlib
import json
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from ..files import write_whole
from ..index import IndexCache, VideoIndex
from ..runtime import Shared
from ..video import stop_if_cancelled
from .progress import report

T = TypeVar("T")
REMEMBERED = 2000  # Most are frames of the second look, of about 100 kB each.


@dataclass(frozen=True)
class Made:
    """A track as it is stored: rows of JSON's types, for the first `until` seconds."""

    rows: tuple[Any, ...] = ()
    until: float = 0.0
    whole: bool = False


class Track(ABC, Generic[T]):
    suffix: str
    version: int
    rows_key = "rows"
    doing: str
    """What a progress bar calls the work."""

    @abstractmethod
    def make(self, video: VideoIndex, made: Made) -> Generator[Made, None, None]:
        """Go on from `made`, and yield whenever there is something to save."""

    @abstractmethod
    def read(self, rows: tuple[Any, ...]) -> T:
        """The track as senses use it."""

    def outdated(self, version: int, made: Made) -> bool:
        """Whether what an earlier version made is better made again."""
        return False

    def load(self, path: Path) -> Made:
        """Nothing, if the file is missing, damaged or of a later version."""
        try:
            stored = json.loads(path.read_bytes())
            made = Made(tuple(stored[self.rows_key]), float(stored["until"]), stored["whole"])
            self.read(made.rows)
            os.utime(path)
            return (
                Made() if stored["version"] > self.version or self.outdated(stored["version"], made) else made
            )
        except (OSError, ValueError, KeyError, TypeError):
            return Made()


def in_steps(
    made: Made, found: Iterable[tuple[float, Sequence[Any]]], every: float
) -> Generator[Made, None, None]:
    """For `Track.make`: add the rows that are `found` up to each time, and yield `every` so many seconds."""
    rows, until = list(made.rows), made.until
    yield made
    for until, new in found:
        stop_if_cancelled()
        rows += new
        if until >= made.until + max(every, made.until / 50):  # Or saving would take longer than making.
            yield (made := Made(tuple(rows), until))
    yield Made(tuple(rows), max(until, 1e-3), True)


class Tracks:
    """Threads can share it, and each track of a video is made once."""

    def __init__(self) -> None:
        self._held: dict[tuple[Path | None, Hashable], Shared[Any]] = {}
        self._lock = threading.Lock()

    def get(self, track: Track[T], video: VideoIndex) -> T:
        """Work that is cancelled resumes from what was saved."""
        return self.remember(video, track.suffix, lambda: track.read(self._make(track, video).rows))

    def has(self, track: Track[Any], video: VideoIndex) -> bool:
        """Whether it can be had without a wait."""
        held, path = self._held.get(_key(video, track.suffix)), _stored(video, track.suffix)
        return (held is not None and None in held) or (path is not None and track.load(path).whole)

    def remember(self, video: VideoIndex, what: Hashable, make: Callable[[], T]) -> T:
        """For what is kept only in memory. The least recently used goes."""
        with self._lock:
            key = _key(video, what)
            held = self._held[key] = self._held.pop(key) if key in self._held else Shared()
            if len(self._held) > REMEMBERED:
                del self._held[next(iter(self._held))]
        return held.get(None, make)

    def forget(self, video: VideoIndex, stored: bool) -> None:
        """Drop what is in memory of a video, and if `stored`, delete its tracks too."""
        with self._lock:
            self._held = {key: x for key, x in self._held.items() if key[0] != video.path}
        if stored and (stem := _stored(video, "")):
            for path in stem.parent.glob(f"{stem.name}.*"):
                with contextlib.suppress(OSError):
                    path.unlink()

    def _make(self, track: Track[Any], video: VideoIndex) -> Made:
        path, total = _stored(video, track.suffix), video.expected_duration or video.duration
        made = track.load(path) if path else Made()
        if made.whole:
            return made
        with contextlib.closing(track.make(video, made)) as steps:
            for made in steps:
                stop_if_cancelled()  # Before saving, so that a video that was removed leaves nothing behind.
                report(track.doing, made.until, total)
                if path is not None and made.until:
                    stored = {"version": track.version, track.rows_key: made.rows}
                    with contextlib.suppress(OSError):
                        write_whole(
                            path, json.dumps(stored | {"until": made.until, "whole": made.whole}).encode()
                        )
        # A cache loses only what its own limit calls for, and nothing if that limit is not known.
        if path is not None and video.recording and video.recording.cache_bytes is not None:
            IndexCache(path.parent, video.recording.cache_bytes).trim(keep=path)
        return made


def _key(video: VideoIndex, what: Hashable) -> tuple[Path | None, Hashable]:
    """The indexes of one file share a key, so a track outlasts a partial one."""
    return video.path, (video.recording.sha256 if video.recording else video, what)


def _stored(video: VideoIndex, suffix: str) -> Path | None:
    recording = video.recording
    return (
        IndexCache(recording.cache).beside(recording.sha256, suffix)
        if recording and recording.cache
        else None
    )
