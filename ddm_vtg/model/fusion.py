"""The blocks that mix clips and tokens: Reflective Flipped Fusion, and the paper's baseline."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .config import ModelConfig

BLOCKED = -1e4  # Added to the attention logit of padding; finite, so that half precision is safe.


class Biases(NamedTuple):
    """Added to attention logits. Each broadcasts to (B, heads, queries, keys), and blocks padded keys."""

    clips_to_clips: Tensor
    clips_to_tokens: Tensor
    tokens_to_clips: Tensor
    tokens_to_tokens: Tensor


class Attention(nn.Module):
    """Multi-head attention with a layer norm before it and a residual round it."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.norm = nn.LayerNorm(config.width)
        self.query = nn.Linear(config.width, config.width)
        self.key_value = nn.Linear(config.width, 2 * config.width)
        self.out = nn.Linear(config.width, config.width)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, x: Tensor, source: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """Returns `x` after reading `source`, and the (B, heads, len(x), len(source)) weights."""
        normed = self.norm(x)
        keys_values = self.key_value(normed if source is x else self.norm(source))
        query, key, value = (
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for part in (self.query(normed), *keys_values.chunk(2, -1))
        )
        weights = ((query * query.shape[-1] ** -0.5) @ key.transpose(2, 3) + bias).softmax(-1)
        return x + self.dropout(self.out((weights @ value).transpose(1, 2).flatten(2))), weights


class SelfAttention(nn.Module):
    """Self-attention, then a feed-forward layer."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        hidden = config.width * config.feed_forward
        self.attention = Attention(config)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(config.width),
            nn.Linear(config.width, hidden),
            nn.ReLU(),
            nn.Linear(hidden, config.width),
            nn.Dropout(config.dropout),
        )

    def forward(self, x: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        x, weights = self.attention(x, x, bias)
        return x + self.feed_forward(x), weights


class RFFBlock(nn.Module):
    """One cross-attention used in both directions, then a self-attention for each branch."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.cross = Attention(config)
        self.video = SelfAttention(config)
        self.text = SelfAttention(config)

    def forward(self, clips: Tensor, tokens: Tensor, biases: Biases) -> tuple[Tensor, Tensor, Tensor]:
        """Returns clips, tokens, and the (B, heads, N, L) attention of tokens on clips."""
        informed_clips, _ = self.cross(clips, tokens, biases.clips_to_tokens)
        informed_tokens, weights = self.cross(tokens, clips, biases.tokens_to_clips)
        clips, _ = self.video(informed_clips, biases.clips_to_clips)
        tokens, _ = self.text(informed_tokens, biases.tokens_to_tokens)
        return clips, tokens, weights


class ConcatBlock(nn.Module):
    """The paper's baseline: clips and tokens as one sequence, under plain self-attention."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.joint = SelfAttention(config)

    def forward(self, clips: Tensor, tokens: Tensor, biases: Biases) -> tuple[Tensor, Tensor, Tensor]:
        length = clips.shape[1]
        sizes = [(rows.shape[1], columns.shape[1]) for rows in (clips, tokens) for columns in (clips, tokens)]
        parts = [
            bias.expand(len(clips), self.joint.attention.heads, *size)
            for bias, size in zip(biases, sizes, strict=True)
        ]
        bias = torch.cat([torch.cat(parts[:2], 3), torch.cat(parts[2:], 3)], 2)
        joined, weights = self.joint(torch.cat([clips, tokens], 1), bias)
        return joined[:, :length], joined[:, length:], weights[:, :, length:, :length]


class DistanceBias(nn.Module):
    """A learnt attention bias by signed distance in time. It starts local, over a different reach by head."""

    REACH = 24

    def __init__(self, heads: int) -> None:
        super().__init__()
        distances = torch.arange(-self.REACH, self.REACH + 1).abs()
        self.table = nn.Parameter(-distances[:, None] * torch.logspace(0, -1.5, heads))

    def forward(self, length: int) -> Tensor:
        """(heads, length, length)"""
        index = torch.arange(length, device=self.table.device)
        offsets = (index[None] - index[:, None]).clamp(-self.REACH, self.REACH) + self.REACH
        return F.embedding(offsets, self.table).permute(2, 0, 1)
