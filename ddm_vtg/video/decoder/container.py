"""Open a file with FFmpeg safely, and put its packets on one clock."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from ...errors import VideoError

# Real containers only: FFmpeg also knows playlists, which would make it open other files and addresses.
VIDEO_FORMATS = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,gif,apng,mxf,dv,rm,nut,ivf,wtv,yuv4mpegpipe"
RAW_FORMATS = "h264,hevc,m4v,mpegvideo,obu"
SOUND_FORMATS = "mp3,wav,flac,aac,aiff"  # Opened only to say that they have no picture.

# Before version 19, PyAV refuses a file whose title is not UTF-8 unless it is told not to.
ANY_TEXT: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}

BROADCAST_FORMATS = {"mpegts", "mpeg"}  # Their clock may jump, as where two recordings were joined.
JUMP_SECONDS = 10.0
STILL_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"II*\x00", b"MM\x00*")
LIST_SIGNATURES = (b"ffconcat", b"#EXTM3U", b"[playlist]")


def open_container(path: Path) -> InputContainer:
    allowed = {
        "format_whitelist": f"{VIDEO_FORMATS},{RAW_FORMATS},{SOUND_FORMATS}",
        "protocol_whitelist": "file",
    }
    try:
        return av.open(f"file:{path}", "r", container_options=allowed, **ANY_TEXT)
    except av.FFmpegError:
        raise VideoError(_diagnose(path)) from None


def _diagnose(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(1024)
    if head.lstrip().startswith(LIST_SIGNATURES):
        return "The file is a playlist that points to other files, not a video."
    if head.startswith(STILL_SIGNATURES) or head[8:12] in (b"WEBP", b"heic", b"avif"):
        return "The file is a still picture, not a video."
    if head[4:8] == b"ftyp":
        return "The video's index is missing or damaged, as when a download or a recording is cut short."
    if head.startswith(b"\x1a\x45\xdf\xa3") or head[8:12] == b"AVI ":
        return "The video's header is damaged or cut short."
    if all(byte >= 32 or byte in b"\t\n\r" for byte in head):
        return "The file is text, not a video."
    return "The file is not a video in any format that can be read."


def format_of(container: InputContainer) -> str:
    return container.format.name.split(",")[0]


def picture_stream(container: InputContainer) -> VideoStream:
    """The video that a player would show: never cover art, and the default one where there are several."""
    moving = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not moving:
        if container.streams.audio:
            cover = " apart from its cover art" if container.streams.video else ""
            raise VideoError(f"The file has sound but no picture{cover}, so it is not a video.")
        raise VideoError("The file holds no video stream.")
    readable = [stream for stream in moving if stream.codec_context is not None]
    if not readable:
        raise VideoError("The video is compressed with a codec that cannot be read.")
    return max(readable, key=lambda stream: bool(stream.disposition & Disposition.default))


def read_packets(
    container: InputContainer, streams: list[Stream], beat: Callable[[], None]
) -> Iterator[av.Packet]:
    """Packets up to the first unreadable one, each with a `pts`. `beat` is called for each second passed."""
    mend = format_of(container) in BROADCAST_FORMATS
    shift = {stream.index: 0 for stream in streams}
    expected: dict[int, int] = {}
    ticks = {stream.index: 1 / float(stream.time_base or 1) for stream in streams}
    furthest = -float("inf")
    try:
        for packet in container.demux(streams):
            if not packet.size:
                continue
            index, pts, dts = packet.stream_index, packet.pts, packet.dts
            second = ticks[index]
            if mend and dts is not None and index in expected:
                jump = dts + shift[index] - expected[index]
                if not -second < jump < JUMP_SECONDS * second:
                    shift[index] -= jump
            if dts is not None:
                packet.dts = dts = dts + shift[index]
            if pts is None:
                pts = expected.get(index, 0) if dts is None else dts
            else:
                pts += shift[index]
            packet.pts = pts
            expected[index] = (pts if dts is None else dts) + (packet.duration or round(second / 25))
            if pts / second >= furthest + 1:
                furthest = pts / second
                beat()
            yield packet
    except (av.FFmpegError, IndexError):  # PyAV raises IndexError for a stream that appears midway.
        return
