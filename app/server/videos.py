"""A visitor's video while it is indexed, and while a playable copy of it is made."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import copy_context
from pathlib import Path

import numpy as np

from ddm_vtg.errors import DDMError, VideoError
from ddm_vtg.index import IndexCache, VideoIndex
from ddm_vtg.video import frames_at, probe, write_preview

from .models import Models
from .problems import sentence
from .samples import SAMPLE
from .settings import Settings

WORTH_WAITING = 10.0  # Seconds. With less than this left, an answer waits for the whole video.
PARTIAL_EVERY = 10.0  # Seconds between one partial answer and the next.
THUMBNAIL_HEIGHT = 108
MOST_THUMBNAILS = 200


class Video:
    def __init__(
        self, path: Path, source: Path, settings: Settings, models: Models, cache: IndexCache
    ) -> None:
        """`path` is a copy of `source`. Raises `VideoError` for no video, or one past a limit."""
        self.path, self.name, self.bundled = path, source.name, source == SAMPLE
        self.info = probe(path, settings.limits)
        self.playable = path if self.info.plays_in_browser else None
        self.converting = False
        self.index: VideoIndex | None = None
        """The latest, which may be partial."""
        self.seconds_left: float | None = None
        self.problem = self.preview_problem = ""
        self._limits, self._models, self._cache = settings.limits, models, cache
        self._stop, self._idle = threading.Event(), threading.Event()
        self._idle.set()
        self._abandoned = threading.Event()
        self._thumbnails: dict[float, np.ndarray] = {}

    @property
    def indexing(self) -> bool:
        return not self._idle.is_set()

    @property
    def complete(self) -> bool:
        return self.index is not None and not self.index.partial

    @property
    def duration(self) -> float | None:
        index = self.index
        if index is None:
            return self.info.duration
        return index.expected_duration if index.partial else index.duration

    def start(self, slots: threading.Semaphore) -> None:
        """Begin indexing, or go on from where it was stopped."""
        if self.indexing or self.complete:
            return
        if not slots.acquire(blocking=False):
            raise DDMError("The server is reading as many videos as it can: try again in a minute.")
        self.problem, self.seconds_left = "", None
        self._stop.clear()
        self._idle.clear()
        # The context carries the request, by which ZeroGPU knows whose quota to use.
        threading.Thread(target=copy_context().run, args=(self._index, slots), daemon=True).start()

    def stop(self) -> None:
        """Indexing ends after the chunk in hand. What is done so far can still be asked."""
        self._stop.set()

    def abandon(self) -> None:
        """Nobody will play it either."""
        self.stop()
        self._abandoned.set()

    def convert(self, slots: threading.Semaphore) -> None:
        """Make a copy that browsers play, if the file is not one."""
        if self.playable is None and not self.converting:
            self.converting = True
            threading.Thread(target=self._convert, args=(slots,), daemon=True).start()

    def so_far(self) -> VideoIndex:
        """The latest index, after waiting for one that is worth asking."""
        return next(self.growing(lambda: True))

    def whole(self) -> VideoIndex:
        """The index once indexing has ended."""
        self._idle.wait()
        return self.so_far()

    def growing(self, wanted: Callable[[], bool]) -> Iterator[VideoIndex]:
        """Now and then a partial index, and the last one when indexing ends, for as long as `wanted`."""
        shown, when = None, -math.inf
        while wanted():
            indexing, index, left = self.indexing, self.index, self.seconds_left
            if not indexing:
                if index is None:
                    raise VideoError(self.problem or "Reading was stopped before it began: press Continue.")
                if index is not shown:
                    yield index
                return
            due = time.monotonic() - when > PARTIAL_EVERY and left is not None and left > WORTH_WAITING
            if due and index is not None and index is not shown:
                yield index
                shown, when = index, time.monotonic()
            self._idle.wait(0.2)

    def thumbnails(self, times: list[float]) -> list[np.ndarray | None]:
        """An answer does not need them, so one that cannot be read is None."""
        known = dict(self._thumbnails) if len(self._thumbnails) < MOST_THUMBNAILS else {}
        missing = [time for time in times if time not in known]
        with contextlib.suppress(VideoError):
            frames = frames_at(self.path, missing, THUMBNAIL_HEIGHT, self._limits)
            known.update(zip(missing, frames, strict=True))
        self._thumbnails = known
        return [known.get(time) for time in times]

    def _index(self, slots: threading.Semaphore) -> None:
        try:
            chunks = self._models.get().index_chunks(self.path, cache=self._cache, limits=self._limits)
            began, first = time.monotonic(), None
            with contextlib.closing(chunks):
                for index in chunks:
                    # The first index may come from the cache, so the pace is measured from it on.
                    spent, done = time.monotonic() - began, index.duration - (first or 0)
                    if first is None:
                        began, first = time.monotonic(), index.duration
                    if index.partial and done > 0:
                        rest = (index.expected_duration or math.inf) - index.duration
                        self.seconds_left = max(rest, 0) * spent / done
                    self.index = index
                    if self._stop.is_set():
                        break
        except Exception as error:
            self.index, self.problem = None, sentence(error)
        finally:
            slots.release()
            self._idle.set()

    def _convert(self, slots: threading.Semaphore) -> None:
        try:
            with slots:
                out = self.path.with_name("preview.mp4")
                self.playable = write_preview(self.path, out, self._limits, stop=self._abandoned)
        except Exception as error:
            self.preview_problem = sentence(error)
        finally:
            self.converting = False
