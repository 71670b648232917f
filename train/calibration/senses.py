"""Fit the weights of the senses beside the network: changes, motion, speech, writing and examples."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from tqdm import tqdm

from ddm_vtg.answers import ROUGH_WEIGHTS, Options, Question, read_query
from ddm_vtg.backbones import DEFAULT_BACKBONE
from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.errors import DataError
from ddm_vtg.grounder import Grounder
from ddm_vtg.query import Changed, Moving, Said, Written
from ddm_vtg.senses import Detection, Examples, Sensed, open_photo, sense_examples, sense_photo
from ddm_vtg.spans import iou
from ddm_vtg.uncertainty import EDGE_DEGREES, SenseWeights, t_quantile

from ..data.corpus import Corpus
from ..evaluation.cases import Sentences, is_relevant
from ..scoreboard import kinds
from ..scoreboard.scenes import FEATURES, Part, encode_scenes
from ..scoreboard.staging import Footage
from ..scoreboard.trials import Trial
from .regression import logistic

# The network has learnt the train part's pictures, so only speech is fitted there too.
KINDS = {"train": ("speech",), "val": ("events", "motion", "speech", "writing", "photos", "marks")}
ONLY_MEASURED = (
    *("in the dark", "fixed cameras", "fixed cameras, unnamed", "real speech"),
    *("typed bare", "words, unmarked", "words, one right", "words, one wrong"),
)
"""Real footage that no weights may learn from, and queries that the network has a part in."""
LOOSELY_TIMED = ("a few words",)  # Their label is the whole sentence that they are said in.
FEWEST = 10  # Relevant detections, and as many others. A sense with fewer keeps its rough scores.
FIRMNESS = 2.0  # Of the rough weights, which a fit starts from.
LEVEL = 0.9  # The share of the edges that the bands are made to hold.
LEAST_EDGE_SCALE = 0.25  # Seconds. Staged edges are sharper than real ones.


class Labelled(NamedTuple):
    cues: dict[str, float]
    relevant: bool
    overlap: float
    """Its IoU with the nearest true moment."""
    errors: tuple[float, ...]
    """Of its start and its end against that moment, in seconds. It is empty if they are not known."""

    @classmethod
    def of(cls, detection: Detection, trial: Trial, duration: float) -> "Labelled":
        windows = trial.rows[0].windows
        cues = {name: float(value) for name, value in detection.cues.items()}
        relevant = is_relevant(detection.span, detection.peak, windows)
        if not relevant or trial.group in LOOSELY_TIMED:
            return cls(cues, relevant, 0.0, ())
        true = np.array(windows, float).clip(0, duration)
        overlaps = iou(np.array([detection.span], float), true)[0]
        return cls(cues, True, float(overlaps.max()), tuple(np.abs(true[overlaps.argmax()] - detection.span)))


def with_senses(checkpoint: Checkpoint, data: Path) -> Checkpoint:
    """With weights for each sense that the scoreboard's `data` has enough of."""
    if checkpoint.backbone != DEFAULT_BACKBONE:
        raise DataError(f"The senses are fitted on {DEFAULT_BACKBONE}'s features, and this reads others.")
    assert checkpoint.calibration is not None
    corpus = Corpus([data / FEATURES], DEFAULT_BACKBONE)
    labelled = labelled_by_sense(
        Grounder(checkpoint, Sentences(corpus)), Footage(corpus, data), _trials(data)
    )
    senses = {name: weights for name, own in labelled.items() if (weights := fit_sense(name, own))}
    return replace(checkpoint, calibration=replace(checkpoint.calibration, senses=senses))


def labelled_by_sense(
    grounder: Grounder, videos: Footage, trials: Sequence[Trial]
) -> dict[str, list[Labelled]]:
    """Every detection, by the name of the weights that its cues are for."""
    labelled: dict[str, list[Labelled]] = defaultdict(list)
    for trial in tqdm(trials, "Sensing", unit="query", leave=False, mininterval=5):
        video = videos.of(trial.rows[0])
        for sensed in _sensed(Question(grounder.context(video), Options()), trial, videos):
            labelled[sensed.weights] += [Labelled.of(x, trial, video.duration) for x in sensed.detections]
    return labelled


def fit_sense(name: str, labelled: Sequence[Labelled]) -> SenseWeights | None:
    timed = [each for each in labelled if each.errors]
    if min(len(timed), sum(not each.relevant for each in labelled)) < FEWEST:
        return None
    cues, labels = [each.cues for each in labelled], [each.relevant for each in labelled]
    relevance = logistic(cues, labels, prior=ROUGH_WEIGHTS[name], firmness=FIRMNESS)
    # Times and bands are only read of the moments that are shown, so the likelier ones count for more.
    counted = expit([relevance(each.cues) for each in timed])
    timely = np.average([each.overlap >= 0.5 for each in timed], weights=counted)
    errors = np.ravel([each.errors for each in timed])
    reach = np.quantile(errors, LEVEL, method="inverted_cdf", weights=np.repeat(counted, 2))
    edge_scale = max(float(reach / t_quantile(EDGE_DEGREES, LEVEL)), LEAST_EDGE_SCALE)
    return SenseWeights(relevance, round(float(timely), 3), round(edge_scale, 3))


def _trials(data: Path) -> list[Trial]:
    trials: list[Trial] = []
    for split, names in KINDS.items():
        part = Part.of(data, split)
        encode_scenes(data, [*part.clips, *part.photos])
        trials += [
            trial for name in names for trial in (kinds.FROM_FILES | kinds.FROM_FEATURES)[name](data, part)
        ]
    return [trial for trial in trials if trial.group not in ONLY_MEASURED]


def _sensed(question: Question, trial: Trial, videos: Footage) -> Iterator[Sensed]:
    """By the query's likeliest reading, unless that is the network's to answer."""
    if trial.photo is not None:
        yield sense_photo(question.context, open_photo(trial.photo()))
        return
    if trial.right is not None:
        yield sense_examples(question.context, Examples.of_spans(videos.of(trial.right), trial.right.windows))
        return
    plan = read_query(trial.query, question.options, question.context.finder).readings[0].plan
    if isinstance(plan, Changed | Moving | Said | Written):
        yield question.sense(plan)
