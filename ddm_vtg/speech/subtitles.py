"""A transcript from subtitles: a file beside the video, or a track inside it."""

import html
import re
from collections.abc import Iterable
from pathlib import Path

from ..errors import DataError
from ..export import OUR_ENDING
from ..files import cause_of
from ..video import Limits, subtitle_cues
from .transcript import Line, Transcript, Word

SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")
LARGEST = 20 * 10**6  # Bytes.
UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"
WORDS = re.compile(rf" ?(?:[{UNSPACED}]|[^ {UNSPACED}]+)")
NOT_SPOKEN = re.compile(r"\[[^\]]*\]|^\([^)]*\)$|[♪♫\u2060]|^(?:-|>>) ?")
LANGUAGE = r"(?:\.(?:[a-z]{2,3}(?:[-_][a-z]{2,4})?|english|auto))*"


def subtitles_beside(video: Path) -> list[Path]:
    """Such as talk.srt, talk.mp4.srt or talk.en.vtt for talk.mp4: the plainest name first, then English."""
    named = re.compile(rf"{re.escape(video.stem)}(?:{re.escape(video.suffix)})?{LANGUAGE}", re.IGNORECASE)
    try:
        files = [
            x for x in video.parent.iterdir() if x.suffix.lower() in SUFFIXES and named.fullmatch(x.stem)
        ]
    except OSError:
        return []
    return sorted(
        files, key=lambda x: (x.stem not in (video.stem, video.name), ".en" not in x.stem.lower(), x.name)
    )


def read_subtitles(path: Path) -> Transcript | None:
    """None for a file of moments that `save_moments` wrote: its lines are queries, which nobody says."""
    import pysubs2
    from ftfy import guess_bytes

    try:
        if path.stat().st_size > LARGEST:
            raise DataError(f"{path.name!r} is too large to be a subtitle file.")
        data = path.read_bytes()
        if data.endswith(OUR_ENDING.encode()):
            return None
        events = pysubs2.SSAFile.from_string(guess_bytes(data)[0].removeprefix("\ufeff"))
    except OSError as error:
        raise DataError(f"{path.name!r} cannot be read: {cause_of(error)}.") from None
    except (pysubs2.exceptions.Pysubs2Error, ValueError):
        events = pysubs2.SSAFile()
    if not events:
        raise DataError(f"{path.name!r} holds no subtitles that can be read: use .srt, .vtt or .ass.")
    return _transcript(((x.start / 1000, x.end / 1000, x.plaintext) for x in events if x.is_text), path.name)


def subtitle_track(video: Path, limits: Limits | None) -> Transcript:
    import pysubs2

    cues = (
        (start, end, pysubs2.SSAEvent(text=text).plaintext)
        for start, end, text in subtitle_cues(video, limits)
    )
    return _transcript(cues, "the subtitle track")


def _transcript(cues: Iterable[tuple[float, float, str]], source: str) -> Transcript:
    """Each word gets its share of its cue's time.

    Rolling captions repeat the row above, which is left out.
    """
    lines, above, last_end = [], "", -1.0
    for start, end, text in sorted(cues):
        rows = [
            row
            for each in html.unescape(text).splitlines()
            if (row := " ".join(NOT_SPOKEN.sub("", each.strip()).split()))
        ]
        rolled = rows[:1] == [above] and start - last_end < 0.05 and (len(rows) > 1 or end - start < 0.1)
        above, last_end, words = rows[-1] if rows else "", end, WORDS.findall(" " + " ".join(rows[rolled:]))
        if words and end > max(start, 0):
            start, timed = max(start, 0), []
            step, at = (end - start) / sum(map(len, words)), start
            for word in words:
                timed.append(Word(at, at := at + step * len(word), word))
            lines.append(Line(start, end, tuple(timed)))
    return Transcript(tuple(lines), source)
