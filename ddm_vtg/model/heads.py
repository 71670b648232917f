"""The heads that read the fused clips (B, L, W) and tokens (B, N, W)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .config import ModelConfig
from .evidential import NIG
from .fusion import BLOCKED


class ConvHead(nn.Module):
    """Three width-3 convolutions. Padding is zeroed before each, so that it never reaches a real clip."""

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Conv1d(width, out, 3, padding=1) for out in (width, width, outputs))

    def forward(self, clips: Tensor, mask: Tensor) -> Tensor:
        x = clips.transpose(1, 2)
        for depth, layer in enumerate(self.layers):
            x = layer((F.relu(x) if depth else x) * mask[:, None])
        return x.transpose(1, 2).float()


class SentencePool(nn.Module):
    """Attention pooling of the tokens, for the saliency cosine."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, 1, bias=False)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        return (self.score(tokens).masked_fill(~mask[..., None], BLOCKED).softmax(1) * tokens).sum(1)


class EvidentialHead(nn.Module):
    """One linear layer. Its gamma is a correction to the boundary head's distance, in clips."""

    MIN_BETA = 0.05  # Labels fall on whole clips, so without a floor the likelihood has no maximum.
    FAMILIAR, MOST_LOG_V = 6.0, 14.0  # With doubt, epistemic variance starts at exp(doubt - FAMILIAR).

    def __init__(self, width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(width, 8)

    def forward(self, clips: Tensor, distances: Tensor, doubt: Tensor | None = None) -> NIG:
        gamma, v, alpha, beta = self.linear(clips).float().chunk(4, -1)
        alpha, beta = F.softplus(alpha) + 1.01, beta.clamp(max=10).exp() + self.MIN_BETA
        if doubt is None:
            return NIG(distances.detach() + gamma, F.softplus(v) + 1e-2, alpha, beta)
        # Epistemic variance is the aleatoric over v, so v carries that factor: a sharp edge is no sign of
        # familiar footage. The doubt loss must not bend the blocks, which are there to find the moment.
        v = self.linear(clips.detach()).float().chunk(4, -1)[1] + (beta / (alpha - 1)).detach().log()
        v = (v + self.FAMILIAR - doubt[..., None]).clamp(max=self.MOST_LOG_V).exp()
        return NIG(distances.detach() + gamma, v + 1e-3, alpha, beta)


class PresenceHead(nn.Module):
    """A recurrent layer over foreground and saliency scores, then a feed-forward layer to one logit."""

    HIDDEN = 32

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.concatenate = config.presence == "concat"
        self.clips = config.presence_clips
        self.recurrent = nn.GRU(1, self.HIDDEN, batch_first=True)
        self.out = nn.Linear(self.HIDDEN, 1)

    def forward(
        self, foreground: Tensor, saliency: Tensor, mask: Tensor, queries: Tensor | None = None
    ) -> Tensor:
        """`queries`, (B, M), are the moment queries' scores, which then follow the saliency."""
        # Reading a fixed number of clips keeps the verdict from drifting with the video's length.
        size = min(self.clips or mask.shape[1], mask.shape[1])
        length = mask.sum(1, keepdim=True)
        count = length.clamp(max=size)
        peak = (foreground + saliency).masked_fill(~mask, BLOCKED).argmax(1, keepdim=True)
        first = torch.minimum((peak - count // 2).clamp(min=0), length - count)
        index = (first + torch.arange(size, device=mask.device)).clamp(max=mask.shape[1] - 1)
        foreground, saliency = foreground.gather(1, index), saliency.gather(1, index)
        if self.concatenate:
            second, more = (foreground, count) if queries is None else (queries, queries.shape[1])
            step = torch.arange(size + second.shape[1], device=mask.device).expand(len(mask), -1)
            index = torch.where(step < count, step, step - count + size).clamp(max=step.shape[1] - 1)
            scores, count = torch.cat([saliency, second], 1).gather(1, index), count + more
        else:
            scores = foreground + saliency
        states, _ = self.recurrent(scores[..., None] * 3)
        unread = torch.arange(states.shape[1], device=mask.device) >= count
        return self.out(states.masked_fill(unread[..., None], -1).amax(1))[:, 0].float() * 3
