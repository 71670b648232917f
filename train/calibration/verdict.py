"""Fit "found" or "not in this video", with a threshold that rises with the number of scenes."""

from collections.abc import Callable, Sequence

import numpy as np

from ddm_vtg.uncertainty import Linear

from ..data.annotations import Row
from ..data.corpus import Corpus
from ..data.joining import by_video, joined_rows
from ..evaluation.cases import Case
from .regression import logistic

CUT_OUT_WEIGHT = 0.4  # Many cannot be told from true queries, and at full weight they blur the other kinds.
KEPT = 0.965  # Of true queries, on single videos.
KEPT_JOINED = 0.945
JOINED, MANY_JOINED = 10, 40  # Videos.
MADE = 300  # True queries made for each length, and as many absent ones.


def fit_verdict(
    cases: Sequence[Case], corpus: Corpus, read: Callable[[Sequence[Row]], list[Case]]
) -> tuple[Linear, list[list[float]]]:
    """The presence logit, and its thresholds. Absent queries and joined videos are made if there are none."""
    rng = np.random.default_rng(0)
    groups = by_video([case.row for case in cases])
    single = [case for case in cases if not case.row.parts] or list(cases)
    if not any(case.row.absent for case in single):
        single += read([row for row in joined_rows(groups, corpus, 1, MADE, rng) if row.absent])
    longer = [case for case in cases if case.row.parts]
    if not (_true(longer) and _absent(longer)):
        longer = read(joined_rows(groups, corpus, JOINED, MADE, rng))

    examples = single + longer
    if _absent(examples):
        cues = [case.measured.presence_cues for case in examples]
        weights = [CUT_OUT_WEIGHT if case.row.keep else 1.0 for case in examples]
        presence = logistic(cues, [not case.row.absent for case in examples], weights)
    else:
        presence = Linear({"head" if "head" in single[0].measured.presence_cues else "foreground": 1.0}, 0.0)

    def logits(among: Sequence[Case]) -> np.ndarray:
        return np.array([presence(case.measured.presence_cues) for case in among])

    knots: list[list[float]] = []

    def add(among: Sequence[Case], needed: float) -> None:
        place = float(np.median(np.log([case.measured.video.scenes for case in among])))
        if not knots or place > knots[-1][0] + 0.5:
            knots.append([place, max([float(needed), *(knot[1] for knot in knots)])])

    add(single, np.quantile(logits(_true(single) or _true(cases)), 1 - KEPT, method="lower") - 1e-6)
    if _true(longer) and _absent(longer):
        add(longer, np.quantile(logits(_true(longer)), 1 - KEPT_JOINED))
        # From here on it is the share of absent queries rejected that is held level.
        rejected = float(np.mean(logits(_absent(longer)) < knots[-1][1]))
        if long := read(
            [row for row in joined_rows(groups, corpus, MANY_JOINED, MADE // 2, rng) if row.absent]
        ):
            add(long, np.quantile(logits(long), rejected))
    return presence, knots


def _true(cases: Sequence[Case]) -> list[Case]:
    return [case for case in cases if case.row.windows]


def _absent(cases: Sequence[Case]) -> list[Case]:
    return [case for case in cases if case.row.absent]
