"""`--library`: a folder whose videos every visitor sees. They are read where they lie, and never changed."""

import contextlib
import hashlib
import json
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from weakref import WeakKeyDictionary

from ddm_vtg.errors import VideoError
from ddm_vtg.files import cache_dir, write_whole
from ddm_vtg.index import IndexCache, list_videos
from ddm_vtg.video import sha256_of, stamp_of

from ..server.services import Services
from ..server.state import Upload
from ..server.videos import Video
from .marks import MarkBook
from .shelf import Shelf

FORMAT_VERSION = 1
LOOK_EVERY, LOOKING_SHARE = 3.0, 0.02  # Seconds between two looks at the folder, and the most of the time.
PREFIX = "library/"


class KnownFiles(IndexCache):
    """It remembers each file's checksum, so that a start does not read every video, and drops no index."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "indexes", max_bytes=10**15)
        self._path, self._lock = folder / "files.json", threading.Lock()
        self._known: dict[str, list[object]] = {}
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads(self._path.read_bytes())
            self._known = dict(stored["files"]) if stored["version"] <= FORMAT_VERSION else {}

    def knows(self, file: Path) -> bool:
        return self._known.get(str(file), [])[:2] == list(stamp_of(file))

    def content(self, file: Path) -> str:
        if not self.knows(file):
            entry = [*stamp_of(file), sha256_of(file)]
            with self._lock, contextlib.suppress(OSError):
                self._known[str(file)] = entry
                write_whole(
                    self._path, json.dumps({"version": FORMAT_VERSION, "files": self._known}).encode()
                )
        return str(self._known[str(file)][2])


class Library(Shelf):
    def __init__(self, folder: Path, host: Services) -> None:
        super().__init__(lambda: lambda: None)
        self.folder, self._host = folder, host
        self.kept = cache_dir().absolute() / "libraries" / _digest(folder)
        """All that is made from it, and its marks."""
        self.kept.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.book, self._cache = MarkBook(self.kept / "marks.json"), KnownFiles(self.kept)
        self.left_out: dict[str, str] = {}
        self.problem = ""
        self.first: Video | None = None
        """The one that somebody is waiting for."""
        self.watchers: WeakKeyDictionary[object, Callable[[object], None]] = WeakKeyDictionary()
        self.look(begin=False)
        for made in self.kept.glob("made/*") if self.videos else ():  # Of files that went between two runs.
            if PREFIX + made.name not in self.videos:
                host.rubbish.delete(made)

    def look(self, begin: bool = True) -> None:
        """Notice new, changed and removed files."""
        own = (self.kept, self._host.settings.folder)
        try:
            listing, problem = list_videos(self.folder, False, self._cache.content), ""
            left_out = listing.left_out
            files = {
                PREFIX + _digest(f"{name} {stamp_of(path)}"): (name, path)
                for name, path in listing.videos.items()
                if not any(map(path.is_relative_to, own))
            }
        except VideoError as error:
            files, left_out, problem = {}, {}, str(error)
        old = self.videos
        if (files.keys(), left_out, problem) == (old.keys(), self.left_out, self.problem):
            return
        self.videos = {file: old.get(file) or self._video(file, *files[file]) for file in files}
        self.left_out, self.problem = left_out, problem
        for video in (old[file] for file in old.keys() - files.keys()):
            video.abandon()
            self._host.rubbish.delete(video.files.folder)
        if begin:
            self.changed()

    def watch_for_ever(self) -> None:
        while True:
            began = time.monotonic()
            with contextlib.suppress(OSError):
                self.look()
            time.sleep(max(LOOK_EVERY, (time.monotonic() - began) / LOOKING_SHARE))

    def changed(self) -> None:
        """It takes each visit's lock, so its caller must hold none."""
        self.advance(self.first)
        for watcher, tell in self.watchers.copy().items():
            tell(watcher)

    def _video(self, file: str, name: str, path: Path) -> Video:
        (folder := self.kept / "made" / file.removeprefix(PREFIX)).mkdir(parents=True, exist_ok=True)
        for cut in (each for each in folder.iterdir() if each.is_dir()):  # An earlier run's.
            self._host.rubbish.delete(cut)
        upload = Upload(file, name.encode(errors="replace").decode(), shared=True)
        video = Video(upload, path, self._host, self._cache, self.changed, folder)
        video.stored = self._cache.knows(path)
        return video


def _digest(text: str | Path) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]
