"""Indexes on disk, so that a video is encoded once."""

import contextlib
import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ..files import cache_dir, write_whole
from .video_index import VideoIndex

FORMAT_VERSION = 1
SUFFIX = ".index"
STORED_FIELDS = ("duration", "backbone", "clip_seconds", "partial", "expected_duration")


@dataclass(frozen=True)
class Entry:
    """A stored index, which may be partial."""

    index: VideoIndex
    picture: tuple[int, int]
    """The video's width and height, so that limits hold for a video that is not read again."""


class IndexCache:
    """A folder of indexes, one file each, which threads and processes can share.

    Past `max_bytes`, the least recently used go. An hour of video takes about 11 MB.
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None, max_bytes: int = 2 * 10**9) -> None:
        self.folder = cache_dir() / "indexes" if folder is None else Path(folder)
        self.max_bytes = max_bytes

    @staticmethod
    def key(path: Path, *, backbone: str, precision: str, clip_seconds: float, reader: str) -> str:
        """Depends on every byte of the file, and not on its name."""
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()
        parts = [FORMAT_VERSION, content, backbone, precision, float(clip_seconds), reader]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def load(self, key: str) -> Entry | None:
        """None if the entry is missing, damaged or of another version."""
        path = self.folder / f"{key}{SUFFIX}"
        try:
            with safe_open(path, "np") as file:
                stored, features = file.metadata() or {}, file.get_tensor("features")
            header = json.loads(stored["header"])
            if stored["sha256"] != _checksum(stored["header"], features):
                return None
            if (header["version"], header["key"]) != (FORMAT_VERSION, key):
                return None
            fields = {name: header[name] for name in STORED_FIELDS}
            index = VideoIndex(features, warnings=tuple(header["warnings"]), **fields)
            entry = Entry(index, tuple(header["picture"]))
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
            {"version": FORMAT_VERSION, "key": key, "picture": entry.picture, "warnings": index.warnings}
            | {name: getattr(index, name) for name in STORED_FIELDS}
        )
        data = save({"features": features}, {"header": header, "sha256": _checksum(header, features)})
        if len(data) > self.max_bytes:
            return
        path = self.folder / f"{key}{SUFFIX}"
        write_whole(path, data)
        self._trim(keep=path)

    def _trim(self, keep: Path) -> None:
        entries = []
        for path in self.folder.glob(f"*{SUFFIX}"):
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
