"""Summaries of the training set that travel with the weights."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge

from ddm_vtg.backbones import unit
from ddm_vtg.model import Similarities
from ddm_vtg.uncertainty import Familiar

from ..data.annotations import Row
from ..data.corpus import Corpus

MOST_FRAMES = 8000
MOST_SENTENCES = 4000
FAMILIAR_CENTRES = 768
QUIET_DIRECTIONS = (0.65, 0.98)  # Of all directions, from the most varied to the least.


def sample_frames(rows: Sequence[Row], corpus: Corpus) -> np.ndarray:
    """Unit frames spread evenly over the videos, in bounded memory."""
    vids = list(dict.fromkeys(vid for row in rows for vid in row.videos))
    vids = vids[:: -(-len(vids) // MOST_FRAMES)]
    each = MOST_FRAMES // len(vids)
    return np.concatenate([unit(video[:: -(-len(video) // each)]) for video in map(corpus.video, vids)])


def centres(points: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` unit cluster centres."""
    count = min(count, len(np.unique(points[:, :8], axis=0)))
    return unit(
        KMeans(count, init="random", n_init=1, max_iter=10, random_state=0).fit(points).cluster_centers_
    )


def fill_banks(similarities: Similarities, frames: np.ndarray, rows: Sequence[Row], corpus: Corpus) -> None:
    sentences = np.stack(
        [unit(corpus.text(row).sentence) for row in rows[:: -(-len(rows) // MOST_SENTENCES)]]
    )
    for kind, points in (("frame", frames), ("sentence", sentences)):
        bank = similarities.get_buffer(f"{kind}_bank")
        bank.copy_(torch.from_numpy(np.resize(centres(points, len(bank)), tuple(bank.shape))))
        similarities.get_buffer(f"{kind}_mean").copy_(torch.from_numpy(points.mean(0)))


def fit_expectation(similarities: Similarities | None, rows: Sequence[Row], corpus: Corpus) -> np.ndarray:
    """A ridge regression from each sentence to its best match in its own video, or zeros."""
    if similarities is None:
        return np.zeros(corpus.text(rows[0]).sentence.size + 1, np.float32)
    rows = rows[:: -(-len(rows) // MOST_SENTENCES)]
    sentences = np.stack([unit(corpus.text(row).sentence) for row in rows])
    best = [
        float(similarities.match(torch.from_numpy(unit(corpus.index(row).features)), sentence).max())
        for row, sentence in zip(rows, torch.from_numpy(sentences), strict=True)
    ]
    model = Ridge(alpha=1.0).fit(sentences, best)
    return np.append(model.coef_, model.intercept_).astype(np.float32)


def fit_familiar(frames: np.ndarray, expectation: np.ndarray) -> Familiar:
    mean = frames.mean(0)
    variances, directions = np.linalg.eigh((frames - mean).T @ (frames - mean) / len(frames))
    first, last = (round(share * len(variances)) for share in QUIET_DIRECTIONS)
    kept = slice(first, max(last, first + 1))
    return Familiar(
        centres=centres(frames, min(FAMILIAR_CENTRES, max(len(frames) // 4, 1))),
        mean=mean,
        directions=directions[:, ::-1][:, kept].T.astype(np.float32),
        deviations=np.sqrt(np.maximum(variances[::-1][kept], 1e-6)).astype(np.float32),
        expectation=expectation,
    )
