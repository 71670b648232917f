"""Lab runs: a video, a query and a model, perhaps under a filter. Nothing here knows the page."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ddm_vtg.errors import DDMError
from ddm_vtg.grounder import Grounder
from ddm_vtg.index import VideoIndex, index_frames
from ddm_vtg.query import shifted
from ddm_vtg.results import Answer
from ddm_vtg.video import frames_at, probe, write_frames

from ..server.samples import SAMPLE
from ..server.state import OWN, Setup
from ..server.videos import Video
from ..server.visit import Visit
from . import filters

BUNDLED = {"sample": ("The sample", math.inf), "sample-camera": ("The sample, before its cartoon", 18)}
SAMPLE_CREDIT = "Kivy, Joao Eriberto Mota Filho, imageio and the Blender Foundation; CC BY-SA 4.0"
FRAME_HEIGHT = 224
STILLS = 4
SHORT_WAIT, LONG_WAIT = 3.0, 30.0  # Seconds for a download: where something else will do, and where not.
REMEMBERED = 4


@dataclass(frozen=True)
class Footage:
    """A stretch of a file, with its features as one model reads them."""

    title: str
    credit: str
    path: Path
    playable: Path | None
    index: VideoIndex
    start: float = 0.0
    """Where in the file the index begins."""

    def around(self, answer: Answer, seconds: float) -> "Footage":
        """At most `seconds` of it, centred on the answer's best moment."""
        best, step, total = answer.moments[0], self.index.clip_seconds, len(self.index.features)
        clips = max(int(seconds / step), 1)
        first = max(min(round((best.start + best.end) / 2 / step - clips / 2), total - clips), 0)
        return self.part(first, first + clips)

    def part(self, first: int, stop: int) -> "Footage":
        index, step = self.index, self.index.clip_seconds
        if first == 0 and stop >= len(index.features):
            return self
        duration = min(stop * step, index.duration) - first * step
        index = replace(
            index,
            features=index.features[first:stop],
            duration=duration,
            partial=False,
            shots=(),
            recording=None,
        )
        return replace(self, index=index, start=self.start + first * step)


@dataclass(frozen=True)
class Run:
    setup: Setup
    footage: Footage
    answer: Answer
    """On the footage's clock, which starts where its index does."""
    stills: Callable[[], list[np.ndarray]]
    """A few of its pictures. Most runs never show them, so they are read on demand."""
    excerpt: bool
    """Whether a long video was cut down, to bound the frames that are encoded again."""

    def on_own_clock(self, answer: Answer | None = None) -> Answer:
        """Its answer, or another on its footage, in the whole video's times.

        The curves start at `footage.start`.
        """
        return shifted(answer or self.answer, self.footage.start)


