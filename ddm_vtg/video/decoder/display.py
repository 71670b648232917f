"""Turn a decoded frame into what a player shows: upright, in square pixels, in ordinary colours."""

import functools
import struct
from typing import cast

import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import Colorspace, VideoReformatter
from av.video.stream import VideoStream
from PIL import Image, ImageFilter

PQ_TRANSFER = 16  # SMPTE ST 2084, as in HDR10.
HLG_TRANSFER = 18  # As phones record.
UNTAGGED = 2
WHITE_NITS = 203.0
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
MAX_PIXEL_ASPECT = 8.0


class Display:
    """How to show the frames of one stream, judged from its first."""

    def __init__(self, stream: VideoStream, first: VideoFrame) -> None:
        self.turns = _turns(first)
        self.sideways = Image.Transpose.TRANSPOSE in self.turns
        self.transfer = stream.codec_context.color_trc
        self.hdr = self.transfer in (PQ_TRANSFER, HLG_TRANSFER)
        self.transparent = first.format.has_palette or any(part.is_alpha for part in first.format.components)
        self._reformatter = VideoReformatter()

    def size(self, frame: VideoFrame) -> tuple[int, int]:
        """Width and height as shown."""
        aspect = float(cast(float, frame.opaque or 1))
        width = max(
            round(frame.width * (aspect if 1 / MAX_PIXEL_ASPECT <= aspect <= MAX_PIXEL_ASPECT else 1)), 1
        )
        return (frame.height, width) if self.sideways else (width, frame.height)

    def image(self, frame: VideoFrame, size: tuple[int, int] | None = None) -> Image.Image:
        """The upright RGB picture, stretched to `size`, or with as many pixels as are stored."""
        stored = (frame.width, frame.height)
        width, height = stored if size is None else size[::-1] if self.sideways else size
        pixels = self._reformatter.reformat(
            frame,
            width,
            height,
            "rgba" if self.transparent else "rgb24",
            matrix_of(frame),
            interpolation=size and "AREA",
        )
        image = Image.fromarray(pixels.to_ndarray())
        if self.transparent:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image).convert("RGB")
        for turn in self.turns:
            image = image.transpose(turn)
        return image.filter(_tone_map(self.transfer)) if self.hdr else image


def matrix_of(frame: VideoFrame) -> Colorspace | None:
    """Players take an HD picture with no colour tags for BT.709, where FFmpeg takes it for BT.601."""
    high = frame.width >= 1280 or frame.height > 576
    return Colorspace.ITU709 if high and frame.colorspace == UNTAGGED and not frame.format.is_rgb else None


def _turns(frame: VideoFrame) -> list[Image.Transpose]:
    """The display matrix as flips. `frame.rotation` alone would put a mirrored video upside down."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return []
    a, b, _, c, d = struct.unpack_from("=5i", bytes(matrix))
    sideways = abs(b) > abs(a)
    across, down = (c, b) if sideways else (a, d)
    steps = {
        Image.Transpose.TRANSPOSE: sideways,
        Image.Transpose.FLIP_LEFT_RIGHT: across < 0,
        Image.Transpose.FLIP_TOP_BOTTOM: down < 0,
    }
    return [step for step, wanted in steps.items() if wanted]


@functools.cache
def _tone_map(transfer: int, points: int = 65) -> ImageFilter.Color3DLUT:
    """HDR in BT.2020 to ordinary video: unchanged up to half of white, with the highlights rolled off.

    The FFmpeg in PyAV's wheel has no `zscale`, which its `tonemap` filter needs. The curves are BT.2100's.
    """
    axis = np.linspace(0, 1, points)
    signal = np.stack(np.meshgrid(axis, axis, axis, indexing="ij")[::-1], -1)
    if transfer == PQ_TRANSFER:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (
            1 / 0.1593017578
        )
    else:
        scene = np.where(
            signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        )
        nits = 1000 * scene**1.2  # By channel, as BT.2100 allows and zscale does.
    light = np.maximum(nits / WHITE_NITS @ BT2020_TO_BT709.T, 0)
    peak = np.maximum(light.max(-1, keepdims=True), 0.5)
    light *= (0.5 + 0.5 * np.tanh(2 * peak - 1)) / peak
    return ImageFilter.Color3DLUT(points, (light ** (1 / 2.4)).astype(np.float32))
