"""What the server keeps for each visitor, and for how long."""

import contextlib
import os
import secrets
import shutil
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ddm_vtg.errors import VideoError
from ddm_vtg.index import IndexCache

from .models import Models
from .samples import SAMPLE, Samples
from .settings import Settings
from .videos import Video

NO_VIDEO = "There is no video yet: upload one, or try the sample."
EXPIRED = "Your video was not used for a while, so it has been deleted: upload it again."
FILES_KEPT = 8  # Of each kind, for one visitor. A ninth cut deletes the first.


class Visitor:
    """One open page, or one video of the API. Its files are in folders whose names cannot be guessed."""

    def __init__(self, host: "Host", expired: bool = False) -> None:
        self.host = host
        self.expired = expired
        """Whether the page may still show a video that has been deleted."""
        self.folder = host.settings.served / secrets.token_hex(16)
        self.used = time.monotonic()
        self.video: Video | None = None
        self.results: dict[str, Any] = {}
        """What each tab last worked out, until the video changes."""
        self.waiting: str | None = None
        """A query that was asked before there was a video."""
        self._upload: Path | None = None
        self._turns: Counter[str] = Counter()
        self._files: defaultdict[str, deque[Path]] = defaultdict(deque)

    def touch(self) -> None:
        self.used = time.monotonic()
        with contextlib.suppress(OSError):
            os.utime(self.folder)

    def take_turn(self, tab: str) -> Callable[[], bool]:
        """A test that holds until the visitor asks something newer in that tab, or changes the video."""
        self._turns[tab] += 1
        turn, video = self._turns[tab], self.video
        return lambda: self._turns[tab] == turn and self.video is video

    def need_video(self) -> Video:
        if self.video is None:
            raise VideoError(EXPIRED if self.expired else NO_VIDEO)
        return self.video

    def new_file(self, kind: str, name: str) -> Path:
        folder = self.folder / secrets.token_hex(16)
        folder.mkdir(parents=True)
        self._files[kind].append(folder)
        if len(self._files[kind]) > FILES_KEPT:
            shutil.rmtree(self._files[kind].popleft(), ignore_errors=True)
        return folder / name

    def open(self, source: Path) -> Video:
        """Replace the visitor's video by an upload or the sample, and start to index it."""
        self.close()
        host, bundled = self.host, source == SAMPLE
        host.settings.limits.check_file(source)
        suffix = source.suffix.lower()
        path = self.new_file("video", "video" + (suffix if suffix[1:].isalnum() else ""))
        if bundled:
            shutil.copyfile(source, path)
        else:
            _link(source, path)  # Gradio gives equal uploads one path, which may then expire first.
            self._upload = source
        try:
            video = Video(path, source, host.settings, host.models, host.kept if bundled else host.expiring)
            video.start(host.indexing)
        except Exception:
            self._delete_upload(path)
            self.close()
            raise
        self.video = video
        return video

    @property
    def has_sample(self) -> bool:
        return self.video is not None and self.video.bundled

    def close(self) -> None:
        """Stop reading, and delete the video and all that was made from it."""
        video, self.video = self.video, None
        if video is not None:
            video.abandon()
            self._delete_upload(video.path)
        self._upload, self.expired = None, False
        self.results = {}
        self._files.clear()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _delete_upload(self, ours: Path) -> None:
        with contextlib.suppress(OSError):
            if self._upload and self._upload.samefile(ours):  # If not, it is now someone else's.
                self._upload.unlink()


def _link(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)


class Host:
    """What all visitors share."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.models = Models(settings)
        self.samples = Samples(settings.samples, settings.offline)
        self.kept = IndexCache()
        """For the samples."""
        self.expiring = IndexCache(settings.folder / "indexes")
        self.indexing = threading.Semaphore(settings.max_indexing)
        self.converting = threading.Semaphore(settings.max_indexing)
        self._visitors: dict[str, Visitor] = {}
        self._expired: deque[str] = deque(maxlen=1000)
        self._lock = threading.Lock()
        settings.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        settings.served.mkdir(exist_ok=True)

    def visitor(self, key: str) -> Visitor:
        with self._lock:
            if key not in self._visitors:
                self._visitors[key] = Visitor(self, expired=key in self._expired)
            self._visitors[key].touch()
            return self._visitors[key]

    def known(self, key: str) -> Visitor | None:
        return self._visitors.get(key)

    def forget(self, key: str) -> None:
        with self._lock:
            visitor = self._visitors.pop(key, None)
        if visitor is not None:
            visitor.close()

    def sweep(self) -> None:
        """Delete what has been idle for too long, including whatever an earlier run left."""
        keep = self.settings.keep_minutes * 60
        for key, visitor in list(self._visitors.items()):
            video = visitor.video
            if video is not None and (video.indexing or video.converting):
                visitor.touch()
            elif time.monotonic() - visitor.used > keep:
                if video is not None:
                    self._expired.append(key)
                self.forget(key)
        in_use = {visitor.folder for visitor in list(self._visitors.values())}
        for entry in {*self.settings.served.glob("*"), *self.expiring.folder.glob("*")} - in_use:
            with contextlib.suppress(OSError):
                if time.time() - entry.lstat().st_mtime > keep:
                    shutil.rmtree(entry) if entry.is_dir() else entry.unlink()

    def sweep_for_ever(self) -> None:
        while True:
            self.sweep()
            time.sleep(min(self.settings.keep_minutes * 15, 60))
