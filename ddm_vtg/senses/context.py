"""What a sense is given: the video, and the models."""

from dataclasses import dataclass, field

import numpy as np

from ..index import VideoIndex, pieces_of
from ..second_look import SecondLook
from ..spans import Span
from ..speech import Meanings, Speech
from ..tracks import Tracks, WritingTrack
from .finder import Finder


@dataclass
class Senses:
    """The models beside the backbone, and what they have made of each video. Each loads when needed."""

    second_look: SecondLook = field(default_factory=SecondLook)
    speech: Speech = field(default_factory=Speech)
    meanings: Meanings = field(default_factory=Meanings)
    writing: WritingTrack = field(default_factory=WritingTrack)
    tracks: Tracks = field(default_factory=Tracks)


@dataclass(frozen=True)
class Context:
    video: VideoIndex
    finder: Finder
    senses: Senses
    hidden: tuple[Span, ...] = ()
    """Stretches whose frames the network is not shown. They are in order and apart."""
    alone: bool = True
    """False if it is one of many videos, whose files are too slow to read again just to time an edge."""
    scenes: float = 0.0
    """About how many different things are searched, in this video and any others."""

    @property
    def visible(self) -> np.ndarray:
        """(L,) whether each clip's frame is outside those."""
        return np.searchsorted(np.ravel(self.hidden), self.video.times, side="right") % 2 == 0

    @property
    def has_pictures(self) -> bool:
        """False for an index that is only features."""
        return all(piece.source.path or piece.source.recording for piece in pieces_of(self.video))
