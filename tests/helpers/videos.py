"""Small videos whose picture tells the time, and a backbone that reads it back."""

import subprocess

import numpy as np
import pytest

from ddm_vtg.backbones import Backbone
from ddm_vtg.index.indexing import index_chunks

SIZE = 32
H264 = "-c:v libx264 -preset veryfast -crf 18 -g 25 -pix_fmt yuv420p"

needs_ffmpeg = pytest.mark.ffmpeg


def ffmpeg(*arguments, **options):
    """A string is split at spaces; a path or a tuple's items are passed whole."""
    words = []
    for argument in arguments:
        whole = argument if isinstance(argument, tuple) else [argument]
        words += argument.split() if isinstance(argument, str) else whole
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", *words]
    return subprocess.run(command, check=True, capture_output=True, **options)


def picture(second, width=96, height=64):
    """Four quarters, so that any turn or flip shows. The top left one is brighter each second."""
    frame = np.empty((height, width, 3), np.uint8)
    y, x = height // 2, width // 2
    frame[:y, :x], frame[:y, x:] = 30 + second * 25 % 200, (200, 50, 50)
    frame[y:, :x], frame[y:, x:] = (50, 180, 50), (50, 50, 60 + second // 8 * 25 % 175)
    return frame


def make_video(path, seconds=8, rate=10, size=(96, 64), sound=False, options=H264):
    pixels = b"".join(picture(int(n / rate), *size).tobytes() for n in range(max(round(seconds * rate), 1)))
    source = f"-f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {rate} -i -"
    tone = f"-f lavfi -i sine=duration={seconds} -c:a aac -b:a 16k" if sound else ""
    ffmpeg(source, tone, options, path, input=pixels)
    return path


def quarters(frames):
    """(N, H, W, 3) to (N, 12): the colour in the middle of each quarter."""
    frames = np.asarray(frames)
    height, width = frames.shape[1:3]
    middles = frames[:, [height // 4, height * 3 // 4]][:, :, [width // 4, width * 3 // 4]]
    return middles.reshape(-1, 12).astype(np.float32)


def assert_shows(features, seconds, tolerance=11):
    """Neighbouring seconds differ by 25."""
    np.testing.assert_allclose(features, quarters([picture(second) for second in seconds]), atol=tolerance)


class Quarters(Backbone):
    name, dim, frame_size = "quarters", 12, (SIZE, SIZE)

    def __init__(self, **attributes):
        self.encoded = 0
        vars(self).update(attributes)

    def encode_frames(self, frames):
        self.encoded += len(frames)
        return quarters(frames)

    def encode_texts(self, texts):
        raise NotImplementedError


def index(path, backbone=None, **options):
    *_, whole = index_chunks(path, backbone or Quarters(), **options)
    return whole


def write_film(path, frames, rate):
    """Without the ffmpeg command."""
    import av

    with av.open(str(path), "w") as out:
        stream = out.add_stream("libx264", rate=rate, options={"preset": "ultrafast", "crf": "18"})
        for n, frame in enumerate(frames):
            if not n:
                stream.height, stream.width = frame.shape[:2]
            out.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), format="rgb24")))
        out.mux(stream.encode())
    return path
