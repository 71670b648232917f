"""A piece as a timeline that an editing program opens. It points at the original files."""

import json
import math
import re
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..errors import DDMError
from ..video import Recording
from .piece import Clip, Piece
from .times import Timecode

REEL = 8  # Characters.
MOST_EVENTS = 999  # An EDL numbers its events in three digits.


def address(file: Recording) -> str:
    path = Path(file.path)
    return path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="replace")


def otio(piece: Piece) -> str:
    """A clip is counted at its file's rate. If that is not the piece's, it may have part of a frame."""

    def node(schema: str, **fields: Any) -> dict[str, Any]:
        return {"OTIO_SCHEMA": schema, **fields}

    def item(schema: str, name: str, **fields: Any) -> dict[str, Any]:
        return node(
            schema,
            **{"name": name, "metadata": {}, "source_range": None, "effects": [], "markers": []} | fields,
        )

    def stretch(first: Fraction | int, count: Fraction | int, rate: Fraction) -> dict[str, Any]:
        start, length = (node("RationalTime.1", rate=float(rate), value=float(x)) for x in (first, count))
        return node("TimeRange.1", start_time=start, duration=length)

    def played(clip: Clip, kind: str) -> dict[str, Any]:
        own, rate = Timecode.of(clip.file), Fraction(*clip.file.rate)
        origin, first, count = round(own.first / own.rate * rate), clip.start * rate, clip.seconds * rate
        if kind == "Audio" and not clip.file.has_sound:
            return item("Gap.1", "", source_range=stretch(0, count, rate))
        whole = stretch(origin, round(clip.file.duration * rate), rate)
        media = node(
            "ExternalReference.1",
            name=clip.file_name,
            metadata={},
            available_range=whole,
            target_url=address(clip.file),
        )
        return item(
            "Clip.2",
            clip.name or clip.file_name,
            source_range=stretch(origin + first, count, rate),
            media_references={"DEFAULT_MEDIA": media},
            active_media_reference_key="DEFAULT_MEDIA",
        )

    clips = piece.clips
    kinds = ("Video", "Audio")[: 1 + any(clip.file.has_sound for clip in clips)]
    tracks = [item("Track.1", kind, kind=kind, children=[played(x, kind) for x in clips]) for kind in kinds]
    start = node("RationalTime.1", rate=float(piece.rate), value=0.0)
    stack = item("Stack.1", "tracks", children=tracks)
    timeline = node("Timeline.1", name=piece.title, metadata={}, global_start_time=start, tracks=stack)
    return json.dumps(timeline, indent=2, ensure_ascii=False) + "\n"


def edl(piece: Piece) -> str:
    """CMX 3600. It has one rate, the first file's. Another file keeps its own hours, minutes and seconds."""
    clips = piece.clips
    if len(clips) > MOST_EVENTS:
        raise DDMError(
            f"An EDL holds at most {MOST_EVENTS} clips, and there are {len(clips):,}: use .otio or .xml."
        )
    clock, reels, at = Timecode.of(clips[0].file), _reels(clips), 0
    lines, mode = [f"TITLE: {piece.title}"], None
    for number, clip in enumerate(clips, 1):
        own, first = _source_in(clip, clock)
        count = max(round(clip.seconds * clock.rate), 1)
        if own.drop != mode:
            lines += [f"FCM: {'' if (mode := own.drop) else 'NON-'}DROP FRAME"]
        times = (own.label(first), own.label(first + count), clock.label(at), clock.label(at + count))
        at += count
        tracks = "AA/V" if clip.file.has_sound else "V"
        lines += ["", f"{number:03}  {reels[clip.file.path]:{REEL}} {tracks:5} C        {' '.join(times)}"]
        lines += [f"* FROM CLIP NAME:  {clip.file_name}", f"* FROM CLIP: {address(clip.file)}"]
        if clip.name:
            lines.append(f"* COMMENT: {clip.name}")
    return "\n".join(lines) + "\n"


def _source_in(clip: Clip, clock: Timecode) -> tuple[Timecode, int]:
    """How the clip's frames are numbered in an EDL that runs by `clock`, and the number of its first."""
    own = Timecode.of(clip.file)
    if own.rate == clock.rate:
        return own, own.frame(float(clip.start))
    position = clip.start * Fraction(own.rate).limit_denominator(1001)
    hours, minutes, seconds, frames = map(int, re.split("[:;]", own.label(own.first + math.floor(position))))
    time = 3600 * hours + 60 * minutes + seconds + (frames + position % 1) / round(own.rate)
    return Timecode(clock.rate, False, 0), math.ceil(time * round(clock.rate))


def _reels(clips: Sequence[Clip]) -> dict[str, str]:
    """A different one for each file, from the end of its name, where a camera counts."""
    reels: dict[str, str] = {}
    for path in dict.fromkeys(clip.file.path for clip in clips):
        reel = plain = re.sub(r"[^A-Z0-9]", "", Path(path).stem.upper())[-REEL:] or "REEL"
        count = 1
        while reel in ("AX", "BL", "BLACK", "BARS", *reels.values()):  # The first four mean no file.
            reel = f"{plain[: REEL - len(str(count := count + 1)) - 1]}_{count}"
        reels[path] = reel
    return reels
