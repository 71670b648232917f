"""Labelled rows put to a checkpoint's network, with all that is measured on the way to an answer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from ddm_vtg.answers import Options, Question, answer_of
from ddm_vtg.backbones import Backbone, EncodedText
from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.index import VideoIndex
from ddm_vtg.inference import Prediction
from ddm_vtg.query import Seen, normalise
from ddm_vtg.results import Answer
from ddm_vtg.senses import Context, Finder, Sensed, Senses, sense_picture
from ddm_vtg.spans import Span, iou, shared
from ddm_vtg.uncertainty import Calibration, Measurements

from ..data.annotations import Row, Window, parse_qid
from ..data.corpus import Corpus

CAMERA_STYLES = ("", "real")
TWIN = "twin"  # The kind of absent query in which one part of a true sentence is changed.
WHOLE_VIDEO = 0.8  # Moments that cover this share of their video are found by any span that is long enough.


class Sentences(Backbone):
    """The corpus's backbone, whose sentences are encoded once and kept. Stored ones go by their qid."""

    def __init__(self, corpus: Corpus) -> None:
        self.name, self.corpus = corpus.backbone_name, corpus

    @property
    def frame_fit(self) -> str:  # type: ignore[override]
        return self.corpus.backbone().frame_fit

    @property
    def frame_resample(self) -> str:  # type: ignore[override]
        return self.corpus.backbone().frame_resample

    def encode_frames(self, frames: np.ndarray) -> np.ndarray:
        return self.corpus.backbone().encode_frames(frames)

    def encode_with_cells(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        return self.corpus.backbone().encode_with_cells(frames)

    def encode_texts(self, texts: Sequence[str]) -> list[EncodedText]:
        if self.corpus.text_folder is None:
            return [self.corpus.sentences.get(text) for text in texts]
        return [self.corpus.text(Row(parse_qid(text), text, "", None, ())) for text in texts]

    def leaf(self, row: Row) -> Seen:
        return Seen(normalise(row.query) if self.corpus.text_folder is None else str(row.qid))


@dataclass(frozen=True)
class Case:
    row: Row
    context: Context
    sensed: Sensed

    @property
    def measured(self) -> Measurements:
        assert self.sensed.measured is not None
        return self.sensed.measured

    @property
    def prediction(self) -> Prediction:
        return self.measured.prediction

    @property
    def video(self) -> VideoIndex:
        return self.context.video

    def answer(self, calibration: Calibration | None, level: float = 0.9) -> Answer:
        """The network's, for the sentence taken whole."""
        finder = self.context.finder
        if calibration is not finder.checkpoint.calibration:
            finder = Finder(replace(finder.checkpoint, calibration=calibration), finder.backbone)
        question = Question(replace(self.context, finder=finder), Options(level))
        return answer_of(question.weigh(self.sensed), question, self.row.query, "")

    def seconds(self, rank: int = 0) -> np.ndarray:
        """A candidate's span, before its edges are moved onto the changes of shot."""
        span, clips = self.measured.spans[rank].candidate, self.sensed.clips
        assert clips is not None
        skipped = (clips - np.arange(len(clips)))[span.clips]
        return np.array([span.start + skipped[0], span.end + skipped[-1]]) * self.video.clip_seconds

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


def is_relevant(span: Span, peak: float, windows: Sequence[Window]) -> bool:
    """Whether a moment shows what was asked: its best frame does, or half of its time."""
    inside = sum(shared(span, window) for window in windows)
    return any(start <= peak < end for start, end in windows) or 2 * inside >= span[1] - span[0]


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
    new = set(normalise(row.wrong_part or row.query).split()) - set(normalise(row.original).split())
    return bool(set(normalise(part).split()) & (new - {"a", "an"}))


def ask_rows(checkpoint: Checkpoint, corpus: Corpus, rows: Sequence[Row]) -> list[Case]:
    cases = dict(each_case(Finder(checkpoint, Sentences(corpus)), corpus, rows))
    return [cases[number] for number in range(len(rows))]


def each_case(
    finder: Finder, corpus: Corpus, rows: Sequence[Row], cells: bool = True
) -> Iterator[tuple[int, Case]]:
    """Each after its row's number. Those of one video come together, so that it is made once."""

    def footage(number: int) -> tuple[object, ...]:
        row = rows[number]
        return row.vid, row.parts, row.keep, row.duration or 0

    shown, senses, sentences = None, Senses(), Sentences(corpus)
    for number in tqdm(sorted(range(len(rows)), key=footage), "Asking", leave=False, delay=2, disable=None):
        if footage(number) != shown:
            shown, video = footage(number), corpus.index(rows[number])
            context = Context(video if cells else replace(video, cells=None), finder, senses)
        yield number, Case(rows[number], context, sense_picture(context, sentences.leaf(rows[number])))
