"""The child process's jobs for subtitles.

A caption is its start, its end and its text in SubStation's form.
"""

import contextlib
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.subtitles.subtitle import AssSubtitle

from .container import open_container
from .jobs import Messages
from .sound import language_of, sound_streams, title_of
from .source import Source

TEXT_CODECS = {"subrip", "srt", "ass", "ssa", "mov_text", "webvtt", "text"}  # The others are pictures.
PARTIAL = re.compile(
    r"(?<!non[ -])(?<!not )\bforc(?:ed|é)|^(?!.*(?:full|dialog)).*\b(?:signs|songs|foreign|comment)"
)
FORMATS = "srt,webvtt,ass,sami,microdvd,subviewer,mpl2"

Caption = tuple[float, float, str]


def of_track(source: Source) -> Messages:
    """A forced track holds only the foreign lines. Of the others, one in the sound's language comes first."""
    with open_container(source.path) as container:
        spoken = next(map(language_of, sound_streams(container)), "")

        def unfit(track: Stream) -> tuple[int, bool]:
            own = language_of(track)
            return (
                0 if own == spoken or not spoken else 2 if own else 1,
                not track.disposition & Disposition.default,
            )

        tracks = [
            stream
            for stream in container.streams.subtitles
            if stream.codec_context and stream.codec_context.name in TEXT_CODECS
            if not stream.disposition & Disposition.forced and not PARTIAL.search(title_of(stream))
        ]
        track = min(tracks, key=unfit, default=None)
        captions = list(_captions(container, track, source.origin, source.beat)) if track else []
        foreign = track is not None and unfit(track)[0] == 2
    yield {"kind": "subtitles", "captions": captions, "foreign": foreign}, b""


def of_file(path: Path) -> Messages:
    """No captions, if it is not a subtitle file."""
    from ftfy import guess_bytes

    text, encoding = guess_bytes(path.read_bytes())
    text, captions = text.lstrip("\ufeff \t\r\n"), []
    with (
        contextlib.suppress(av.FFmpegError, IndexError),
        av.open(
            io.BytesIO(text.encode(errors="replace")), "r", container_options={"format_whitelist": FORMATS}
        ) as file,
    ):
        captions = list(_captions(file, file.streams.subtitles[0], 0, lambda: None))
    yield {"kind": "subtitles", "captions": captions or _beyond_ffmpeg(text), "encoding": encoding}, b""


def _beyond_ffmpeg(text: str) -> list[Caption]:
    """TTML, and Whisper's JSON."""
    import pysubs2

    try:
        return [
            (x.start / 1000, x.end / 1000, str(x.text))
            for x in pysubs2.SSAFile.from_string(text)
            if x.is_text
        ]
    except Exception:  # Each format's parser fails in its own way.
        return []


def _captions(
    container: InputContainer, track: Stream, origin: float, beat: Callable[[], None]
) -> Iterator[Caption]:
    with contextlib.suppress(av.FFmpegError):
        for packet in container.demux(track):
            beat()
            if packet.pts is None or not packet.size:
                continue
            start, length = (float((x or 0) * packet.time_base) for x in (packet.pts, packet.duration))
            with contextlib.suppress(av.FFmpegError):
                rows = [x.ass.split(b",", 8)[-1] for x in packet.decode() if isinstance(x, AssSubtitle)]
                yield start - origin, start - origin + length, b"\\N".join(rows).decode(errors="replace")
