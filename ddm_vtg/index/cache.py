"""Indexes on disk, so that a video is encoded once."""

import contextlib
import hashlib
import json
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ..backbones import CELLS
from ..files import cache_dir, write_whole
from ..video import sha256_of
from .outline import Outline
from .video_index import VideoIndex

FORMAT_VERSION = 4
SHOTS_VERSION = 3  # The first whose shots and facts are complete.
KEY_VERSION = 1  # It stays, so that entries of every version are found.
SUFFIX = ".index"
STORED_FIELDS = ("duration", "backbone", "clip_seconds", "partial", "expected_duration")
MAX_BYTES = 64 * 10**9  # A thousand hours fit. A folder that does not is indexed anew for every search.
MAPPED_BYTES = 2**19  # A larger entry is mapped into memory, so that only what is asked about is read.
REMEMBERED_BYTES = 2**20  # A smaller video is hashed in a millisecond.
SETTLED_SECONDS = 3.0  # Some disks keep times so coarsely that a newer file could change and keep its time.
CHECKSUM_BYTES = 32


@dataclass(frozen=True)
class Entry:
    """A stored index, which may be partial."""

    index: VideoIndex
    size: tuple[int, int]
    """The video's width and height, so that limits hold for a video that is not read again."""
    facts: dict[str, Any] | None = None
    """For its `Recording`. Version 1 has none, and no shots."""
    first_release: bool = False
    """Whether it was first stored as version 1."""
    version: int = FORMAT_VERSION
    """As it was read. Version 2 has fewer facts, and only cuts among its shots."""
    rows_read: tuple[int, ...] = ()
    """For a skim, the rows that the others repeat."""


class IndexCache:
    """A folder of indexes, one file each, which threads and processes can share.

    Past `max_bytes`, the least recently used go. An hour of video takes about 59 MB.
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None, max_bytes: int = MAX_BYTES) -> None:
        self.folder = cache_dir() / "indexes" if folder is None else Path(folder)
        self.max_bytes = max_bytes

    @staticmethod
    def key(content: str, *, backbone: str, precision: str, clip_seconds: float, reader: str) -> str:
        """`content` is the file's SHA-256, so its name plays no part."""
        parts = [KEY_VERSION, content, backbone, precision, float(clip_seconds), reader]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def content(self, file: Path) -> str:
        """The file's SHA-256. A cache that knows its files may remember it."""
        return sha256_of(file)

    def path(self, key: str) -> Path:
        return self.folder / f"{key}{SUFFIX}"

    def load(self, key: str) -> Entry | None:
        """None if the entry is missing, damaged or of a later version."""
        path = self.path(key)
        try:
            status = path.stat()
            stored, arrays = _read(path, mapped=status.st_size > MAPPED_BYTES)
            header = json.loads(stored["header"])
            # Whatever writes to a file changes its time, so a large one that has kept it is not read through.
            sealed = header.get("sealed")
            trusted = status.st_size > MAPPED_BYTES and status.st_mtime == sealed
            if not trusted and stored["sha256"] != _checksum(stored["header"], arrays):
                return None
            if header["version"] > FORMAT_VERSION or header["key"] != key:
                return None
            fields = {name: header[name] for name in STORED_FIELDS}
            shots = None if header.get("shots") is None else tuple(header["shots"])
            cells = arrays["cells"].view(CELLS)[:, 0] if "cells" in arrays else None
            if "outline" in arrays:
                fields["outline"] = Outline(arrays["outline"], arrays["outline rivals"], header["scenes"])
            index = VideoIndex(
                arrays["features"], warnings=tuple(header["warnings"]), shots=shots, cells=cells, **fields
            )
            first = header.get("first_release", True)
            size, rows_read = tuple(header["picture"]), tuple(header.get("rows read", ()))
            entry = Entry(index, size, header.get("facts"), first, header["version"], rows_read)
        except (OSError, SafetensorError, RuntimeError, KeyError, ValueError, TypeError):
            return None
        _mark_as_used(path, sealed)
        return entry

    def save(self, key: str, entry: Entry) -> None:
        """Replace the entry in one step. Raises `OSError` if the disk refuses."""
        index = entry.index
        arrays = {"features": np.ascontiguousarray(index.features, np.float32)}
        if index.cells is not None:
            arrays["cells"] = np.ascontiguousarray(index.cells)[:, None].view(np.uint8)
        if (outline := index.known_outline) is not None:
            arrays |= {"outline": outline.codes, "outline rivals": outline.rivals}
        sealed = 2 * int(time.time() / 2) - 2  # Just past, and even, as some disks keep no finer time.
        header = json.dumps(
            {"version": entry.version, "key": key, "picture": entry.size, "warnings": index.warnings}
            | {
                "shots": index.shots,
                "facts": entry.facts,
                "first_release": entry.first_release,
                "sealed": sealed,
                "rows read": entry.rows_read,
            }
            | {"scenes": outline and outline.scenes}
            | {name: getattr(index, name) for name in STORED_FIELDS}
        )
        data = save(arrays, {"header": header, "sha256": _checksum(header, arrays)})
        if len(data) > self.max_bytes:
            return
        path = self.path(key)
        write_whole(path, data)
        _mark_as_used(path, sealed)
        self.trim(keep=path)

    def beside(self, content: str, suffix: str) -> Path:
        """Where one of a video's tracks is kept. Tracks are trimmed with the indexes."""
        return self.folder / f"{content}{suffix}"

    def trim(self, keep: Path) -> None:
        entries = []
        for path in self.folder.glob("[0-9a-f]" * 64 + ".*"):
            with contextlib.suppress(OSError):  # Another process may be trimming too.
                status = path.stat()
                entries.append((path == keep, max(status.st_atime, status.st_mtime), status.st_size, path))
        total = 0
        for *_, size, path in sorted(entries, reverse=True):
            total += size
            if total > self.max_bytes:
                with contextlib.suppress(OSError):
                    path.unlink()


