"""Scan, then look: which stretches of a video, and which of many videos, are worth a close look.

The scan reads each step's whole-frame vector, from the index's compact copy. The matcher, which reads cells,
looks at the blocks that the scan puts first. The network is shown those in which the matcher sees something.
"""

import math

import numpy as np
from scipy.ndimage import binary_closing, binary_dilation, binary_propagation

from ..backbones import LOGIT_SCALE, load_codebook
from ..index import VideoIndex
from .context import Context

SHORT = 256  # Steps. A video with no more is looked at whole.
BLOCK = 8  # Steps that are looked at together.
BATCH = 12  # Blocks.
CELLS_SCANNED = 1024  # The scan reads the cells of about so many steps, and of at least one in each block.
USUAL_RIVAL = 0.1  # About a frame's cosine with the everyday noun that fits it best.
POSSIBLE = -0.5  # The matcher's logit from which a step may show the words.
FEW_SCENES = 60  # In a search of no more, whatever is possible is shown to the network.
RISE, ALWAYS_LIKELY = 0.5, 2.0  # Past that, the logit needed rises with the scenes' logarithm, up to this.
LOWEST = -8.0  # A lower logit says no more.
GUESSES = 3  # The best blocks are shown to the network however unlikely they are.


def scan_frames(video: VideoIndex, direction: np.ndarray) -> np.ndarray:
    """(L,) how well each whole frame matches, in logits that compare videos. It reads no cell."""
    if (outline := video.known_outline) is not None:
        return load_codebook().logits(outline.codes, direction[None])[:, 0] - outline.rivals
    lengths = np.sqrt(np.einsum("ld,ld->l", video.features, video.features) + 1e-12)
    return LOGIT_SCALE * (video.features @ direction / lengths - USUAL_RIVAL)


def best_by_block(scores: np.ndarray) -> np.ndarray:
    """(L,) to (blocks,). The last block may be short."""
    return np.maximum.reduceat(scores, np.arange(0, len(scores), BLOCK))


def steps_in(blocks: np.ndarray, length: int) -> np.ndarray:
    """The numbers of the steps of these blocks, in order, in a video of that many."""
    steps = (np.sort(blocks)[:, None] * BLOCK + np.arange(BLOCK)).ravel()
    return steps[steps < length]


def matched(context: Context, text: str) -> np.ndarray:
    """(L,) the matcher's logits. In a long video they are worked out only where a scan finds promise.

    Between those stretches they run in straight lines, so nothing seems to come or go there.
    """
    if _is_looked_at_whole(context):
        return context.finder.shown(context.video.rows, [text])[:, 0]
    logits = _looked_at(context, text, POSSIBLE)
    known = np.flatnonzero(np.isfinite(logits))
    return np.interp(np.arange(len(logits)), known, logits[known])


def likely_clips(context: Context, text: str) -> np.ndarray:
    """The numbers of the steps that the network is shown: the likely ones, and what lies round them."""
    visible = context.visible
    if _is_looked_at_whole(context):
        return np.flatnonzero(visible)
    likely = _likely(context)
    best = best_by_block(np.where(visible, _looked_at(context, text, likely), -np.inf))
    chosen = best >= likely
    chosen[np.argsort(-best, kind="stable")[:GUESSES]] = True
    chosen |= binary_propagation(chosen, mask=best >= POSSIBLE)
    chosen = binary_dilation(chosen)
    chosen |= binary_closing(chosen)
    steps = steps_in(np.flatnonzero(chosen), len(visible))
    return steps[visible[steps]]


def _is_looked_at_whole(context: Context) -> bool:
    return len(context.video.features) <= SHORT or context.finder.matcher is None


def _likely(context: Context) -> float:
    """The matcher's logit from which a block is worth the network's time.

    The more that is searched, the more look-alikes there are, and the better a match must be to be found. In
    66 scenes nothing under 0.5 was, and in 2,000 nothing under 2. This stays most of a logit below those.
    """
    rise = RISE * math.log(max(context.scenes / FEW_SCENES, 1))
    return min(POSSIBLE + rise, ALWAYS_LIKELY)


def _looked_at(context: Context, text: str, likely: float) -> np.ndarray:
    """(L,) the matcher's logits, and minus infinity where it has not looked.

    Blocks are looked at from the most promising down, until a whole batch of them is under `likely`.
    Whatever is possible is then followed to its ends.
    """
    video, finder, length = context.video, context.finder, len(context.video.features)
    order = np.argsort(-_promise_of_blocks(context, finder.direction(text)), kind="stable")
    logits = np.full(length, -np.inf)

    def look(blocks: np.ndarray) -> np.ndarray:
        """Returns the best logit so far of each block of the video."""
        steps = steps_in(blocks, length)
        logits[steps] = np.maximum(finder.shown(video.rows[steps], [text])[:, 0], LOWEST)
        return best_by_block(logits)

    size = BATCH
    while len(order):
        batch, order = order[:size], order[size:]
        best = look(batch)
        if best[batch[-BATCH:]].max() < likely:
            break
        size += size // 2
    while len(beside := np.flatnonzero(binary_dilation(best >= POSSIBLE) & np.isinf(best))):
        best = look(beside)
    return logits


def _promise_of_blocks(context: Context, direction: np.ndarray) -> np.ndarray:
    """(blocks,). A small thing shows in its cell alone, and a sentence best in the whole frame."""
    whole = np.where(context.visible, scan_frames(context.video, direction), -np.inf)
    if (cells := context.video.rows.cells) is None:
        return best_by_block(whole)
    steps = _best_in_each_block(whole)
    by_cell = load_codebook().logits(cells["codes"][steps], direction[None])[..., 0] - cells["rivals"][steps]
    promise = np.full(len(whole), -np.inf)
    promise[steps] = by_cell.max(1) + whole[steps] / 2
    return best_by_block(promise)


def _best_in_each_block(scores: np.ndarray) -> np.ndarray:
    """The numbers of the steps whose cells are scanned: all of a short video's, and fewer of a long one's."""
    blocks = np.pad(scores, (0, -len(scores) % BLOCK), constant_values=-np.inf).reshape(-1, BLOCK)
    places = np.argsort(-blocks, axis=1, kind="stable")[:, : max(CELLS_SCANNED // len(blocks), 1)]
    steps = (np.arange(len(blocks))[:, None] * BLOCK + places).ravel()
    return steps[steps < len(scores)]
