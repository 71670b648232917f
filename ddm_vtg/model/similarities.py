"""What the backbone already knows, as a few numbers a clip.

A network that reads only projected features memorises a small training set. These inputs hold no
content, only how well things match, so what is learnt from them carries over to other footage.

The other numbers here only centre and scale a column. Stored weights were trained on them, so they are part
of the checkpoint format: what may be retuned is in `ModelConfig`.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .config import ModelConfig
from .inputs import Inputs

RIVAL_SHARPNESS = 60  # Of the soft maximum over the bank's sentences.
BEST_SHARPNESS = (100, 1000)  # Of the two soft choices of the best-matching clip.
FLAT = 0.002  # A spread of matches that is only noise.
NEIGHBOURS = (1, 2, 4)
CLIP_FEATURES = 28 + 4 * len(NEIGHBOURS)
ACTION_FEATURES = 4
TOKEN_FEATURES = 4
PAIR_FEATURES = 3


class Likenesses(NamedTuple):
    clips: Tensor
    """(B, L, CLIP_FEATURES)"""
    tokens: Tensor
    """(B, N, TOKEN_FEATURES)"""
    clip_pairs: Tensor
    """(B, L, L, PAIR_FEATURES)"""
    clip_tokens: Tensor
    """(B, L, N): how well each token matches each clip, against its mean over the clips."""


def _mean(values: Tensor, mask: Tensor, dim: int = 1) -> Tensor:
    return (values * mask).sum(dim, keepdim=True) / mask.sum(dim, keepdim=True)


def _max(values: Tensor, mask: Tensor, dim: int = 1) -> Tensor:
    return values.masked_fill(~mask, -1e4).amax(dim, keepdim=True)


def _softmax(values: Tensor, mask: Tensor) -> Tensor:
    return values.masked_fill(~mask, -1e4).softmax(-1)


def centred_cosines(frames: Tensor, mean: Tensor, directions: Tensor) -> Tensor:
    """`normalize(frames - mean) @ directions`, without the two slow copies of the frames."""
    squares = frames.norm(dim=-1, keepdim=True) ** 2 - frames @ (2 * mean[:, None]) + mean @ mean
    return (frames @ directions - mean[None] @ directions) / squares.clamp(min=1e-6).sqrt()


class Similarities(nn.Module):
    """Has no parameters. Its buffers summarise the training set, and travel with the weights."""

    sentence_mean: Tensor
    frame_mean: Tensor
    sentence_bank: Tensor
    frame_bank: Tensor
    action_mean: Tensor | None

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.scale, self.generic, self.still = config.cosine_scale, config.generic_share, config.still
        for kind in ("sentence", "frame"):
            self.register_buffer(f"{kind}_mean", torch.zeros(config.text_dim))
            self.register_buffer(f"{kind}_bank", torch.zeros(config.bank_size, config.text_dim))

        self.register_buffer("action_mean", torch.zeros(config.text_dim) if config.actions else None)

    def match(self, frames: Tensor, sentence: Tensor) -> Tensor:
        """(..., L, D) and (..., D) to (..., L): the cosine, less a share of what any sentence would get."""
        return (frames @ (sentence - self.generic * self.sentence_mean).unsqueeze(-1)).squeeze(-1)

    @torch.no_grad()
    def forward(self, inputs: Inputs) -> Likenesses:
        frames, mask = inputs.frames, inputs.frame_mask
        match = self.match(frames, inputs.sentence)
        cosines = frames @ frames.transpose(1, 2)
        # The same after taking away the video's mean frame, which is all that a fixed camera shows.
        row_mean = _mean(cosines, mask[:, None], 2)
        total = _mean(row_mean, mask[..., None])
        centred = cosines - row_mean - row_mean.transpose(1, 2) + total
        spread = (centred.diagonal(dim1=1, dim2=2).clamp(min=0) + self.still).sqrt()
        centred = centred / spread[:, :, None] / spread[:, None]
        change = self._change(cosines)

        words = frames @ inputs.tokens.transpose(1, 2) * self.scale
        word_mean = _mean(words, mask[..., None])
        word_best = _max(words, mask[..., None])
        token_mask = inputs.token_mask[:, None]
        columns = [
            *self._against_video(match, mask, inputs.elsewhere),
            *self._against_banks(inputs),
            *self._against_best(match, mask, cosines, centred),
            *self._against_neighbours(mask, change, centred),
            self._change(total[..., 0]),
            spread.log() + 1,
            _max(words, token_mask, 2)[..., 0],
            _mean(words - word_best, token_mask, 2)[..., 0],
            _max(words - word_mean, token_mask, 2)[..., 0],
            *self._against_actions(inputs),
        ]
        clips = torch.stack([column.expand_as(match) for column in columns], -1)
        own = (inputs.tokens @ inputs.sentence[..., None]).transpose(1, 2)
        tokens = torch.cat([word_mean, word_best, own * 3, (inputs.tokens.abs().sum(-1) == 0)[:, None]], 1)

        # The largest change between neighbours on the way from one clip to another: high across a cut.
        steps = F.pad(change.diagonal(1, dim1=1, dim2=2), (1, 0)) + 3
        barrier = steps[:, None].expand_as(change).triu(1).cummax(2).values
        pairs = torch.stack([change, centred * 2, barrier + barrier.transpose(1, 2) - 3], -1)
        return Likenesses(
            clips.clamp(-6, 6) * mask[..., None], tokens.transpose(1, 2), pairs, words - word_mean
        )

    def _change(self, cosine: Tensor) -> Tensor:
        """A cosine between frames on a log scale: about -2 for a still picture, 1.5 for a cut."""
        return torch.log((1 - cosine).clamp(min=0) + self.still) + 2.5

    def _against_video(self, match: Tensor, mask: Tensor, elsewhere: Tensor) -> list[Tensor]:
        best, worst, mean = _max(match, mask), -_max(-match, mask), _mean(match, mask)
        deviation = _mean((match - mean) ** 2, mask).sqrt()
        overall = torch.maximum(best, elsewhere[:, None])
        return [
            match * self.scale - 2,
            overall * self.scale - 2,
            (match - overall) * self.scale,
            torch.exp((match - overall) * 4 * self.scale) * 2,
            (match - mean) / (deviation + FLAT),
            (match - worst) / (overall - worst + FLAT) * 2 - 1,
            torch.log(deviation + FLAT) + 4,
        ]

    def _against_banks(self, inputs: Inputs) -> list[Tensor]:
        frames, sentence, mask = inputs.frames, inputs.sentence, inputs.frame_mask
        raw = (frames @ sentence[..., None])[..., 0]
        rivals = torch.logsumexp(frames @ self.sentence_bank.T * RIVAL_SHARPNESS, -1) / RIVAL_SHARPNESS
        usual = sentence @ self.frame_bank.T
        direction = F.normalize(sentence - self.sentence_mean, dim=-1)
        centred = centred_cosines(frames, self.frame_mean, direction[..., None])[..., 0]
        scores = [raw * self.scale - 1, (raw - rivals) * self.scale + 1, centred * 12 - 1]
        return [
            *scores,
            *(score - _max(score, mask) for score in scores),
            (raw - usual.mean(1, keepdim=True)) / (usual.std(1, keepdim=True) + 0.01) / 1.5 - 1,
            (raw - usual.amax(1, keepdim=True)) * self.scale,
        ]

    def _against_actions(self, inputs: Inputs) -> list[Tensor]:
        """In one shot, how well the person is seen moves an action's match more than the action does."""
        if self.action_mean is None:
            return []
        mask, columns = inputs.frame_mask, []
        own = (inputs.frames @ (inputs.sentence - self.action_mean)[..., None])[..., 0]
        apart = torch.arange(own.shape[1], device=own.device).float()
        smooth = _softmax(-(((apart[:, None] - apart) / 1.5) ** 2) / 2, mask[:, None]) @ own[..., None]
        for score in (own, smooth[..., 0]):
            centred = score - _mean(score, mask)
            columns += [
                centred / (_mean(centred**2, mask).sqrt() + FLAT),
                (score - _max(score, mask)) * self.scale * 2,
            ]
        return columns

    def _against_best(self, match: Tensor, mask: Tensor, cosines: Tensor, centred: Tensor) -> list[Tensor]:
        """Likeness to the best-matching clips, and the match averaged over look-alike clips."""
        columns = []
        for sharpness in BEST_SHARPNESS:
            weights = _softmax(match * sharpness, mask)[..., None]
            columns += [self._change((cosines @ weights)[..., 0]), (centred @ weights)[..., 0] * 2]
        for likeness in (cosines * 12, centred * 4):
            smooth = (_softmax(likeness, mask[:, None]) @ match[..., None])[..., 0]
            columns += [(smooth - _max(smooth, mask)) * self.scale * 1.5, (smooth - match) * self.scale * 3]
        return columns

    @staticmethod
    def _against_neighbours(mask: Tensor, change: Tensor, centred: Tensor) -> list[Tensor]:
        """Past either end of the video there is a cut."""
        here = torch.arange(mask.shape[1], device=mask.device).expand_as(mask)
        length = mask.sum(1, keepdim=True)
        columns = []
        for offset in (sign * distance for distance in NEIGHBOURS for sign in (-1, 1)):
            there = here + offset
            real = (there >= 0) & (there < length)
            index = there.clamp(0, mask.shape[1] - 1)[..., None]
            columns.append(torch.where(real, change.gather(2, index)[..., 0], 2.5))
            columns.append(torch.where(real, centred.gather(2, index)[..., 0] * 2, -2.0))
        return columns
