"""The scoreboard's measures. Each takes the outcomes of some trials, and is None where it does not apply."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ddm_vtg.results import ABSENT, FOUND, UNSURE
from ddm_vtg.spans import Span, iou, merged, shared

from ..evaluation.cases import WHOLE_VIDEO, is_relevant
from ..evaluation.metrics import auroc, calibration_error
from .outcomes import Outcome, Reply

Outcomes = Sequence[Outcome]


class Figure(NamedTuple):
    value: float
    size: int
    error: float = math.nan
    """The standard error, where it is a mean."""


Measure = Callable[[Outcomes], Figure | None]


def mean(values: Iterable[float], scale: float = 1) -> Figure | None:
    if not len(table := scale * np.array(list(values), float)):
        return None
    return Figure(float(table.mean()), len(table), float(table.std() / math.sqrt(len(table))))


def percent(flags: Iterable[bool]) -> Figure | None:
    return mean(flags, 100)


def _true(outcomes: Outcomes) -> list[Reply]:
    return [each.best for each in outcomes if not each.trial.absent]


def _overlap(span: Span, reply: Reply) -> float:
    return float(iou(np.array([span], float), np.array(reply.row.windows, float)).max())


def found(outcomes: Outcomes) -> Figure | None:
    return percent(each.best.found for each in outcomes)


def rejected(outcomes: Outcomes) -> Figure | None:
    return percent(not each.best.found for each in outcomes)


def surely_found(outcomes: Outcomes) -> Figure | None:
    return percent(each.best.verdict == FOUND for each in outcomes)


def told_apart(outcomes: Outcomes) -> Figure | None:
    """The AUROC of the score, between true queries and absent ones."""
    true, absent = ([x.best.score for x in outcomes if x.trial.absent == lacks] for lacks in (False, True))
    return Figure(auroc(true, absent), len(outcomes)) if true and absent else None


def verdict_right(verdict: str) -> Measure:
    return lambda outcomes: percent(
        x.trial.absent == (verdict == ABSENT) for x in outcomes if x.best.verdict == verdict
    )


def unsure(outcomes: Outcomes) -> Figure | None:
    return percent(each.best.verdict == UNSURE for each in outcomes)


def first_hit(outcomes: Outcomes) -> Figure | None:
    return percent(not each.best.row.absent for each in outcomes)


def average_precision(outcomes: Outcomes) -> Figure | None:
    """Of the videos' ranking. A true one that is not listed counts as never reached."""
    precisions = []
    for each in outcomes:
        ranks = 1 + np.flatnonzero([not reply.row.absent for reply in each.replies])
        precisions.append(
            (np.arange(1, len(ranks) + 1) / ranks).sum() / sum(not x.absent for x in each.trial.rows)
        )
    return mean(precisions)


def false_for_each_true(outcomes: Outcomes) -> Figure | None:
    false = [reply.row.absent for each in outcomes for reply in each.replies if reply.found]
    return Figure(sum(false) / max(len(false) - sum(false), 1), len(false))


def true_videos_found(outcomes: Outcomes) -> Figure | None:
    there = sum(not row.absent for each in outcomes for row in each.trial.rows)
    return Figure(
        100 * sum(x.found and not x.row.absent for each in outcomes for x in each.replies) / there, there
    )


def f1_by_second(outcomes: Outcomes) -> Figure | None:
    """Of the time that is listed, for each true query."""
    scores = []
    for reply in _true(outcomes):
        truth, listed = merged(reply.row.windows), merged(reply.listed)
        both = sum(shared(one, other) for one in truth for other in listed)
        scores.append(2 * both / sum(end - start for start, end in (*truth, *listed)))
    return mean(scores)


