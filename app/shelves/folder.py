"""One of a library's folders, and the files that are in it now."""

import contextlib
import hashlib
import os
from collections.abc import Hashable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ddm_vtg.index import list_videos
from ddm_vtg.speech import SUBTITLE_SUFFIXES
from ddm_vtg.video import stamp_of

from ..server.state import Upload
from .known_files import KnownFiles, inode_of, libraries_dir

PREFIX = "library/"


class Listed(NamedTuple):
    upload: Upload
    path: Path
    folder: "Folder"
    subtitles: Hashable
    """Changes with the subtitle files that lie beside it."""


class Folder:
    def __init__(self, path: Path, label: str) -> None:
        """The names of its videos begin with `label`."""
        self.path, self.label = path, label
        self.kept = libraries_dir() / _digest(path)
        """Its previews, and its files' checksums."""
        for own in (libraries_dir(), self.kept):
            own.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.cache = KnownFiles(self.kept)

    def made_from(self, upload: Upload) -> Path:
        return self.kept / "made" / upload.file.removeprefix(PREFIX)

    def look(self, never: Sequence[Path]) -> tuple[list[Listed], dict[str, str]]:
        """Its videos, and why each other file is left out. Nothing under `never` is listed."""
        listing, subtitles_in = list_videos(self.path, False, self.cache.content), cache(_subtitles_in)
        self.cache.save_list()
        never = [each for each in never if each.is_relative_to(self.path)]
        videos = []
        for name, path in listing.videos.items():
            if not any(map(path.is_relative_to, never)):
                stamp = stamp_of(path)
                file, identity = PREFIX + _digest(f"{name} {stamp}"), f"{stamp} {inode_of(path)}"
                upload = Upload(file, self._shown(name), shared=True, identity=identity)
                videos.append(Listed(upload, path, self, subtitles_in(path.parent)))
        return videos, {self._shown(name): _printable(why) for name, why in listing.left_out.items()}

    def _shown(self, name: str) -> str:
        return _printable(self.label + name)


def folders_of(paths: Sequence[Path]) -> list[Folder]:
    """One that lies inside another adds nothing. Of several, each is named, and no two alike."""
    outermost = [path for path in dict.fromkeys(paths) if not any(other in path.parents for other in paths)]
    if len(outermost) == 1:
        return [Folder(outermost[0], "")]
    by_name: dict[str, Path] = {}
    for path in outermost:
        name, count = path.name or "root", 1
        while name in by_name:
            count += 1
            name = f"{path.name} ({count})"
        by_name[name] = path
    return [Folder(path, f"{name}/") for name, path in by_name.items()]


def _subtitles_in(folder: Path) -> Hashable:
    with contextlib.suppress(OSError):
        files = (file for file in folder.iterdir() if file.suffix.lower() in SUBTITLE_SUFFIXES)
        return hash(frozenset((file.name, stamp_of(file)) for file in files))
    return None


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _digest(text: str | Path) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]
