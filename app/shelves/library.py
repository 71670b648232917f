"""`--library`: a folder whose videos every visitor sees. They are read where they lie, and never changed."""

import contextlib
import hashlib
import os
import threading
import time
from collections.abc import Callable, Hashable
from pathlib import Path

from ddm_vtg.errors import VideoError
from ddm_vtg.index import VideoIndex, list_videos
from ddm_vtg.video import stamp_of

from ..server.services import Services
from ..server.state import Upload
from ..server.videos import Video
from .book import MarkBook
from .earlier import bring_indexes_over
from .known_files import KnownFiles, libraries_dir
from .shelf import Shelf

LOOK_EVERY, LOOKING_SHARE = 3.0, 0.02  # Seconds between two looks at the folder, and the most of the time.
MARKS_EVERY = 1.0  # Seconds between two looks for the marks that another server has made.
PREFIX = "library/"


class Library(Shelf):
    def __init__(self, folder: Path, host: Services, book: MarkBook) -> None:
        super().__init__(lambda: lambda: None)
        self.folder, self.book, self._host = folder, book, host
        self.kept = libraries_dir() / _digest(folder)
        """Its previews, and its files' checksums."""
        for own in (libraries_dir(), self.kept):
            own.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._cache = KnownFiles(self.kept)
        bring_indexes_over(self._cache.folder)
        self.left_out: dict[str, str] = {}
        self.problem = ""
        self.watchers: dict[Hashable, Callable[[], None]] = {}
        """Each visit, and what to call when the videos or the marks change."""
        self._wanted: dict[Hashable, Video] = {}
        """The video that each visit or request is waiting for. The latest to ask is last."""
        book.refresh()
        self.look(begin=False)
        for made in self.kept.glob("made/*") if self.videos else ():  # Of files that went between two runs.
            if PREFIX + made.name not in self.videos:
                host.rubbish.delete(made)

    def look(self, begin: bool = True) -> None:
        """Notice new, changed and removed files."""
        own = (libraries_dir(), self._host.settings.folder)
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
            self._host.rubbish.delete(video.folder)
        if begin:
            self.changed()

    def watch_for_ever(self) -> None:
        while True:
            began = time.monotonic()
            with contextlib.suppress(OSError):
                self.look()
            time.sleep(max(LOOK_EVERY, (time.monotonic() - began) / LOOKING_SHARE))

    def watch_marks_for_ever(self) -> None:
        while True:
            time.sleep(MARKS_EVERY)
            self.refresh_marks()

    def refresh_marks(self) -> None:
        """Notice what another server has marked."""
        if self.book.refresh():
            self.marks_changed()

    def marks_changed(self) -> None:
        """The visits are told from another thread, as whoever made the mark holds their own visit's lock."""
        threading.Thread(target=self.changed, daemon=True).start()

    def changed(self) -> None:
        """It takes each visit's lock, so its caller must hold none."""
        self._advance()
        for tell in self.watchers.copy().values():
            tell()

    def want(self, who: Hashable, video: Video | None) -> None:
        """Read `video` ahead of the others, for as long as `who` does not want another, or None."""
        self._wanted.pop(who, None)
        if video is not None:
            self._wanted[who] = video
        self._advance()

    def read(self, video: Video) -> VideoIndex:
        """Its whole index, after any wait. Others may have their turn meanwhile, and it then goes on."""
        request = object()
        try:
            if not video.ended:
                self.want(request, video)
            while not video.ended:
                time.sleep(0.05)
        finally:
            self._wanted.pop(request, None)
        try:
            return video.whole()
        except VideoError as error:
            raise VideoError(f"{video.upload.name}: {error}") from None

    def _advance(self) -> None:
        self.advance(list(dict.fromkeys(reversed(self._wanted.copy().values()))))

    def _video(self, file: str, name: str, path: Path) -> Video:
        (folder := self.kept / "made" / file.removeprefix(PREFIX)).mkdir(parents=True, exist_ok=True)
        for cut in (each for each in folder.iterdir() if each.is_dir()):  # An earlier release kept cuts here.
            self._host.rubbish.delete(cut)
        upload = Upload(file, name.encode(errors="replace").decode(), shared=True)
        video = Video(upload, path, self._host, self._cache, self.changed, folder)
        video.stored = self._cache.knows(path)
        return video


def _digest(text: str | Path) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]