class Lab:
    def __init__(self, visit: Visit, wanted: Callable[[], bool] = lambda: True) -> None:
        """It keeps to the video that the visit has now."""
        self.visit, self.host, self.own, self.wanted = visit, visit.host, visit.video, wanted

    def compare(self, setups: Sequence[Setup]) -> list[Run]:
        """Runs with one video and one query get the same stretch of it, so that they can be compared."""
        wholes = {video: self._footage(video) for video in dict.fromkeys(s.video for s in setups)}
        runs = []
        for setup in setups:
            whole = footage = wholes[setup.video]
            if any(self._must_encode(s, whole) for s in setups if s.video == setup.video):
                answer = self.host.models.get().find(whole.index, setup.query)
                footage = whole.around(answer, self.host.settings.lab_seconds)
            runs.append(self._run(setup, footage, footage is not whole))
        return runs

    def stills(self, video: str) -> list[np.ndarray]:
        """A few frames to preview a filter on. It needs no model."""
        path, limits = self._path(video, wait=SHORT_WAIT), self.host.settings.limits
        duration = min(probe(path, limits).duration or 1, BUNDLED.get(video, ("", math.inf))[1])
        return frames_at(path, _spread(duration), FRAME_HEIGHT, limits)

    def frames(self, footage: Footage, grounder: Grounder, setup: Setup) -> list[np.ndarray]:
        """One picture for each of the model's clips, under the setup's filter."""
        step = grounder.clip_seconds
        times = footage.start + (np.arange(max(round(footage.index.duration / step), 1)) + 0.5) * step
        frames = frames_at(footage.path, times, FRAME_HEIGHT, self.host.settings.limits)
        return filters.apply(frames, setup.filter, setup.strength)

    def _own(self) -> Video:
        return self.own or self.visit.need_video()

    def _keeper(self, setup: Setup) -> Video | Visit:
        """What is made from the visitor's video goes with it."""
        return self._own() if setup.video == OWN else self.visit

    def _path(self, video: str, wait: float) -> Path:
        if video == OWN:
            return self._own().path
        if video in BUNDLED:
            return SAMPLE
        if video not in self.host.samples.sources:
            raise DDMError("Choose a video for each run.")
        return self.host.samples.get([video], wait)[0]

    def _footage(self, video: str) -> Footage:
        if video == OWN:
            own = self._own()
            return Footage(own.upload.name, "", own.path, own.playable, own.so_far(self.wanted))
        path = self._path(video, LONG_WAIT)
        [index] = deque(self.host.models.index_chunks(path, self.host.kept), maxlen=1)
        if video in BUNDLED:
            title, seconds = BUNDLED[video]
            clips = math.ceil(min(seconds, index.duration) / index.clip_seconds)
            return Footage(title, SAMPLE_CREDIT, path, path, index).part(0, clips)
        source = self.host.samples.sources[video]
        return Footage(source.title, f"{source.credit}; {source.licence}", path, path, index)

    def _must_encode(self, setup: Setup, footage: Footage) -> bool:
        grounder, index = self.host.models.get(setup.model), footage.index
        fits = (grounder.backbone.name, grounder.clip_seconds) == (index.backbone, index.clip_seconds)
        return bool(setup.effect) or not fits

    def _run(self, setup: Setup, footage: Footage, excerpt: bool) -> Run:
        grounder = self.host.models.get(setup.model)
        index, playable = footage.index, footage.playable
        encode = self._must_encode(setup, footage)
        if encode or excerpt:
            frames = self.frames(footage, grounder, setup)
            with self._keeper(setup).files.new("lab film", "film.mp4") as playable:
                write_frames(frames, footage.start, footage.start + index.duration, playable)
            if encode:
                index = self._encode(frames, footage, grounder, setup)
        answer = grounder.find(index, setup.query)
        times = _still_times(answer)
        stills: Callable[[], list[np.ndarray]] = partial(
            frames_at, footage.path, times, FRAME_HEIGHT, self.host.settings.limits
        )
        if encode or excerpt:
            stills = [frames[min(int(time / index.clip_seconds), len(frames) - 1)] for time in times].copy
        return Run(setup, replace(footage, index=index, playable=playable), answer, stills, excerpt)

    def _encode(
        self, frames: list[np.ndarray], footage: Footage, grounder: Grounder, setup: Setup
    ) -> VideoIndex:
        """The last few are remembered, so that another query under the same filter is quick."""
        memory = self._keeper(setup).memo
        key = (setup.video, setup.effect, setup.model, footage.start, footage.index.duration)
        index = memory.pop(key, None) or index_frames(
            frames, footage.index.duration, grounder.backbone, grounder.clip_seconds
        )
        memory[key] = index
        if len(memory) > REMEMBERED:
            del memory[next(iter(memory))]
        return index


def _spread(length: float) -> list[float]:
    return [(n + 0.5) * length / STILLS for n in range(STILLS)]


def _still_times(answer: Answer) -> list[float]:
    """Spread over the footage, with the nearest moved to the middle of the best moment."""
    middle, times = (answer.moments[0].start + answer.moments[0].end) / 2, _spread(answer.duration)
    nearest = min(times, key=lambda time: abs(time - middle))
    return [middle if time == nearest else time for time in times]
