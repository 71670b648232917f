"""An encoded video, as a plain value."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True, eq=False)
class VideoIndex:
    """What `Grounder.index` returns and `Grounder.find` searches. It pickles, and threads can share it."""

    features: np.ndarray
    """(L, D), not normalised. Row n describes the frame at (n + 0.5) x `clip_seconds`."""
    duration: float
    """Seconds covered, on the player's clock."""
    backbone: str
    clip_seconds: float = 1.0
    path: Path | None = None
    """The file that was read."""
    partial: bool = False
    """True while indexing is under way: only the first `duration` seconds are in it."""
    expected_duration: float | None = None
    """For a partial index, the whole video's length, if its header gives one."""
    warnings: tuple[str, ...] = ()
    """Sentences about the file, such as that it is cut short. Every answer repeats them."""
