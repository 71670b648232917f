"""Make assets/samples/sample.mp4 from four openly licensed clips. CREDITS.md there says how to get them.

python scripts/make_sample.py FOLDER
"""

import argparse
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

WIDTH, HEIGHT, FPS, SAMPLE_RATE = 640, 360, 20, 44100


@dataclass(frozen=True)
class Clip:
    file: str
    sha256_prefix: str
    start: int
    seconds: int
    sound: bool = False


CLIPS = (
    Clip("cityCC0.mpg", "fe129d341e5b1a17", 0, 7),
    Clip("VID_20191220_170832.mp4", "9b0710a436413f75", 0, 4),
    Clip("cockatoo.mp4", "5fde35f5a288ca86", 7, 7),
    Clip("bigbuckbunny.mp4", "f25b31f155970c46", 0, 5, sound=True),
)


def locate(folder: Path, clip: Clip) -> Path:
    for path in folder.rglob(clip.file):
        if hashlib.sha256(path.read_bytes()).hexdigest().startswith(clip.sha256_prefix):
            return path
    raise SystemExit(f"{clip.file} is not under {folder}, or is not the version that CREDITS.md names.")


def pictures(path: Path, clip: Clip) -> Iterator[np.ndarray]:
    """A clip that is too short plays forwards and backwards until its time is filled."""
    with av.open(path) as source:
        decoded = [
            (frame.time, frame.to_ndarray(width=WIDTH, height=HEIGHT, format="rgb24", interpolation="AREA"))
            for frame in source.decode(video=0)
        ]
    times = np.array([time for time, _ in decoded]) - decoded[0][0]
    for n in range(clip.seconds * FPS):
        wanted = times[-1] - abs((clip.start + n / FPS) % (2 * times[-1]) - times[-1])
        yield decoded[int(np.abs(times - wanted).argmin())][1]


def sound(path: Path, clip: Clip) -> np.ndarray:
    if not clip.sound:
        return np.zeros(clip.seconds * SAMPLE_RATE, np.float32)
    resampler = av.AudioResampler("fltp", "mono", SAMPLE_RATE)
    with av.open(path) as source:
        parts = [out.to_ndarray()[0] for frame in source.decode(audio=0) for out in resampler.resample(frame)]
    return np.concatenate(parts)[clip.start * SAMPLE_RATE :][: clip.seconds * SAMPLE_RATE]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the four clips, at any depth")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "assets/samples/sample.mp4")
    args = parser.parse_args()
    sources = [(locate(args.folder, clip), clip) for clip in CLIPS]

    with av.open(args.out, "w", options={"movflags": "+faststart"}) as out:
        video = out.add_stream("libx264", rate=FPS, options={"crf": "28", "g": str(2 * FPS)})
        video.width, video.height, video.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        audio = out.add_stream("aac", rate=SAMPLE_RATE, layout="mono")
        audio.bit_rate = 48_000
        for path, clip in sources:
            for picture in pictures(path, clip):
                out.mux(video.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        out.mux(video.encode())
        samples = np.concatenate([sound(path, clip) for path, clip in sources])
        track = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
        track.sample_rate, track.pts = SAMPLE_RATE, 0
        out.mux(audio.encode(track))
        out.mux(audio.encode())
    print(f"{args.out}: {args.out.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
