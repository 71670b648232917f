"""Indexes on disk, so that a video is encoded once."""

import contextlib
import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ..files import cache_dir, write_whole
from ..video import sha256_of
from .video_index import VideoIndex

FORMAT_VERSION = 3
KEY_VERSION = 1  # It stays, so that entries of every version are found.
SUFFIX = ".index"
STORED_FIELDS = ("duration", "backbone", "clip_seconds", "partial", "expected_duration")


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


class IndexCache:
    """A folder of indexes, one file each, which threads and processes can share.

    Past `max_bytes`, the least recently used go. An hour of video takes about 11 MB.
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None, max_bytes: int = 2 * 10**9) -> None:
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
            with safe_open(path, "np") as file:
                stored, features = file.metadata() or {}, file.get_tensor("features")
            header = json.loads(stored["header"])
            if stored["sha256"] != _checksum(stored["header"], features):
                return None
            if header["version"] > FORMAT_VERSION or header["key"] != key:
                return None
            fields = {name: header[name] for name in STORED_FIELDS}
            shots = None if header.get("shots") is None else tuple(header["shots"])
            index = VideoIndex(features, warnings=tuple(header["warnings"]), shots=shots, **fields)
            first = header.get("first_release", True)
            entry = Entry(index, tuple(header["picture"]), header.get("facts"), first, header["version"])
        except (OSError, SafetensorError, KeyError, ValueError, TypeError):
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        return entry

    def save(self, key: str, entry: Entry) -> None:
        """Replace the entry in one step. Raises `OSError` if the disk refuses."""
        index = entry.index
        features = np.ascontiguousarray(index.features, np.float32)
        header = json.dumps(
            {"version": entry.version, "key": key, "picture": entry.size, "warnings": index.warnings}
            | {"shots": index.shots, "facts": entry.facts, "first_release": entry.first_release}
            | {name: getattr(index, name) for name in STORED_FIELDS}
        )
        data = save({"features": features}, {"header": header, "sha256": _checksum(header, features)})
        if len(data) > self.max_bytes:
            return
        path = self.path(key)
        write_whole(path, data)
        self.trim(keep=path)

    def beside(self, content: str, suffix: str) -> Path:
        """Where one of a video's tracks is kept. Tracks are trimmed with the indexes."""
        return self.folder / f"{content}{suffix}"

    def trim(self, keep: Path) -> None:
        entries = []
        for path in self.folder.glob("[0-9a-f]" * 64 + ".*"):
            with contextlib.suppress(OSError):  # Another process may be trimming too.
                status = path.stat()
                entries.append((path == keep, status.st_mtime, status.st_size, path))
        total = 0
        for *_, size, path in sorted(entries, reverse=True):
            total += size
            if total > self.max_bytes:
                with contextlib.suppress(OSError):
                    path.unlink()


def _checksum(header: str, features: np.ndarray) -> str:
    digest = hashlib.sha256(f"{header}{features.shape}{features.dtype}".encode())
    digest.update(features.tobytes())
    return digest.hexdigest()
