"""Find the moment in a video that a sentence describes, and say how sure the answer is.

The names in `__all__` are the public interface. Every module of the package is internal.
"""

from typing import TYPE_CHECKING, Any

from .errors import DataError, DDMError, ModelError, QueryError, VideoError
from .export import Pick, highlights, moment_span, save_moments, save_piece, summarise, write_cut
from .index import VideoIndex
from .results import Answer, Hit, Moment, Part
from .video import Limits

if TYPE_CHECKING:
    from .grounder import Grounder
    from .speech import Transcript

__all__ = [
    "Answer",
    "DDMError",
    "DataError",
    "Grounder",
    "Hit",
    "Limits",
    "ModelError",
    "Moment",
    "Part",
    "Pick",
    "QueryError",
    "Transcript",
    "VideoError",
    "VideoIndex",
    "highlights",
    "moment_span",
    "save_moments",
    "save_piece",
    "summarise",
    "write_cut",
]


def __getattr__(name: str) -> Any:
    """Import PyTorch only when it is needed: the decoding process and `--help` do without it."""
    if name == "Grounder":
        from .grounder import Grounder

        return Grounder
    if name == "Transcript":
        from .speech import Transcript

        return Transcript
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