class RememberingCache(IndexCache):
    """It notes each large file's checksum, so that a file which has not been touched is not read again."""

    def content(self, file: Path) -> str:
        identity = _identity(file)
        if identity is None:
            return sha256_of(file)
        note = self.beside(identity, ".checksum")
        with contextlib.suppress(OSError):
            if len(checksum := note.read_bytes()) == CHECKSUM_BYTES:
                return checksum.hex()
        content = sha256_of(file)
        if _identity(file) == identity:
            with contextlib.suppress(OSError):
                write_whole(note, bytes.fromhex(content))
        return content


def _identity(file: Path) -> str | None:
    """It differs once the file is written to or replaced. None if the file is better hashed again."""
    try:
        status = file.stat()
    except OSError:
        return None
    if status.st_size < REMEMBERED_BYTES or abs(time.time() - status.st_mtime) < SETTLED_SECONDS:
        return None
    parts = [str(file), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _read(path: Path, mapped: bool) -> tuple[dict[str, str], dict[str, np.ndarray]]:
    """PyTorch maps a file without holding it open, so that any number can be mapped."""
    with safe_open(path, "pt" if mapped else "np") as file:
        names = file.keys()
        return file.metadata() or {}, {name: np.asarray(file.get_tensor(name)) for name in names}


def _mark_as_used(path: Path, sealed: float | None) -> None:
    now = time.time()
    with contextlib.suppress(OSError):
        os.utime(path, (now, sealed or now))


def _checksum(header: str, arrays: dict[str, np.ndarray]) -> str:
    features = arrays["features"]
    digest = hashlib.sha256(f"{header}{features.shape}{features.dtype}".encode())
    digest.update(features.data)
    for name in sorted(arrays.keys() - {"features"}):
        digest.update(arrays[name].data)
    return digest.hexdigest()
