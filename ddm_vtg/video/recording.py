"""Which file an index was made from, and what an editing program needs to know of it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import VideoError
from ..files import cause_of

TOLERANCE = 0.002  # Seconds. Matroska rounds times to the millisecond.


@dataclass(frozen=True)
class Recording:
    path: str
    sha256: str
    stamp: tuple[int, int]
    """The file's size and time of change. While they hold, it need not be hashed again."""
    duration: float
    rate: tuple[int, int]
    """Frames a second, as a fraction."""
    timecode: str
    """Of its first frame, with a semicolon if it is drop-frame. Empty if the file gives none."""
    has_sound: bool
    cache: str = ""
    """The folder of the cache that holds its index, and so its transcript. Empty if there is none."""
    size: tuple[int, int] = (0, 0)
    """The upright picture's width and height, in square pixels. An earlier release did not record them."""
    channels: tuple[int, ...] = (2,)
    """Of each sound track that is heard."""
    sample_rate: int = 48_000
    has_subtitles: bool = True
    """False if it is known to hold no subtitle track."""
    picture_tracks: int = 1
    """How many cameras' footage it holds. Only one is searched. Cover art and thumbnails do not count."""
    created: str = ""
    """When its metadata says that it was filmed, as ISO 8601. Empty if it does not say."""
    cache_bytes: int | None = None
    """The size limit of that `cache`. An earlier release did not record it."""

    @classmethod
    def of(cls, file: Path, sha256: str, stamp: tuple[int, int], facts: dict[str, Any]) -> "Recording":
        frames, seconds = facts["rate"]
        return cls(
            str(file),
            sha256,
            stamp,
            facts["duration"],
            (frames, seconds),
            facts["timecode"],
            facts["has_sound"],
            size=tuple(facts["shown"]),
            channels=tuple(facts["channels"]),
            sample_rate=facts["sample_rate"],
            has_subtitles=facts["has_subtitles"],
            picture_tracks=facts.get("picture_tracks", 1),  # Version 3 of the index may lack these two.
            created=facts.get("created", ""),
        )

    @property
    def frames_a_second(self) -> float:
        return self.rate[0] / self.rate[1]

    def unchanged_file(self) -> Path:
        file = Path(self.path)
        if not file.is_file():
            raise VideoError(f"{file.name!r} has been moved or deleted since it was indexed.")
        if stamp_of(file) != self.stamp and sha256_of(file) != self.sha256:
            raise VideoError(f"{file.name!r} has changed since it was indexed: index it again.")
        return file


def clip_count(duration: float, clip_seconds: float) -> int:
    """A last part shorter than half a clip is none, unless it is the whole video."""
    return max(int((duration + TOLERANCE) / clip_seconds + 0.5), 1)


def stamp_of(file: Path) -> tuple[int, int]:
    """Zeros for a file that is gone."""
    try:
        status = file.stat()
    except OSError:
        return 0, 0
    return status.st_size, status.st_mtime_ns


def sha256_of(file: Path) -> str:
    try:
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except OSError as error:
        raise VideoError(f"The file cannot be read: {cause_of(error)}.") from None
