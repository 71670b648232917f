"""Summaries of the training set that travel with the weights."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge

from ddm_vtg.backbones import unit
from ddm_vtg.model import Network, Similarities, make_inputs
from ddm_vtg.uncertainty import Familiar

from ..data.annotations import Row
from ..data.corpus import Corpus

MOST_FRAMES = 8000
MOST_SENTENCES = 4000
FAMILIAR_CENTRES = 768
RARE_FROM = 0.4  # Of the sentences' directions, from the most varied on.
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
    if similarities.action_mean is not None:
        actions = [
            f"a person {line}"
            for line in Path(__file__).with_name("actions.txt").read_text("utf-8").splitlines()
        ]
        corpus.sentences.prepare(actions)
        mean = np.mean([unit(corpus.sentences.get(action).sentence) for action in actions], 0)
        similarities.action_mean.copy_(torch.from_numpy(mean))


def fill_novelty(network: Network, frames: np.ndarray, rows: Sequence[Row], corpus: Corpus) -> None:
    novelty = network.novelty
    assert novelty is not None
    rows = rows[:: -(-len(rows) // MOST_SENTENCES)]
    sentences = np.stack([unit(corpus.text(row).sentence) for row in rows])
    variances, axes = np.linalg.eigh(np.cov(sentences.T, bias=True))
    axes = (axes / np.sqrt(np.maximum(variances, 1e-6))).T[::-1]
    count, rare = novelty.sentence_axes.shape[1], round(len(axes) * RARE_FROM)
    values = {
        "frame_mean": frames.mean(0),
        "frame_centres": centres(frames, len(novelty.frame_centres)),
        "noise": _noise_features(corpus, *novelty.noise.shape),
        "sentence_mean": sentences.mean(0),
        "sentence_axes": np.stack(
            [np.resize(part[:count], (count, len(axes))) for part in (axes, axes[rare:])]
        ),
    }
    for name, value in values.items():
        buffer = novelty.get_buffer(name)
        buffer.copy_(torch.from_numpy(np.resize(value, tuple(buffer.shape))))
    examples = (
        make_inputs([unit(corpus.index(row).features)], [corpus.text(row)])
        for row in rows[:: -(-len(rows) // 500)]
    )
    signs = torch.cat([novelty.signs(x.frames, x.sentence, network.best_match(x))[0] for x in examples])
    novelty.sign_mean.copy_(signs.mean(0))
    novelty.sign_deviation.copy_(signs.std(0, correction=0) + 1e-3)


def _noise_features(corpus: Corpus, count: int, columns: int) -> np.ndarray:
    """What the backbone makes of noise of every grain and strength. Without one at hand, random vectors."""
    rng = np.random.default_rng(0)
    if corpus.text_folder is not None:
        return unit(rng.standard_normal((count, columns)))
    backbone, pictures = corpus.backbone(), []
    for _ in range(count):
        colour = rng.standard_normal((side := int(2 ** rng.uniform(1, 7.8)), side, 3))
        noise = 1.7 * colour.mean(2, keepdims=True) + rng.integers(2) * colour
        pixels = (rng.uniform(20, 235) + noise * 2 ** rng.uniform(1, 6)).clip(0, 255).astype(np.uint8)
        pictures.append(Image.fromarray(pixels).resize(backbone.frame_size[::-1]))
    return unit(backbone.encode_frames(np.array(pictures)))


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
