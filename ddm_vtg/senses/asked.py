"""What a sense is given: the video, the caller's options, and the models."""

from dataclasses import dataclass, field

from ..index import VideoIndex, pieces_of
from ..second_look import SecondLook
from ..speech import Meanings, Speech
from ..tracks import Tracks, WritingTrack
from .evidence import Span
from .finder import Finder


@dataclass
class Senses:
    """The models beside the backbone, and what they have made of each video.

    None loads until it is needed.
    """

    second_look: SecondLook = field(default_factory=SecondLook)
    speech: Speech = field(default_factory=Speech)
    meanings: Meanings = field(default_factory=Meanings)
    writing: WritingTrack = field(default_factory=WritingTrack)
    tracks: Tracks = field(default_factory=Tracks)


@dataclass(frozen=True)
class Asked:
    video: VideoIndex
    finder: Finder
    senses: Senses
    level: float = 0.9
    verify: bool = False
    scenes: float = 0.0
    """Of all the videos that are searched, if there are several."""
    within: Span | None = None
    """The only stretch whose frames are looked at."""
    everywhere: tuple[str, ...] = ()
    """What is searched beside the picture, as `answers.everywhere` names it."""
    hidden: tuple[Span, ...] = ()
    """Stretches whose frames are not: each is stood in for by the nearest that is."""

    @property
    def span(self) -> Span:
        return self.within or (0.0, self.video.duration)

    @property
    def has_pictures(self) -> bool:
        """False for an index that is only features."""
        return all(piece.source.path or piece.source.recording for piece in pieces_of(self.video))
