"""Labelled rows put to a checkpoint, with all that is measured on the way to an answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from ddm_vtg.answers import Judge
from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.index import VideoIndex
from ddm_vtg.inference import Prediction, iou, predict
from ddm_vtg.query import normalise
from ddm_vtg.results import Answer
from ddm_vtg.senses import evidence_of
from ddm_vtg.uncertainty import Calibration, Measurements, VideoSigns, measure

from ..data.annotations import Row
from ..data.corpus import Corpus

CAMERA_STYLES = ("", "real")
TWIN = "twin"  # The kind of absent query in which one part of a true sentence is changed.
WHOLE_VIDEO = 0.8  # Moments that cover this share of their video are found by any span that is long enough.


@dataclass(frozen=True)
class Case:
    row: Row
    measured: Measurements

    @property
    def prediction(self) -> Prediction:
        return self.measured.prediction

    @property
    def video(self) -> VideoIndex:
        return self.prediction.video

    def answer(self, calibration: Calibration | None, level: float = 0.9) -> Answer:
        """The network's, for the sentence taken whole."""
        return Judge(level).answer(
            evidence_of(self.measured, calibration, level, self.video), self.video, self.row.query
        )

    def seconds(self, rank: int = 0) -> np.ndarray:
        span = self.prediction.candidates[rank]
        return np.array([span.start, span.end]) * self.video.clip_seconds

    def nearest(self, span: Sequence[float] | np.ndarray) -> tuple[float, np.ndarray]:
        """The best IoU of `span`, in seconds, with a true moment, and that moment, cut to the video."""
        windows = np.array(self.row.windows, float)
        overlaps = iou(np.array([span], float), windows)[0]
        return float(overlaps.max()), np.minimum(windows[overlaps.argmax()], self.video.duration)

    @property
    def inside(self) -> np.ndarray:
        """(L,) whether each clip's centre is in a true moment."""
        centres = (np.arange(len(self.video.features))[:, None] + 0.5) * self.video.clip_seconds
        starts, ends = np.array(self.row.windows).T
        return ((centres >= starts) & (centres < ends)).any(1)

    @property
    def telling(self) -> bool:
        """Whether the row's moments leave enough of the video out for finding them to mean something."""
        return 0 < sum(end - start for start, end in self.row.windows) < WHOLE_VIDEO * self.video.duration


def ordinary(cases: Iterable[Case]) -> list[Case]:
    """True queries on camera footage. A joined video may mix styles, so those are the last resort."""
    camera = [case for case in cases if case.row.windows and case.row.style in CAMERA_STYLES]
    return [case for case in camera if not case.row.parts] or camera


def originals(cases: Sequence[Case]) -> list[bool]:
    """Which of the cases a twin among them was made from."""
    twins = {(case.row.vid, case.row.original) for case in cases if case.row.kind == TWIN}
    return [bool(case.row.windows) and (case.row.vid, case.row.query) in twins for case in cases]


def is_wrong_part(row: Row, part: str) -> bool:
    """Whether the part holds a word of the twin's that its original lacks."""
    return bool(
        set(normalise(part).split())
        & set(normalise(row.wrong_part or row.query).split())
        - set(normalise(row.original).split())
        - {"a", "an"}
    )


def ask_rows(
    checkpoint: Checkpoint, corpus: Corpus, rows: Sequence[Row], probes: dict[str, np.ndarray] | None = None
) -> list[Case]:
    """`probes` default to those of the checkpoint's calibration."""
    probes = checkpoint.probes if probes is None else probes

    def footage(number: int) -> tuple[object, ...]:
        row = rows[number]
        return row.vid, row.parts, row.keep, row.duration or 0

    cases, shown = {}, None
    for number in tqdm(sorted(range(len(rows)), key=footage), "Asking", leave=False, delay=2, disable=None):
        if footage(number) != shown:
            shown, video = footage(number), corpus.index(rows[number])
            signs = VideoSigns.of(checkpoint, video, probes)
        prediction = predict(checkpoint, video, corpus.text(rows[number]))
        cases[number] = Case(rows[number], measure(checkpoint, prediction, signs, probes))
    return [cases[number] for number in range(len(rows))]
