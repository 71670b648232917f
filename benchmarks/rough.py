"""How often a rough answer is right, by a skim that takes its rows from the whole index."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ddm_vtg import Grounder, Limits, VideoIndex
from ddm_vtg.grounder import aim
from ddm_vtg.index import Store
from ddm_vtg.index.key_frames import SPREAD, Skim
from ddm_vtg.spans import iou, nearest_of

KEY_FRAME_SECONDS = 2
FACTS = {
    "rate": (30, 1),
    "timecode": "",
    "shown": (1920, 1080),
    "has_sound": False,
    "channels": (),
    "sample_rate": 0,
    "has_subtitles": False,
}


class Replayed(Skim):
    """It chooses its rows as a real skim does, and decodes nothing."""

    def __init__(self, grounder: Grounder, whole: VideoIndex) -> None:
        store = Store(None, Path(__file__), whole.clip_seconds, "pyav")  # Any file will do, as none is read.
        store.facts = FACTS | {"duration": whole.duration}
        super().__init__(store, grounder.backbone, Limits())
        self._whole = whole

    def _read(self, name: str, **options: Any) -> Iterator[None]:
        keys = np.arange(0, self._count, KEY_FRAME_SECONDS)
        if name == SPREAD:
            spacing = options["spacing"]
            rows = keys[nearest_of(keys, np.arange(spacing / 2, self._count, spacing))]
        elif "times" in options:
            rows = keys[np.searchsorted(keys, options["times"]).clip(max=len(keys) - 1)]
        else:
            rows = np.array(options["rows"])
        for row in rows.tolist():
            self._rows[row] = self._whole.rows[row : row + 1]
        yield


def rough_index(grounder: Grounder, whole: VideoIndex, query: str | None) -> VideoIndex:
    """What `Grounder.skim` would give."""
    skim = Replayed(grounder, whole)
    list(skim.read_across())
    if query and (directions := aim(grounder, query)) is not None:
        list(skim.read_closer(directions))
    return skim.index()


def is_right(grounder: Grounder, video: VideoIndex, query: str, windows: np.ndarray) -> bool:
    """Whether the best moment has an IoU of 0.5 with a true window."""
    best = grounder.find(video, query).moments[0]
    return bool(iou(np.array([best.span]), windows).max() >= 0.5)
