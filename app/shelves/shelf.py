"""Videos that are indexed in turn."""

import threading
from collections.abc import Callable

from ddm_vtg.errors import DDMError

from ..server.videos import Video


class Shelf:
    def __init__(self, admit: Callable[[], Callable[[], None]]) -> None:
        """`admit` gives a place among the videos that the host is indexing."""
        self.videos: dict[str, Video] = {}
        """By `Upload.file`. It is replaced and never changed, so it can be read without a lock."""
        self._admit, self._lock = admit, threading.Lock()

    def put(self, video: Video) -> None:
        self.videos = self.videos | {video.upload.file: video}

    def take(self, video: Video) -> None:
        self.videos = {file: each for file, each in self.videos.items() if each is not video}

    @property
    def busy(self) -> bool:
        return any(video.indexing or video.converting for video in self.videos.values())

    def advance(self, first: Video | None = None, paused: bool = False) -> None:
        """One is read at a time, and `first` before the others. While `paused`, each is only opened."""
        with self._lock:
            videos = list(self.videos.values())
            waiting = [video for video in videos if video.waiting and not (paused and video.starts)]
            reading = [video for video in videos if video.indexing]
            if first is not None and first in waiting and len(reading) < 2:
                waiting = [first]
            elif reading:
                waiting = []
            if first is not None and first in videos and (first.indexing or first.waiting):
                for video in (video for video in reading if video is not first):
                    video.stop()
            if waiting:
                video = max(waiting, key=lambda video: video.stored)
                try:
                    video.start(self._admit(), paused)
                except DDMError as error:  # The others are tried again at the next change.
                    video.problem = str(error) * (video is first)
