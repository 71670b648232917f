"""What all visitors share, and for how long their files are kept."""

import contextlib
import hashlib
import shutil
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

from ddm_vtg.errors import DDMError
from ddm_vtg.index import IndexCache

from .folders import Bin
from .models import Models
from .samples import Samples
from .settings import Settings
from .visit import Visit

HEAVY_AT_ONCE = 4


class Host:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.models = Models(settings)
        self.samples = Samples(settings.samples, settings.offline)
        self.kept = IndexCache()
        """For the samples."""
        self.expiring = IndexCache(settings.folder / "indexes")
        """For the API, so that an upload that was cut off by a restart resumes when it is sent again."""
        self.rubbish = Bin()
        self.decoders = threading.Semaphore(settings.max_indexing)
        self.planners: list[Callable[[Visit], None]] = []
        """Each tab adds one, which says what work a visit's state calls for."""
        self._indexing = threading.Semaphore(settings.max_indexing)
        self._heavy = threading.Semaphore(HEAVY_AT_ONCE)
        self._queue = threading.Semaphore(HEAVY_AT_ONCE + settings.max_queue)
        self._visits: dict[str, Visit] = {}
        self._expired: deque[str] = deque(maxlen=1000)
        self._lock = threading.Lock()
        settings.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        settings.served.mkdir(exist_ok=True)

    def visit(self, key: str) -> Visit:
        """The visit that `key` opens.

        Its folders are named by a hash, so a file's address gives no key away.
        """
        name = _name(key)
        with self._lock:
            if name not in self._visits:
                self._visits[name] = Visit(self, name, expired=name in self._expired)
            visit = self._visits[name]
        visit.touch()
        visit.restore()
        return visit

    def known(self, key: str) -> Visit | None:
        """It neither starts a visit, nor counts as using one."""
        return self._visits.get(_name(key))

    def forget(self, key: str) -> None:
        self._end(_name(key))

    def admit(self) -> Callable[[], None]:
        """A place among the videos that are being indexed. Call the result to give it back."""
        if not self._indexing.acquire(blocking=False):
            raise DDMError("The server is reading as many videos as it can: try again in a minute.")
        return self._indexing.release

    @contextlib.contextmanager
    def heavy_turn(self) -> Iterator[None]:
        if not self._queue.acquire(blocking=False):
            raise DDMError("The server's queue is full: try again in a minute.")
        try:
            with self._heavy:
                yield
        finally:
            self._queue.release()

    def take(self, source: Path, target: Path) -> None:
        """Each upload has a folder of its own, so it can be moved. Any other file is copied."""
        (shutil.move if source.is_relative_to(self.settings.served) else shutil.copyfile)(source, target)

    @contextlib.contextmanager
    def used_once(self, upload: Path) -> Iterator[Path]:
        """For a picture or subtitles, whose upload is deleted once it has been read."""
        try:
            yield upload
        finally:
            if upload.parent.parent == self.settings.served and upload.parent.name not in self._visits:
                self.rubbish.delete(upload.parent)

    def sweep(self) -> None:
        """Delete what has been idle for too long, including whatever an earlier run left."""
        keep = self.settings.keep_minutes * 60
        self.rubbish.try_again()
        for name, visit in list(self._visits.items()):
            if visit.busy:
                visit.touch()
            elif time.monotonic() - visit.used > keep:
                if visit.video is not None:
                    self._expired.append(name)
                self._end(name)
        for entry in self.settings.folder.glob("*/*"):
            with contextlib.suppress(OSError):
                if entry.name not in self._visits and time.time() - entry.lstat().st_mtime > keep:
                    shutil.rmtree(entry) if entry.is_dir() else entry.unlink()

    def sweep_for_ever(self) -> None:
        while True:
            self.sweep()
            time.sleep(min(self.settings.keep_minutes * 15, 60))

    def _end(self, name: str) -> None:
        with self._lock:
            visit = self._visits.pop(name, None)
        (visit or Visit(self, name)).remove()


def _name(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:32]
