"""The library's lab, set up for one visit."""

from collections import deque
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ddm_vtg.index import VideoIndex
from ddm_vtg.lab import BUNDLED, FRAME_HEIGHT, OWN, SHORT_WAIT, Lab, Run, Setup, spread
from ddm_vtg.video import frames_at, probe, write_frames

from ..server.folders import Files
from ..server.videos import Video
from ..server.visit import Visit
from ..ui import downloads


class Bench(Lab):
    """It keeps to the video that the visit has now. What is made from that video goes with it."""

    def __init__(self, visit: Visit, wanted: Callable[[], bool] = lambda: True) -> None:
        self.visit, self.video, self.wanted, host = visit, visit.video, wanted, visit.host

        def index(path: Path) -> VideoIndex:
            return deque(host.models.index_chunks(path, host.kept), maxlen=1)[0]

        def own() -> tuple[str, Path, VideoIndex]:
            return self._own().upload.name, self._own().path, self._own().so_far(self.wanted)

        seconds = host.settings.lab_seconds
        super().__init__(host.models.get, index, host.samples, own, seconds, lambda x: self._keeper(x).memo)

    def stills(self, video: str) -> list[np.ndarray]:
        """A few frames to preview a filter on. It needs no model."""
        path, limits = (
            self._own().path if video == OWN else self.path(video, SHORT_WAIT),
            self.visit.host.settings.limits,
        )
        duration = min(probe(path, limits).duration or 1, BUNDLED.get(video, ("", np.inf))[1])
        return frames_at(path, spread(0, duration), FRAME_HEIGHT, limits)

    def film(self, run: Run) -> Path | None:
        """What a player shows for the run."""
        if not run.frames:
            return self._own().playable if run.setup.video == OWN else run.footage.path
        with self._files(run).new("lab film", "film.mp4") as film:
            write_frames(run.frames, *run.footage.stretch, film)
        return film

    def map_file(self, run: Run) -> Path | None:
        return downloads.map_file(self._files(run), run.match) if run.match else None

    def _files(self, run: Run) -> Files:
        return self.visit.files_for(self._own()) if run.setup.video == OWN else self.visit.files

    def _own(self) -> Video:
        return self.video or self.visit.need_video()

    def _keeper(self, setup: Setup) -> Video | Visit:
        return self._own() if setup.video == OWN else self.visit
