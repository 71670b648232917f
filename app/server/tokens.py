"""Files as requests know them: by a token that the server gave out, and never by a path.

Gradio passes a file round as a path inside its own folder, so a token is spelt like one. Nothing lies there.
A token is looked up whole, so no other spelling of it means anything.
"""

import contextlib
import hmac
import secrets
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ddm_vtg.errors import VideoError

from .folders import Bin, link_or_copy

FRESH_SECONDS = 600  # How long an upload waits to be claimed.
NOT_AN_UPLOAD = "file must be an upload: choose one, or in the Python client pass handle_file(path)."
GONE = "The upload is no longer on the server: send the file again."


class Uploads:
    """Each can be claimed once, while it is fresh, by whoever was given its token."""

    def __init__(self, folder: Path, rubbish: Bin) -> None:
        self.folder, self._rubbish = folder, rubbish
        self._given: dict[str, float] = {}
        """When each token was given out."""
        self._waiting: dict[str, Path] = {}
        self._lock = threading.Lock()

    def keep(self, received: Path) -> str:
        """The token of a copy of what Gradio received."""
        own = self.folder / secrets.token_hex(16) / received.name
        own.parent.mkdir()
        link_or_copy(received, own)
        token = str(self.folder / secrets.token_hex(16) / received.name)
        with self._lock:
            self._given[token], self._waiting[token] = time.monotonic(), own
        return token

    def was_given(self, token: object) -> bool:
        return isinstance(token, str) and token in self._given

    @contextlib.contextmanager
    def claim(self, file: object) -> Iterator[Path]:
        """The upload that a request's `file` stands for. It is deleted after the block."""
        if not isinstance(file, dict) or not isinstance(token := file.get("path"), str):
            raise VideoError(NOT_AN_UPLOAD)
        self.sweep()
        with self._lock:
            path = self._waiting.pop(token, None)
        if path is None or not path.is_file():
            raise VideoError(GONE)
        try:
            yield path
        finally:
            self._rubbish.delete(path.parent)

    def sweep(self) -> None:
        """A stale token is remembered for a while longer, so that its holder can be told."""
        with self._lock:
            for token, given in list(self._given.items()):
                age = time.monotonic() - given
                if age > FRESH_SECONDS and (path := self._waiting.pop(token, None)):
                    self._rubbish.delete(path.parent)
                if age > 10 * FRESH_SECONDS:
                    del self._given[token]


class Link(NamedTuple):
    token: str
    name: str


class Links:
    """The only files that are served. No link can be worked out from another."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._secret = folder, secrets.token_bytes(32)
        self._files: dict[str, Path] = {}

    def to(self, path: Path) -> Link:
        """The same link each time, until the server is restarted."""
        digest = hmac.digest(self._secret, bytes(path), "sha256").hex()[:40]
        name = path.name.encode(errors="replace").decode()
        self._files[token := (self._folder / digest / name).as_posix()] = path
        return Link(token, name)

    def file(self, token: str) -> Path | None:
        path = self._files.get(token)
        return path if path is not None and path.is_file() else None

    def sweep(self) -> None:
        for token, path in list(self._files.items()):
            if not path.exists():
                del self._files[token]
