"""A visit's files, and their deletion."""

import contextlib
import logging
import secrets
import shutil
import threading
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path

from ddm_vtg.index import Entry, IndexCache

FILES_KEPT = 8  # Of each kind, for one visit. A ninth cut deletes the first.


def link_or_copy(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)


class Bin:
    """Deletes folders. Windows refuses while a file is being served, so what is left is tried again."""

    def __init__(self) -> None:
        self._left: set[Path] = set()

    def delete(self, folder: Path) -> None:
        for _ in range(2):  # Work that was just cancelled may still be tidying up inside it.
            shutil.rmtree(folder, ignore_errors=True)
        if folder.exists() and folder not in self._left:
            logging.getLogger("ddm_vtg.app").warning("%s is not deleted yet: it may be in use.", folder)
            self._left.add(folder)

    def try_again(self) -> None:
        for folder in list(self._left):
            self.delete(folder)
            if not folder.exists():
                self._left.discard(folder)


class Files:
    def __init__(self, folder: Path, rubbish: Bin) -> None:
        self.folder, self._rubbish = folder, rubbish
        self._kept: defaultdict[str, deque[Path]] = defaultdict(deque)

    @contextlib.contextmanager
    def new(self, kind: str, name: str) -> Iterator[Path]:
        """A path to fill. Only a file that was made takes the place of an older one."""
        folder = self.folder / secrets.token_hex(16)
        folder.mkdir()  # It fails once the video, and so its folder, is gone.
        try:
            yield folder / name
        except BaseException:
            self._rubbish.delete(folder)
            raise
        self._kept[kind].append(folder)
        if len(self._kept[kind]) > FILES_KEPT:
            self._rubbish.delete(self._kept[kind].popleft())


class OwnCache(IndexCache):
    """One video's use of a cache. It knows which entries are the video's, and so can delete them."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._keys: set[str] | None = set()
        self._lock = threading.Lock()

    def load(self, key: str) -> Entry | None:
        with self._lock:
            if self._keys is None:
                return None
            self._keys.add(key)
        return super().load(key)

    def save(self, key: str, entry: Entry) -> None:
        with self._lock:
            if self._keys is not None:
                super().save(key, entry)

    def delete(self) -> None:
        """Work that is still ending saves nothing after this."""
        with self._lock:
            keys, self._keys = self._keys or set(), None
        for key in keys:
            with contextlib.suppress(OSError):  # Or the sweep gets it.
                self.path(key).unlink()
