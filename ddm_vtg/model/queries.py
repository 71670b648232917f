"""A DETR-style decoder: a few moment queries, each of which gives one span and one score."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .config import ModelConfig

LAYERS, WAVES = 2, 8
OUTSIDE = 8.0  # What a query's logit loses at a clip that its span does not hold.


class Proposals(NamedTuple):
    logits: Tensor
    """(B, M)"""
    spans: Tensor
    """(B, M, 2) start and end, as shares of the video."""

    def by_clip(self, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The foreground and distances that the rest of the product reads: each clip's best query's."""
        centres = (torch.arange(mask.shape[1], device=mask.device) + 0.5)[None, :, None]
        start, end = (self.spans.detach() * mask.sum(1)[:, None, None])[:, None].unbind(-1)
        distances = torch.stack([centres - start, end - centres], -1)
        held = distances.amin(-1) >= -0.5
        logits, best = (self.logits.detach()[:, None] - OUTSIDE * ~held).max(2)
        chosen = distances.gather(2, best[..., None, None].expand(-1, -1, 1, 2))[:, :, 0]
        return logits, chosen.clamp(min=0.05)


class MomentQueries(nn.Module):
    """Each query has an anchor, a centre and a width, which its span corrects, as in QD-DETR."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        width, count = config.width, config.moment_queries
        centres, widths = (torch.arange(count) + 0.5) / count, torch.tensor([0.15, 0.6]).repeat(count)[:count]
        self.anchors = nn.Parameter(torch.stack([centres, widths], 1).logit())
        self.clip_place, self.query_place = nn.Linear(2 * WAVES, width), nn.Linear(4 * WAVES, width)
        self.layers = nn.ModuleList(
            nn.TransformerDecoderLayer(
                width, config.heads, config.feed_forward * width, config.dropout, batch_first=True
            )
            for _ in range(LAYERS)
        )
        self.span = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 2))
        self.score = nn.Linear(width, 1)

    def forward(self, clips: Tensor, mask: Tensor) -> Proposals:
        places = (torch.arange(mask.shape[1], device=mask.device) + 0.5) / mask.sum(1, keepdim=True)
        memory = clips + self.clip_place(_waves(places[..., None]))
        queries = self.query_place(_waves(self.anchors.sigmoid())).expand(len(clips), -1, -1)
        for layer in self.layers:
            queries = layer(queries, memory, memory_key_padding_mask=~mask)
        centre, width = (self.anchors + self.span(queries).float()).sigmoid().unbind(-1)
        return Proposals(
            self.score(queries)[..., 0].float(), torch.stack([centre - width / 2, centre + width / 2], -1)
        )


def _waves(shares: Tensor) -> Tensor:
    angles = (shares[..., None] * torch.pi * torch.arange(1, WAVES + 1, device=shares.device)).flatten(-2)
    return torch.cat([angles.sin(), angles.cos()], -1)
