"""The marks that one visitor sees. Those on a library's video are everyone's, and the rest theirs alone."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ddm_vtg.answers import Mark, MarkStep
from ddm_vtg.index import VideoIndex

from ..server.videos import Video
from .book import MarkBook
from .earlier import bring_visit_over
from .library import Library

Listed = tuple[tuple[Video, Mark], ...]


class VisitMarks:
    def __init__(
        self, folder: Path, library: Library | None, author: str, videos: Callable[[], Iterable[Video]]
    ) -> None:
        """`folder` goes with the visit. `videos` gives those that the visitor has now."""
        self.own = MarkBook(folder)
        self._library, self._author, self._videos = library, author, videos
        self._books = [self.own, library.book] if library else [self.own]

    def restore(self) -> None:
        bring_visit_over(self.own)
        self.own.refresh()
        if self._library is not None:
            self._library.refresh_marks()

    @property
    def problems(self) -> list[str]:
        """Why some stored marks are not on show."""
        sentences = (each for book in self._books for each in (book.problem, *book.left_behind) if each)
        return list(dict.fromkeys(sentences))

    def of(self, query: str) -> Listed:
        """A video's marks are known once some of it has been read."""
        return tuple(
            (video, mark)
            for video in self._videos()
            for mark in self._book(video).marks.of(query, video.content)
        )

    def all(self) -> Listed:
        by_video: dict[tuple[MarkBook, str], list[Mark]] = {}
        for book in self._books:
            for mark in book.marks.all:
                by_video.setdefault((book, mark.video), []).append(mark)
        return tuple(
            (video, mark)
            for video in self._videos()
            for mark in by_video.get((self._book(video), video.content), ())
        )

    def options(self, query: str) -> dict[str, Any]:
        """`right` and `wrong`, for `find` or `search`."""
        options: dict[str, dict[VideoIndex, list[tuple[float, float]]]] = {"right": {}, "wrong": {}}
        for video in self._videos():
            if (index := video.widest) is not None:
                for mark in self._book(video).marks.of(query, video.content):
                    spans = options["right" if mark.right else "wrong"].setdefault(index, [])
                    spans.append((mark.start, mark.end))
        return options

    def change(self, video: Video, added: Mark | None = None, removed: Mark | None = None) -> None:
        step, book = MarkStep(added, removed, self._author, time.time()), self._book(video)
        book.change(lambda marks: marks.after(step))
        self._tell_others(book)

    def can_undo(self, query: str) -> bool:
        return self._latest(query) is not None

    def undo(self, query: str) -> None:
        """Take back the last thing that this visitor did for the query, and never what another did."""
        if (latest := self._latest(query)) is not None:
            book, step = latest
            book.change(lambda marks: marks.without(step))
            self._tell_others(book)

    def _latest(self, query: str) -> tuple[MarkBook, MarkStep] | None:
        found = []
        for book in self._books:
            contents = {video.content for video in self._videos() if self._book(video) is book}
            if (step := book.marks.latest(query, self._author, contents)) is not None:
                found.append((book, step))
        return max(found, key=lambda pair: pair[1].time, default=None)

    def _book(self, video: Video) -> MarkBook:
        return self._library.book if self._library and video.upload.shared else self.own

    def _tell_others(self, book: MarkBook) -> None:
        if self._library is not None and book is self._library.book:
            self._library.marks_changed()
