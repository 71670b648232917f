"""`--library`: folders whose videos every visitor sees. They are read where they lie, and never changed."""

import contextlib
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

from ddm_vtg.errors import VideoError
from ddm_vtg.index import VideoIndex

from ..server.services import Services
from ..server.state import Upload
from ..server.videos import Video
from .book import MarkBook
from .earlier import bring_indexes_over
from .folder import PREFIX, Listed, folders_of
from .known_files import libraries_dir
from .shelf import Shelf

LOOK_EVERY, LOOKING_SHARE = 3.0, 0.02  # Seconds between two looks at the folder, and the most of the time.
MARKS_EVERY = 1.0  # Seconds between two looks for the marks that another server has made.
TELL_EVERY = 0.25  # Seconds. Pages hear of the reading no more often, however quickly it goes.


class Library(Shelf):
    def __init__(self, paths: Sequence[Path], host: Services, book: MarkBook) -> None:
        super().__init__(lambda: lambda: None)
        self.folders, self.book, self._host = folders_of(paths), book, host
        bring_indexes_over(self.folders[0].cache.folder)
        self.problems: list[str] = []
        self.paused = False
        """Whether the reading has been paused, for everyone. The API's requests are still served."""
        self.subfolders: list[str] = []
        """Every one that holds a video, at any depth."""
        self.watchers: dict[Hashable, Callable[[], None]] = {}
        """Each visit, and what to call when the videos or the marks change."""
        self._listed: dict[str, Video] = {}
        """Those that turned out to be no videos are here too."""
        self._not_listed: dict[str, str] = {}
        self._by_identity: dict[str, Video] = {}
        self._wanted: dict[Hashable, Video] = {}
        """The video that each visit has open, or that a request waits for. The latest to ask is last."""
        self._awaited: dict[Hashable, Video] = {}
        """Those of the requests, which need the whole index."""
        self._listing, self._telling = threading.Lock(), threading.Lock()
        book.refresh()
        self.look(begin=False)
        for folder in self.folders:
            made = list(folder.kept.glob("made/*"))
            gone = [each for each in made if PREFIX + each.name not in self.videos]
            if len(gone) < len(made):  # If all its files have gone, its disk may only be unplugged.
                for each in gone:
                    host.rubbish.delete(each)

    @property
    def left_out(self) -> dict[str, str]:
        """Why each file is, to end a sentence with."""
        refused = (video for video in self._listed.values() if video.is_refused)
        causes = {video.upload.name: video.problem[0].lower() + video.problem[1:-1] for video in refused}
        return causes | self._not_listed

    @property
    def has_refused(self) -> bool:
        return len(self._listed) > len(self.videos)

    def video_of(self, upload: Upload) -> Video | None:
        """A file that has been renamed, or moved on its disk, is found too."""
        if upload.file in self._listed:
            return self.videos.get(upload.file)
        return self._by_identity.get(upload.identity)

    def look(self, begin: bool = True) -> None:
        """Notice new, changed and removed files, and subtitles too."""
        files: dict[str, Listed] = {}
        left_out: dict[str, str] = {}
        problems = []
        for folder in self.folders:
            try:
                videos, others = folder.look(never=(libraries_dir(), self._host.settings.folder))
            except VideoError as error:
                problems.append(str(error))
                continue
            left_out |= others
            for each in videos:
                if (first := files.setdefault(each.upload.file, each)) is not each:
                    left_out[each.upload.name] = f"it is a copy of {first.upload.name}"
        old = self._listed
        before = {file: video.subtitles_seen for file, video in old.items()}, self._not_listed, self.problems
        if before == ({file: each.subtitles for file, each in files.items()}, left_out, problems):
            return
        self._listed = {file: old.get(file) or self._video(each) for file, each in files.items()}
        for file, each in files.items():
            self._listed[file].subtitles_seen = each.subtitles
        self._not_listed, self.problems = left_out, problems
        self._offer()
        self.pace.forget()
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

    def pause(self, paused: bool) -> None:
        self.paused = paused
        self.pace.forget()
        self._video_changed()

    def try_again(self) -> None:
        """The files that could not be opened. Their disk may only have been asleep."""
        for video in self._listed.values():
            if video.is_refused:
                video.problem, video.is_refused = "", False
        self._offer()
        self._video_changed()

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
                self._awaited[request] = video
                self.want(request, video)
            while not video.ended:
                time.sleep(0.05)
        finally:
            self._wanted.pop(request, None)
            self._awaited.pop(request, None)
        try:
            return video.whole()
        except VideoError as error:
            raise VideoError(f"{video.upload.name}: {error}") from None

    def _offer(self) -> None:
        with self._listing:
            videos = {file: video for file, video in self._listed.items() if not video.is_refused}
            paths = {video.upload.name.rpartition("/")[0] for video in videos.values()} - {""}
            parts = [path.split("/") for path in paths]
            self.subfolders = sorted({"/".join(each[: n + 1]) for each in parts for n in range(len(each))})
            self._by_identity = {video.upload.identity: video for video in videos.values()}
            self.videos = videos

    def _video_changed(self) -> None:
        """The visits are told a little later, and once for all that has happened by then."""
        if any(video.is_refused for video in self.videos.values()):
            self._offer()
        self._advance()
        if self._telling.acquire(blocking=False):
            threading.Thread(target=self._tell_soon, daemon=True).start()

    def _tell_soon(self) -> None:
        time.sleep(TELL_EVERY)
        self._telling.release()
        self.changed()

    def _advance(self) -> None:
        wanted = list(dict.fromkeys(reversed(self._wanted.copy().values())))
        self.advance(wanted, self.paused, awaited=list(self._awaited.copy().values()))

    def _video(self, listed: Listed) -> Video:
        upload, cache = listed.upload, listed.folder.cache
        (folder := listed.folder.made_from(upload)).mkdir(parents=True, exist_ok=True)
        for cut in (each for each in folder.iterdir() if each.is_dir()):  # An earlier release kept cuts here.
            self._host.rubbish.delete(cut)
        video = Video(upload, listed.path, self._host, cache, self._video_changed, folder)
        video.stored = cache.knows(listed.path)
        return video
