"""How much video a host accepts."""

import os
import stat
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Self

from ..arguments import instance, number, path_of
from ..errors import DDMError, VideoError


@dataclass(frozen=True)
class Limits:
    """Past any of these, reading raises `VideoError`."""

    max_bytes: int = 16 * 10**9
    max_seconds: float = 6 * 3600.0
    max_pixels: int = 8192 * 4352
    """Width times height of one frame. The default admits 8K."""
    decode_seconds: float = 60.0
    """How long the decoder may go without getting any further through the video."""

    def __post_init__(self) -> None:
        for field in fields(self):
            if number(f"The limit {field.name}", getattr(self, field.name)) <= 0:
                raise DDMError(f"The limit {field.name} must be a number above zero.")

    @classmethod
    def from_env(cls) -> Self:
        """The defaults, overridden by `DDM_VTG_MAX_BYTES`, `DDM_VTG_MAX_SECONDS` and so on for each field."""
        values = {}
        for field in fields(cls):
            variable = f"DDM_VTG_{field.name.upper()}"
            if text := os.environ.get(variable):
                try:
                    values[field.name] = int(float(text)) if field.type is int else float(text)
                except (ValueError, OverflowError):
                    raise DDMError(f"{variable} must be a number, not {text!r}.") from None
        return cls(**values)  # type: ignore[arg-type]

    @classmethod
    def chosen(cls, limits: Self | None) -> Self:
        return cls.from_env() if limits is None else instance("limits", limits, cls)

    @classmethod
    def admitted(cls) -> Self:
        """For a file that has been indexed, and so has passed whatever its host allows."""
        return replace(cls.from_env(), max_bytes=10**15, max_seconds=1e9)

    def check_file(self, path: str | os.PathLike[str]) -> Path:
        """The absolute path of a readable, ordinary file that is neither empty nor too large."""
        file = path_of("path", path, VideoError).absolute()
        try:
            status = file.stat()
            if stat.S_ISDIR(status.st_mode):
                raise VideoError(f"{file.name!r} is a folder, not a video.")
            if not stat.S_ISREG(status.st_mode):
                raise VideoError(f"{file.name!r} is a pipe or a device, not a video file.")
            file.open("rb").close()
        except (FileNotFoundError, ValueError):
            raise VideoError(f"There is no file named {os.fspath(path)!r}.") from None
        except OSError as error:
            raise VideoError(f"The file cannot be opened: {str(error.strerror).lower()}.") from None
        if status.st_size == 0:
            raise VideoError("The file is empty.")
        if status.st_size > self.max_bytes:
            raise VideoError(
                f"The file is {status.st_size / 1e6:,g} MB, over the limit of {self.max_bytes / 1e6:,g} MB."
            )
        return file

    def check_seconds(self, seconds: float) -> None:
        if seconds > self.max_seconds:
            limit = self.max_seconds
            worded = f"{limit / 60:g} minutes" if limit >= 120 else f"{limit:g} seconds"
            raise VideoError(f"The video is longer than the limit of {worded}.")

    def check_picture(self, width: int, height: int) -> None:
        if width * height > self.max_pixels:
            raise VideoError(
                f"The picture is {width} x {height}, over the limit of {self.max_pixels:,} pixels."
            )
