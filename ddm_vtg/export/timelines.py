"""Occurrences end to end, as a timeline that an editing program opens. It points at the original files."""

import contextlib
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from ..errors import DDMError, VideoError
from ..results import Answer
from ..video import Limits, Recording, probe
from .chapters import in_sequence, one_line
from .times import Timecode

REEL = 8  # Characters.


class Clip(NamedTuple):
    query: str
    file: Recording
    start: float
    end: float
    """On edges of the file's frames."""

    @property
    def name(self) -> str:
        return one_line(Path(self.file.path).name)

    @property
    def address(self) -> str:
        path = Path(self.file.path)
        return path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="replace")

    def frames(self, rate: float) -> tuple[int, int]:
        """The first, from the start of the file, and how many."""
        return round(self.start * rate), max(round(self.end * rate) - round(self.start * rate), 1)


def clips_of(answers: Sequence[Answer]) -> tuple[str, list[Clip]]:
    """The timeline's title, and what it plays."""
    clips, files = [], dict[Recording, Recording]()
    for start, end, answer, _ in in_sequence(answers):
        if (recording := answer.recording) is None:
            raise DDMError("A timeline needs the video's file, and this answer's index does not name one.")
        file, rate = (
            files.get(recording) or files.setdefault(recording, _whole(recording)),
            recording.frames_a_second,
        )
        first, stop = int(start * rate + 0.5), int(end * rate + 0.5)
        clips.append(Clip(one_line(answer.query), file, first / rate, max(stop, first + 1) / rate))
    if not clips:
        raise DDMError("Nothing was found, so a timeline would be empty.")
    return "DDM-VTG moments" + " (partial)" * any(answer.partial for answer in answers), clips


def _whole(file: Recording) -> Recording:
    """An earlier release recorded neither the size nor the channels."""
    if not all(file.size) and Path(file.path).is_absolute():
        with contextlib.suppress(VideoError):
            info = probe(file.path, Limits.admitted())
            return replace(
                file,
                size=(info.width, info.height),
                channels=tuple(info.channels),
                sample_rate=info.sample_rate,
            )
    return file


def otio(answers: Sequence[Answer]) -> str:
    def node(schema: str, **fields: Any) -> dict[str, Any]:
        return {"OTIO_SCHEMA": schema, **fields}

    def item(schema: str, name: str, **fields: Any) -> dict[str, Any]:
        return node(
            schema,
            **{"name": name, "metadata": {}, "source_range": None, "effects": [], "markers": []} | fields,
        )

    def stretch(first: float, count: float, rate: float) -> dict[str, Any]:
        start, length = (node("RationalTime.1", rate=rate, value=float(x)) for x in (first, count))
        return node("TimeRange.1", start_time=start, duration=length)

    def played(clip: Clip, kind: str) -> dict[str, Any]:
        own, rate = Timecode.of(clip.file), clip.file.frames_a_second
        origin, (first, count) = round(own.first / own.rate * rate), clip.frames(rate)
        if kind == "Audio" and not clip.file.has_sound:
            return item("Gap.1", "", source_range=stretch(0, count, rate))
        whole = stretch(origin, round(clip.file.duration * rate), rate)
        media = node(
            "ExternalReference.1", name=clip.name, metadata={}, available_range=whole, target_url=clip.address
        )
        return item(
            "Clip.2",
            clip.query,
            source_range=stretch(origin + first, count, rate),
            media_references={"DEFAULT_MEDIA": media},
            active_media_reference_key="DEFAULT_MEDIA",
        )

    title, clips = clips_of(answers)
    kinds = ("Video", "Audio")[: 1 + any(clip.file.has_sound for clip in clips)]
    tracks = [item("Track.1", kind, kind=kind, children=[played(x, kind) for x in clips]) for kind in kinds]
    start = node("RationalTime.1", rate=clips[0].file.frames_a_second, value=0.0)
    stack = item("Stack.1", "tracks", children=tracks)
    timeline = node("Timeline.1", name=title, metadata={}, global_start_time=start, tracks=stack)
    return json.dumps(timeline, indent=2, ensure_ascii=False) + "\n"


def edl(answers: Sequence[Answer]) -> str:
    """CMX 3600. It has one rate, the first file's. Another file keeps its own hours, minutes and seconds."""
    title, clips = clips_of(answers)
    clock, reels, at = Timecode.of(clips[0].file), _reels(clips), 0
    lines, mode = [f"TITLE: {title}"], None
    for number, clip in enumerate(clips, 1):
        own, count = Timecode.of(clip.file), clip.frames(clock.rate)[1]
        first = own.frame(clip.start)
        if own.rate != clock.rate:
            hours, minutes, seconds, frames = map(int, re.split("[:;]", own.label(first)))
            first = int(
                (3600 * hours + 60 * minutes + seconds + frames / round(own.rate)) * round(clock.rate) + 0.5
            )
            own = Timecode(clock.rate, False, 0)
        if own.drop != mode:
            lines += [f"FCM: {'' if (mode := own.drop) else 'NON-'}DROP FRAME"]
        times = (own.label(first), own.label(first + count), clock.label(at), clock.label(at := at + count))
        tracks = "AA/V" if clip.file.has_sound else "V"
        lines += ["", f"{number:03}  {reels[clip.file.path]:{REEL}} {tracks:5} C        {' '.join(times)}"]
        lines += [
            f"* FROM CLIP NAME:  {clip.name}",
            f"* FROM CLIP: {clip.address}",
            f"* COMMENT: {clip.query}",
        ]
    return "\n".join(lines) + "\n"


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
