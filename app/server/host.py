"""The visits, and for how long their files are kept."""

import contextlib
import hashlib
import shutil
import threading
import time
from collections import deque

from ddm_vtg.files import data_dir

from ..shelves.book import MarkBook
from ..shelves.earlier import bring_marks_over
from ..shelves.library import Library
from .services import Services
from .settings import Settings
from .visit import Visit


class Host(Services):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._visits: dict[str, Visit] = {}
        self._expired: deque[str] = deque(maxlen=1000)
        self._lock = threading.Lock()
        book = MarkBook(data_dir().absolute())
        bring_marks_over(book, settings)  # Without a library too, as the cache may be emptied at any time.
        self.library = Library(settings.libraries, self, book) if settings.libraries else None

    def visit(self, key: str, page: bool = True) -> Visit:
        """The visit that `key` opens. Its folders are named by a hash, so a key is never part of a path."""
        name = _name(key)
        with self._lock:
            if name not in self._visits:
                self._visits[name] = Visit(self, name, name in self._expired, self.library if page else None)
                self._visits[name].page = page
            visit = self._visits[name]
        visit.touch()
        visit.restore()
        return visit

    def known(self, key: str) -> Visit | None:
        """It neither starts a visit, nor counts as using one."""
        return self._visits.get(_name(key))

    def forget(self, key: str) -> None:
        self._end(_name(key))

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
                if visit.shelf.videos or visit.state.tray.picks:
                    self._expired.append(name)
                self._end(name)
            elif any(video.waiting for video in visit.shelf.videos.values()):  # The host had no place for it.
                visit.changed()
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
        (visit or Visit(self, name)).end()


def _name(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:32]
