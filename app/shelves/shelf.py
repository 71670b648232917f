"""Videos that are indexed in turn."""

import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import PurePosixPath

from ddm_vtg.errors import DDMError

from ..server.videos import Video
from .pace import Pace

MOST_AT_ONCE = 4  # Each holds one of the host's decoders for as long as it is read.


class Shelf:
    def __init__(self, admit: Callable[[], Callable[[], None]]) -> None:
        """`admit` gives a place among the videos that the host is indexing."""
        self.videos: dict[str, Video] = {}
        """By `Upload.file`. It is replaced and never changed, so it can be read without a lock."""
        self.pace = Pace()
        self._admit, self._lock = admit, threading.Lock()

    def put(self, video: Video) -> None:
        self.videos = self.videos | {video.upload.file: video}
        self.pace.forget()

    def take(self, video: Video) -> None:
        self.videos = {file: each for file, each in self.videos.items() if each is not video}
        self.pace.forget()

    @property
    def busy(self) -> bool:
        return any(video.indexing or video.converting for video in self.videos.values())

    def advance(
        self, wanted: Sequence[Video] = (), paused: bool = False, awaited: Collection[Video] = ()
    ) -> None:
        """Get a rough index of every video, and then read each in full. The `wanted` ones go first in both.

        `wanted` has the most urgent first. Those of them that are `awaited` are read in full at once, even
        while `paused`.
        """
        with self._lock:
            left = [video for video in self.videos.values() if not video.ended]
            # A video that is alone is skimmed only if a question waits on it, which it sees to itself.
            unskimmed = [video for video in left if video.needs_skim] if len(self.videos) > 1 else []
            if paused or unskimmed:
                self.pace.forget()
            else:
                self.pace.note(left)
            turn = _to_open(left) if paused else unskimmed or left
            urgent = [x for x in wanted if x in turn or (x in awaited and x in left)][:MOST_AT_ONCE]
            due = urgent or _next_of(turn)
            to_skim = [video for video in due if unskimmed and not paused and video not in awaited]
            reading = [video for video in left if video.indexing]
            for video in reading:
                if video not in due or (video in to_skim and not video.skimming):
                    video.stop()
            # One may still be ending its last chunk. If more are, the next change starts the rest.
            room = max(len(urgent) + 1 - len(reading), 0)
            for video in [video for video in due if video.waiting][:room]:
                try:
                    video.start(self._admit(), paused and video not in awaited, roughly=video in to_skim)
                except DDMError as error:  # The others are tried again at the next change.
                    if video in urgent:
                        video.problem = str(error)


def _to_open(videos: Sequence[Video]) -> list[Video]:
    """After a restart, paused uploads are still opened, so that what was read of them can be asked."""
    uploads = (video for video in videos if not video.upload.shared and video.widest is None)
    return [video for video in uploads if video.indexing or not video.starts]


def _next_of(videos: Sequence[Video]) -> list[Video]:
    """The one that is being read, or else the quickest to have: a stored one, or the smallest."""
    return sorted(videos, key=lambda video: (not video.indexing, not video.stored, video.size))[:1]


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
