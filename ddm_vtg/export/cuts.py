"""Stretches of a video, as an MP4."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..index import VideoIndex
from ..video import Limits, write_spans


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


def write_reel(
    pieces: Iterable[tuple[VideoIndex, tuple[float, float]]], out: Path, overwrite: bool = False
) -> Path:
    """Spans of several videos as one MP4, file by file as on a timeline, at the first one's size and rate."""
    spans: dict[Path, list[tuple[float, float]]] = {}
    for video, span in pieces:
        spans.setdefault(video.file(), []).append(span)
    (first, own), *others = ((path, joined(each)) for path, each in spans.items())
    return write_spans(first, own, out, overwrite, Limits.admitted(), others)
