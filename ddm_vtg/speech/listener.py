"""Get a video's transcript the cheapest way, and only once."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from ..index import IndexCache, VideoIndex
from ..runtime import Shared
from ..video import SPEECH_RATE, Limits, probe, sound_blocks, stamp_of
from .subtitles import beside_video, read_subtitles, subtitle_track, subtitles_beside
from .transcript import SUFFIX, Heard, Transcript, Word

if TYPE_CHECKING:
    from .whisper import Whisper

BLOCK_SECONDS = 110  # Four of Whisper's windows, which it reads together. Progress is saved after each.

Report = Callable[[float], None]
"""Told how many seconds have been transcribed. It may raise an error to stop the work."""


class Listener:
    def __init__(self, device: str | None = None) -> None:
        self._device = device
        self._whisper: Shared[Whisper] = Shared()
        self._known: WeakKeyDictionary[VideoIndex, Shared[Transcript | None]] = WeakKeyDictionary()

    def transcript(self, video: VideoIndex, report: Report = lambda _: None) -> Transcript:
        """From a subtitle file beside the video, or else from its subtitle track, or else from Whisper."""
        if video.path is None:
            return Transcript()
        known = self._known.setdefault(video, Shared())
        for file in subtitles_beside(video.path):
            if beside := known.get((file, stamp_of(file)), lambda: read_subtitles(file)):  # noqa: B023
                return beside_video(beside, video.expected_duration or video.duration)
        return known.get(None, lambda: self._from_file(video, report)) or Transcript()

    def _from_file(self, video: VideoIndex, report: Report) -> Transcript:
        recording = video.recording
        stored = (
            IndexCache(recording.cache).beside(recording.sha256, SUFFIX)
            if recording and recording.cache
            else None
        )
        heard = Heard.load(stored) if stored else Heard()
        if not heard.whole:
            file = video.file()
            if (track := subtitle_track(file, Limits.admitted())).lines:
                return track
            if not (recording or probe(file, Limits.admitted())).has_sound:
                return Transcript()
            heard = self._hear(file, video.expected_duration or video.duration, heard, stored, report)
        return Transcript.of_words(heard.words)

    def _hear(self, file: Path, duration: float, heard: Heard, stored: Path | None, report: Report) -> Heard:
        from .whisper import Whisper

        report(heard.until)
        whisper, sound = self._whisper.get(None, lambda: Whisper(self._device)), np.zeros(0, np.float32)
        with contextlib.closing(
            sound_blocks(file, heard.until, duration, BLOCK_SECONDS, Limits.admitted())
        ) as blocks:
            for block, last in blocks:
                sound = np.concatenate([sound, block])
                stretches, used = whisper.stretches(sound), len(sound)
                if stretches and not last and stretches[-1][1] > used - SPEECH_RATE:  # It may go on.
                    used = stretches.pop()[0]
                new = [
                    Word(round(start + heard.until, 3), round(end + heard.until, 3), text)
                    for start, end, text in whisper.words(sound, stretches)
                ]
                heard, sound = (
                    Heard((*heard.words, *new), heard.until + used / SPEECH_RATE, last),
                    sound[used:],
                )
                report(heard.until)  # Before saving, so that a video that was removed leaves nothing behind.
                with contextlib.suppress(OSError):
                    if stored:
                        heard.save(stored)
        return heard
