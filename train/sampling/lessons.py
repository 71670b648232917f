"""The train part of the scoreboard, as rows to learn from."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ddm_vtg.query import normalise, things_in

from ..data.annotations import Row
from ..data.corpus import Corpus
from ..scoreboard import kinds
from ..scoreboard.scenes import INSET, Part, encode_scenes

SHARES = {
    "long takes": 0.45,
    "things in clips": 0.25,
    "slide shows": 0.15,
    "misleading": 0.1,
    "people's sentences": 0.05,
}
"""Of the batches. Each is of one kind, which keeps its videos' lengths alike and its padding small."""
ABSENT = 0.4  # Absent queries in a batch, for each true one.
FAMILIAR_PHOTOS = 8  # One in so many of the photos joins the frames that count as familiar.


@dataclass(frozen=True)
class Lessons:
    data: Path
    part: Part
    rows: dict[tuple[str, bool], list[Row]]
    """By their kind, and by whether they are absent."""

    @classmethod
    def of(cls, data: Path, corpus: Corpus) -> Self:
        part = Part.of(data, "train")
        rows: dict[tuple[str, bool], list[Row]] = defaultdict(list)
        encode_scenes(data, part.scenes)
        makers = (kinds.long_takes, kinds.in_clips, kinds.slide_shows, kinds.misleading)
        trials = [trial for make in makers for trial in make(part)] + list(kinds.peoples_own(data, part))
        for trial in trials:
            rows[trial.kind, trial.absent] += trial.rows
        queries = [normalise(trial.query) for trial in trials]
        corpus.sentences.prepare(text for query in queries for text in (query, *things_in(query)))
        return cls(data, part, dict(rows))

    @property
    def photos(self) -> list[Row]:
        """Some ordinary ones."""
        scenes = [x for x in (*self.part.photos, *self.part.only_trained_on) if not x.vid.endswith(INSET)]
        return [Row(0, "", scene.vid, None, ()) for scene in scenes[::FAMILIAR_PHOTOS]]

    def draw(self, count: int, rng: np.random.Generator) -> list[Row]:
        """So many true queries of one kind, and some absent ones."""
        kind, drawn = rng.choice(list(SHARES), p=list(SHARES.values())), []
        for is_absent, wanted in ((False, count), (True, round(ABSENT * count))):
            own = self.rows[kind, is_absent]
            drawn += [own[number] for number in rng.integers(len(own), size=wanted)]
        return drawn
