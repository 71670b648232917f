"""Find a model's files, in a folder, in the Hub's cache, and only then on the network; and load them."""

import contextlib
import errno
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..errors import ModelError
from .lazy import Turns

WEIGHTS = "model.safetensors"
LOADING = Turns()  # The libraries change global settings while they build a model, such as the dtype.


def local_folder(name: str, files: Sequence[str], weights: bool = True) -> Path | None:
    """The model's folder, if all that it needs is here."""
    folder = Path(name)
    if not folder.is_dir():
        import huggingface_hub

        with contextlib.suppress(ValueError):  # Not a valid id, which the download reports.
            cached = huggingface_hub.try_to_load_from_cache(name, files[0])
            folder = Path(cached).parent if isinstance(cached, str) else folder
    return None if _missing(folder, files, weights) else folder


def model_folder(name: str, files: Sequence[str], weights: bool = True) -> Path:
    """A folder that holds the `files`, and the weights. A download shows its progress.

    Each model names every file that it reads, as another program may have left only some in the Hub's cache.
    """
    if folder := local_folder(name, files, weights):
        return folder
    if Path(name).is_dir():
        raise ModelError(f"The model's folder {name!r} has no {_missing(Path(name), files, weights)}.")
    import huggingface_hub

    try:
        huggingface_hub.hf_hub_download(name, files[0])  # Fails early, before any progress bar.
        wanted = [*files, *["model*.safetensors", f"{WEIGHTS}.index.json"] * weights]
        folder = Path(huggingface_hub.snapshot_download(name, allow_patterns=wanted))
    except Exception as error:  # The Hub's client lets its HTTP library's own errors through.
        raise download_error(name, error) from error
    if missing := _missing(folder, files, weights):
        raise ModelError(f"The model {name} could not be downloaded in full: {missing} is missing.")
    return folder


def _missing(folder: Path, files: Sequence[str], weights: bool) -> str | None:
    """A large model's weights are in numbered files, each of which says how many there are."""
    shards = sorted(folder.glob("model-*-of-*.safetensors"))
    whole = shards and len(shards) == int(shards[0].stem.rpartition("-")[2])
    wanted = [*files, *[f"{WEIGHTS}.index.json" if whole else WEIGHTS] * weights]
    return next((file for file in wanted if not (folder / file).is_file()), None)


def download_error(name: str, error: Exception) -> ModelError:
    if getattr(error, "errno", None) == errno.ENOSPC:
        return ModelError(f"The model {name} could not be downloaded: the disk is full.")
    return ModelError(
        f"The model {name} could not be downloaded: check its name and the connection to huggingface.co."
    )


@contextlib.contextmanager
def reporting_damage(name: str, folder: Path) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except MemoryError:
        raise ModelError(f"There is not enough memory to load {name}.") from None
    except Exception as error:
        raise ModelError(
            f"The model {name} cannot be loaded ({type(error).__name__}): {folder} may be damaged."
        ) from error


@contextlib.contextmanager
def quiet_transformers() -> Iterator[Any]:
    """`transformers`, kept from giving advice, and from reporting the weights that a tower does not use."""
    import transformers
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield transformers
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@contextlib.contextmanager
def loading(name: str, folder: Path) -> Iterator[Any]:
    """`transformers`, for building one model at a time."""
    with LOADING, reporting_damage(name, folder), quiet_transformers() as transformers:
        yield transformers
