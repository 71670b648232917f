"""Stretches of videos, as an MP4."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..index import VideoIndex
from ..video import FileSpan, Limits, write_file_spans, write_spans
from .piece import Piece


def joined(spans: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """In time order, with those that overlap or touch made one, so that no second plays twice."""
    whole: list[tuple[float, float]] = []
    for start, end in sorted(spans):
        if whole and start - whole[-1][1] < 1e-6:
            start, end = whole[-1][0], max(end, whole.pop()[1])
        whole.append((round(start, 6), round(end, 6)))
    return whole


def write_cut(
    path: str | os.PathLike[str] | VideoIndex,
    spans: Iterable[tuple[float, float]],
    out: str | os.PathLike[str],
    overwrite: bool = False,
    limits: Limits | None = None,
) -> Path:
    """Write the (start, end) spans, in seconds and in the order given, as one MP4 with its sound.

    Given an index in place of a path, it refuses if the file has changed since it was indexed.
    """
    return write_spans(path.file() if isinstance(path, VideoIndex) else path, spans, out, overwrite, limits)


def write_reel(piece: Piece, out: Path, overwrite: bool = False) -> Path:
    """The piece as one MP4. A video of another shape gets black bars, and one without sound is silent."""
    spans = [FileSpan(x.file.path, float(x.start), float(x.start + x.seconds)) for x in piece.clips]
    draft_size = None if piece.height is None else piece.size
    return write_file_spans(spans, out, overwrite, Limits.admitted(), piece.rate, draft_size)
