"""Which frames a piece holds. A reel and every timeline are written from this one value, and so agree."""

import contextlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from ..errors import DDMError, VideoError
from ..results import Answer
from ..video import Limits, Recording, probe
from .chapters import in_sequence, one_line, title_of
from .times import editing_rate

USUAL_SIZE = (1920, 1080)  # For a file that is gone, and whose size was never recorded.


class Stretch(NamedTuple):
    """What was chosen, in seconds."""

    file: Recording
    start: float
    end: float
    name: str = ""


class Clip(NamedTuple):
    """A stretch in frames of the piece, counted from the start of its file.

    Editors count so whatever the file's own rate is. Frame n shows what the file shows at n / `rate` seconds.
    """

    file: Recording
    first: int
    length: int
    rate: Fraction
    name: str

    @classmethod
    def of(cls, stretch: Stretch, rate: Fraction) -> "Clip":
        """Each edge moves to the nearest edge of the file's own frames. No frame from outside them shows."""
        file = stretch.file
        own = Fraction(*file.rate)
        own_first = math.floor(stretch.start * own + 0.5)
        own_stop = max(math.floor(stretch.end * own + 0.5), own_first + 1)
        first, stop = (math.ceil(frame / own * rate) for frame in (own_first, own_stop))
        whole = frames_in(file, rate)
        first, stop = min(first, whole - 1), min(stop, whole)
        return cls(file, first, max(stop - first, 1), rate, one_line(stretch.name))

    @property
    def start(self) -> Fraction:
        return self.first / self.rate

    @property
    def seconds(self) -> Fraction:
        return self.length / self.rate

    @property
    def file_name(self) -> str:
        return one_line(Path(self.file.path).name)


@dataclass(frozen=True)
class Piece:
    """Clips end to end, at the rate and in the shape of the first one's file."""

    title: str
    clips: tuple[Clip, ...]
    height: int | None = None
    """In pixels, for a draft."""

    @classmethod
    def of(cls, stretches: Iterable[Stretch], title: str, height: int | None = None) -> "Piece":
        """There must be at least one stretch."""
        given = list(stretches)
        files = {file: _with_size(file) for file in {stretch.file for stretch in given}}
        rate = editing_rate(given[0].file)
        clips = (Clip.of(stretch._replace(file=files[stretch.file]), rate) for stretch in given)
        return cls(title, tuple(clips), height)

    @classmethod
    def of_answers(cls, answers: Sequence[Answer]) -> "Piece":
        """Every occurrence, file by file and in time order."""
        stretches = []
        for start, end, answer, _ in in_sequence(answers):
            if answer.recording is None:
                raise DDMError(
                    "A timeline needs the video's file, and this answer's index does not name one."
                )
            stretches.append(Stretch(answer.recording, start, end, title_of(answer)))
        if not stretches:
            raise DDMError("Nothing was found, so a timeline would be empty.")
        partial = any(answer.partial for answer in answers)
        return cls.of(stretches, "DDM-VTG moments (partial)" if partial else "DDM-VTG moments")

    @property
    def rate(self) -> Fraction:
        return self.clips[0].rate

    @property
    def size(self) -> tuple[int, int]:
        """Width and height. A draft is never taller than the tallest of the videos."""
        width, height = size_of(self.clips[0].file)
        if self.height is None:
            return width, height
        wanted = min(self.height, max(size_of(clip.file)[1] for clip in self.clips))
        return max(2 * round(width * wanted / height / 2), 2), max(wanted // 2 * 2, 2)


def frames_in(file: Recording, rate: Fraction) -> int:
    """How many whole frames at `rate` the file lasts."""
    own = Fraction(*file.rate)
    return max(math.floor(round(file.duration * own) / own * rate), 1)


def size_of(file: Recording) -> tuple[int, int]:
    return file.size if all(file.size) else USUAL_SIZE


def _with_size(file: Recording) -> Recording:
    """An earlier release recorded neither the size nor the channels."""
    if not all(file.size) and Path(file.path).is_absolute():
        with contextlib.suppress(VideoError):
            info = probe(file.path, Limits.admitted())
            size, channels = (info.width, info.height), tuple(info.channels)
            return replace(file, size=size, channels=channels, sample_rate=info.sample_rate)
    return file
