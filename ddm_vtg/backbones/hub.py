"""Find a model's files: in a folder, in the Hub's cache, and only then on the network."""

import contextlib
import errno
from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import hf_hub_download, snapshot_download, try_to_load_from_cache

from ..errors import ModelError

WEIGHTS = "model.safetensors"
SMALL_FILES = ["*.json", "*.model"]


def model_folder(name: str, required: Sequence[str]) -> Path:
    """A folder that holds the `required` files and the weights. A download shows its progress."""
    if Path(name).is_dir():
        if missing := _missing(Path(name), required):
            raise ModelError(f"The backbone's folder {name!r} has no {missing}.")
        return Path(name)
    with contextlib.suppress(ValueError):  # Not a valid id, which the download reports.
        cached = try_to_load_from_cache(name, required[0])
        if isinstance(cached, str) and not _missing(Path(cached).parent, required):
            return Path(cached).parent
    try:
        hf_hub_download(name, required[0])  # Fails early, before any progress bar.
        folder = Path(snapshot_download(name, allow_patterns=[*SMALL_FILES, WEIGHTS]))
    except Exception as error:  # The Hub's client lets its HTTP library's own errors through.
        raise download_error(name, error) from error
    if missing := _missing(folder, required):
        raise ModelError(f"The backbone {name} could not be downloaded in full: {missing} is missing.")
    return folder


def _missing(folder: Path, required: Sequence[str]) -> str | None:
    return next((file for file in (*required, WEIGHTS) if not (folder / file).is_file()), None)


def download_error(name: str, error: Exception) -> ModelError:
    if getattr(error, "errno", None) == errno.ENOSPC:
        return ModelError(f"The backbone {name} could not be downloaded: the disk is full.")
    return ModelError(
        f"The backbone {name} could not be downloaded: check its name and the connection to huggingface.co."
    )
