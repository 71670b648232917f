"""A visit's files. Each is in a folder whose name cannot be guessed."""

import contextlib
import logging
import secrets
import shutil
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path

FILES_KEPT = 8  # Of each kind, for one visit. A ninth cut deletes the first.


class Bin:
    """Deletes folders. Windows refuses while a file is being served, so what is left is tried again."""

    def __init__(self) -> None:
        self._left: set[Path] = set()

    def delete(self, folder: Path) -> None:
        for _ in range(2):  # Work that was just cancelled may still be tidying up inside it.
            shutil.rmtree(folder, ignore_errors=True)
        if folder.exists() and folder not in self._left:
            logging.getLogger("ddm_vtg.app").warning("%s is not deleted yet: it may be in use.", folder)
            self._left.add(folder)

    def try_again(self) -> None:
        for folder in list(self._left):
            self.delete(folder)
            if not folder.exists():
                self._left.discard(folder)


class Files:
    def __init__(self, folder: Path, rubbish: Bin) -> None:
        self.folder, self._rubbish = folder, rubbish
        self._kept: defaultdict[str, deque[Path]] = defaultdict(deque)

    @contextlib.contextmanager
    def new(self, kind: str, name: str) -> Iterator[Path]:
        """A path to fill. Only a file that was made takes the place of an older one."""
        folder = self.folder / secrets.token_hex(16)
        folder.mkdir()  # It fails once the video, and so its folder, is gone.
        try:
            yield folder / name
        except BaseException:
            self._rubbish.delete(folder)
            raise
        self._kept[kind].append(folder)
        if len(self._kept[kind]) > FILES_KEPT:
            self._rubbish.delete(self._kept[kind].popleft())
