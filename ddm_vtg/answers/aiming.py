"""Where a query points, by the backbone alone: rough, and a hundred times cheaper than the network."""

from typing import NamedTuple

import numpy as np

from ..backbones import unit
from ..query import Beside, Changed, Moving, Pair, Plan, Seen
from ..senses import Finder


class Aim(NamedTuple):
    directions: np.ndarray
    """(N, D). A frame of length 1, times one of these, is its match with one description."""
    either: bool = False
    """Whether one description is enough, or a video needs them all."""

    def score(self, features: np.ndarray) -> float:
        """How likely a video is to hold the answer, on a scale that compares videos."""
        best = (unit(features) @ self.directions.T).max(0)
        return float(best.max() if self.either else best.min())


def aim_of(plan: Plan | None, finder: Finder) -> Aim:
    """It has no direction if the picture's content cannot tell, as for speech or a bare time."""
    network, texts = finder.checkpoint.network, list(dict.fromkeys(_pictured(plan)))
    rows = unit(np.reshape([finder.encode(x).sentence for x in texts], (-1, network.config.text_dim)))
    if (usual := network.similarities) is not None:
        rows = rows - usual.generic * usual.sentence_mean.cpu().numpy()
    return Aim(rows, _has_or(plan))


def _pictured(plan: Plan | None) -> list[str]:
    match plan:
        case None:
            return []
        case Seen():
            return [plan.text]
        case Changed():
            return list(plan.needs) or [plan.text]
        case Moving():
            return [plan.who] if plan.who else []
        case Pair():
            first, second = _pictured(plan.of), _pictured(plan.other)
            return first + second if plan.join != "or" or (first and second) else []
        case Beside():
            return _pictured(plan.of) + ([] if plan.doubtful else _pictured(plan.anchor))
    return _pictured(getattr(plan, "of", None))


def _has_or(plan: object) -> bool:
    branches = (getattr(plan, name, None) for name in ("of", "other", "anchor"))
    return (isinstance(plan, Pair) and plan.join == "or") or any(_has_or(x) for x in branches if x)
