"""Put a trial to the product or to a baseline, and keep what the figures need of the reply."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ddm_vtg.grounder import Grounder
from ddm_vtg.query import normalise
from ddm_vtg.results import ABSENT, FOUND, Moment
from ddm_vtg.spans import Span

from ..data.annotations import Row
from ..evaluation.asking import Videos
from .plain import Curve, guess
from .trials import Trial


@dataclass(frozen=True)
class Reply:
    """What one video gave."""

    row: Row
    duration: float
    score: float
    found: bool
    verdict: str
    spans: Sequence[Span]
    """The best first."""
    listed: Sequence[Span]
    """Those that are said to show it."""
    moments: Sequence[Moment] = ()
    """A baseline has none."""
    sentence: str = ""
    """The reply to a question."""


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    replies: Sequence[Reply] = field(default_factory=list)
    """The best first. With `top`, not every video has one."""

    @property
    def best(self) -> Reply:
        return self.replies[0]


class Product:
    def __init__(self, grounder: Grounder, videos: Videos) -> None:
        self.grounder, self.videos = grounder, videos

    def __call__(self, trial: Trial) -> Outcome:
        rows = {self.videos.of(row): row for row in trial.rows}
        if len(rows) == 1:
            answers = {video: self.grounder.find(video, trial.query, **trial.options) for video in rows}
        else:
            answers = {
                hit.video: hit.answer for hit in self.grounder.search(rows, trial.query, **trial.options)
            }
        replies = []
        for video, x in answers.items():
            spans, listed = ([(m.start, m.end) for m in moments] for moments in (x.moments, x.occurrences))
            replies.append(
                Reply(
                    rows[video], x.duration, x.presence, x.found, x.verdict, spans, listed, x.moments, x.reply
                )
            )
        return Outcome(trial, replies)


class Baseline:
    """It takes every query word for word."""

    def __init__(self, curve: Curve, sentence: Callable[[str], np.ndarray], videos: Videos) -> None:
        self.curve, self.sentence, self.videos = curve, sentence, videos
        self.thresholds = {True: -np.inf, False: -np.inf}
        """For a query of a few words, and for a longer one."""

    def fit_thresholds(self, trials: Sequence[Trial]) -> None:
        """Each is the one that gives the most right verdicts on these."""
        for is_short in self.thresholds:
            own = [trial for trial in trials if _is_short(trial) == is_short]
            scores = np.array([self(trial).best.score for trial in own])
            gains = np.array([1 if trial.absent else -1 for trial in own])[np.argsort(scores)].cumsum()
            self.thresholds[is_short] = float(np.sort(scores)[gains.argmax()])

    def __call__(self, trial: Trial) -> Outcome:
        sentence, replies = self.sentence(normalise(trial.query)), []
        for row in trial.rows:
            video = self.videos.of(row)
            score, spans = guess(self.curve(video.rows, sentence), video)
            found = score > self.thresholds[_is_short(trial)]
            replies.append(
                Reply(
                    row,
                    video.duration,
                    score,
                    found,
                    FOUND if found else ABSENT,
                    spans,
                    spans if found else (),
                )
            )
        return Outcome(trial, sorted(replies, key=lambda reply: -reply.score)[: trial.options.get("top")])


def _is_short(trial: Trial) -> bool:
    return len(trial.query.split()) <= 3
