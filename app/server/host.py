"""What all visitors share, and for how long their files are kept."""

import contextlib
import hashlib
import shutil
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

from ddm_vtg.errors import DDMError
from ddm_vtg.index import IndexCache

from .folders import Bin
from .models import Models
from .samples import Samples
from .settings import Settings
from .tokens import Links, Uploads
from .visit import Visit

HEAVY_AT_ONCE = 4


class Host:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.models = Models(settings)
        self.samples = Samples(settings.samples, settings.offline)
        self.kept = IndexCache()
        """For the samples."""
        self.resumable = settings.folder / "indexes"
        """The API's cache, in which an upload that was cut off by a restart resumes when it is sent again."""
        self.rubbish = Bin()
        self.uploads, self.links = Uploads(settings.uploads, self.rubbish), Links(settings.uploads)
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
        for folder in (settings.uploads, settings.files):
            folder.mkdir(exist_ok=True)

    def visit(self, key: str) -> Visit:
        """The visit that `key` opens. Its folders are named by a hash, so a key is never part of a path."""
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

    def sweep(self) -> None:
        """Delete what has been idle for too long, including whatever an earlier run left."""
        keep = self.settings.keep_minutes * 60
        self.rubbish.try_again()
        self.uploads.sweep()
        self.links.sweep()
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
