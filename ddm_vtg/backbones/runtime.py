"""Run a converted vision tower in ONNX Runtime, and keep the conversion on disk."""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

from ..files import cache_dir, write_whole

DIGEST_BYTES = 32


class RuntimeFrames:
    """One frame to a thread. That scales best, and no frame's features depend on another's."""

    def __init__(self, model: bytes) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # It then starts no thread of its own, so it survives a fork.
        options.log_severity_level = 3
        self.session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        with ThreadPoolExecutor(torch.get_num_threads(), "ddm-vtg-encoder") as pool:
            return np.concatenate(list(pool.map(self._encode, frames)))

    def _encode(self, frame: np.ndarray) -> np.ndarray:
        return self.session.run(None, {"frame": np.ascontiguousarray(frame)})[0]


def converted(weights: Path, recipe: str, convert: Callable[[], bytes]) -> bytes:
    """What `convert` gives, from the cache unless `weights` or `recipe` changed or the copy is damaged."""
    status = weights.stat()
    stamp = json.dumps([recipe, status.st_size, status.st_mtime_ns]).encode()
    path = cache_dir() / "encoders" / f"{hashlib.sha256(bytes(weights.resolve())).hexdigest()[:32]}.encoder"

    def digest(model: bytes) -> bytes:
        return hashlib.sha256(stamp + hashlib.sha256(model).digest()).digest()

    with contextlib.suppress(OSError), path.open("rb") as file:
        stored, model = file.read(DIGEST_BYTES), file.read()
        if stored == digest(model):
            return model
    model = convert()
    with contextlib.suppress(OSError):  # Without a cache, each start converts again.
        write_whole(path, digest(model), model)
    return model
