"""Read frames, and write previews and cuts. Every file is opened in a child process, under limits."""

from .api import VideoInfo, frames_at, probe, write_cut, write_preview
from .child import Supervisor
from .limits import Limits
from .pixels import fit, write_frames
