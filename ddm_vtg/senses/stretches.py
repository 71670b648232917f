"""Scan, then look: which stretches of a video, and which of many videos, are worth a close look."""

import numpy as np
from scipy.ndimage import binary_closing, binary_dilation

from ..backbones import LOGIT_SCALE, load_codebook
from ..index import Rows, VideoIndex
from ..model import cell_logits
from .context import Context

SHORT = 256  # Clips. A video with no more is looked at whole.
BLOCK = 8  # Clips that are looked at together.
BATCH = 12  # Blocks.
POSSIBLE = -0.5  # The matcher's logit from which a clip may show the words.
UNSEEN = -8.0  # That of a clip which is not looked at.
GUESSES = 3  # The best blocks are shown to the network however unlikely they are.


def scan_frames(video: VideoIndex, direction: np.ndarray) -> np.ndarray:
    """(L,) how well each whole frame matches, in logits that compare videos. It reads no cell."""
    if (outline := video.known_outline) is not None:
        return load_codebook().logits(outline.codes, direction[None])[:, 0] - outline.rivals
    # Without its rivals, the logit is taken from about where theirs usually is.
    features = video.features
    return LOGIT_SCALE * (
        features @ direction / np.sqrt(np.einsum("ld,ld->l", features, features) + 1e-12) - 0.1
    )


def matched(context: Context, text: str) -> np.ndarray:
    """(L,) the matcher's logits. In a long video they are worked out only where a scan finds promise.

    Blocks are looked at from the most promising down, until a whole batch of them shows nothing.
    """
    video, finder, visible = context.video, context.finder, context.visible
    if len(visible) <= SHORT or finder.matcher is None:
        return finder.shown(video.rows, [text])[:, 0]
    direction, starts = finder.direction(text), np.arange(0, len(visible), BLOCK)
    promise = np.where(visible, _scan_cells(video.rows, direction, scan_frames(video, direction)), -np.inf)
    order, blocks = (
        np.argsort(-np.maximum.reduceat(promise, starts), kind="stable"),
        np.arange(len(visible)) // BLOCK,
    )
    logits, looked, size = np.full(len(visible), UNSEEN), np.zeros(len(starts), bool), BATCH
    while not looked.all():
        batch = order[~looked[order]][:size]
        clips = np.flatnonzero(np.isin(blocks, batch))
        logits[clips], looked[batch] = np.maximum(finder.shown(video.rows[clips], [text])[:, 0], UNSEEN), True
        if logits[np.isin(blocks, batch[-BATCH:])].max() < POSSIBLE:
            break
        size += size // 2
    return logits


def likely_clips(context: Context, text: str) -> np.ndarray:
    """The numbers of the clips that the network is shown: the possible ones, and what lies round them."""
    visible = context.visible
    if len(visible) <= SHORT or context.finder.matcher is None:
        return np.flatnonzero(visible)
    logits = np.where(visible, matched(context, text), -np.inf)
    best = np.maximum.reduceat(logits, np.arange(0, len(visible), BLOCK))
    chosen = best >= POSSIBLE
    chosen[np.argsort(-best, kind="stable")[:GUESSES]] = True
    chosen = binary_dilation(chosen)
    chosen |= binary_closing(chosen)
    return np.flatnonzero(np.repeat(chosen, BLOCK)[: len(visible)] & visible)


def _scan_cells(rows: Rows, direction: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """(L,). A small thing shows in its cell alone, and a sentence best in the whole frame."""
    if rows.cells is None:
        return whole
    return (cell_logits(rows.cells, direction[None])[:, 0] - rows.cells["rivals"]).max(1) + whole / 2
