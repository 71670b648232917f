"""A transcript from subtitles: a file beside the video, or a track inside it."""

import html
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..errors import DataError, VideoError
from ..export import OUR_ENDING, format_time
from ..files import cause_of
from ..video import Limits, stop_if_cancelled, subtitle_captions, subtitle_file_captions
from .transcript import Line, Transcript, Word

SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")
LARGEST = 20 * 10**6  # Bytes.
UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"
WORDS = re.compile(rf" ?(?:[{UNSPACED}]|[^ {UNSPACED}]+)")
NOT_SPOKEN = re.compile(r"\[[^\[\]]*\]|^\([^)]*\)$|[♪♫\u2060]|^(?:-|>>) ?")
TAG, DRAWING = re.compile(r"\{[^{}]*\}"), re.compile(r"\\p[1-9][^{}]*\}[^{]*")
LONGEST_CAPTION = 5000  # Characters.
LATE_SHARE = 0.03  # Of the lines. A translator's credit may come after the end.
NOT_UTF_8 = "The subtitles are not in UTF-8, so letters beyond English may be garbled: save them as UTF-8."
OTHER_LANGUAGE = "The subtitles are in another language than the sound, so quote them as they are written."
NOT_SPEECH = {"chapters", "thumbnails", "thumbs", "sprite", "storyboard", "metadata", "commentary"}
NOT_SPEECH |= {"forced", "foreign", "signs"}


def subtitles_beside(video: Path) -> list[Path]:
    """Such as talk.srt or talk.en.default.vtt for talk.mp4: the plainest name first, then the default's."""
    try:
        names = {x: _comparable(x.stem) for x in video.parent.iterdir()}
    except OSError:
        return []
    own, found = _comparable(video.stem), []
    # talk.part2.srt belongs to talk.part2.mp4.
    others = [
        f"{stem}." for x, stem in names.items() if x.suffix.lower() not in SUFFIXES and len(stem) > len(own)
    ]
    for file, stem in names.items():
        if file.suffix.lower() in SUFFIXES and f"{stem}.".startswith(f"{own}."):
            tags = set(stem[len(own) :].split(".")) - {"", video.suffix.lower()[1:]}
            english = any(re.fullmatch(r"en(?:g|glish|[-_]\w+)?", tag) for tag in tags)
            if not tags & NOT_SPEECH and not f"{stem}.".startswith(tuple(others)):
                found.append((bool(tags), "default" not in tags, not english, file))
    return [file for *_, file in sorted(found)]


def _comparable(name: str) -> str:
    """macOS often stores "é" as two characters, where other systems store one."""
    return unicodedata.normalize("NFC", name.lower())


def read_subtitles(path: Path) -> Transcript | None:
    """None for a file of moments that `save_moments` wrote: its lines are queries, which nobody says."""
    try:
        if path.stat().st_size > LARGEST:
            raise DataError(f"{path.name!r} is too large to be a subtitle file.")
        if path.read_bytes().endswith(OUR_ENDING.encode()):
            return None
        captions, encoding = subtitle_file_captions(path)
    except OSError as error:
        raise DataError(f"{path.name!r} cannot be read: {cause_of(error)}.") from None
    except VideoError:
        stop_if_cancelled()
        captions = []
    if not captions:
        raise DataError(f"{path.name!r} holds no subtitles that can be read: use .srt, .vtt or .ass.")
    return replace(
        _transcript(captions, path.name), warnings=() if encoding.startswith("utf") else (NOT_UTF_8,)
    )


def subtitle_track(video: Path, limits: Limits | None) -> Transcript:
    captions, foreign = subtitle_captions(video, limits)
    return replace(_transcript(captions, "the subtitle track"), warnings=(OTHER_LANGUAGE,) * foreign)


def beside_video(transcript: Transcript, duration: float) -> Transcript:
    """With a warning if its times show that it belongs to another video."""
    late = sum(line.start > duration for line in transcript.lines)
    if late <= LATE_SHARE * len(transcript.lines):
        return transcript
    warning = (
        f"These subtitles may belong to another video: {late} of their {len(transcript.lines)} lines come "
        f"after its end at {format_time(duration)}."
    )
    return replace(transcript, warnings=(*transcript.warnings, warning))


def _rows(text: str) -> list[str]:
    """What is spoken in a caption, row by row, without SubStation's tags and drawings."""
    text = TAG.sub("", DRAWING.sub("}", text[:LONGEST_CAPTION])).replace("\\h", " ").replace("\\{", "{")
    rows = re.split(r"\\[Nn]|\n", html.unescape(text))
    return [row for each in rows if (row := " ".join(NOT_SPOKEN.sub("", each.strip()).split()))]


def _transcript(captions: Iterable[tuple[float, float, str]], source: str) -> Transcript:
    """Each word gets its share of its caption's time.

    Rolling captions repeat the row above, which is left out.
    """
    lines, above, last_end = [], "", -1.0
    for start, end, rows in sorted({(start, end, tuple(_rows(text))) for start, end, text in captions}):
        rolled = rows[:1] == (above,) and start - last_end < 0.05 and (len(rows) > 1 or end - start < 0.1)
        above, last_end, words = rows[-1] if rows else "", end, WORDS.findall(" " + " ".join(rows[rolled:]))
        if words and end > max(start, 0):
            start, timed = max(start, 0), []
            step, at = (end - start) / sum(map(len, words)), start
            for word in words:
                timed.append(Word(at, at := at + step * len(word), word))
            lines.append(Line(start, end, tuple(timed)))
    return Transcript(tuple(lines), source)
