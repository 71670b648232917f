"""Fit "found" or "not in this video", with a threshold that rises with the number of scenes."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.linear_model import QuantileRegressor

from ddm_vtg.uncertainty import Linear

from ..data.annotations import Row
from ..data.corpus import Corpus
from ..data.joining import by_video, joined_rows
from ..evaluation.cases import TWIN, Case
from .regression import logistic

CUT_OUT_WEIGHT = 0.4  # Many cannot be told from true queries, and at full weight they blur the other kinds.
TWIN_WEIGHT = 2.5  # There are few, and they are what is wrongly found.
KEPT = 0.955  # Of true queries, on single videos.
KEPT_JOINED = 0.945
WEAK_END, ENOUGH_FOR_WORDING = 0.08, 100
JOINED, MANY_JOINED = 10, 40  # Videos.
MADE = 300  # True queries made for each length, and as many absent ones.


def fit_verdict(
    cases: Sequence[Case], corpus: Corpus, read: Callable[[Sequence[Row]], list[Case]], plain: Sequence[Row]
) -> tuple[Linear, Linear, list[list[float]]]:
    """The presence logit, and its thresholds by wording and by scenes.

    Absent queries and joined videos are made if there are none. `plain` has queries of a word or two.
    """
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
        weights = [
            CUT_OUT_WEIGHT if case.row.keep else TWIN_WEIGHT if case.row.kind == TWIN else 1.0
            for case in examples
        ]
        presence = logistic(cues, [not case.row.absent for case in examples], weights)
    else:
        presence = Linear({"head" if "head" in single[0].measured.presence_cues else "foreground": 1.0}, 0.0)

    wording = _fit_wording(single + read(plain), presence)

    def logits(among: Sequence[Case]) -> np.ndarray:
        return np.array([presence(x.measured.presence_cues) - wording(x.measured.wording) for x in among])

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
    return presence, wording, knots


def _fit_wording(cases: Sequence[Case], presence: Linear) -> Linear:
    """How the border moves with the sentence: between the weakest true queries and the likeliest absent ones.

    It never falls with more detail.
    """
    names, slopes = list(cases[0].measured.wording), []
    for among, end in (_true(cases), WEAK_END), ([x for x in _absent(cases) if not x.row.keep], 1 - WEAK_END):
        if len(among) >= ENOUGH_FOR_WORDING:
            table = [list(case.measured.wording.values()) for case in among]
            logits = [presence(case.measured.presence_cues) for case in among]
            slopes.append(QuantileRegressor(quantile=end, alpha=0).fit(table, logits).coef_)
    slope = np.maximum(np.mean(slopes, 0), 0) if slopes else np.zeros(len(names))
    return Linear(dict(zip(names, slope.tolist(), strict=True)), 0.0)


def _true(cases: Sequence[Case]) -> list[Case]:
    return [case for case in cases if case.row.windows]


def _absent(cases: Sequence[Case]) -> list[Case]:
    return [case for case in cases if case.row.absent]
