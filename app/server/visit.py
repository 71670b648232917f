"""One open page, or one video of the API: its state, its videos, and the work that they call for."""

import contextlib
import filecmp
import os
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ddm_vtg.errors import DDMError, VideoError
from ddm_vtg.index import VideoIndex
from ddm_vtg.lab import OWN, SAMPLE
from ddm_vtg.speech import SUBTITLE_SUFFIXES

from ..shelves.library import Library
from ..shelves.marks import VisitMarks
from ..shelves.shelf import Shelf, distinct_names
from .folders import Files, OwnCache, link_or_copy
from .services import Services
from .state import State, Tray, Upload
from .tokens import Link
from .videos import Video
from .work import Work

NO_VIDEO = "There is no video yet: upload one, or try the sample."
EXPIRED = "This page was not used for a while, so what you left on it has been deleted: start again."
UNDO_STEPS = 50
SAME_CLICK = 100  # Milliseconds. An example's button sends its query and opens the sample.


class Visit:
    """Every change goes through `update`, which saves the state and brings the work into line with it."""

    def __init__(
        self, host: Services, name: str, expired: bool = False, library: Library | None = None
    ) -> None:
        self.host, self.expired, self.library = host, expired, library
        self.page = True
        """False for a video of the API, which has no page to work for."""
        self.folder = host.settings.files / name
        self.private = host.settings.visits / name
        """Its state, its marks and its indexes."""
        self.files = Files(self.folder, host.rubbish)
        """What is made from none of the visitor's own videos, or from several."""
        self._files_by_video: dict[Video, Files] = {}
        self.memo: dict[object, VideoIndex] = {}
        self.lock = threading.RLock()
        self.state = State()
        self.shelf = Shelf(host.admit)
        self.video: Video | None = None
        """The one that is open."""
        self.marks = VisitMarks(self.private, library, name, lambda: self.videos.values())
        self.opening = 0
        """How many uploads are being checked."""
        self.work = Work(host.decoders, host.heavy_turn, self.changed)
        self.notices: dict[str, tuple[str, float]] = {}
        """Why the latest request was refused, and its stamp, by the place where it is said."""
        self.stamps: dict[str, float] = {}
        """When the visitor made the latest request of each kind, by the browser's clock."""
        self.reported: dict[int, object] = {}
        """What each control held when it was last sent, by its id."""
        self.first_row = 0
        """How far the list of videos is scrolled."""
        self.shows_details = False
        """Whether the panel under the answer has been opened. Its chart is made only then."""
        self.earlier_trays: deque[Tray] = deque(maxlen=UNDO_STEPS)
        self.version = secrets.token_hex(4)
        """Changes whenever the page would be drawn differently."""
        self.used = time.monotonic()
        self._restored = False

    def restore(self) -> None:
        """Take up what an earlier run of the server left."""
        with self.lock:
            if self._restored:
                return
            self._restored, self.state = True, State.load(self.private / "state.json") or State()
            for upload in self.state.videos:
                if (self.folder / upload.file).is_file():
                    self.shelf.put(self._video(upload))
            self.marks.restore()
            if self.library is not None:
                self.library.watchers[self] = self.changed
            if (last := self.state.video) is not None:
                if (video := self.video_of(last)) is not None:
                    self._follow(video)
                elif not self.videos:  # A library's disk may only be unplugged, so its picks stay.
                    self.state, self.expired = State(tray=self._tray_without_uploads()), not last.shared
            self.changed()

    @property
    def videos(self) -> dict[str, Video]:
        return self.shelf.videos | (self.library.videos if self.library else {})

    @property
    def searched(self) -> list[Video]:
        """All the videos, or those of the library's subfolder that the visitor has chosen."""
        return [video for video in self.videos.values() if self._is_searched(video)]

    def video_of(self, upload: Upload) -> Video | None:
        """It is found under its new name too, if it is a library's and has been renamed."""
        if upload.shared:
            return self.library.video_of(upload) if self.library else None
        return self.shelf.videos.get(upload.file)

    def video_with_id(self, file: object) -> Video:
        if (video := self.videos.get(str(file))) is None:
            raise VideoError("That video is no longer here.")
        return video

    @property
    def several(self) -> bool:
        return len(self.videos) > 1

    @property
    def names(self) -> dict[Video, str]:
        """What the visitor is shown for each video. No two uploads have the same."""
        return distinct_names(self.videos.values())

    def files_for(self, video: Video) -> Files:
        """The place for what this visitor has made from a video. No other visitor's files are there."""
        if video.upload.shared:
            self.folder.mkdir(exist_ok=True)
            return self.files
        return self._files_by_video.setdefault(video, Files(video.folder, self.host.rubbish))

    def touch(self) -> None:
        self.used = time.monotonic()
        for folder in (self.folder, self.private):
            with contextlib.suppress(OSError):
                os.utime(folder)

    def is_newest(self, kind: str, stamp: float) -> bool:
        """Requests may arrive out of order, and the one that was made last wins."""
        with self.lock:
            self.stamps[kind] = max(stamp, self.stamps.get(kind, stamp))
            return self.stamps[kind] == stamp

    def update(self, **changes: Any) -> None:
        with self.lock:
            self.state = replace(self.state, **changes)
            with contextlib.suppress(
                OSError
            ):  # With a full disk, the visit still lasts as long as the server.
                self.state.save(self.private / "state.json")
                self.folder.mkdir(exist_ok=True)
            self.changed()

    def changed(self) -> None:
        with self.lock:
            if self.video is None or self.video_of(self.video.upload) is not self.video:
                self._open_another()
            self.shelf.advance([self.video] if self.video else [], self.state.paused)
            with self.work.planning():
                for plan in self.host.planners if self.page else ():
                    plan(self)
            self.version = secrets.token_hex(4)

    @property
    def busy(self) -> bool:
        return self.work.busy or self.opening > 0 or self.shelf.busy

    def link(self, path: Path | None) -> Link | None:
        return None if path is None else self.host.links.to(path)

    def need_video(self) -> Video:
        if self.video is None:
            raise VideoError(EXPIRED if self.expired else NO_VIDEO)
        return self.video

    def open(self, source: Path, stamp: float = 0, cache: Path | None = None, show: bool = True) -> Video:
        """Check a copy of a file, and only then add it. It takes the place of the sample."""
        suffix = source.suffix.lower()
        if not suffix[1:].isalnum() or suffix in SUBTITLE_SUFFIXES:
            suffix = ""
        upload = Upload(f"{secrets.token_hex(16)}/video{suffix}", source.name, source == SAMPLE)
        path = self.folder / upload.file
        with contextlib.ExitStack() as undo:
            undo.callback(self.host.rubbish.delete, path.parent)
            path.parent.mkdir(parents=True)
            link_or_copy(source, path)
            release = undo.callback(self.host.admit()) if show else None
            with self._opening():
                (video := self._video(upload, cache)).check()
            with self.lock:
                own = [each for each in self.shelf.videos.values() if not each.upload.bundled]
                twin = next((each for each in own if filecmp.cmp(each.path, path, shallow=False)), None)
                newest = self.is_newest("video", stamp)
                if self.stamps.get("removed", 0) > stamp > 0 or (upload.bundled and (own or not newest)):
                    return video
                if twin is None:
                    if len(own) >= (most := self.host.settings.max_videos):
                        raise VideoError(f"A visit holds at most {most} videos: remove one to add another.")
                    undo.pop_all()
                    self._add(video, stamp, release, show and newest)
                elif show and newest:
                    self.show(twin)
        return twin or video

    def show(self, video: Video) -> None:
        """Open one of the videos. What was asked is asked of it."""
        with self.lock:
            changes = {} if video is self.video else self._turned_to(video)
            question, self.video = changes.get("question", self.state.question), video
            self._bring_forward(video)
            self.update(**changes | {"question": question and replace(question, opened=True)})

    def keep_to(self, subfolder: str) -> None:
        """List and search only that part of the library. The best video there then opens."""
        with self.lock:
            self.state = replace(self.state, subfolder=subfolder)
            if self.video is None or not self._is_searched(self.video):
                self.video = None
                self._open_another()
            question = self.state.question
            self.update(question=question and replace(question, opened=False))

    def resume(self) -> None:
        with self.lock:
            video = self.need_video()
            video.problem = ""
            self._bring_forward(video)
            self.update(paused=False)

    def pause(self) -> None:
        with self.lock:
            self.need_video()
            for video in self.shelf.videos.values():
                video.stop()
            self.update(paused=True)

    def remove(self) -> None:
        """Stop all work, and delete the visit's own videos and all that was asked or made of them."""
        with self.lock:
            old, self.shelf.videos, self.video, self.expired = self.shelf.videos, {}, None, False
            kept, self.notices, self.stamps["removed"] = self.state, {}, self.stamps.get("video", 0)
            tray = self._tray_without_uploads()
            self.state = State(level=kept.level, strictness=kept.strictness, looks_closer=kept.looks_closer)
            self.earlier_trays.clear()
            self.memo.clear()
            self.reported.clear()
            self.changed()
            for video in old.values():
                self._delete(video)
            for folder in (self.folder, self.private):
                self.host.rubbish.delete(folder)
            self.marks.own.refresh()
            if tray.picks and self.library is not None:
                self.update(tray=tray)

    def end(self) -> None:
        """Remove everything, and take no more part in the library."""
        with self.lock:
            library, self.library = self.library, None
            self.remove()
        if library is not None:
            library.watchers.pop(self, None)
            library.want(self, None)

    def remove_one(self, video: Video) -> None:
        with self.lock:
            if len(self.videos) == 1:
                return self.remove()
            self.shelf.take(video)
            picks = tuple(pick for pick in self.state.tray.picks if pick.video.file != video.upload.file)
            self.earlier_trays.clear()
            self.update(videos=self._uploads(), tray=replace(self.state.tray, picks=picks, save=""))
            self._delete(video)

    def _delete(self, video: Video) -> None:
        video.abandon()
        self._files_by_video.pop(video, None)
        with contextlib.suppress(DDMError):  # They go with the visit at the latest.
            self.marks.own.change(lambda marks: marks.without_video(video.content))
        self.host.rubbish.delete(video.folder)

    @contextlib.contextmanager
    def _opening(self) -> Iterator[None]:
        with self.lock:
            self.opening += 1
            self.changed()
        try:
            yield
        finally:
            with self.lock:
                self.opening -= 1
                self.changed()

    def _video(self, upload: Upload, folder: Path | None = None) -> Video:
        cache = self.host.kept if upload.bundled else OwnCache(folder or self.private / "indexes")
        path = self.folder / upload.file
        return Video(upload, path, self.host, cache, self.changed, path.parent)

    def _uploads(self) -> tuple[Upload, ...]:
        return tuple(video.upload for video in self.shelf.videos.values())

    def _bring_forward(self, video: Video) -> None:
        video.convert()
        if self.library is not None:
            self.library.want(self, video if video.upload.shared else None)

    def _is_searched(self, video: Video) -> bool:
        subfolder = self.state.subfolder
        return not subfolder or (video.upload.shared and video.upload.name.startswith(f"{subfolder}/"))

    def _tray_without_uploads(self) -> Tray:
        return Tray(tuple(pick for pick in self.state.tray.picks if pick.video.shared))

    def _follow(self, video: Video) -> None:
        """It is the video that was open, so nothing that was asked of it changes."""
        self.video, self.state = video, replace(self.state, video=video.upload)
        self._bring_forward(video)

    def _open_another(self) -> None:
        """The open video has gone, or has only been renamed."""
        if self.video is not None and (renamed := self.video_of(self.video.upload)) is not None:
            self._follow(renamed)
            return
        self.video = next(iter(self.searched or self.videos.values()), None)
        if self.video is not None:
            self.state = replace(self.state, **self._turned_to(self.video))
            self._bring_forward(self.video)

    def _turned_to(self, video: Video) -> dict[str, Any]:
        """The changes to the state, when another video is opened."""
        state, question = self.state, self.state.question
        return {
            "video": video.upload,
            "question": question
            and replace(question, chosen=None, clip=None, save="", verify=False, trim=None),
            "subfolder": state.subfolder if self._is_searched(video) else "",
            "reel": None,
            "transcript": False,
            "tracks": (),
            "controls": tuple(replace(setup, video=OWN) for setup in state.controls),
            "comparison": None,
        }

    def _add(self, video: Video, stamp: float, release: Callable[[], None] | None, show: bool) -> None:
        """The sample goes, unless the piece uses it. So does what was asked of it before this was chosen."""
        state, sample = self.state, next((x for x in self.shelf.videos.values() if x.upload.bundled), None)
        if sample is not None and any(pick.video == sample.upload for pick in state.tray.picks):
            sample = None

        def kept(kind: str, request: Any) -> Any:
            return request if sample is None or self.stamps.get(kind, 0) > stamp - SAME_CLICK > 0 else None

        if sample is not None:
            self.shelf.take(sample)
            self._delete(sample)
        self.shelf.put(video)
        if release is not None:
            video.start(release)
        changes: dict[str, Any] = {"videos": self._uploads(), "paused": False}
        if show or self.video in (None, sample):
            self.state = replace(state, question=kept("question", state.question))
            changes |= self._turned_to(video) | {"chapters": kept("chapters", state.chapters)}
            if (question := changes["question"]) and len(self.videos) > 1:  # The new one stays open.
                changes["question"] = replace(question, opened=True)
            self.video, self.expired, self.notices = video, False, {}
        self.update(**changes)
