"""What all visits share: models, caches, tokens and turns."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Any

from ddm_vtg.errors import DDMError
from ddm_vtg.index import IndexCache
from ddm_vtg.lab import Samples

from .folders import Bin
from .models import Models
from .settings import Settings
from .tokens import Links, Uploads

HEAVY_AT_ONCE = 4


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.models = Models(settings)
        self.samples = Samples(settings.samples, settings.offline)
        self.kept = IndexCache()
        """For the samples."""
        self.resumable = settings.folder / "indexes"
        """The API's cache, in which an upload that was cut off by a restart resumes when it is sent again."""
        self.rubbish = Bin()
        self.uploads, self.links = Uploads(settings.uploads, self.rubbish), Links(settings.uploads)
        self.decoders = threading.Semaphore(settings.max_indexing)
        self.planners: list[Callable[[Any], None]] = []
        """Each tab adds one, which says what work a visit's state calls for."""
        self._indexing = threading.Semaphore(settings.max_indexing)
        self._heavy = threading.Semaphore(HEAVY_AT_ONCE)
        self._queue = threading.Semaphore(HEAVY_AT_ONCE + settings.max_queue)
        settings.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in (settings.uploads, settings.files):
            folder.mkdir(exist_ok=True)

    def admit(self) -> Callable[[], None]:
        """A place among the videos that are being indexed. Call the result to give it back."""
        if not self._indexing.acquire(blocking=False):
            raise DDMError("The server is reading as many videos as it can: try again in a minute.")
        return self._indexing.release

    @contextlib.contextmanager
    def heavy_turn(self) -> Iterator[None]:
        if not self._queue.acquire(blocking=False):
            raise DDMError("The server's queue is full: try again in a minute.")
        try:
            with self._heavy:
                yield
        finally:
            self._queue.release()
