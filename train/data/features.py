"""Feature files: `<vid>.npz` with a matrix named `features`, and `extract`'s record of how it was made."""

import io
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ddm_vtg.errors import DataError
from ddm_vtg.files import write_whole
from ddm_vtg.index import VideoIndex

FORMAT_VERSION = 1
_BESIDE = (
    "format_version",
    "backbone",
    "clip_seconds",
    "duration",
    "sha256",
    "pooler_output",
    "cells",
    "shots",
)


class Stored(NamedTuple):
    matrix: np.ndarray
    record: dict[str, Any]
    """What else the file holds. The public video features hold nothing else."""


def read_features(path: Path, key: str = "features") -> Stored:
    try:
        with np.load(path) as file:
            arrays = {name: file[name] for name in (key, *_BESIDE) if name in file}
    except FileNotFoundError as error:
        raise DataError(f"the feature file {path} is missing.") from error
    except (OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        raise DataError(f"the feature file {path} cannot be read.") from error
    matrix = arrays.pop(key, np.zeros(0))
    record = {name: value if value.ndim else value.item() for name, value in arrays.items()}
    if record.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
        raise DataError(f"{path} is from a later release: upgrade ddm-vtg to read it.")
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind not in "fiu":
        raise DataError(f"{path} has no matrix named {key!r}.")
    if not np.isfinite(matrix).all():
        raise DataError(f"{path} holds values that are not finite.")
    if not matrix.any():
        raise DataError(f"{path} holds nothing but zeros.")
    return Stored(matrix, record)


def first_record(streams: Sequence[Path], vids: Iterable[str] | None = None) -> dict[str, Any]:
    """That of the first file that can be read in the first stream. The others are reported later, by row."""
    for folder in streams[:1]:
        for path in folder.rglob("*.npz") if vids is None else (folder / f"{vid}.npz" for vid in vids):
            with suppress(DataError):
                return read_features(path).record
    return {}


def write_arrays(path: Path, **arrays: Any) -> None:
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **arrays)
    write_whole(path, content.getvalue())


def write_features(path: Path, video: VideoIndex, sha256: str = "") -> None:
    """`sha256` is the video file's, if there is one."""
    made = {name: getattr(video, name) for name in ("backbone", "clip_seconds", "duration")}
    made["shots"] = np.array(video.known_shots, float)
    if video.cells is not None:
        made["cells"] = video.cells
    write_arrays(
        path, features=video.features.astype(np.float16), format_version=FORMAT_VERSION, sha256=sha256, **made
    )
