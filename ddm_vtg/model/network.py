"""The whole network, from a padded batch to scores by clip."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .config import ModelConfig
from .evidential import NIG
from .fusion import BLOCKED, Biases, ConcatBlock, DistanceBias, RFFBlock
from .heads import ConvHead, EvidentialHead, PresenceHead, SentencePool
from .inputs import Inputs
from .matcher import Matcher
from .matches import MATCH_COLUMNS
from .novelty import Novelty
from .queries import MomentQueries, Proposals
from .similarities import (
    ACTION_FEATURES,
    CLIP_FEATURES,
    PAIR_FEATURES,
    TOKEN_FEATURES,
    Likenesses,
    Similarities,
)


class Outputs(NamedTuple):
    foreground: Tensor
    """(B, L) logits."""
    distances: Tensor
    """(B, L, 2) from each clip's centre back to the start and on to the end, in clips."""
    saliency: Tensor
    """(B, L) cosines."""
    belief: NIG
    """(B, L, 2) each, about the same two distances."""
    edges: Tensor | None
    """(B, L, 3) logits: the clip is inside a moment; if so, it is the first clip; if so, it is the last."""
    presence: Tensor | None
    """(B,) logits."""
    clips: Tensor
    """(B, L, W), unit length."""
    sentence: Tensor
    """(B, W), unit length."""
    tokens: Tensor
    """(B, N, W)"""
    attention: list[Tensor]
    """For each block, (B, heads, N, L)."""
    proposals: Proposals | None = None
    """The moment queries', from which `foreground` and `distances` are then read."""


class Projection(nn.Module):
    """Raw features, scaled down so that the network cannot lean on them."""

    def __init__(self, dim: int, config: ModelConfig) -> None:
        super().__init__()
        self.scale = config.raw_scale
        self.gain = dim**0.5
        self.dropout = nn.Dropout(config.input_dropout)
        self.linear = nn.Linear(dim, config.width)

    def forward(self, features: Tensor) -> Tensor:
        projected = self.linear(self.dropout(features)) * self.gain
        return F.layer_norm(projected, projected.shape[-1:]) * self.scale


