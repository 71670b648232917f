"""Lab runs: a video, a query and a model, perhaps under a filter. All times are the whole video's."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..answers import Evidence, Marking, Options, Question, decide, read_query, trimmed
from ..errors import DDMError
from ..grounder import Grounder
from ..index import Edited, Piece, VideoIndex, index_frames, pictures
from ..query import Leaf, leaves
from ..results import Answer, Moment, by_network
from ..senses import Context
from ..spans import Span, shared, subtracted
from .filters import BACKWARDS, FILTERS, filtered
from .maps import MatchMap, match_map
from .samples import LONG_WAIT, SAMPLE, Samples

DEFAULT, BASELINE = "DDM-VTG", "The paper's baseline"
OWN = "own"
BUNDLED = {"sample": ("The sample", math.inf), "sample-camera": ("The sample, before its cartoon", 18)}
SAMPLE_CREDIT = "Kivy, Joao Eriberto Mota Filho, imageio and the Blender Foundation; CC BY-SA 4.0"
FRAME_HEIGHT = 224
STILLS = 4
REMEMBERED = 4


@dataclass(frozen=True)
class Setup:
    """What one run is of. Visits store it."""

    video: str
    query: str
    model: str = DEFAULT
    filter: str = ""
    strength: float = 0.6

    @property
    def effect(self) -> str:
        if self.filter == BACKWARDS:
            return "played backwards"
        return f"simulated {self.filter} at {self.strength:.0%}" if self.filter and self.strength else ""


@dataclass(frozen=True)
class Footage:
    title: str
    credit: str
    path: Path
    index: VideoIndex
    """Of the whole video, by the default model."""
    stretch: Span
    """What is looked at."""

    def shown(self, setup: Setup) -> VideoIndex:
        """The index, with the pictures and shots that the setup's filter gives it, and its old rows."""
        whole, (low, high) = replace(self.index, path=self.path), self.stretch
        if not setup.effect:
            return whole
        first, last = (high, low) if setup.filter == BACKWARDS else (low, high)
        pieces = (
            Piece(0, whole, 0, low),
            Piece(low, whole, first, last),
            Piece(high, whole, high, whole.duration),
        )
        shots = (abs(first - time) + low if low < time < high else time for time in whole.known_shots)
        return Edited(
            **vars(replace(whole, shots=tuple(sorted(shots)))),
            pieces=tuple(piece for piece in pieces if piece.first != piece.last),
            effect=partial(filtered, name=setup.filter, strength=setup.strength),
        )

    def around(self, answer: Answer, seconds: float) -> "Footage":
        """At most `seconds` of it, centred on the answer's best moment."""
        best, step, (low, high) = answer.moments[0], self.index.clip_seconds, self.stretch
        length = max(int(seconds / step), 1) * step
        start = max(round(min((best.start + best.end - length) / 2, high - length) / step) * step, low)
        return (
            self
            if high - low < length + step / 2
            else replace(self, stretch=(start, min(start + length, high)))
        )


@dataclass(frozen=True)
class Run:
    setup: Setup
    footage: Footage
    index: VideoIndex
    """As the run's model reads it, with the filter on the stretch."""
    answer: Answer
    frames: list[np.ndarray] = field(default_factory=list)
    """Of the stretch, if they were encoded again."""
    excerpt: bool = False
    """Whether a long video was cut down, to bound that work."""
    leaves: tuple[Leaf, ...] = ()
    """What the query looks for."""
    match: MatchMap | None = None

    def stills(self) -> list[np.ndarray]:
        """Spread over the stretch, with the nearest moved to the best frame. The match is painted on them."""
        low, high = self.footage.stretch
        peak, times = min(max(self.answer.moments[0].peak, low), high), spread(low, high)
        times[int(np.argmin([abs(time - peak) for time in times]))] = peak
        frames = pictures(self.footage.shown(self.setup), times, FRAME_HEIGHT)
        return frames if self.match is None else list(map(self.match.painted, frames, times))


class Stretch(Question):
    """Only the stretch is answered for. Order and relations still count from the whole, unfiltered video."""

    def __init__(self, context: Context, stretch: Span, whole: Question) -> None:
        hidden = subtracted((0, context.video.duration), [stretch])
        super().__init__(replace(context, hidden=tuple(hidden)), whole.options, whole.crowd)
        self.stretch, self.whole, self.counts = stretch, whole, False

    def ask(self, leaf: Leaf, context: Context | None = None) -> Evidence:
        here = super().ask(leaf, context)
        moments = [trimmed(m, self.stretch) for m in here.moments if shared(m.span, self.stretch)]
        if self.counts:
            moments += [m for m in self.whole.ask(leaf).moments if not self._holds(m)]
        return here.with_moments(moments)

    def answer(self, text: str) -> Answer:
        query = read_query(text, self.options, self.context.finder)
        self.counts = not isinstance(query.readings[0].plan, Leaf)
        return decide(self, text, query, Marking((), lambda _: self.context), within=self.stretch)

    def _holds(self, moment: Moment) -> bool:
        return self.stretch[0] <= (moment.start + moment.end) / 2 < self.stretch[1]