def recall_at_one(least: float) -> Measure:
    """With edges rounded to whole seconds like the labels, on queries that leave some of the video out."""

    def measure(outcomes: Outcomes) -> Figure | None:
        hits = []
        for reply in _true(outcomes):
            if sum(end - start for start, end in reply.row.windows) < WHOLE_VIDEO * reply.duration:
                start, end = reply.spans[0]
                end = end if end > reply.duration - 0.01 else math.floor(end + 0.5)
                hits.append(_overlap((min(math.floor(start + 0.5), math.ceil(end) - 1), end), reply) >= least)
        return percent(hits)

    return measure


def _is_right(reply: Reply, least: float = 0.5) -> bool:
    if reply.row.absent:
        return not reply.found
    return reply.found and _overlap(reply.spans[0], reply) >= least


def answered_rightly(outcomes: Outcomes) -> Figure | None:
    """It is found, with an IoU of at least 0.5 on a true moment, or is not found where there is none."""
    return percent(_is_right(each.best) for each in outcomes)


def found_in_place(outcomes: Outcomes) -> Figure | None:
    """Of the true queries: it is found, and the best moment shows it."""
    hits = []
    for reply in _true(outcomes):
        middle = sum(reply.spans[0]) / 2
        hits.append(reply.found and is_relevant(reply.spans[0], middle, reply.row.windows))
    return percent(hits)


def absent_rejected(outcomes: Outcomes) -> Figure | None:
    return rejected([each for each in outcomes if each.trial.absent])


def counted_rightly(outcomes: Outcomes) -> Figure | None:
    return percent(len(each.best.listed) == len(each.best.row.windows) for each in outcomes)


def length_right(outcomes: Outcomes) -> Figure | None:
    """All that is listed lasts as long as the truth, to within a quarter."""
    hits = []
    for reply in _true(outcomes):
        true, listed = (sum(end - start for start, end in x) for x in (reply.row.windows, reply.listed))
        hits.append(abs(listed - true) <= true / 4)
    return percent(hits)


def surely_wrong(outcomes: Outcomes) -> Figure | None:
    """Such a wrong answer whose verdict is not "unsure"."""
    return percent(not _is_right(each.best) and each.best.verdict != UNSURE for each in outcomes)


def box_on_thing(outcomes: Outcomes) -> Figure | None:
    """Of the best moments found in a frame that shows the thing: the box's middle is in a true box."""
    hits = []
    for each in (each for each in outcomes if each.best.found and each.best.moments):
        best = each.best.moments[0]
        if best.box and (boxes := each.trial.boxes.get(int(best.peak))):
            x, y = np.reshape(best.box, (2, 2)).mean(0)
            hits.append(any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in boxes))
    return percent(hits)


def relevance_error(outcomes: Outcomes) -> Figure | None:
    """The calibration error of every moment that an answer lists."""
    replies = [reply for each in outcomes for reply in each.replies]
    moments = [
        (m.relevance, is_relevant((m.start, m.end), m.peak, x.row.windows))
        for x in replies
        for m in x.moments
    ]
    return Figure(calibration_error(*np.array(moments).T), len(moments)) if moments else None


def _bands(outcomes: Outcomes) -> list[tuple[bool, float]]:
    """For both edges of each best moment that overlaps a true one: does the band hold, and its width."""
    bands = []
    for reply in (reply for reply in _true(outcomes) if reply.moments):
        best = reply.moments[0]
        nearest = max(reply.row.windows, key=lambda window: shared(window, (best.start, best.end)))
        if shared(nearest, (best.start, best.end)):
            for (low, high), edge in zip((best.start_band, best.end_band), nearest, strict=True):
                bands.append((low - 1e-3 <= min(edge, reply.duration) <= high + 1e-3, high - low))
    return bands


def band_cover(outcomes: Outcomes) -> Figure | None:
    return percent(held for held, _ in _bands(outcomes))


def band_width(outcomes: Outcomes) -> Figure | None:
    """The median, in seconds."""
    widths = [width for _, width in _bands(outcomes)]
    return Figure(float(np.median(widths)), len(widths)) if widths else None
