"""What the child process can be asked to do. Each job yields its messages: a header and some bytes."""

import errno
import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import av
import numpy as np
from PIL import Image

from ..dates import date_in_tags
from . import writer
from .container import picture_tracks
from .display import HLG_TRANSFER, Display
from .shots import Shots
from .sound import RATE, Sound, sound_stream, sound_streams
from .source import TOLERANCE, Source
from .survey import survey

Messages = Iterator[tuple[dict[str, Any], bytes]]

BROWSER_CODECS = {
    ("mov", ".mp4"): ({"h264"}, {"aac", "mp3"}),
    ("matroska", ".webm"): ({"vp8", "vp9"}, {"opus", "vorbis"}),
}
DISK_ERRORS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES}
MAX_THUMBNAIL_ASPECT = 16
LONGEST_TITLE = 60  # Characters of a track's title that a warning repeats.
NEAR = 3.0  # Seconds that are sooner decoded than skipped.


def probe(source: Source) -> Messages:
    stated = (source.container.duration or 0) / 1e6
    trusted = 0 < stated <= source.limits.max_seconds and abs(source.origin) < 0.1
    duration = stated if trusted else survey(source).duration
    _, first = next(source.frames())
    display, sound = Display(source.stream, first), sound_stream(source.container)
    pictures, sounds = BROWSER_CODECS.get((source.format, source.path.suffix.lower()), ((), ()))
    plays = (
        trusted
        and source.first_time == 0
        and len(source.container.streams.video) == 1 >= len(sound_streams(source.container))
        and source.codec.codec.canonical_name in pictures
        and (sound is None or sound.codec_context.codec.canonical_name in sounds)
        and first.format.name in ("yuv420p", "yuvj420p")
        and not (source.interlaced or display.hdr or display.transparent)
    )
    width, height = display.size(first)
    info = {"duration": duration, "width": width, "height": height, "plays_in_browser": plays} | facts_of(
        source
    )
    yield {"kind": "info", "info": info}, b""


def facts(source: Source) -> Messages:
    """For a `Recording` of a file that is not indexed. The length is the frames', and not the header's."""
    yield (
        {"kind": "facts", "duration": survey(source).duration, "shown": shown_size(source)}
        | facts_of(source),
        b"",
    )


def facts_of(source: Source) -> dict[str, Any]:
    """What a `Recording` holds of the file."""
    tags = [
        source.stream.metadata,
        source.container.metadata,
        *(x.metadata for x in source.container.streams),
    ]
    codes = (value for each in tags for key, value in each.items() if key.lower() == "timecode")
    return {
        "rate": source.rate.as_integer_ratio(),
        "timecode": next((code for code in codes if re.fullmatch(r"\d\d:\d\d:\d\d[:;]\d\d", code)), ""),
        "has_sound": bool(heard := sound_streams(source.container)),
        "has_subtitles": bool(source.container.streams.subtitles),
        "channels": [stream.codec_context.channels for stream in heard],
        "sample_rate": heard[0].codec_context.sample_rate if heard else 0,
        "picture_tracks": len(picture_tracks(source.container)),
        "created": date_in_tags(source.container.metadata) or date_in_tags(source.stream.metadata),
    }


def unsearched_tracks(source: Source) -> list[str]:
    """A warning for each picture track but the one that is read, such as a dashcam's rear camera."""
    tracks, warnings = picture_tracks(source.container), []
    for number, track in enumerate(tracks, start=1):
        if track.index == source.stream.index:
            continue
        tags = {name.lower(): value for name, value in track.metadata.items()}
        title = tags.get("title") or tags.get("name")
        name = f"track {number} ({title[:LONGEST_TITLE]!r})" if title else f"track {number}"
        warnings.append(f"This file has {len(tracks)} picture tracks, and {name} was not searched.")
    return warnings


def shown_size(source: Source) -> tuple[int, int]:
    """The upright picture's width and height. It leaves `source` where it is."""
    again = Source(source.path, source.limits, source.beat)
    with again.container:
        _, first = next(again.frames())
        return Display(again.stream, first).size(first)


def thumbnails(source: Source, times: Sequence[float], height: int) -> Messages:
    """Times that are near each other are read in one pass."""
    for run in np.split(np.maximum(times, 0), np.flatnonzero(np.diff(times) > NEAR) + 1):
        near = Source(source.path, source.limits, source.beat)
        near.skip_to(run[0])
        shown = near.sample(run.tolist())
        frame, begun = next(shown)
        display = Display(near.stream, frame)
        width, tall = display.size(frame)
        size = (min(max(round(height * width / tall), 1), MAX_THUMBNAIL_ASPECT * height), height)
        for _ in run:
            yield (
                {"kind": "frame"},
                (display.image(frame, size) if begun else Image.new("RGB", size)).tobytes(),
            )
            frame, begun = next(shown, (frame, begun))
        near.container.close()


def frames(source: Source, start: float, rate: float, side: int) -> Messages:
    """At most `rate` a second, with their own times. None is wider or taller than `side`, or enlarged."""
    source.skip_to(start)
    display, size, due = None, (0, 0), start
    for time, frame in source.frames():
        if time >= due - TOLERANCE:
            if display is None:
                shown = np.array((display := Display(source.stream, frame)).size(frame))
                size = tuple(np.maximum(shown * min(side / shown.max(), 1), 1).round().astype(int).tolist())
            due = (np.floor((time + TOLERANCE) * rate) + 1) / rate
            yield {"kind": "frame", "time": time, "height": size[1]}, display.image(frame, size).tobytes()


def write(source: Source, out: str, **cut: Any) -> Messages:
    """A cut, or without its options a preview. It says nothing, unless the disk refuses."""
    try:
        if cut:
            writer.write_cut(source, out, **cut)
        else:
            writer.write_preview(source, out)
    except OSError as error:
        if error.errno not in DISK_ERRORS:
            raise
        yield {"kind": "unwritten", "errno": error.errno}, b""


def sound(source: Source, start: float, end: float, seconds: float, rate: int) -> Messages:
    """As a speech model takes it, with each track apart."""
    tracks, left = Sound(source, start).tracks, max(round((end - start) * RATE), 1)
    resamplers = [av.AudioResampler("flt", "mono", rate) for _ in tracks]
    while left:
        left -= (count := min(round(seconds * RATE), left))
        frames = []
        for track, resampler in zip(tracks, resamplers, strict=True):
            samples = track.read(count).clip(-1, 1)
            both, apart = (samples[:1] + samples[1:]) / 2, (samples[:1] - samples[1:]) / 2
            # Where one channel is inverted, their sum is silence.
            frame = av.AudioFrame.from_ndarray(apart if apart.std() > 2 * both.std() else both, "flt", "mono")
            frame.sample_rate = RATE
            frames += resampler.resample(frame) + ([] if left else resampler.resample(None))
        header = {"kind": "sound", "last": not left, "tracks": len(tracks) or 1}
        yield header, b"".join(np.asarray(x.to_ndarray()).tobytes() for x in frames)


def shots(source: Source) -> Messages:
    """For an index that was made without them. `regraded` says that the picture used to be read otherwise."""
    found, watcher = survey(source), Shots()
    frames = watcher.watching(source.frames())
    display = Display(source.stream, first := next(frames)[1])
    deque(frames, maxlen=0)
    regraded = display.transfer == HLG_TRANSFER or source.codec.name.startswith("libvpx")
    yield (
        {"kind": "shots", "shots": watcher.found, "duration": found.duration, "regraded": regraded}
        | {"shown": display.size(first)}
        | facts_of(source),
        b"",
    )
