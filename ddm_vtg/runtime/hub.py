"""Find a model's files, in a folder, in the Hub's cache, and only then on the network; and load them."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..errors import ModelError
from ..files import is_disk_full
from .lazy import Turns
from .pins import Pin, digest, shipped

WEIGHTS = "model.safetensors"
LOADING = Turns()  # The libraries change global settings while they build a model, such as the dtype.


def local_folder(
    name: str, files: Sequence[str], weights: bool = True, pin: Pin | None = None
) -> Path | None:
    """The model's folder, if all that it needs is here."""
    if (folder := Path(name)).is_dir():
        return None if _missing(folder, files, weights) else folder
    pin = pin or shipped().get(name)
    if pin and (own := _cached(name, files[0], pin.revision)) and not _missing(own, files, weights):
        return own
    if (main := _cached(name, files[0])) is None:
        return None
    # Another commit will do if it has the same files, such as one from before `main` moved.
    for folder in [main, *sorted(main.parent.iterdir())] if pin else [main]:
        if not _missing(folder, files, weights) and not _differing(pin, folder, files, weights):
            return folder
    return None


def model_folder(name: str, files: Sequence[str], weights: bool = True, pin: Pin | None = None) -> Path:
    """A folder that holds the `files`, and the weights. A download shows its progress.

    Each model names every file that it reads, as another program may have left only some in the Hub's cache.
    The revision is the `pin`'s, or else the one that the project ships, or else `main`.
    """
    if folder := local_folder(name, files, weights, pin):
        return folder
    if Path(name).is_dir():
        raise ModelError(f"The model's folder {name!r} has no {_missing(Path(name), files, weights)}.")
    pin = pin or shipped().get(name)
    folder = _download(name, files, weights, pin)
    if missing := _missing(folder, files, weights):
        raise ModelError(f"The model {name} could not be downloaded in full: {missing} is missing.")
    if pin and (wrong := _differing(pin, folder, files, weights)):
        if folder.name == pin.revision:
            (folder / wrong).unlink(missing_ok=True)  # Or the next call would take it on trust.
        raise ModelError(
            f"The model {name} is needed at revision {pin.revision[:7]}, and the {wrong} that was downloaded "
            f"is another. Use a source that has that revision, and delete {folder.parent.parent} first."
        )
    return folder


def pin_of(name: str) -> Pin | None:
    """What the name means on this machine. None for a folder, and for a model that has not been fetched."""
    if Path(name).is_dir():
        return None
    if name in shipped():
        return shipped()[name]
    if (folder := _cached(name, "config.json")) is None:
        return None
    read = sorted(file for file in folder.iterdir() if file.suffix in (".json", ".model", ".safetensors"))
    return Pin(folder.name, tuple((file.name, digest(file)) for file in read))


def _cached(name: str, file: str, revision: str | None = None) -> Path | None:
    """The snapshot in the Hub's cache that holds the file."""
    import huggingface_hub

    with contextlib.suppress(ValueError):  # Not a valid id, which the download reports.
        if isinstance(found := huggingface_hub.try_to_load_from_cache(name, file, revision=revision), str):
            return Path(found).parent
    return None


def _download(name: str, files: Sequence[str], weights: bool, pin: Pin | None) -> Path:
    import huggingface_hub

    def fetch(revision: str | None) -> Path:
        huggingface_hub.hf_hub_download(name, files[0], revision=revision)  # Fails before any progress bar.
        wanted = [*files, *["model*.safetensors", f"{WEIGHTS}.index.json"] * weights]
        return Path(huggingface_hub.snapshot_download(name, revision=revision, allow_patterns=wanted))

    try:
        try:
            return fetch(pin.revision if pin else None)
        except Exception as error:  # Mirrors that serve only `main` refuse a commit each in their own way.
            if pin is None or is_disk_full(error):
                raise
            return fetch(None)
    except Exception as error:  # The Hub's client lets its HTTP library's own errors through.
        raise download_error(name, error) from error


def _differing(pin: Pin | None, folder: Path, files: Sequence[str], weights: bool) -> str | None:
    if pin is None:
        return None
    heavy = [name for name, _ in pin.files if weights and name.endswith(".safetensors")]
    absent = (name for name in heavy if not (folder / name).is_file())
    return pin.differing(folder, [*files, *heavy]) or next(absent, None)


def _missing(folder: Path, files: Sequence[str], weights: bool) -> str | None:
    """A large model's weights are in numbered files, each of which says how many there are."""
    shards = sorted(folder.glob("model-*-of-*.safetensors"))
    whole = shards and len(shards) == int(shards[0].stem.rpartition("-")[2])
    wanted = [*files, *[f"{WEIGHTS}.index.json" if whole else WEIGHTS] * weights]
    return next((file for file in wanted if not (folder / file).is_file()), None)


def download_error(name: str, error: Exception) -> ModelError:
    if is_disk_full(error):
        return ModelError(f"The model {name} could not be downloaded: the disk is full.")
    return ModelError(
        f"The model {name} could not be downloaded: check its name and the connection to huggingface.co."
    )


def out_of_memory(error: Exception) -> bool:
    """CUDA, MPS, the processor's allocator and a mapped file each say it in their own words."""
    words = re.search(r"out of memory|allocate memory|not enough memory|bad_alloc", str(error), re.IGNORECASE)
    return bool(words) or isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"


@contextlib.contextmanager
def reporting_damage(name: str, folder: Path) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except Exception as error:
        if out_of_memory(error):
            raise ModelError(f"There is not enough memory to load {name}.") from None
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