@dataclass
class Lab:
    models: Callable[[str], Grounder]
    index: Callable[[Path], VideoIndex]
    """By the default model."""
    samples: Samples
    own: Callable[[], tuple[str, Path, VideoIndex]]
    """The name, the file and the index of the user's video."""
    seconds: int = 30
    """The most that one run encodes again."""
    memory: Callable[[Setup], dict[object, VideoIndex]] = lambda _: {}
    """Where the last few filtered indexes are kept, so that another query on one is quick."""

    def compare(self, setups: Sequence[Setup]) -> list[Run]:
        """Runs with one video and one query get the same stretch of it, so that they can be compared."""
        if any(x.filter not in ("", *FILTERS) or not 0 <= x.strength <= 1 for x in setups):
            raise DDMError(f"A filter is one of {', '.join(FILTERS)}, at a strength from 0 to 1.")
        wholes = {video: self._footage(video) for video in dict.fromkeys(s.video for s in setups)}
        runs = []
        for setup in setups:
            whole = footage = wholes[setup.video]
            if any(self._must_encode(s, whole) for s in setups if s.video == setup.video):
                footage = whole.around(self.ask(DEFAULT, whole, whole.index, setup.query), self.seconds)
            index, frames = footage.index, []
            if self._must_encode(setup, footage):
                frames, memory = self.frames(footage, setup), self.memory(setup)
                key = (setup.video, setup.effect, setup.model, footage.stretch, index.duration)
                index = memory[key] = (
                    memory.pop(key) if key in memory else self.encode(frames, footage, setup)
                )
                if len(memory) > REMEMBERED:
                    del memory[next(iter(memory))]
            answer = self.ask(setup.model, footage, index, setup.query)
            runs.append(self._examined(Run(setup, footage, index, answer, frames, footage is not whole)))
        return runs

    def _examined(self, run: Run) -> Run:
        """With what its query looks for, and where in the picture that matches."""
        grounder, query = self.models(run.setup.model), run.setup.query
        readings = read_query(query, Options(), grounder.context(run.index).finder).readings
        sought = tuple(leaves(readings[0].plan))
        # The network answers a query that names nothing in the picture only by taking it whole.
        match = match_map(grounder, run.index, query)
        if match is None and by_network(run.answer):
            match = match_map(grounder, run.index, query, literal=True)
        return replace(run, leaves=sought, match=match)

    def ask(self, model: str, footage: Footage, index: VideoIndex, query: str) -> Answer:
        if footage.stretch == (0, index.duration):
            return self.models(model).find(index, query)
        whole = Question(self.models(DEFAULT).context(footage.index), Options())
        return Stretch(self.models(model).context(index), footage.stretch, whole).answer(query)

    def frames(self, footage: Footage, setup: Setup) -> list[np.ndarray]:
        """One for each of the model's clips in the stretch, under the setup's filter."""
        step, (low, high) = self.models(setup.model).clip_seconds, footage.stretch
        times = (np.arange(first := round(low / step), max(round(high / step), first + 1)) + 0.5) * step
        return pictures(footage.shown(setup), times.tolist(), FRAME_HEIGHT)

    def encode(self, frames: list[np.ndarray], footage: Footage, setup: Setup) -> VideoIndex:
        """The whole video's index with these frames as its stretch. No other row is ever read."""
        grounder, whole = self.models(setup.model), footage.shown(setup)
        step, backbone = grounder.clip_seconds, grounder.backbone
        rows, first = index_frames(frames, 0, backbone, step).rows, round(footage.stretch[0] / step)
        rest = max(round(whole.duration / step) - first - len(rows), 0)
        nearest = np.pad(np.arange(len(rows)), (first, rest), mode="edge")
        return replace(whole.with_rows(rows[nearest]), backbone=backbone.name, clip_seconds=step)

    def path(self, video: str, wait: float = LONG_WAIT) -> Path:
        """Of a sample."""
        if video not in (*BUNDLED, *self.samples.sources):
            raise DDMError(f"A run's video is one of {', '.join((OWN, *BUNDLED, *self.samples.sources))}.")
        return SAMPLE if video in BUNDLED else self.samples.get([video], wait)[0]

    def _footage(self, video: str) -> Footage:
        if video == OWN:
            name, path, index = self.own()
            return Footage(name, "", path, index, (0, index.duration))
        index = self.index(path := self.path(video))
        if video in BUNDLED:
            title, seconds = BUNDLED[video]
            return Footage(title, SAMPLE_CREDIT, path, index, (0, min(seconds, index.duration)))
        source = self.samples.sources[video]
        return Footage(source.title, f"{source.credit}; {source.licence}", path, index, (0, index.duration))

    def _must_encode(self, setup: Setup, footage: Footage) -> bool:
        grounder, index = self.models(setup.model), footage.index
        fits = (grounder.backbone.name, grounder.clip_seconds) == (index.backbone, index.clip_seconds)
        return bool(setup.effect) or not fits


def spread(low: float, high: float) -> list[float]:
    return [low + (n + 0.5) * (high - low) / STILLS for n in range(STILLS)]
