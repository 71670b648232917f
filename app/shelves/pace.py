"""How long the reading of many videos will still take."""

from collections import deque
from collections.abc import Iterable
from time import monotonic

from ..server.videos import Video

RECENT_SECONDS = 300  # The pace is that of the last few minutes.
SHORTEST_SECONDS = 3  # A shorter stretch says too little.


class Pace:
    """Work is counted in bytes, as a file's length is not known until it has been opened."""

    def __init__(self) -> None:
        self._notes: deque[tuple[float, float]] = deque()
        """When, and how many bytes were then left."""
        self.seconds_left: float | None = None

    def forget(self) -> None:
        """What was measured before a pause, or of other videos, no longer holds."""
        self._notes, self.seconds_left = deque(), None

    def note(self, videos: Iterable[Video]) -> None:
        now, notes = monotonic(), self._notes
        left = sum(video.size * (1 - video.share_read) for video in videos if not video.ended)
        notes.append((now, left))
        while len(notes) > 2 and now - notes[1][0] > RECENT_SECONDS:
            notes.popleft()
        then, left_then = notes[0]
        if left_then > left and now - then >= SHORTEST_SECONDS:
            self.seconds_left = left * (now - then) / (left_then - left)
