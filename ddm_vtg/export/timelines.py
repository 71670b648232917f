"""Occurrences end to end, as a timeline that an editing program opens. It points at the original files."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..errors import DDMError
from ..results import Answer
from ..video import Recording
from .chapters import in_sequence, one_line
from .times import Timecode

TIMECODE = re.compile(r"\d\d:\d\d:\d\d[:;]\d\d")


def otio(answers: Sequence[Answer]) -> str:
    return _written(answers, "otio_json")


def final_cut_xml(answers: Sequence[Answer]) -> str:
    return _written(answers, "fcp_xml")


def edl(answers: Sequence[Answer]) -> str:
    """An EDL has one rate, the first file's. The adapter would write all of 29.97 as drop-frame."""
    from opentimelineio import opentime

    text, clock = _written(answers, "cmx_3600"), Timecode.of(_recording(in_sequence(answers)[0].answer))

    def restated(code: re.Match[str]) -> str:
        return opentime.to_timecode(opentime.from_timecode(code[0], clock.rate), clock.rate, clock.drop)

    title, *rest = text.splitlines()
    events = (TIMECODE.sub(restated, line) if line[:1].isdigit() else line for line in rest)
    return "\n".join([title, f"FCM: {'' if clock.drop else 'NON-'}DROP FRAME", *events]) + "\n"


def _recording(answer: Answer) -> Recording:
    if answer.recording is None:
        raise DDMError("A timeline needs the video's file, and this answer's index does not name one.")
    return answer.recording


def _written(answers: Sequence[Answer], adapter: str) -> str:
    import opentimelineio
    from opentimelineio import opentime, schema

    pieces = in_sequence(answers)
    if not pieces:
        raise DDMError("Nothing was found, so a timeline would be empty.")
    first = Timecode.of(_recording(pieces[0].answer))

    def clip(answer: Answer, start: float, end: float) -> Any:
        recording = _recording(answer)
        own, file = Timecode.of(recording), Path(recording.path)
        rate = {"otio_json": recording.frames_a_second, "cmx_3600": first.rate}.get(adapter, own.rate)
        origin = round(own.first / own.rate * rate)

        def frames(begin: float, stop: float) -> Any:
            low, high = (
                int(x * recording.frames_a_second + 0.5) / recording.frames_a_second * rate
                for x in (begin, stop)
            )
            length = opentime.RationalTime(max(round(high) - round(low), 1), rate)
            return opentime.TimeRange(opentime.RationalTime(origin + round(low), rate), length)

        address = file.as_uri() if file.is_absolute() else quote(file.as_posix(), errors="replace")
        media = schema.ExternalReference(address, frames(0, recording.duration))
        media.name = one_line(file.name)
        if adapter == "fcp_xml":
            media.metadata["fcp_xml"] = {"timecode": {"displayformat": "DF" if own.drop else "NDF"}}
        return schema.Clip(one_line(answer.query), media, frames(start, end))

    partial = " (partial)" * any(answer.partial for answer in answers)
    timeline = schema.Timeline(f"DDM-VTG moments{partial}")
    tracks = [schema.Track(kind=kind) for kind in (schema.TrackKind.Video, schema.TrackKind.Audio)]
    for start, end, answer, _ in pieces:
        tracks[0].append(picture := clip(answer, start, end))
        heard = _recording(answer).has_sound
        tracks[1].append(clip(answer, start, end) if heard else schema.Gap(duration=picture.duration()))
    timeline.tracks.extend(tracks[: 1 + any(_recording(piece.answer).has_sound for piece in pieces)])
    text = opentimelineio.adapters.write_to_string(timeline, adapter)
    if adapter == "cmx_3600" and len(timeline.tracks) > 1:  # The adapter writes the picture alone.
        text = re.sub(r"(?m)^(\d+  .{8} )V    ", r"\1AA/V ", text)
    return text
