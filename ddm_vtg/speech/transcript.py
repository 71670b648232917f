"""A video's words and their times."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from ..arguments import path_of
from ..errors import DDMError
from ..export import subrip, write_text

WHISPER = "Whisper"
SHORTEST_WORD = 0.2  # Seconds.
PAUSE = 1.0  # Seconds. A longer one ends a line.
LONGEST_LINE = 12.0  # Seconds. A line also ends at a comma once it is half as long.


class Word(NamedTuple):
    start: float
    end: float
    text: str
    """With the space before it, if its language has spaces."""


@dataclass(frozen=True)
class Line:
    start: float
    end: float
    words: tuple[Word, ...]

    @property
    def text(self) -> str:
        return "".join(word.text for word in self.words).strip()


@dataclass(frozen=True)
class Transcript:
    lines: tuple[Line, ...] = ()
    """In time order. Empty if nothing is said."""
    source: str = ""
    """ "Whisper", "the subtitle track", or a subtitle file's name. Only Whisper times each word."""
    warnings: tuple[str, ...] = ()
    """Sentences about the subtitles, such as that they run past the video. Spoken answers repeat them."""

    def save(self, out: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Write it as an `.srt` file."""
        if (out := path_of("out", out)).suffix.lower() != ".srt":
            raise DDMError(f"A transcript is saved as .srt, and {out.name} is not.")
        if not self.lines:
            raise DDMError("Nothing is said in this video, so the transcript would be empty.")
        return write_text(out, subrip((line.start, line.end, line.text) for line in self.lines), overwrite)

    @classmethod
    def of_words(cls, words: Sequence[Word]) -> Self:
        lines: list[list[Word]] = []
        for word in words:
            if word.end <= word.start:  # Or a line of one word would never be on show.
                word = word._replace(end=round(word.start + SHORTEST_WORD, 3))
            if not lines or _ends(lines[-1], word):
                lines.append([])
            lines[-1].append(word)
        return cls(tuple(Line(line[0].start, line[-1].end, tuple(line)) for line in lines), WHISPER)


def _ends(line: list[Word], following: Word) -> bool:
    last, length = line[-1].text.strip(), following.end - line[0].start
    stop = last.endswith(tuple(".?!。\uff1f\uff01")) and last.lower() not in ("mr.", "mrs.", "dr.", "st.")
    comma = last.endswith((",", "\uff0c")) and length > LONGEST_LINE / 2
    return stop or comma or length > LONGEST_LINE or following.start - line[-1].end > PAUSE
