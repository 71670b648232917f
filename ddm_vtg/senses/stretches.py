"""Scan, then look: which stretches of a video, and which of many videos, are worth a close look.

The scan reads each step's whole-frame vector, from the index's compact copy. The matcher, which reads cells,
looks at the blocks that the scan puts first. The network is shown those in which the matcher sees something.
"""

import numpy as np
from scipy.ndimage import binary_closing, binary_dilation

from ..backbones import LOGIT_SCALE, load_codebook
from ..index import VideoIndex
from .context import Context

SHORT = 256  # Steps. A video with no more is looked at whole.
BLOCK = 8  # Steps that are looked at together.
BATCH = 12  # Blocks.
CELLS_SCANNED = 1024  # The scan reads the cells of about so many steps, and of at least one in each block.
USUAL_RIVAL = 0.1  # About a frame's cosine with the everyday noun that fits it best.
POSSIBLE = -0.5  # The matcher's logit from which a step may show the words.
UNSEEN = -8.0  # That of a step which is not looked at.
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

    Blocks are looked at from the most promising down, until a whole batch of them shows nothing. What is seen
    is then followed to its ends, so that it does not seem to come or go where the looking stopped.
    """
    video, finder, length = context.video, context.finder, len(context.video.features)
    if length <= SHORT or finder.matcher is None:
        return finder.shown(video.rows, [text])[:, 0]
    order = np.argsort(-_promise_of_blocks(context, finder.direction(text)), kind="stable")
    logits, looked_at = np.full(length, UNSEEN), np.zeros(len(order), bool)

    def look(blocks: np.ndarray) -> np.ndarray:
        """Returns whether each block of the video is now known to be possible."""
        steps = steps_in(blocks, length)
        logits[steps] = np.maximum(finder.shown(video.rows[steps], [text])[:, 0], UNSEEN)
        looked_at[blocks] = True
        return best_by_block(logits) >= POSSIBLE

    size = BATCH
    while len(order):
        batch, order = order[:size], order[size:]
        possible = look(batch)
        if not possible[batch[-BATCH:]].any():
            break
        size += size // 2
    while len(beside := np.flatnonzero(binary_dilation(possible) & ~looked_at)):
        possible = look(beside)
    return logits


def likely_clips(context: Context, text: str) -> np.ndarray:
    """The numbers of the steps that the network is shown: the possible ones, and what lies round them."""
    visible = context.visible
    if len(visible) <= SHORT or context.finder.matcher is None:
        return np.flatnonzero(visible)
    best = best_by_block(np.where(visible, matched(context, text), -np.inf))
    chosen = best >= POSSIBLE
    chosen[np.argsort(-best, kind="stable")[:GUESSES]] = True
    chosen = binary_dilation(chosen)
    chosen |= binary_closing(chosen)
    steps = steps_in(np.flatnonzero(chosen), len(visible))
    return steps[visible[steps]]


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
