"""What the network is compared with."""

from collections.abc import Sequence

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ddm_vtg.errors import DataError

from .cases import Case


def no_training_span(scores: np.ndarray) -> tuple[int, int]:
    """The run of clips whose cosines stand most above a threshold near the best of them."""
    threshold = max(scores.min() + 0.7 * np.ptp(scores), scores.max() - 0.03)
    sums = np.concatenate([[0], np.cumsum(scores.astype(float) - threshold)])
    end = int(np.argmax(sums[1:] - np.minimum.accumulate(sums[:-1]))) + 1
    return int(np.argmin(sums[:end])), end


def fitted_svm(table: np.ndarray, true: np.ndarray) -> Pipeline:
    return make_pipeline(StandardScaler(), SVC(class_weight="balanced")).fit(table, true)


def svm_verdicts(fitting: Sequence[Case], asked: Sequence[Case], kept: float) -> np.ndarray:
    """The negative-query paper's baseline: an SVM on the saliency scores of a model that saw no absent query.

    Its threshold keeps the share `kept` of the true queries in `fitting`.
    """

    def table(cases: Sequence[Case]) -> np.ndarray:
        return np.array(
            [np.quantile(case.prediction.scores.saliency, np.linspace(0, 1, 11)) for case in cases]
        )

    fitting = [case for case in fitting if case.row.kind != "plausible"]
    true = np.array([not case.row.absent for case in fitting])
    if true.all() or not true.any():
        raise DataError("The SVM needs both true and absent queries to be fitted on.")
    model = fitted_svm(table(fitting), true)
    threshold = np.quantile(model.decision_function(table(fitting)[true]), 1 - kept)
    return model.decision_function(table(asked)) >= threshold
