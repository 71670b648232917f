"""Put a trial to the product or to a baseline, and keep what the figures need of the reply."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ddm_vtg.backbones import unit
from ddm_vtg.grounder import Grounder
from ddm_vtg.index import index_frames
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
        if trial.photo is not None:
            answers = {video: self.grounder.find_like(video, trial.photo()) for video in rows}
        elif len(rows) == 1:
            marks = {"right": trial.right, "wrong": trial.wrong}
            options: dict[str, Any] = trial.options | {
                x: {self.videos.of(row): row.windows} for x, row in marks.items() if row
            }
            answers = {video: self.grounder.find(video, trial.query, **options) for video in rows}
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
    """It takes every query word for word, and a photo or a right mark in place of the words."""

    def __init__(self, curve: Curve, sentence: Callable[[str], np.ndarray], videos: Videos) -> None:
        self.curve, self.sentence, self.videos = curve, sentence, videos
        self.thresholds: dict[str, float] = {}
        """By the form of the query."""

    def fit_thresholds(self, trials: Sequence[Trial]) -> None:
        """Each is the one that gives the most right verdicts on these."""
        for form in set(map(_form, trials)):
            own = [trial for trial in trials if _form(trial) == form]
            self.thresholds[form] = -np.inf
            scores = np.array([self(trial).best.score for trial in own])
            gains = np.array([1 if trial.absent else -1 for trial in own])[np.argsort(scores)].cumsum()
            self.thresholds[form] = float(np.sort(scores)[gains.argmax()])

    def __call__(self, trial: Trial) -> Outcome:
        """It has no reply if it cannot hear, or has no threshold for that form of query."""
        if trial.kind == "speech" or _form(trial) not in self.thresholds:
            return Outcome(trial)
        sentence, replies = self._direction(trial), []
        for row in trial.rows:
            video = self.videos.of(row)
            score, spans = guess(self.curve(video.rows, sentence), video)
            found = score > self.thresholds[_form(trial)]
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

    def _direction(self, trial: Trial) -> np.ndarray:
        if trial.photo is not None:
            return unit(
                index_frames([np.asarray(trial.photo())], 1, self.videos.corpus.backbone(), 1).features[0]
            )
        if trial.right is not None:
            marked = self.videos.of(trial.right)
            return unit(unit(marked.features[marked.clips_in(trial.right.windows[0])]).mean(0))
        return self.sentence(normalise(trial.query))


def _form(trial: Trial) -> str:
    if trial.photo is not None:
        return "photo"
    if trial.right is not None:
        return "mark"
    return "short" if len(trial.query.split()) <= 3 else "long"
