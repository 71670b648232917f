"""Where the project's files live, and how to write one so that no reader ever sees half of it."""

import contextlib
import errno
import os
import re
import secrets
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

DRAFT_SUFFIX = ".cache-part"
ABANDONED_SECONDS = 3600
DISK_FULL_CODES = (errno.ENOSPC, errno.EDQUOT)
WINDOWS_DISK_FULL_CODES = (39, 112)


def assets_dir() -> Path:
    """`assets/`: inside the package when installed from a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / "assets" if (package / "assets").is_dir() else package.parent / "assets"


def cache_dir() -> Path:
    """The root of everything that can be made again. `DDM_VTG_CACHE` moves it."""
    return Path(os.environ.get("DDM_VTG_CACHE") or user_cache_path("ddm-vtg"))


def data_dir() -> Path:
    """The root of what cannot be made again, such as a library's marks. `DDM_VTG_DATA` moves it."""
    # On Windows the cache lies inside the local data folder, so this is the roaming one.
    return Path(os.environ.get("DDM_VTG_DATA") or user_data_path("ddm-vtg", roaming=True))


@contextlib.contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A file to fill, which then replaces `path` in one step. Drafts of killed writers are cleared away."""
    for old in path.parent.glob(f"*{DRAFT_SUFFIX}"):
        with contextlib.suppress(OSError):
            if time.time() - old.stat().st_mtime > ABANDONED_SECONDS:
                old.unlink()
    draft = path.absolute().parent / f".{secrets.token_hex(8)}{DRAFT_SUFFIX}"
    draft.touch()
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, *parts: bytes) -> None:
    """Replace `path` in one step, making its folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with drafted(path) as draft, draft.open("wb") as file:
        file.writelines(parts)


def is_disk_full(error: BaseException | None) -> bool:
    """Whether a full disk caused it.

    A library that is written in Rust, such as the Hub's Xet, gives the system's code only in its message.
    """
    rust_codes = WINDOWS_DISK_FULL_CODES if sys.platform == "win32" else DISK_FULL_CODES
    while error is not None:
        if isinstance(error, OSError) and error.errno in DISK_FULL_CODES:
            return True
        if isinstance(error, OSError | RuntimeError):
            stated = re.findall(r"(?:os error|Os \{ code:) (\d+)", str(error))
            if any(int(code) in rust_codes for code in stated):
                return True
        error = error.__cause__
    return False


def cause_of(error: OSError) -> str:
    """What went wrong, to end a sentence with."""
    return "the disk is full" if is_disk_full(error) else str(error.strerror or error).lower()
