"""Every time that it happens: the confident candidates, and the stretches that match about as well."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..backbones import unit
from .measurements import Measurements

TRUSTED = 0.5  # With a best moment this confident, the network's spans are not stretched to whole visits.
LONGEST_VISIT = 90  # Clips.
LOOK_ALIKE = 0.9  # The cosine of a weak candidate's frames with the best one's.


class Occurrence(NamedTuple):
    """In clips."""

    start: float
    end: float
    confidence: float
    ranks: tuple[int, int]
    """Of the candidates whose bands serve its start and its end."""


def find_occurrences(measured: Measurements, confidences: Sequence[float]) -> list[Occurrence]:
    """In time order, and never empty. `confidences` has one for each candidate."""
    prediction = measured.prediction
    tuning, candidates, match = prediction.tuning, prediction.candidates, prediction.scores.match
    every = [
        Occurrence(c.start, c.end, sure, (n, n))
        for n, (c, sure) in enumerate(zip(candidates, confidences, strict=True))
    ]
    found = [each for n, each in enumerate(every) if n == 0 or each.confidence >= tuning.occurrence]
    if match is None:
        return sorted(found)

    def clips(span: Occurrence | Sequence[float]) -> slice:
        first = min(int(span[0]), len(match) - 1)
        return slice(first, max(int(np.ceil(span[1])), first + 1))

    def peak(span: Occurrence | Sequence[float]) -> float:
        return float(np.sort(match[clips(span)])[-2:].mean())

    def look(span: Occurrence | Sequence[float]) -> np.ndarray:
        return unit(unit(prediction.video.features[clips(span)]).mean(0))

    best = every[0]
    gap = min(tuning.alike_share * (peak(best) - float(match.min())), tuning.alike_gap)
    visits = next((each for each in measured.video.visits if each[0, 0] <= best.start < each[-1, 1]), None)
    if visits is not None:
        place = int(np.searchsorted(visits[:, 1], (best.start + best.end) / 2))
        own = visits[min(place, len(visits) - 1)]
        whole = best.end - best.start >= (own[1] - own[0]) / 2
        if (whole or best.confidence < TRUSTED) and own[1] - own[0] <= LONGEST_VISIT:
            found = [each for each in found if not visits[0, 0] <= each.start < visits[-1, 1]]
            for start, end in visits[place % 2 :: 2].tolist():
                within = [each for each in every if start <= (each.start + each.end) / 2 < end]
                if start == own[0] or peak((start, end)) >= peak(own) - gap:
                    if (
                        within
                        and within[0].confidence >= TRUSTED
                        and within[0].end - within[0].start >= (end - start) / 2
                    ):
                        start, end = within[0][:2]
                    ranks = within[0].ranks if within else (0, 0)
                    sure = max([min(best.confidence, tuning.occurrence), *(x.confidence for x in within)])
                    found.append(Occurrence(start, end, sure, ranks))
            return sorted(found)

    for each in every[len(found) :]:
        apart = all(each.start > other.end or each.end < other.start for other in found)
        if apart and peak(each) >= peak(best) - gap / 2 and look(each) @ look(best) >= LOOK_ALIKE:
            found.append(each)
    return _joined(sorted(found), match, peak(best) - gap / 3)


def _joined(found: list[Occurrence], match: np.ndarray, floor: float) -> list[Occurrence]:
    """Two are one if the match never falls between them."""
    whole = found[:1]
    for each in found[1:]:
        last = whole[-1]
        if (match[int(np.ceil(last.end)) : int(each.start)] >= floor).all():
            whole[-1] = Occurrence(
                last.start, each.end, max(last.confidence, each.confidence), (last.ranks[0], each.ranks[1])
            )
        else:
            whole.append(each)
    return whole