class Network(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        width = config.width
        self.frames_in = Projection(config.video_dim + 2 * config.position_columns, config)
        self.tokens_in = Projection(config.text_dim, config)
        self.similarities = Similarities(config) if config.similarities else None
        if config.similarities:
            self.clip_cues = nn.Sequential(
                nn.Conv1d(CLIP_FEATURES + ACTION_FEATURES * config.actions, width, 3, padding=1),
                nn.ReLU(),
                nn.Conv1d(width, width, 1),
            )
            self.token_cues = nn.Linear(TOKEN_FEATURES, width)
            self.pair_bias = nn.Linear(PAIR_FEATURES, config.heads, bias=False)
            self.word_bias = nn.Parameter(torch.linspace(0, 2, config.heads)[:, None, None])
        self.matcher = Matcher().requires_grad_(False) if config.matcher else None  # It is fitted first.
        if config.matcher:
            self.match_cues = nn.Sequential(
                nn.Conv1d(MATCH_COLUMNS, width, 3, padding=1), nn.ReLU(), nn.Conv1d(width, width, 1)
            )
        self.distance_bias = DistanceBias(config.heads)
        block = RFFBlock if config.fusion == "rff" else ConcatBlock
        self.blocks = nn.ModuleList(block(config) for _ in range(config.blocks * (config.fusion != "none")))
        self.clip_norm = nn.LayerNorm(width)
        self.token_norm = nn.LayerNorm(width)
        self.queries = MomentQueries(config) if config.moment_queries else None
        if self.queries is None:
            self.foreground = ConvHead(width, 1)
            self.boundary = ConvHead(width, 2)
        self.pool = SentencePool(width)
        self.evidential = EvidentialHead(width)
        self.novelty = Novelty(config) if config.novelty else None
        self.edges = ConvHead(width, 3) if config.edges else None
        self.presence = PresenceHead(config) if config.presence != "none" else None
        self.reconstruction = nn.Linear(width, config.text_dim) if config.reconstruction else None

    @property
    def device(self) -> torch.device:
        return self.clip_norm.weight.device

    def forward(self, inputs: Inputs, with_raw: Tensor | None = None) -> Outputs:
        """`with_raw`, (B,), is false for the training examples that are denied their raw features."""
        mask = inputs.frame_mask
        clips, tokens = self._project(inputs)
        if with_raw is not None:
            clips, tokens = clips * with_raw[:, None, None], tokens * with_raw[:, None, None]
        likenesses = None
        if self.similarities is not None:
            with torch.autocast(mask.device.type, enabled=False):  # Cosines differ in the third decimal.
                likenesses = self.similarities(inputs)
            clips = clips + self.clip_cues(likenesses.clips.transpose(1, 2)).transpose(1, 2)
            tokens = tokens + self.token_cues(likenesses.tokens)
        if self.matcher is not None:
            clips = clips + self.match_cues(inputs.matches.transpose(1, 2)).transpose(1, 2)
        biases = self._biases(inputs, likenesses)
        attention = []
        for block in self.blocks:
            clips, tokens, weights = block(clips, tokens, biases)
            attention.append(weights)
        clips, tokens = self.clip_norm(clips), self.token_norm(tokens)

        if (proposals := None if self.queries is None else self.queries(clips, mask)) is None:
            foreground = self.foreground(clips, mask)[..., 0]
            distances = self.boundary(clips, mask).clamp(max=8).exp()
        else:
            foreground, distances = proposals.by_clip(mask)
        queries = None if proposals is None else proposals.logits.sigmoid()
        directions = F.normalize(clips.float(), dim=-1)
        sentence = F.normalize(self.pool(tokens, inputs.token_mask).float(), dim=-1)
        saliency = (directions * sentence[:, None]).sum(-1)
        return Outputs(
            foreground=foreground,
            distances=distances,
            saliency=saliency,
            belief=self.evidential(clips, distances, self._doubt(inputs)),
            edges=None if self.edges is None else self.edges(clips, mask),
            presence=None
            if self.presence is None
            else self.presence(foreground.sigmoid(), saliency, mask, queries),
            clips=directions,
            sentence=sentence,
            tokens=tokens,
            attention=attention,
            proposals=proposals,
        )

    def best_match(self, inputs: Inputs) -> Tensor:
        """(B,) the sentence's, anywhere in the video; 0 without the similarity inputs."""
        if self.similarities is None:
            return torch.zeros_like(inputs.elsewhere)
        match = self.similarities.match(inputs.frames, inputs.sentence).masked_fill(
            ~inputs.frame_mask, BLOCKED
        )
        return torch.maximum(match.amax(1), inputs.elsewhere)

    def _doubt(self, inputs: Inputs) -> Tensor | None:
        with torch.autocast(inputs.frames.device.type, enabled=False):
            return None if self.novelty is None else self.novelty(inputs, self.best_match(inputs))

    def _project(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        frames = inputs.frames
        if self.config.position_columns:
            index = torch.arange(frames.shape[1], device=frames.device)
            length = inputs.frame_mask.sum(1)[:, None, None]
            frames = torch.cat([frames, torch.stack([index, index + 1], -1) / length], -1)
        return self.frames_in(frames), self.tokens_in(inputs.tokens)

    def _biases(self, inputs: Inputs, likenesses: Likenesses | None) -> Biases:
        on_clips = ~inputs.frame_mask[:, None, None] * BLOCKED
        on_tokens = ~inputs.token_mask[:, None, None] * BLOCKED
        among_clips = on_clips + self.distance_bias(inputs.frames.shape[1])
        if likenesses is None:
            return Biases(among_clips, on_tokens, on_clips, on_tokens)
        words = likenesses.clip_tokens[:, None] * self.word_bias
        among_clips = among_clips + self.pair_bias(likenesses.clip_pairs).permute(0, 3, 1, 2)
        return Biases(
            among_clips.contiguous(), on_tokens + words, on_clips + words.transpose(2, 3), on_tokens
        )
