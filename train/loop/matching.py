"""The losses of moment queries, each of which is matched with at most one true span."""

import torch
import torch.nn.functional as F
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from ddm_vtg.model import Proposals

from ..recipes.recipe import Loss
from ..sampling.targets import Targets

UNMATCHED = 0.1  # The weight of a query that should find nothing, as in DETR.


def true_spans(targets: Targets, lengths: Tensor) -> list[Tensor]:
    """(K, 2) for each example, as shares of its length. An absent query has none."""
    centres = torch.arange(targets.edges.shape[1], device=lengths.device)[:, None] + 0.5
    spans = (centres + targets.distances * centres.new_tensor([-1, 1])) / lengths[:, None, None]
    return [own[first > 0] for own, first in zip(spans, targets.edges[..., 0], strict=True)]


def distances(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """For spans that broadcast: the L1 of their centres and widths, and one minus their generalised IoU."""
    gaps, shared = a - b, (torch.minimum(a, b)[..., 1] - torch.maximum(a, b)[..., 0]).clamp(min=0)
    union = (a.diff() + b.diff())[..., 0] - shared
    hull = torch.maximum(a, b)[..., 1] - torch.minimum(a, b)[..., 0]
    return gaps.mean(-1).abs() + gaps.diff()[..., 0].abs(), 2 - shared / union - union / hull


def query_losses(
    proposals: Proposals, truths: list[Tensor], weights: Tensor, settings: Loss
) -> dict[str, Tensor]:
    """`weights`, (B,), count each example's scores. For an absent query every score is pushed to zero."""
    matched, found, wanted = torch.zeros_like(proposals.logits), [], []
    for n, (logits, spans, truth) in enumerate(zip(proposals.logits, proposals.spans, truths, strict=True)):
        apart, off = distances(spans.detach()[:, None], truth[None])
        cost = (
            settings.boundary * apart
            + settings.giou * off
            - settings.foreground * logits.detach().sigmoid()[:, None]
        )
        rows, columns = linear_sum_assignment(cost.nan_to_num().cpu().numpy())
        matched[n, rows] = 1
        found.append(spans[rows])
        wanted.append(truth[columns])
    apart, off = distances(torch.cat(found), torch.cat(wanted))
    counts = weights[:, None] * (UNMATCHED + (1 - UNMATCHED) * matched)
    entropy = F.binary_cross_entropy_with_logits(proposals.logits, matched, reduction="none")
    return {
        "foreground": settings.foreground * (entropy * counts).sum() / counts.sum().clamp(min=1e-6),
        "boundary": settings.boundary * apart.sum() / max(len(apart), 1),
        "giou": settings.giou * off.sum() / max(len(off), 1),
    }
