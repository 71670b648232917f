"""Which videos are worth a close look, by a scan that is rough and a hundred times cheaper."""

from collections.abc import Sequence

import numpy as np

from ...index import VideoIndex
from ...query import Beside, Changed, Leaf, Pair, Plan, Seen, Without, leaves
from ...senses import Context, Finder, best_by_block, scan_frames, steps_in
from ...video import stop_if_cancelled
from ..question import Question, subject_of

PASS_THE_SCAN = 4  # For each video that is wanted, the matcher looks at so many.
BLOCKS_LOOKED_AT = 4  # In each of those.


def shortlist(questions: Sequence[Question], plan: Plan | None, count: int) -> list[Question] | None:
    """The videos that are likeliest to hold what the plan asks for. None if the picture cannot tell."""
    promises = {}
    for each in questions:
        stop_if_cancelled()
        if (blocks := _promise(plan, each.video, each.context.finder)) is None:
            return None
        promises[each] = blocks
    scanned = {each: float(blocks.max()) for each, blocks in promises.items()}
    if not isinstance(plan, Seen):
        return best_of(scanned, count)
    passed = best_of(scanned, PASS_THE_SCAN * count)
    return best_of({each: _best_match(each.context, plan, promises[each]) for each in passed}, count)


def best_of(scores: dict[Question, float], count: int) -> list[Question]:
    """So many for each backbone, as the scores of two do not compare."""
    by_finder: dict[Finder, list[Question]] = {}
    for each in sorted(scores, key=lambda each: -scores[each]):
        by_finder.setdefault(each.context.finder, []).append(each)
    return [each for ordered in by_finder.values() for each in ordered[:count]]


def directions_of(plan: Plan | None, finder: Finder) -> np.ndarray | None:
    """(N, D) for the things that a plan looks for in the picture. None if the picture cannot tell."""
    subjects = dict.fromkeys(filter(None, map(subject_of, leaves(plan))))
    return np.stack([finder.direction(text) for text in subjects]) if subjects else None


def _best_match(context: Context, leaf: Seen, promises: np.ndarray) -> float:
    """The matcher's highest logit in the most promising blocks."""
    blocks = np.argsort(-promises, kind="stable")[:BLOCKS_LOOKED_AT]
    rows = context.video.rows[steps_in(blocks, len(context.video.features))]
    return float(context.finder.shown(rows, [leaf.text]).max())


def _promise(plan: Plan | None, video: VideoIndex, finder: Finder) -> np.ndarray | None:
    """How likely each block is to hold the answer, in logits that compare videos. None if it cannot tell.

    One value alone holds for all of the video.
    """
    if plan is None:
        return None
    if isinstance(plan, Leaf):
        return _promise_of_leaf(plan, video, finder)
    own = _promise(plan.of, video, finder)
    if isinstance(plan, Without):
        unwanted = _promise(plan.absent, video, finder)
        if unwanted is None:
            return own
        if own is None:  # Nearly every video has some stretch without it, and the best never show it.
            return -unwanted.max(keepdims=True)
        return np.minimum(own, -unwanted)
    if isinstance(plan, Beside):
        return _both(own, _anywhere(_promise(plan.anchor, video, finder)))
    if not isinstance(plan, Pair):
        return own
    other = _promise(plan.other, video, finder)
    if plan.join == "or":
        return None if own is None or other is None else np.maximum(own, other)
    return _both(own, other if plan.join == "with" else _anywhere(other))


def _promise_of_leaf(leaf: Leaf, video: VideoIndex, finder: Finder) -> np.ndarray | None:
    if not (subject := subject_of(leaf)):
        return None
    blocks = best_by_block(scan_frames(video, finder.direction(subject)))
    if isinstance(leaf, Changed):  # For something to come or go, it must also be missing somewhere.
        return np.minimum(blocks, blocks - blocks.min())
    return blocks


def _anywhere(blocks: np.ndarray | None) -> np.ndarray | None:
    return None if blocks is None else blocks.max(keepdims=True)


def _both(one: np.ndarray | None, other: np.ndarray | None) -> np.ndarray | None:
    if one is None or other is None:
        return other if one is None else one
    return np.minimum(one, other)
