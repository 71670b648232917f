"""Write a staged video once, and index any video file once."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import av
import numpy as np
from PIL import Image

from ddm_vtg.files import drafted
from ddm_vtg.index import IndexCache, VideoIndex, index_chunks
from ddm_vtg.spans import Span

from ...data.annotations import Row
from ...data.corpus import Corpus
from ...evaluation.asking import Videos

STAGED, INDEXES = "staged", "indexes"  # In the data folder.
USUAL_QUALITY = 23  # x264's rate factor. A higher one is coarser.
INDEXES_KEPT = 64

Sound = tuple[np.ndarray, int]
"""Samples from -1 to 1, and how many make a second."""


class Footage(Videos):
    """A row that names a file in the data folder gets that file's own index, and so its tracks are kept."""

    def __init__(self, corpus: Corpus, data: Path) -> None:
        super().__init__(corpus, [data / "moments" / "videos", data / "footage" / "videos"])
        self.data = data
        self._of_file = lru_cache(INDEXES_KEPT)(self._indexed)

    def of(self, row: Row) -> VideoIndex:
        return self._of_file(row.vid) if row.vid.endswith(".mp4") else super().of(row)

    def _indexed(self, name: str) -> VideoIndex:
        cache = IndexCache(self.data / INDEXES)
        *_, whole = index_chunks(self.data / name, self.corpus.backbone(), cache=cache)
        return whole


def staged(
    data: Path,
    name: str,
    pictures: Callable[[], Sequence[Image.Image]],
    rate: int,
    quality: int = USUAL_QUALITY,
    sound: Callable[[], Sound] | None = None,
) -> str:
    """Write the video unless it is there, and give its path in the data folder.

    With a `sound`, the last picture stays until that ends.
    """
    file = f"{STAGED}/{name}.mp4"
    if not (data / file).exists():
        (data / file).parent.mkdir(parents=True, exist_ok=True)
        with drafted(data / file) as draft:
            _write(draft, list(pictures()), rate, quality, sound() if sound else None)
    return file


def decoded(file: Path, span: Span, rate: int) -> list[Image.Image]:
    """The pictures on show in that span, `rate` a second."""
    times, pictures = list[float](), list[Image.Image]()
    with av.open(file) as film:
        for frame in film.decode(video=0):
            if span[0] - 1 <= (frame.time or 0) <= span[1]:
                times.append(frame.time or 0)
                pictures.append(frame.to_image())
    wanted = np.arange(*span, 1 / rate) + 0.5 / rate
    return [pictures[max(number - 1, 0)] for number in np.searchsorted(times, wanted)]


def _write(out: Path, pictures: list[Image.Image], rate: int, quality: int, sound: Sound | None) -> None:
    with av.open(out, "w", format="mp4") as film:
        options = {"preset": "veryfast", "crf": str(quality), "threads": "1"}
        video = film.add_stream("libx264", rate=rate, options=options)
        video.width, video.height = (side // 2 * 2 for side in pictures[0].size)
        if sound is not None:
            samples, sample_rate = sound
            pictures += pictures[-1:] * (math.ceil(rate * len(samples) / sample_rate) - len(pictures))
            audio = film.add_stream("aac", rate=sample_rate, layout="mono")
            block = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), format="fltp", layout="mono")
            block.sample_rate = sample_rate
            film.mux([*audio.encode(block), *audio.encode()])
        for picture in pictures:
            film.mux(video.encode(av.VideoFrame.from_image(picture)))
        film.mux(video.encode())
