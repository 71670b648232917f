"""Chosen stretches of any videos, in the order given, as a reel or as an editor's timeline."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..arguments import count_of, flag, instance, listed, path_of, span_of
from ..errors import DDMError, VideoError
from ..index import VideoIndex
from ..video import Recording, describe
from .cuts import write_reel
from .lists import TIMELINES, check_free, write_text
from .piece import Piece, Stretch

PIECE_SUFFIXES = (".mp4", *TIMELINES)
TITLE = "DDM-VTG piece"


@dataclass(frozen=True)
class Pick:
    """A stretch of a video, in seconds on the player's clock."""

    video: str | os.PathLike[str] | VideoIndex
    """A file, which need not be indexed. Given an index, a file that has changed since is refused."""
    start: float
    end: float
    name: str = ""
    """What a timeline calls the clip. By default, the file's name."""

    def __post_init__(self) -> None:
        if not isinstance(self.video, VideoIndex):
            path_of("A pick's video", self.video, VideoError)
        instance("A pick's name", self.name, str)
        start, end = span_of("A pick", (self.start, self.end))
        object.__setattr__(self, "start", start)
        object.__setattr__(self, "end", end)


def save_piece(
    picks: Iterable[Pick], out: str | os.PathLike[str], *, height: int | None = None, overwrite: bool = False
) -> Path:
    """Write the picks end to end, in the order given: as .mp4, or as a timeline in .otio, .edl or .xml.

    All hold the same frames, at the first video's rate and in its shape. `height`, in pixels, makes a small
    and quick draft.
    """
    out = path_of("out", out)
    if out.suffix.lower() not in PIECE_SUFFIXES:
        raise DDMError(
            f"A piece can be saved as {', '.join(PIECE_SUFFIXES)}, and {out.name} is none of those."
        )
    check_free(out, flag("overwrite", overwrite))
    given = [instance("Each of picks", pick, Pick) for pick in listed("picks", picks)]
    height = None if height is None else count_of("height", height)
    files = {video: recording_of(video) for video in dict.fromkeys(pick.video for pick in given)}
    stretches = [Stretch(files[pick.video], pick.start, pick.end, pick.name) for pick in given]
    return save_stretches(stretches, out, height, overwrite)


def save_stretches(stretches: list[Stretch], out: Path, height: int | None, overwrite: bool) -> Path:
    """As `save_piece`, for a host, which may name a file in a timeline otherwise than it lies."""
    if not stretches:
        raise DDMError("There is nothing to put together: picks is empty.")
    for file, start, _, _ in stretches:
        check_start(start, file.duration, Path(file.path).name)
    piece = Piece.of(stretches, TITLE, height)
    if out.suffix.lower() in TIMELINES:
        return write_text(out, TIMELINES[out.suffix.lower()](piece), overwrite)
    return write_reel(piece, out, overwrite)


def check_start(start: float, duration: float, name: str) -> None:
    """An end past the video's is only cut back."""
    if start >= duration:
        raise VideoError(f"A pick starts at {start:g} s, and {name!r} lasts only {duration:.1f} s.")


def recording_of(video: str | os.PathLike[str] | VideoIndex) -> Recording:
    """An index's file must be unchanged. An error names the file, as there may be several."""
    if isinstance(video, VideoIndex):
        path = video.file()
        if video.recording is not None:
            return video.recording
    else:
        path = Path(video)
    try:
        return describe(path)
    except VideoError as error:
        raise VideoError(str(error) if path.name in str(error) else f"{path.name}: {error}") from None
