"""Which revision of a model is meant, and whether the files at hand are that one's."""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ..files import cache_dir, write_whole

TABLE = Path(__file__).with_name("pins.json")
SHA256 = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True)
class Pin:
    """A commit on the Hub, and its files' SHA-256, by which another source's copy is known."""

    revision: str
    files: tuple[tuple[str, str], ...]

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Pin":
        if not re.fullmatch(r"[0-9a-f]{40}", stored["revision"]):
            raise ValueError("its backbone's revision is not a commit")
        return cls(stored["revision"], tuple(sorted(dict(stored["sha256"]).items())))

    def to_json(self) -> dict[str, Any]:
        return {"revision": self.revision, "sha256": dict(self.files)}

    def differing(self, folder: Path, names: Iterable[str]) -> str | None:
        """The first of the named files that is in the folder, and is not what was pinned."""
        pinned = dict(self.files)
        here = (name for name in names if name in pinned and (folder / name).is_file())
        return next((name for name in here if digest(folder / name) != pinned[name]), None)


@cache
def shipped() -> dict[str, Pin]:
    """The models that the project names. A backbone's entry never changes: stored features rely on it."""
    return {name: Pin.from_json(pin) for name, pin in json.loads(TABLE.read_bytes()).items()}


def digest(file: Path) -> str:
    """A file's SHA-256. Weights take seconds, so it is remembered until the file changes."""
    status = file.stat()
    return _digest(file.resolve(), status.st_size, status.st_mtime_ns)


@cache
def _digest(file: Path, *stamp: int) -> str:
    note = cache_dir() / "digests" / hashlib.sha256(bytes(file) + str(stamp).encode()).hexdigest()
    with contextlib.suppress(OSError, ValueError):
        if SHA256.fullmatch(known := note.read_text("ascii")):
            return known
    with file.open("rb") as opened:
        found = hashlib.file_digest(opened, "sha256").hexdigest()
    with contextlib.suppress(OSError):
        write_whole(note, found.encode())
    return found
