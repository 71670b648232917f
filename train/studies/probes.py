"""What the studies measure on a trained network. Uncertainty is the evidential head's own, uncalibrated."""

from collections.abc import Sequence

import numpy as np
import torch

from ddm_vtg.backbones import EncodedText
from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.decoding import decode
from ddm_vtg.model.inputs import make_inputs, unit
from ddm_vtg.model.network import Network
from ddm_vtg.scores import score_clips

from ..corpus import Corpus
from ..metrics import moment_ap, top_iou
from ..rows import Row
from .runs import Arrays

KINDS = ("aleatoric", "epistemic")
NOISE = {"video": (0.0, 0.25, 0.5, 1.0, 2.0), "text": (0.0, 0.25, 0.5, 0.75, 1.0)}
"""The length of the Gaussian noise added to each unit frame; the share of the tokens that are replaced."""
BATCH = 64


def answers(checkpoint: Checkpoint, corpus: Corpus, rows: Sequence[Row]) -> Arrays:
    """For each row: the best span, how right it is, and the uncertainty of the best clip."""
    found = []
    for row in rows:
        video = corpus.index(row)
        scores = score_clips(checkpoint.network, checkpoint.normalise(video.features), corpus.text(row))
        spans = [
            (guess.start * video.clip_seconds, guess.end * video.clip_seconds, guess.score)
            for guess in decode(scores, video.duration / video.clip_seconds)
        ]
        top = scores.foreground.argmax()
        found.append(
            {
                "span": spans[0][:2],
                "iou": top_iou(spans[0], row.windows),
                "ap": moment_ap(spans, row.windows).mean(),
                "error": boundary_error(spans[0][:2], row),
            }
            | {kind: getattr(scores, kind)[top].mean() for kind in KINDS}
        )
    return {key: np.array([each[key] for each in found]) for key in found[0]}


def boundary_error(span: Sequence[float], row: Row) -> float:
    """Seconds from the nearest true window, as the mean over the start and the end."""
    return float(np.abs(np.array(row.windows) - span).mean(1).min())


def evidence(checkpoint: Checkpoint, corpus: Corpus, rows: Sequence[Row]) -> Arrays:
    """For each row: the evidential head's own error at the best clip, and its evidence there."""
    top = _at_top_clips(checkpoint.network, *_inputs(checkpoint, corpus, rows))
    errors = [boundary_error(s * corpus.clip_seconds, row) for s, row in zip(top["span"], rows, strict=True)]
    return {"error": np.array(errors), "evidence": top["evidence"]}


def noise(checkpoint: Checkpoint, corpus: Corpus, rows: Sequence[Row]) -> Arrays:
    """(levels, rows) epistemic uncertainty, for each modality. Every network meets the same noise."""
    parts: dict[str, list[np.ndarray]] = {modality: [] for modality in NOISE}
    rng = np.random.default_rng(0)
    for at in range(0, len(rows), BATCH):
        frames, texts = _inputs(checkpoint, corpus, rows[at : at + BATCH])
        others = [corpus.text(_elsewhere(row, rows, rng)) for row in rows[at : at + BATCH]]
        draws = [rng.standard_normal(clips.shape, np.float32) for clips in frames]
        draws = [checkpoint.normalise(draw) for draw in draws]
        orders = [rng.permutation(len(text.tokens)) for text in texts]
        noisy = {
            "video": [
                ([checkpoint.normalise(f + level * d) for f, d in zip(frames, draws, strict=True)], texts)
                for level in NOISE["video"]
            ],
            "text": [
                (frames, [_swap(*each, share) for each in zip(texts, others, orders, strict=True)])
                for share in NOISE["text"]
            ],
        }
        for modality, levels in noisy.items():
            parts[modality].append(
                np.stack([_at_top_clips(checkpoint.network, *x)["epistemic"] for x in levels])
            )
    return {modality: np.concatenate(values, 1) for modality, values in parts.items()}


def _elsewhere(row: Row, rows: Sequence[Row], rng: np.random.Generator) -> Row:
    others = [other for other in rows if other.vid != row.vid] or rows
    return others[int(rng.integers(len(others)))]


def _swap(text: EncodedText, other: EncodedText, order: np.ndarray, share: float) -> EncodedText:
    """With that share of its tokens, and of its pooled vector, taken from another sentence."""
    places = order[: round(share * len(order))]
    tokens = text.tokens.copy()
    tokens[places] = other.tokens[places % len(other.tokens)]
    return EncodedText((1 - share) * unit(text.sentence) + share * unit(other.sentence), tokens)


def _inputs(
    checkpoint: Checkpoint, corpus: Corpus, rows: Sequence[Row]
) -> tuple[list[np.ndarray], list[EncodedText]]:
    frames = [checkpoint.normalise(corpus.index(row).features) for row in rows]
    return frames, [corpus.text(row) for row in rows]


@torch.inference_mode()
def _at_top_clips(network: Network, frames: Sequence[np.ndarray], texts: Sequence[EncodedText]) -> Arrays:
    """The head's belief at each video's best clip. Videos are read whole, and in batches."""
    parts = []
    for at in range(0, len(frames), BATCH):
        inputs = make_inputs(frames[at : at + BATCH], texts[at : at + BATCH]).to(network.device)
        outputs = network(inputs)
        top = outputs.foreground.masked_fill(~inputs.frame_mask, -torch.inf).argmax(1)
        each = torch.arange(len(top), device=top.device)
        back, on = outputs.belief.gamma[each, top].unbind(1)
        part = {name: getattr(outputs.belief, name)[each, top].mean(1) for name in ("epistemic", "evidence")}
        parts.append(part | {"span": torch.stack([top + 0.5 - back, top + 0.5 + on], 1)})
    return {name: torch.cat([part[name] for part in parts]).cpu().numpy() for name in parts[0]}


def presence(checkpoint: Checkpoint, corpus: Corpus, rows: Sequence[Row]) -> Arrays:
    """For each row: its best foreground and saliency scores, and the presence logit."""
    found = []
    for row in rows:
        frames = checkpoint.normalise(corpus.index(row).features)
        scores = score_clips(checkpoint.network, frames, corpus.text(row))
        best = {name: getattr(scores, name).max() for name in ("foreground", "saliency")}
        found.append(best | {"head": scores.presence or 0.0})
    return {key: np.array([each[key] for each in found]) for key in found[0]}
