"""One video's place in the cache. Without a cache it finds and saves nothing."""

import contextlib
import copy
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..backbones import Backbone
from ..errors import VideoError
from ..files import cause_of
from ..video import Limits, Recording, child, sha256_of, stamp_of
from .cache import SHOTS_VERSION, Entry, IndexCache
from .outline import Outline
from .video_index import VideoIndex

FACTS = (
    "duration",
    "rate",
    "timecode",
    "has_sound",
    "shown",
    "channels",
    "sample_rate",
    "has_subtitles",
    "picture_tracks",
    "created",
)


class Store:
    def __init__(self, cache: IndexCache | None, file: Path, clip_seconds: float, reader: str) -> None:
        self.cache, self.file, self.clip_seconds, self.reader = cache, file, clip_seconds, reader
        self.stamp, self.sha256 = stamp_of(file), cache.content(file) if cache else sha256_of(file)
        self.found: Entry | None = None
        self.size: tuple[int, int] = (0, 0)
        self.facts: dict[str, Any] = {}
        self._outdated: list[str] = []
        """The keys of the entries that the whole index replaces."""

    def _key(self, backbone: Backbone, name: str, cells: bool, skim: bool = False) -> str:
        precision = backbone.precision if backbone.exact else f"{backbone.precision}, stills shared"
        precision += backbone.revision
        if cells:
            precision += ", cells"
        if skim:
            precision += ", key frames"
        return IndexCache.key(
            self.sha256,
            backbone=name,
            precision=precision,
            clip_seconds=self.clip_seconds,
            reader=self.reader,
        )

    def find(self, backbone: Backbone, name: str = "") -> Entry | None:
        """The entry of this backbone. Given a `name`, that one's with the same arithmetic and no cells."""
        self.key = self._key(backbone, name or backbone.name, backbone.has_cells and not name)
        self.found = self.cache.load(self.key) if self.cache else None
        self.saved_rows = len(self.found.index.features) if self.found else 0
        return self.found

    def without_cells(self, backbone: Backbone, limits: Limits) -> VideoIndex | None:
        """The whole index that was stored before cells were kept. It stays until `finish` replaces it."""
        if not backbone.has_cells:
            return None
        older = copy.copy(self)
        older.find(backbone, backbone.name)
        self._outdated.append(older.key)
        return older.whole(limits)

    def for_skim(self, backbone: Backbone) -> "Store":
        """The place of this video's skim."""
        skim = copy.copy(self)
        skim.key = self._key(backbone, backbone.name, backbone.has_cells, skim=True)
        skim.found = self.cache.load(skim.key) if self.cache else None
        return skim

    def skimmed(self, limits: Limits) -> VideoIndex | None:
        """What was found in the place of a skim."""
        if self.found is None or self.found.facts is None:
            return None
        self.size, self.facts = self.found.size, self.found.facts
        limits.check_picture(*self.size)
        limits.check_seconds(self.found.index.duration)
        return replace(self.found.index, path=self.file, recording=self.recording(), skimmed=True)

    def keep_skim(self, index: VideoIndex, rows_read: Sequence[int]) -> VideoIndex:
        """What comes back has its rows on disk, if they could be saved."""
        index = _outlined(index)
        self.save(index, rows_read)
        return self._on_disk(index)

    def learn(self, start: dict[str, Any]) -> None:
        """Take the file's facts from the decoder's first message."""
        self.size, self.facts = tuple(start["shape"]), {name: start[name] for name in FACTS}

    def finish(self, index: VideoIndex, backbone: Backbone) -> VideoIndex:
        """Save a whole index. What comes back has its cells on disk, or a warning that it was not saved."""
        index = _outlined(index)
        if warnings := self.save(index):
            return replace(index, warnings=index.warnings + warnings)
        if self.cache is not None and self.cache.path(self.key).exists():
            skim_key = self._key(backbone, backbone.name, backbone.has_cells, skim=True)
            for key in (*self._outdated, skim_key):
                with contextlib.suppress(OSError):
                    self.cache.path(key).unlink()
        return self._on_disk(index)

    def _on_disk(self, index: VideoIndex) -> VideoIndex:
        """The index that has just been saved, with its cells out of memory."""
        saved = self.cache.load(self.key) if self.cache and index.cells is not None else None
        if saved is None or saved.index.partial != index.partial:
            return index
        return replace(index.with_rows(saved.index.rows), outline=saved.index.outline)

    def recording(self) -> Recording:
        recording = Recording.of(self.file, self.sha256, self.stamp, self.facts)
        if self.cache is None:
            return recording
        return replace(recording, cache=str(self.cache.folder.absolute()), cache_bytes=self.cache.max_bytes)

    def whole(self, limits: Limits) -> VideoIndex | None:
        """What was found, if it is whole, with the shots and facts that an earlier format lacks.

        An entry whose video was misread then is dropped.
        """
        if self.found is None:
            return None
        index, self.size = replace(self.found.index, path=self.file), self.found.size
        limits.check_picture(*self.size)
        limits.check_seconds(index.expected_duration or index.duration)
        if index.partial:
            return None
        if self.found.facts and self.found.version >= SHOTS_VERSION:
            self.facts = self.found.facts
            return replace(index, recording=self.recording())
        try:
            [(found, _)] = child.run("shots", self.file, limits)
        except VideoError:  # What was stored still opens.
            return index
        if (found["regraded"] and not self.found.facts) or (
            abs(found["duration"] - index.duration) > 1 and not index.warnings
        ):
            self.found, self.saved_rows = None, 0
            return None
        self.facts = {name: found[name] for name in FACTS}
        self.save(index := replace(index, shots=tuple(found["shots"]), recording=self.recording()))
        return index

    def save(self, index: VideoIndex, rows_read: Sequence[int] = ()) -> tuple[str, ...]:
        """A warning if the disk refuses: the index in memory is still good."""
        if (
            self.cache is None or stamp_of(self.file) != self.stamp
        ):  # The file has changed since it was keyed.
            return ()
        self.saved_rows = len(index.features)
        try:
            first_release = bool(self.found and self.found.first_release)
            self.cache.save(
                self.key, Entry(index, self.size, self.facts, first_release, rows_read=tuple(rows_read))
            )
        except OSError as error:
            return (f"The index could not be saved for next time: {cause_of(error)}.",)
        return ()


def _outlined(index: VideoIndex) -> VideoIndex:
    return index if index.cells is None else replace(index, outline=Outline.of(index.features))
