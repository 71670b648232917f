"""One open page, or one video of the API: its state, its video, and the work that they call for."""

import contextlib
import os
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ddm_vtg.errors import DDMError, VideoError
from ddm_vtg.index import VideoIndex
from ddm_vtg.lab import OWN, SAMPLE
from ddm_vtg.speech import SUBTITLE_SUFFIXES

from .folders import Files, OwnCache, link_or_copy
from .services import Services
from .state import Speech, State, Upload
from .tokens import Link
from .videos import Video
from .work import Work

NO_VIDEO = "There is no video yet: upload one, or try the sample."
EXPIRED = "Your video was not used for a while, so it has been deleted: upload it again."
SAME_CLICK = 100  # Milliseconds. An example's button sends its query and opens the sample.


class Visit:
    """Every change goes through `update`, which saves the state and brings the work into line with it."""

    def __init__(self, host: Services, name: str, expired: bool = False) -> None:
        self.host, self.expired = host, expired
        self.folder = host.settings.files / name
        self.private = host.settings.folder / "visits" / name
        """Its state and its indexes."""
        self.files = Files(self.folder, host.rubbish)
        """The lab's, which may need no video of the visitor's."""
        self.memo: dict[object, VideoIndex] = {}
        self.lock = threading.RLock()
        self.state = State()
        self.video: Video | None = None
        self.opening = 0
        """How many uploads are being checked."""
        self.work = Work(host.decoders, host.heavy_turn, self.changed)
        self.notices: dict[str, tuple[str, float]] = {}
        """Why the latest request was refused, and its stamp, by the place where it is said."""
        self.stamps: dict[str, float] = {}
        """When the visitor made the latest request of each kind, by the browser's clock."""
        self.reported: dict[int, object] = {}
        """What each control held when it was last sent, by its id."""
        self.version = secrets.token_hex(4)
        """Changes whenever the page would be drawn differently."""
        self.used = time.monotonic()
        self._restored = False

    def restore(self) -> None:
        """Take up what an earlier run of the server left."""
        with self.lock:
            if self._restored:
                return
            self._restored, self.state = True, State.load(self.private / "state.json") or State()
            if (upload := self.state.video) is not None:
                try:
                    self.video = self._video(upload)
                    self.video.convert()
                    self.video.start(self.host.admit(), self.state.paused)
                except DDMError as error:
                    if self.video is None:
                        self.state, self.expired = State(), True
                    else:
                        self.video.problem = str(error)
            self.changed()

    def touch(self) -> None:
        self.used = time.monotonic()
        for folder in (self.folder, self.private):
            with contextlib.suppress(OSError):
                os.utime(folder)

    def is_newest(self, kind: str, stamp: float) -> bool:
        """Requests may arrive out of order, and the one that was made last wins."""
        with self.lock:
            self.stamps[kind] = max(stamp, self.stamps.get(kind, stamp))
            return self.stamps[kind] == stamp

    def update(self, **changes: Any) -> None:
        with self.lock:
            self.state = replace(self.state, **changes)
            with contextlib.suppress(
                OSError
            ):  # With a full disk, the visit still lasts as long as the server.
                self.state.save(self.private / "state.json")
                self.folder.mkdir(exist_ok=True)
            self.changed()

    def changed(self) -> None:
        with self.lock:
            with self.work.planning():
                for plan in self.host.planners:
                    plan(self)
            self.version = secrets.token_hex(4)

    @property
    def busy(self) -> bool:
        video = self.video
        return (
            self.work.busy or self.opening > 0 or (video is not None and (video.indexing or video.converting))
        )

    def link(self, path: Path | None) -> Link | None:
        return None if path is None else self.host.links.to(path)

    def need_video(self) -> Video:
        if self.video is None:
            raise VideoError(EXPIRED if self.expired else NO_VIDEO)
        return self.video

    def open(self, source: Path, stamp: float = 0, cache: Path | None = None) -> Video:
        """Check a copy of a file, and only then let it replace the video, and start to index it."""
        suffix = source.suffix.lower()
        suffix *= suffix[1:].isalnum() and suffix not in SUBTITLE_SUFFIXES
        upload = Upload(f"{secrets.token_hex(16)}/video{suffix}", source.name, source == SAMPLE)
        path = self.folder / upload.file
        with contextlib.ExitStack() as undo:
            undo.callback(self.host.rubbish.delete, path.parent)
            path.parent.mkdir(parents=True)
            link_or_copy(source, path)
            release = undo.callback(self.host.admit())
            with self._opening():
                video = self._video(upload, cache)
            with self.lock:
                if self.is_newest("video", stamp):
                    undo.pop_all()
                    self._swap(video, stamp, release)
        return video

    def resume(self) -> None:
        with self.lock:
            video = self.need_video()
            if not (video.indexing or video.complete):
                video.start(self.host.admit())
                self.update(paused=False)

    def pause(self) -> None:
        with self.lock:
            self.need_video().stop()
            self.update(paused=True)

    def remove(self) -> None:
        """Stop all work, and delete the video and all that was asked of it or made from it."""
        with self.lock:
            old, self.video, self.expired = self.video, None, False
            kept, self.notices = self.state, {}
            self.state = State(level=kept.level, strictness=kept.strictness, looks_closer=kept.looks_closer)
            self.memo.clear()
            self.reported.clear()
            self.changed()
            if old is not None:
                old.abandon()
            for folder in (self.folder, self.private):
                self.host.rubbish.delete(folder)

    @contextlib.contextmanager
    def _opening(self) -> Iterator[None]:
        with self.lock:
            self.opening += 1
            self.changed()
        try:
            yield
        finally:
            with self.lock:
                self.opening -= 1
                self.changed()

    def _video(self, upload: Upload, folder: Path | None = None) -> Video:
        cache = self.host.kept if upload.bundled else OwnCache(folder or self.private / "indexes")
        return Video(upload, self.folder / upload.file, self.host, cache, self.changed)

    def _swap(self, video: Video, stamp: float, release: Callable[[], None]) -> None:
        """What was asked before there was a video, or since this one was chosen, is asked of this one."""
        old, state = self.video, self.state
        self.video, self.expired, self.notices = video, False, {}

        def kept(kind: str, request: Any) -> Any:
            return request if old is None or self.stamps.get(kind, 0) > stamp - SAME_CLICK > 0 else None

        question = kept("question", state.question)
        if old is not None:  # First, as the new one may be the same file, with the same entry in the cache.
            old.abandon()
        video.start(release)
        self.update(
            video=video.upload,
            paused=False,
            question=question and question.afresh(),
            chapters=kept("chapters", state.chapters),
            reel=None,
            speech=Speech(),
            controls=tuple(replace(setup, video=OWN) for setup in state.controls),
            comparison=None,
        )
        if old is not None:
            self.host.rubbish.delete(old.path.parent)
