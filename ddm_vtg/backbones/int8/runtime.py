"""Run a converted tower in ONNX Runtime, and keep the conversion on disk."""

import contextlib
import hashlib
import json
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

from ...files import cache_dir, write_whole
from ...runtime import Session


def each_on_a_thread(session: Session, inputs: Iterable[np.ndarray]) -> list[np.ndarray]:
    """That scales best, and no frame's features depend on another's."""
    with ThreadPoolExecutor(torch.get_num_threads(), "ddm-vtg-encoder") as pool:
        return list(pool.map(session, inputs))


def converted(weights: Path, tower: str, recipe: str, convert: Callable[[], bytes]) -> Path | bytes:
    """The file that holds what `convert` gives, or the bytes themselves if the cache cannot be written.

    It is made again if `weights` or `recipe` changed, or if it does not fit the checksum in its name.
    """
    status, folder = weights.stat(), cache_dir() / "encoders"
    stamp = zlib.crc32(json.dumps([recipe, status.st_size, status.st_mtime_ns]).encode())
    stem = f"{hashlib.sha256(bytes(weights.resolve())).hexdigest()[:32]}-{tower}"

    def name(parts: Iterable[bytes]) -> str:
        checksum = stamp
        for part in parts:
            checksum = zlib.crc32(part, checksum)
        return f"{stem}-{checksum:08x}.onnx"

    for path in folder.glob(f"{stem}-*.onnx"):
        with contextlib.suppress(OSError):
            with path.open("rb") as file:
                if path.name == name(iter(lambda: file.read(2**20), b"")):
                    return path
            path.unlink()
    model = convert()
    with contextlib.suppress(OSError):
        write_whole(path := folder / name([model]), model)
        return path
    return model
