"""Open a file with FFmpeg safely."""

import io
import re
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, cast

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from ...errors import VideoError

# Real containers only: FFmpeg also knows playlists, which would make it open other files and addresses.
VIDEO_FORMATS = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,gif,apng,mxf,dv,rm,nut,ivf,wtv,yuv4mpegpipe"
RAW_FORMATS = "h264,hevc,m4v,mpegvideo,obu"
SOUND_FORMATS = "mp3,wav,flac,aac,aiff"  # Opened only to say that they have no picture.

# Before version 19, PyAV refuses a file whose title is not UTF-8 unless it is told not to.
ANY_TEXT: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}

ANIMATED, TICK = 2, Fraction(1, 1000)  # A WebP's flag, and its unit of time.
STILL_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"II*\x00", b"MM\x00*")
LIST_SIGNATURES = (b"ffconcat", b"#EXTM3U", b"[playlist]")
THUMBNAIL_SECONDS = 0.15  # A track that is shorter than this is one picture.


def open_container(path: Path) -> InputContainer:
    allowed = {
        "format_whitelist": f"{VIDEO_FORMATS},{RAW_FORMATS},{SOUND_FORMATS}",
        "protocol_whitelist": "file",
        "merge_pmt_versions": "1",  # Parts of an MPEG-TS that were joined may number their streams anew.
    }
    with path.open("rb") as file:
        head = file.read(21)
    if head[8:16] == b"WEBPVP8X" and head[-1] & ANIMATED:
        return av.open(io.BytesIO(_from_webp(path)), "r", format="matroska")
    try:
        return av.open(f"file:{path}", "r", container_options=allowed, **ANY_TEXT)
    except av.FFmpegError:
        raise VideoError(_diagnose(path)) from None


@cache
def _from_webp(path: Path) -> bytes:
    """FFmpeg cannot decode an animated WebP, so Pillow does, into a lossless Matroska file."""
    from PIL import Image, ImageSequence

    try:
        with (
            Image.open(path, formats=["WEBP"]) as image,
            av.open(data := io.BytesIO(), "w", "matroska") as out,
        ):
            stream, at = None, 0
            for each in ImageSequence.Iterator(image):
                frame = av.VideoFrame.from_image(
                    Image.alpha_composite(Image.new("RGBA", each.size, "black"), each.convert("RGBA"))
                )
                length = x if (x := round(each.info.get("duration", 0))) > 10 else 100  # As browsers play it.
                if stream is None:
                    stream = cast(VideoStream, out.add_stream("ffv1", Fraction(1000, length), time_base=TICK))
                    stream.width, stream.height, stream.pix_fmt = *each.size, "bgr0"
                frame.pts, frame.time_base, at = at, TICK, at + length
                for packet in stream.encode(frame):
                    packet.duration = length
                    out.mux(packet)
    except (OSError, EOFError, ValueError, Image.DecompressionBombError):
        raise VideoError("The animated WebP is damaged, cut short or too large.") from None
    return data.getvalue()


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


def stated_seconds(stream: VideoStream) -> float | None:
    """The length that a Matroska file gives for one of its tracks."""
    tag = re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", ""))
    return 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3]) if tag else None


def _is_thumbnail(stream: VideoStream) -> bool:
    """Whether it is marked as thumbnails, or holds one picture only."""
    if stream.disposition & Disposition.timed_thumbnails or stream.frames == 1:
        return True
    seconds = stated_seconds(stream)
    return seconds is not None and seconds < THUMBNAIL_SECONDS


def picture_tracks(container: InputContainer) -> list[VideoStream]:
    """The streams that hold footage. Cover art never counts, and a thumbnail only if there is no other."""
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    return [stream for stream in streams if not _is_thumbnail(stream)] or streams[:1]


def picture_stream(container: InputContainer) -> VideoStream:
    """The video that a player would show: never cover art, and the default one where there are several."""
    moving = picture_tracks(container)
    if not moving:
        if container.streams.audio:
            cover = " apart from its cover art" if container.streams.video else ""
            raise VideoError(f"The file has sound but no picture{cover}, so it is not a video.")
        raise VideoError("The file holds no video stream.")
    readable = [stream for stream in moving if stream.codec_context is not None]
    if not readable:
        raise VideoError("The video is compressed with a codec that cannot be read.")
    return max(readable, key=lambda stream: bool(stream.disposition & Disposition.default))
