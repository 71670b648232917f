"""Lab runs: a video, a query and a model, perhaps under a filter. Nothing here knows the page."""

import math
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ddm_vtg.errors import DDMError
from ddm_vtg.grounder import Grounder
from ddm_vtg.index import VideoIndex, index_frames
from ddm_vtg.results import Answer
from ddm_vtg.video import frames_at, probe, write_frames

from ..server.models import DEFAULT
from ..server.samples import SAMPLE
from ..server.visitors import Visitor
from . import filters

OWN = "own"
BUNDLED = {"sample": ("The sample", math.inf), "sample-camera": ("The sample, before its cartoon", 18)}
SAMPLE_CREDIT = "Kivy, Joao Eriberto Mota Filho, imageio and the Blender Foundation; CC BY-SA 4.0"
FRAME_HEIGHT = 224
STILLS = 4
SHORT_WAIT, LONG_WAIT = 3.0, 30.0  # Seconds for a download: where something else will do, and where not.
REMEMBERED = 4


@dataclass(frozen=True)
class Setup:
    video: str
    query: str
    model: str = DEFAULT
    filter: str = ""
    strength: float = 0.6

    @property
    def effect(self) -> str:
        return f"simulated {self.filter} at {self.strength:.0%}" if self.filter and self.strength else ""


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
        index = replace(index, features=index.features[first:stop], duration=duration, partial=False)
        return replace(self, index=index, start=self.start + first * step)


@dataclass(frozen=True)
class Run:
    setup: Setup
    footage: Footage
    answer: Answer
    stills: Callable[[], list[np.ndarray]]
    """A few of its pictures. Most runs never show them, so they are read on demand."""
    excerpt: bool
    """Whether a long video was cut down, to bound the frames that are encoded again."""


class Lab:
    def __init__(self, visitor: Visitor) -> None:
        self.visitor, self.host = visitor, visitor.host

    def compare(self, setups: list[Setup]) -> list[Run]:
        """Runs on one video get the same stretch of it, so that they can be compared."""
        setups = [replace(s, query=self.host.settings.check_query(s.query)) for s in setups]
        shared: dict[str, tuple[Footage, bool]] = {}
        for setup in setups:
            if setup.video not in shared:
                whole = footage = self._footage(setup.video)
                if any(self._must_encode(s, whole) for s in setups if s.video == setup.video):
                    answer = self.host.models.get().find(whole.index, setup.query)
                    footage = whole.around(answer, self.host.settings.lab_seconds)
                shared[setup.video] = footage, footage is not whole
        return [self._run(setup, *shared[setup.video]) for setup in setups]

    def preview(self, setup: Setup) -> list[np.ndarray]:
        """A few frames under the filter. It needs no model."""
        path = self._path(setup.video, wait=SHORT_WAIT)
        memory = self.visitor.results.setdefault("lab previews", {})
        if setup.video not in memory:
            limits = self.host.settings.limits
            duration = min(probe(path, limits).duration or 1, BUNDLED.get(setup.video, ("", math.inf))[1])
            memory[setup.video] = frames_at(path, _spread(duration), FRAME_HEIGHT, limits)
        return filters.apply(memory[setup.video], setup.filter, setup.strength)

    def frames(self, footage: Footage, grounder: Grounder, setup: Setup) -> list[np.ndarray]:
        """One picture for each of the model's clips, under the setup's filter."""
        step = grounder.clip_seconds
        times = footage.start + (np.arange(max(round(footage.index.duration / step), 1)) + 0.5) * step
        frames = frames_at(footage.path, times, FRAME_HEIGHT, self.host.settings.limits)
        return filters.apply(frames, setup.filter, setup.strength)

    def _path(self, video: str, wait: float) -> Path:
        if video == OWN:
            return self.visitor.need_video().path
        if video in BUNDLED:
            return SAMPLE
        if video not in self.host.samples.sources:
            raise DDMError("Choose a video for each run.")
        return self.host.samples.get([video], wait)[0]

    def _footage(self, video: str) -> Footage:
        if video == OWN:
            own = self.visitor.need_video()
            return Footage(own.name, "", own.path, own.playable, own.so_far())
        path = self._path(video, LONG_WAIT)
        index = self.host.models.get().index(path, cache=self.host.kept, limits=self.host.settings.limits)
        copy = self.visitor.new_file("lab sample", "sample.mp4")
        shutil.copyfile(path, copy)
        if video in BUNDLED:
            title, seconds = BUNDLED[video]
            clips = math.ceil(min(seconds, index.duration) / index.clip_seconds)
            return Footage(title, SAMPLE_CREDIT, path, copy, index).part(0, clips)
        source = self.host.samples.sources[video]
        return Footage(source.title, f"{source.credit}; {source.licence}", path, copy, index)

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
            playable = self.visitor.new_file("lab film", "film.mp4")
            write_frames(frames, index.duration, playable)
            stills: Callable[[], list[np.ndarray]] = [frames[int(n)] for n in _spread(len(frames))].copy
            if encode:
                index = self._encode(frames, footage, grounder, setup)
        else:
            limits = self.host.settings.limits
            stills = partial(frames_at, footage.path, _spread(index.duration), FRAME_HEIGHT, limits)
        footage = replace(footage, index=index, playable=playable)
        return Run(setup, footage, grounder.find(index, setup.query), stills, excerpt)

    def _encode(
        self, frames: list[np.ndarray], footage: Footage, grounder: Grounder, setup: Setup
    ) -> VideoIndex:
        """The last few are remembered, so that another query under the same filter is quick."""
        memory = self.visitor.results.setdefault("lab indexes", {})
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
