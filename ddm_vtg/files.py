"""Write a file so that no reader ever sees half of it."""

import contextlib
import secrets
import time
from pathlib import Path

DRAFT_SUFFIX = ".cache-part"
ABANDONED_SECONDS = 3600


def write_whole(path: Path, *parts: bytes) -> None:
    """Replace `path` in one step, and clear away the drafts of writers that were killed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for old in path.parent.glob(f"*{DRAFT_SUFFIX}"):
        with contextlib.suppress(OSError):
            if time.time() - old.stat().st_mtime > ABANDONED_SECONDS:
                old.unlink()
    draft = path.with_name(f"{secrets.token_hex(8)}{DRAFT_SUFFIX}")
    try:
        with draft.open("wb") as file:
            file.writelines(parts)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
