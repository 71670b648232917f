"""A visitor's video while it is indexed, and while a playable copy of it is made."""

import contextlib
import math
import shutil
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextvars import copy_context
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from ddm_vtg.errors import DataError, VideoError
from ddm_vtg.files import drafted
from ddm_vtg.index import IndexCache, VideoIndex
from ddm_vtg.speech import read_subtitles
from ddm_vtg.video import Supervisor, VideoInfo, frames_at, probe, stamp_of, when_filmed, write_preview

from .folders import OwnCache
from .problems import sentence
from .services import Services
from .state import Upload

WORTH_WAITING = 10.0  # Seconds. With less than this left, an answer waits for the whole video.
WORTH_A_SKIM = 45.0  # Seconds left.
POSTER_HEIGHT = 90
PARTIAL_EVERY = 10.0  # Seconds between one partial answer and the next.


class Video:
    def __init__(
        self,
        upload: Upload,
        path: Path,
        host: Services,
        cache: IndexCache,
        changed: Callable[[], None],
        folder: Path,
    ) -> None:
        """Nothing is written but in `folder`."""
        self.upload, self.path = upload, path
        self.size = stamp_of(path)[0]
        self.folder = folder
        """It goes with the video. A library's is everyone's, so use `Visit.files_for` for what one asks."""
        self.joined: list[Path] = []
        """The folders of files that join it with other videos, and so go with any of them."""
        self.memo: dict[object, VideoIndex] = {}
        """The lab's latest indexes of it, under filters."""
        self._host, self._cache, self._changed = host, cache, changed
        self.supervisor = Supervisor(host.decoders)
        self.requests: set[Supervisor] = set()
        """Those of work on several videos, which ends when any of them goes."""
        self.info: VideoInfo | None = None
        self.playable: Path | None = None
        self.poster = folder / "poster.png"
        self.stored = False
        """Whether its index is likely to be in the cache."""
        self.converting = False
        self.index: VideoIndex | None = None
        """The latest, which may be partial."""
        self.skimmed: VideoIndex | None = None
        """A rough index of all of it, or an earlier release's, until it has been read in full."""
        self.needs_skim = True
        self._skimming: Supervisor | None = None
        self._aims: list[np.ndarray] = []
        self.notice = ""
        """How it is being read, if not as usual."""
        self.seconds_left: float | None = None
        self.problem = self.preview_problem = ""
        self.is_refused = False
        """Whether its `problem` is that it cannot be opened at all. A library then leaves it out."""
        self.subtitles_seen: Hashable = None
        """Changes whenever the subtitles beside it may have."""
        self.starts = 0
        """Counts up whenever indexing goes on."""
        self._stop, self._idle = threading.Event(), threading.Event()
        self._idle.set()

    def check(self) -> None:
        """Raises `VideoError` for no video, or one past a limit."""
        if self.info is None:
            with self.supervisor.watching():
                self.info = probe(self.path, self._host.settings.limits)
        preview = self.folder / "preview.mp4"
        self.playable = self.path if self.info.plays_in_browser else preview if preview.exists() else None

    @property
    def waiting(self) -> bool:
        return not (self.indexing or self.ended)

    @property
    def ended(self) -> bool:
        """Whether there is no more to wait for: it has been read, has failed, or is gone."""
        return self.complete or bool(self.problem) or self.supervisor.stopped.is_set()

    @property
    def widest(self) -> VideoIndex | None:
        """The latest index, or the skim while there is one."""
        return self.index if self.complete else self.skimmed or self.index

    @property
    def content(self) -> str:
        """The file's SHA-256, once reading has begun."""
        index = self.index or self.skimmed  # An earlier release's index is a skim until it is read again.
        return index.recording.sha256 if index and index.recording else ""

    @property
    def indexing(self) -> bool:
        return not self._idle.is_set()

    @property
    def skimming(self) -> bool:
        return self._skimming is not None

    @property
    def stopping(self) -> bool:
        return self._stop.is_set()

    @property
    def complete(self) -> bool:
        return self.index is not None and not self.index.partial

    @property
    def duration(self) -> float | None:
        index = self.index or self.skimmed
        if index is None:
            return self.info.duration if self.info else None
        return index.expected_duration if index.partial else index.duration

    @property
    def share_read(self) -> float:
        """Of the full reading, from 0 to 1."""
        if self.complete:
            return 1.0
        return min(self.index.duration / self.duration, 1) if self.index and self.duration else 0.0

    def start(self, release: Callable[[], None], paused: bool = False, roughly: bool = False) -> None:
        """Begin indexing, or go on from where it was stopped. `release` gives back its place on the host."""
        self.problem, self.seconds_left = "", None
        self.starts += 1
        self._skimming = Supervisor(self._host.decoders) if roughly else None
        if paused:
            self._stop.set()
        else:
            self._stop.clear()
        self._idle.clear()
        # The context carries the request, by which ZeroGPU knows whose quota to use.
        threading.Thread(target=copy_context().run, args=(self._read, release), daemon=True).start()

    def stop(self) -> None:
        """Indexing ends after the chunk in hand. What is done so far can still be asked."""
        self._stop.set()
        if (skimming := self._skimming) is not None:
            skimming.stop()

    @property
    def subtitles(self) -> Path:
        """Where the visitor's own lie: beside the video, which is where the library looks."""
        return self.path.with_suffix(".srt")

    def abandon(self) -> None:
        """When it returns, no decoder has the file open, and nothing that was worked out from it is kept."""
        self.stop()
        self.supervisor.stop()
        for request in self.requests.copy():
            request.stop()
        for folder in self.joined:
            self._host.rubbish.delete(folder)
        if isinstance(self._cache, OwnCache):
            self._cache.delete()
        if self.widest is not None:
            self._host.models.forget(self.widest, stored=isinstance(self._cache, OwnCache))

    def use_subtitles(self, file: Path | None) -> None:
        """In place of any earlier ones, if they can be read. None only removes those."""
        if self.upload.shared:
            raise DataError(
                "The library is never changed from here: put the subtitles beside the video yourself."
            )
        if file is None:
            self.subtitles.unlink(missing_ok=True)
        else:
            with self.supervisor.watching():
                if read_subtitles(file) is None:
                    raise DataError(f"{file.name!r} is a saved list of moments, not the video's subtitles.")
            with drafted(self.subtitles) as draft:  # It fails once the video, and so its folder, is gone.
                shutil.copyfile(file, draft)
        self.subtitles_seen = stamp_of(self.subtitles)

    def convert(self) -> None:
        """Make a copy that browsers play, if the file is not one."""
        if self.playable is None and not self.converting:
            self.converting = True
            threading.Thread(target=self._convert, daemon=True).start()

    def so_far(self, wanted: Callable[[], bool] = lambda: True) -> VideoIndex:
        """The latest index, after waiting for one that is worth asking."""
        for index in self.growing(wanted):
            return index
        raise VideoError("Reading the video was cancelled.")

    def whole(self) -> VideoIndex:
        """The index of all of it, once indexing has ended. A part never stands in for that."""
        self._idle.wait()
        if self.index is None or self.index.partial:
            raise VideoError(self.problem or "Reading the video was cancelled.")
        return self.index

    def growing(self, wanted: Callable[[], bool], aim: np.ndarray | None = None) -> Iterator[VideoIndex]:
        """Now and then a partial index, and the last one when indexing ends, for as long as `wanted`.

        With a question's `aim`, a long video is skimmed first.
        """
        shown: VideoIndex | None = None
        when, aims = -math.inf, [] if aim is None else [aim]
        self._aims = [*self._aims, *aims]
        try:
            while wanted():
                indexing, index, left = self.indexing, self.widest, self.seconds_left
                if not indexing:
                    if index is None:
                        raise VideoError(
                            self.problem or "None of this video has been read yet, as the reading is paused."
                        )
                    if index is not shown:
                        yield index
                    return
                due = time.monotonic() - when > PARTIAL_EVERY and left is not None and left > WORTH_WAITING
                due = due or bool(index and index.skimmed and not (shown and shown.skimmed))
                if due and index is not None and index is not shown:
                    yield index
                    shown, when = index, time.monotonic()
                self._idle.wait(0.1)
        finally:
            self._aims = [each for each in self._aims if each is not aim]

    def _aim(self) -> np.ndarray | None:
        aims = self._aims
        return aims[-1] if aims and (self.seconds_left or 0) > WORTH_A_SKIM else None

    def _read(self, release: Callable[[], None]) -> None:
        try:
            if self._skimming is not None:
                self._skim(self._skimming)
            else:
                self._index()
        except Exception as error:
            self.problem = "" if self.supervisor.stopped.is_set() else sentence(error)
            self.is_refused = bool(self.problem) and isinstance(error, VideoError) and self.widest is None
        finally:
            self._skimming = None
            release()
            self._idle.set()
            self._changed()

    def _skim(self, supervisor: Supervisor) -> None:
        try:
            with supervisor.watching():
                index = self._host.models.skim(self.path, self._cache)
        except VideoError:
            if supervisor.stopped.is_set():
                return
            self.check()  # If it opens at all, the full reading will say what is wrong, and keep what it can.
            index = None
        self.needs_skim = False
        if index is not None and index.partial:
            self.skimmed = self._dated(index)
        elif index is not None:
            self.index = self._dated(index)

    def _index(self) -> None:
        chunks = self._host.models.index_chunks(self.path, self._cache, self._aim, self._tell)
        first: tuple[float, float] | None = None
        with self.supervisor.watching(), contextlib.closing(chunks):
            for index in map(self._dated, chunks):
                if index.skimmed:
                    self.skimmed, self.needs_skim = index, False
                elif self.index is None or index.duration >= self.index.duration or not index.partial:
                    # The first index may come from the cache, so the pace is measured from it on.
                    first = first or (time.monotonic(), index.duration)
                    if index.partial and index.duration > first[1]:
                        rest = max((index.expected_duration or math.inf) - index.duration, 0)
                        self.seconds_left = rest * (time.monotonic() - first[0]) / (index.duration - first[1])
                    self.index, self.skimmed = index, self.skimmed if index.partial else None
                self._changed()
                if self._stop.is_set():
                    break

    def _dated(self, index: VideoIndex) -> VideoIndex:
        """The server's copy of an upload has another name, so a date in its own name is put in for it."""
        if self.upload.shared or index.recording is None or index.recording.created:
            return index
        if (date := when_filmed("", self.upload.name)) is None:
            return index
        return replace(index, recording=replace(index.recording, created=date.isoformat()))

    def _tell(self, notice: str) -> None:
        self.notice = notice

    def make_poster(self) -> None:
        with contextlib.suppress(VideoError, OSError), self.supervisor.watching():
            [frame] = frames_at(
                self.path, [(self.duration or 0) / 3], POSTER_HEIGHT, self._host.settings.limits
            )
            with drafted(self.poster) as draft:
                Image.fromarray(frame).save(draft, "PNG")

    def _convert(self) -> None:
        try:
            self.check()
            with self.supervisor.watching():
                out = self.folder / "preview.mp4"
                self.playable = self.playable or write_preview(self.path, out, self._host.settings.limits)
        except Exception as error:
            self.preview_problem = "" if self.supervisor.stopped.is_set() else sentence(error)
        finally:
            self.converting = False
            self._changed()


@contextlib.contextmanager
def working_on(videos: Sequence[Video], host: Services) -> Iterator[None]:
    """The block's work is cancelled if any of the videos goes."""
    supervisor = Supervisor(host.decoders)
    try:
        for video in videos:
            video.requests.add(supervisor)
            video.supervisor.check()
        with supervisor.watching():
            yield
    finally:
        for video in videos:
            video.requests.discard(supervisor)
