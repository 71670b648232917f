"""Videos that are indexed in turn."""

import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePosixPath

from ddm_vtg.errors import DDMError

from ..server.videos import Video

MOST_AT_ONCE = 4  # Each holds one of the host's decoders for as long as it is read.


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

    def advance(self, wanted: Sequence[Video] = (), paused: bool = False) -> None:
        """Read the videos that someone is waiting for, and then the others, one at a time.

        `wanted` has the most urgent first. While `paused`, each video is only opened.
        """
        with self._lock:
            videos = list(self.videos.values())
            waiting = [video for video in videos if video.waiting and not (paused and video.starts)]
            reading = [video for video in videos if video.indexing]
            urgent = [video for video in wanted if video in waiting or video in reading][:MOST_AT_ONCE]
            if urgent:
                for video in reading:
                    if video not in urgent:
                        video.stop()
                # One may still be ending its last chunk. If more are, the next change starts the rest.
                room = max(len(urgent) + 1 - len(reading), 0)
                starting = [video for video in urgent if video in waiting][:room]
            elif waiting and not reading:
                starting = [max(waiting, key=lambda video: video.stored)]
            else:
                starting = []
            for video in starting:
                try:
                    video.start(self._admit(), paused)
                except DDMError as error:  # The others are tried again at the next change.
                    if video in urgent:
                        video.problem = str(error)


def distinct_names(videos: Iterable[Video]) -> dict[Video, str]:
    """An upload whose name is taken gets a number, as in "CLIP0001 (2).mov". A library's files keep theirs.

    Names that differ only in their case or their suffix count as one, as they do in a table of annotations.
    """

    def key(name: str) -> str:
        return name.removesuffix(PurePosixPath(name).suffix).casefold()

    names = {video: video.upload.name for video in videos}
    if not (uploads := [video for video in names if not video.upload.shared]):
        return names
    taken = {key(name) for video, name in names.items() if video.upload.shared}
    for video in uploads:
        given, count = PurePosixPath(names[video]), 1
        while key(names[video]) in taken:
            count += 1
            names[video] = f"{given.stem} ({count}){given.suffix}"
        taken.add(key(names[video]))
    return names
