"""A video's transcript, the cheapest way."""

import contextlib
from collections.abc import Generator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import DataError
from ..index import VideoIndex
from ..runtime import Shared
from ..tracks import Made, Track, Tracks
from ..video import SPEECH_RATE, Limits, probe, sound_blocks, stamp_of
from .subtitles import beside_video, read_subtitles, subtitle_track, subtitles_beside
from .transcript import Transcript, Word

EMPTY_BYTES = 12  # Room for a byte order mark, "WEBVTT" and a line or two.
BLOCK_SECONDS = 110  # Four of Whisper's windows, which it reads together. Progress is saved after each.


class Speech(Track[Transcript]):
    """As a track, it is Whisper's words."""

    suffix, version, rows_key, doing = ".transcript", 2, "words", "Transcribing"

    def __init__(self, device: str | None = None) -> None:
        self._device = device
        self._whisper: Shared[Any] = Shared()

    def transcript(self, tracks: Tracks, video: VideoIndex) -> Transcript:
        said = self.at_hand(tracks, video)
        return tracks.get(self, video) if said is None else said

    def at_hand(self, tracks: Tracks, video: VideoIndex) -> Transcript | None:
        """From subtitles beside the video or in it, or from an earlier run. None if Whisper is needed."""
        if video.path is None:
            return Transcript()
        if beside := _beside(tracks, video, video.path):
            return beside_video(beside, video.expected_duration or video.duration)
        if tracks.has(self, video):
            return tracks.get(self, video)
        inside = Transcript()
        if video.recording is None or video.recording.has_subtitles:
            inside = tracks.remember(
                video, "subtitles", lambda: subtitle_track(video.file(), Limits.admitted())
            )
        if inside.lines:
            return inside
        return None if (video.recording or probe(video.file(), Limits.admitted())).has_sound else Transcript()

    def outdated(self, version: int, made: Made) -> bool:
        """Version 1 listened to one sound track, and may have missed the only voice."""
        return version < 2 and not made.rows

    def read(self, rows: tuple[Any, ...]) -> Transcript:
        return Transcript.of_words([Word(float(start), float(end), str(text)) for start, end, text in rows])

    def make(self, video: VideoIndex, made: Made) -> Generator[Made, None, None]:
        from .whisper import Whisper

        yield made
        whisper, sound = self._whisper.get(None, lambda: Whisper(self._device)), np.zeros(0, np.float32)
        end = video.expected_duration or video.duration
        with contextlib.closing(
            sound_blocks(video.file(), made.until, end, BLOCK_SECONDS, Limits.admitted())
        ) as blocks:
            for block, last in blocks:
                sound = np.concatenate([sound, whisper.voices(block)])
                stretches, used = whisper.stretches(sound), len(sound)
                if stretches and not last and stretches[-1][1] > used - SPEECH_RATE:  # It may go on.
                    used = stretches.pop()[0]
                new = [
                    (round(start + made.until, 3), round(stop + made.until, 3), text)
                    for start, stop, text in whisper.words(sound, stretches)
                ]
                made, sound = Made((*made.rows, *new), made.until + used / SPEECH_RATE, last), sound[used:]
                yield made


def _beside(tracks: Tracks, video: VideoIndex, path: Path) -> Transcript | None:
    """A file that cannot be read is named only if no other will do, and an empty one never."""
    problems = []
    for file in subtitles_beside(path):
        try:
            if said := tracks.remember(video, (file, stamp_of(file)), partial(read_subtitles, file)):
                return said
        except DataError as error:
            problems += [error] * (stamp_of(file)[0] > EMPTY_BYTES)
    if problems:
        raise problems[0]
    return None
