"""Labelled rows put to a checkpoint, by the same path that answers people."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from ddm_vtg.answering import make_answer
from ddm_vtg.backbones import EncodedText
from ddm_vtg.calibration import Calibration
from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.decoding import Guess
from ddm_vtg.index import VideoIndex
from ddm_vtg.queries import query_warnings
from ddm_vtg.reading import Reading, Viewing
from ddm_vtg.results import Answer
from ddm_vtg.spans import iou

from ..corpus import Corpus
from ..rows import Row

CAMERA_STYLES = ("", "real")
WHOLE_VIDEO = 0.8  # Moments that cover this share of their video are found by any span that is long enough.


@dataclass(frozen=True)
class Case:
    row: Row
    video: VideoIndex
    text: EncodedText
    reading: Reading

    def answer(self, calibration: Calibration | None, level: float = 0.9) -> Answer:
        warnings = query_warnings(self.row.query, self.text) if self.text.pieces else []
        return make_answer(self.row.query, self.video, self.reading, calibration, level, warnings=warnings)

    def span(self, guess: Guess) -> np.ndarray:
        """(2,) in seconds."""
        return np.array([guess.start, guess.end]) * self.video.clip_seconds

    def nearest(self, span: Sequence[float] | np.ndarray) -> tuple[float, np.ndarray]:
        """The best IoU of `span`, in seconds, with a true moment, and that moment, cut to the video."""
        windows = np.array(self.row.windows, float)
        overlaps = iou(np.array([span], float), windows)[0]
        return float(overlaps.max()), np.minimum(windows[overlaps.argmax()], self.video.duration)

    @property
    def telling(self) -> bool:
        """Whether the row's moments leave enough of the video out for finding them to mean something."""
        return 0 < sum(end - start for start, end in self.row.windows) < WHOLE_VIDEO * self.video.duration


def ordinary(cases: Iterable[Case]) -> list[Case]:
    """True queries on camera footage. A reel may join any styles, so reels are the last resort."""
    camera = [case for case in cases if case.row.windows and case.row.style in CAMERA_STYLES]
    return [case for case in camera if not case.row.clips] or camera


def read_cases(
    checkpoint: Checkpoint, corpus: Corpus, rows: Sequence[Row], probes: dict[str, np.ndarray] | None = None
) -> list[Case]:
    """`probes` default to those of the checkpoint's calibration."""
    if probes is None:
        probes = checkpoint.calibration.probes if checkpoint.calibration else {}

    def footage(number: int) -> tuple[object, ...]:
        row = rows[number]
        return row.vid, row.clips, row.keep, row.duration or 0

    cases, shown = {}, None
    for number in tqdm(sorted(range(len(rows)), key=footage), "Asking", leave=False, delay=2, disable=None):
        if footage(number) != shown:
            shown, video = footage(number), corpus.index(rows[number])
            viewing = Viewing.of(checkpoint, video, probes)
        text = corpus.text(rows[number])
        cases[number] = Case(rows[number], video, text, Reading.of(checkpoint, viewing, text, probes))
    return [cases[number] for number in range(len(rows))]
