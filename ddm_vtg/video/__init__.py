"""Read frames, and write previews and cuts. Every file is opened in a child process, under limits."""

from .api import (
    SPEECH_RATE,
    FileSpan,
    VideoInfo,
    describe,
    frames_at,
    frames_from,
    probe,
    sound_blocks,
    subtitle_captions,
    subtitle_file_captions,
    write_file_spans,
    write_preview,
    write_spans,
)
from .child import Message, Supervisor, stop_if_cancelled
from .dates import when_filmed
from .limits import Limits
from .pixels import WHOLE, Box, Fitting, fit, write_frames
from .recording import Recording, clip_count, sha256_of, stamp_of
