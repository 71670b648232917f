"""The questions that a calibration is fitted on: labelled rows, and what can be made from them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ddm_vtg.senses import Finder, scan_frames

from ..data.annotations import Row
from ..data.corpus import Corpus
from ..data.joining import by_video, joined_rows
from ..evaluation.asking import Videos
from ..evaluation.cases import Sentences, each_case
from ..scoreboard import kinds
from ..scoreboard.scenes import Part, encode_scenes
from ..scoreboard.trials import Trial
from .records import Record

JOINED = (10, 40)  # Videos that are played end to end.
MADE = 300  # True queries made for each length, and as many absent ones.
TOP_OF_A_FOLDER = 8


def of_rows(finder: Finder, corpus: Corpus, rows: Sequence[Row]) -> list[Record]:
    """Absent queries and longer videos are made from the rows, if they have none."""
    rows = [row for row in rows if row.kind != "plausible"]  # Their wording alone gives them away.
    groups, rng = by_video(rows), np.random.default_rng(0)
    if not any(row.absent for row in rows):
        rows += [row for row in joined_rows(groups, corpus, 1, MADE, rng) if row.absent]
    if not any(row.parts for row in rows):
        rows += [row for size in JOINED for row in joined_rows(groups, corpus, size, MADE // 2, rng)]
    return _asked(finder, corpus, rows, ["reels" if row.parts else "clips" for row in rows])


def of_scoreboard(finder: Finder, corpus: Corpus, data: Path) -> list[Record]:
    """Its val part, but for the wording and the real footage, which are only measured on."""
    part = Part.of(data, "val")
    encode_scenes(data, part.scenes)
    makers = (kinds.slide_shows, kinds.in_clips, kinds.long_takes, kinds.misleading)
    trials = [trial for make in makers for trial in make(part)]
    trials += [*kinds.look_alikes(part, corpus), *kinds.peoples_own(data, part), *kinds.of_clips(data, part)]
    # Wording gives the first away. The second often still shows the thing, in frames that were not labelled.
    trials = [trial for trial in trials if trial.group not in ("plausible", "cut out")]
    records = _asked(finder, corpus, [trial.rows[0] for trial in trials], [trial.kind for trial in trials])
    videos = Videos(corpus)
    return records + [record for trial in kinds.folders(part) for record in _of_folder(finder, videos, trial)]


def _asked(finder: Finder, corpus: Corpus, rows: Sequence[Row], names: Sequence[str]) -> list[Record]:
    """Where the videos have cells, each row is asked without them too."""
    has_cells = (
        finder.checkpoint.network.matcher is not None and corpus.rows(rows[0].videos[0]).cells is not None
    )
    cases = (x for cells in {has_cells, False} for x in each_case(finder, corpus, rows, cells))
    return [Record.of(names[number], case) for number, case in cases]


def _of_folder(finder: Finder, videos: Videos, trial: Trial) -> Iterator[Record]:
    """Its likeliest videos, each as one among all of them."""
    direction = finder.direction(Sentences(videos.corpus).leaf(trial.rows[0]).text)
    rows = sorted(trial.rows, key=lambda row: -scan_frames(videos.of(row), direction).max())[:TOP_OF_A_FOLDER]
    scenes = sum(finder.signs(videos.of(row)).scenes for row in trial.rows)
    for cells in (True, False):
        records = [Record.of(trial.kind, case) for _, case in each_case(finder, videos.corpus, rows, cells)]
        yield from (replace(record, scenes=scenes) for record in records)
