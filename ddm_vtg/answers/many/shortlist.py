"""Which videos are worth a close look, by a scan that is rough and a hundred times cheaper."""

import numpy as np

from ...index import VideoIndex
from ...query import Beside, Changed, Leaf, Pair, Plan, Seen, Without, leaves
from ...senses import BLOCK, Finder, scan_frames
from ..question import subject_of

BLOCKS_LOOKED_AT = 4


def directions_of(plan: Plan | None, finder: Finder) -> np.ndarray | None:
    """(N, D) for the things that a plan looks for in the picture. None if the picture cannot tell."""
    subjects = dict.fromkeys(filter(None, map(subject_of, leaves(plan))))
    return np.stack([finder.direction(text) for text in subjects]) if subjects else None


def promise(plan: Plan | None, video: VideoIndex, finder: Finder) -> np.ndarray | None:
    """How likely each stretch is to hold the answer, in logits that compare videos, if it can tell."""
    if plan is None:
        return None
    if isinstance(plan, Leaf):
        if not (subject := subject_of(plan)):
            return None
        scores = np.maximum.reduceat(
            scan_frames(video, finder.direction(subject)), np.arange(0, len(video.features), BLOCK)
        )
        # For something to come or go, it must also be missing somewhere.
        return np.minimum(scores, scores - scores.min()) if isinstance(plan, Changed) else scores
    own = promise(plan.of, video, finder)
    if isinstance(plan, Without):
        unwanted = promise(plan.absent, video, finder)
        return _both(own, None if unwanted is None else -unwanted)
    if isinstance(plan, Beside):
        anchor = promise(plan.anchor, video, finder)
        return _both(own, None if anchor is None else anchor.max(keepdims=True))
    if not isinstance(plan, Pair):
        return own
    other = promise(plan.other, video, finder)
    if plan.join == "or":
        return None if own is None or other is None else np.maximum(own, other)
    return _both(own, other if plan.join == "with" or other is None else other.max(keepdims=True))


def look_at_best(plan: Plan | None, video: VideoIndex, finder: Finder, promises: np.ndarray) -> float:
    """A closer guess at a video whose `promises` are high: the matcher's, on its most promising blocks."""
    if not isinstance(plan, Seen):
        return float(promises.max())
    blocks = np.argsort(-promises, kind="stable")[:BLOCKS_LOOKED_AT]
    clips = np.flatnonzero(np.isin(np.arange(len(video.features)) // BLOCK, blocks))
    return float(finder.shown(video.rows[clips], [plan.text]).max())


def _both(one: np.ndarray | None, other: np.ndarray | None) -> np.ndarray | None:
    if one is None or other is None:
        return other if one is None else one
    return np.minimum(one, other)
