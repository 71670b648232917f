"""The indexes of all libraries, in one cache. They are kept by content, and so follow a folder that moves."""

import contextlib
import json
import threading
from pathlib import Path
from typing import NamedTuple

from ddm_vtg.files import cache_dir, write_whole
from ddm_vtg.index import IndexCache
from ddm_vtg.video import sha256_of, stamp_of

FORMAT_VERSION = 1
SAVE_EVERY = 50  # The list is saved when it has grown by one part in so many, which keeps the cost linear.
NO_LIMIT = 10**15  # Bytes.


class Known(NamedTuple):
    size: int
    changed: int
    """Its time of change, in nanoseconds."""
    content: str
    """Its SHA-256."""
    inode: int = 0
    """0 if the disk gives none. Earlier releases did not record it."""


def libraries_dir() -> Path:
    return cache_dir().absolute() / "libraries"


def known_in(kept: Path) -> dict[str, Known]:
    """The files that one library has had, by path. Empty if its list is missing, damaged or too new."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        stored = json.loads((kept / "files.json").read_bytes())
        if stored["version"] <= FORMAT_VERSION:
            return {path: Known(*entry) for path, entry in stored["files"].items()}
    return {}


class KnownFiles(IndexCache):
    """It remembers each file's checksum, so that a start does not read every video, and drops no index."""

    def __init__(self, kept: Path) -> None:
        """`kept` is the library's own folder in the cache."""
        super().__init__(libraries_dir() / "indexes", max_bytes=NO_LIMIT)
        self._path, self._lock, self._known = kept / "files.json", threading.Lock(), known_in(kept)
        self._unsaved = 0
        self._anywhere: dict[tuple[object, ...], str] = {}
        """Checksums by what a file keeps when its folder is renamed, or moved on the same disk."""
        for library in libraries_dir().iterdir():
            for path, (size, changed, content, inode) in known_in(library).items():
                if inode:
                    self._anywhere[Path(path).name, size, changed, inode] = content

    def knows(self, file: Path) -> bool:
        return self._remembered(file) is not None

    def content(self, file: Path) -> str:
        if (content := self._remembered(file)) is None:
            size, changed, inode = *stamp_of(file), inode_of(file)
            content = sha256_of(file)
            with self._lock:
                self._known[str(file)] = Known(size, changed, content, inode)
                self._unsaved += 1
            if self._unsaved * SAVE_EVERY >= len(self._known):
                self.save_list()
        return content

    def save_list(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            if self._unsaved:
                write_whole(
                    self._path, json.dumps({"version": FORMAT_VERSION, "files": self._known}).encode()
                )
                self._unsaved = 0

    def _remembered(self, file: Path) -> str | None:
        stamp, entry = stamp_of(file), self._known.get(str(file))
        if entry is not None and (entry.size, entry.changed) == stamp:
            return entry.content
        return self._anywhere.get((file.name, *stamp, inode_of(file)))


def inode_of(file: Path) -> int:
    try:
        return file.stat().st_ino
    except OSError:
        return 0
