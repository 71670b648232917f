"""The named losses, and their weighted sum."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ddm_vtg.model import BLOCKED, NIG, Inputs, Network, Outputs, geom_regulariser, vanilla_regulariser

from ..recipes.recipe import Loss
from ..sampling.targets import Targets
from .matching import query_losses, true_spans

FOCAL_GAMMA, FOCAL_ALPHA = 2.0, 0.9
TEMPERATURE = 0.07
DOUBTFUL = 0.25  # Clips squared.
TYPICAL_CLIPS = 16  # Sums over clips are divided by this, so that a long video's moment counts in full.


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum() / weight.sum().clamp(min=1e-6)


def focal(logits: Tensor, targets: Tensor) -> Tensor:
    entropy = F.binary_cross_entropy_with_logits(logits, targets.float(), reduction="none")
    return (
        torch.where(targets, FOCAL_ALPHA, 1 - FOCAL_ALPHA)
        * (1 - torch.exp(-entropy)) ** FOCAL_GAMMA
        * entropy
    )


def giou(distances: Tensor, targets: Tensor) -> Tensor:
    """Both spans hold the clip's centre, so their hull is their union and generalised IoU is plain IoU."""
    return torch.minimum(distances, targets).sum(-1) / torch.maximum(distances, targets).sum(-1)


def saliency_loss(outputs: Outputs, targets: Targets, mask: Tensor, top_k: int) -> Tensor:
    """Contrast within the video, across the batch, and between the top clips inside and outside."""
    present = targets.foreground.any(1)
    if not present.any():
        return outputs.saliency.sum() * 0
    scores, clips, sentences = outputs.saliency[present], outputs.clips[present], outputs.sentence[present]
    inside, labels, mask = targets.foreground[present], targets.saliency[present], mask[present]
    rows = torch.arange(len(scores), device=scores.device)
    positive = torch.multinomial(inside.float(), 1)[:, 0]

    rivals = mask & (labels < labels[rows, positive, None])
    rivals[rows, positive] = True
    within = F.cross_entropy((scores / TEMPERATURE).masked_fill(~rivals, BLOCKED), positive)
    across = F.cross_entropy(clips[rows, positive] @ sentences.T / TEMPERATURE, rows)

    ranking = labels + 1e-3 * torch.rand_like(labels)
    k = min(top_k, ranking.shape[1])
    best, best_at = ranking.masked_fill(~inside, -2).topk(k)
    worst, worst_at = (-ranking).masked_fill(inside | ~mask, -2).topk(k)
    cosines = (clips[rows[:, None], best_at] * clips[rows[:, None], worst_at]).sum(-1)
    return within + across + _mean(cosines, (best > -2) & (worst > -2))


def evidential_loss(belief: NIG, distances: Tensor, weight: Tensor, settings: Loss) -> Tensor:
    chosen = weight > 0
    belief, distances = NIG(*(part[chosen] for part in belief)), distances[chosen]
    loss = settings.nll * belief.nll(distances)
    error = (distances - belief.gamma).abs()
    if settings.regulariser == "vanilla":
        loss = loss + settings.vanilla * vanilla_regulariser(error, belief.evidence)
    elif settings.regulariser == "geom":
        loss = loss + settings.geom * geom_regulariser(error, belief.evidence)
    return _mean(loss.sum(-1), weight[chosen])


def doubt_loss(belief: NIG, targets: Targets, mask: Tensor) -> Tensor:
    """Epistemic variance should pass `DOUBTFUL` on corrupted input, and stay under it on true queries.

    Only the evidence v can do that: the aleatoric part belongs to the likelihood.
    """
    logits = (belief.aleatoric.detach() / belief.v / DOUBTFUL).log().mean(-1)
    corrupted, true = targets.corrupted[:, None], targets.foreground.any(1, keepdim=True)
    return (_mean(F.softplus(-logits), mask & corrupted) + _mean(F.softplus(logits), mask & true)) / 2


def edge_loss(logits: Tensor, targets: Targets, mask: Tensor) -> Tensor:
    """Plain cross-entropy, so that the chances are calibrated, given that the video holds the moment."""
    labels = torch.cat([targets.foreground[..., None], targets.edges], -1)
    entropy = F.binary_cross_entropy_with_logits(logits, labels, reduction="none")
    counted = targets.foreground.any(1) | targets.is_window
    by_clip = entropy[..., 0] * mask + entropy[..., 1:].sum(-1) * (targets.weight > 0)
    return _mean(by_clip.sum(1), counted) / TYPICAL_CLIPS


def reconstruction_loss(head: nn.Module, tokens: Tensor, targets: Targets) -> Tensor:
    """Cross-entropy of the hidden noun, with the batch's hidden nouns as the vocabulary."""
    rows = torch.nonzero(targets.masked_position >= 0)[:, 0]
    guesses = F.normalize(head(tokens[rows, targets.masked_position[rows]]).float(), dim=-1)
    chances = (guesses @ targets.masked_vector[rows].T / TEMPERATURE).log_softmax(1)
    words = targets.masked_word[rows]
    return -chances.masked_fill(words[:, None] != words, BLOCKED).logsumexp(1).mean()


class Objective(nn.Module):
    """The network with its losses: one module, so that data parallelism sees every parameter used."""

    def __init__(self, network: Network, settings: Loss) -> None:
        super().__init__()
        self.network, self.settings = network, settings

    def forward(self, inputs: Inputs, targets: Targets) -> dict[str, Tensor]:
        """Each loss, already weighted."""
        outputs: Outputs = self.network(inputs, targets.with_raw)
        settings, mask = self.settings, inputs.frame_mask & ~targets.corrupted[:, None]
        present = targets.foreground.any(1)
        by_example = torch.where(present, 1.0, settings.absent)[:, None] * mask
        lengths = inputs.frame_mask.sum(1)[:, None, None]
        errors = F.smooth_l1_loss(outputs.distances / lengths, targets.distances / lengths, reduction="none")
        # With moment queries it is -log(1 - s), for the saliency s from 0 to 1.
        unwanted = outputs.saliency if outputs.proposals is None else -((1.0001 - outputs.saliency) / 2).log()
        absent_cosine = _mean(unwanted, mask & ~present[:, None])
        losses = {
            "foreground": settings.foreground
            * _mean(focal(outputs.foreground, targets.foreground), by_example),
            "boundary": settings.boundary * _mean(errors.sum(-1), targets.weight),
            "giou": settings.giou * _mean(1 - giou(outputs.distances, targets.distances), targets.weight),
            "saliency": settings.saliency
            * (saliency_loss(outputs, targets, mask, settings.top_k) + settings.absent * absent_cosine),
        }
        if outputs.proposals is not None:
            truths = true_spans(targets, inputs.frame_mask.sum(1))
            losses |= query_losses(outputs.proposals, truths, by_example.amax(1), settings)
        if settings.regulariser != "none" and targets.weight.any():
            loss = evidential_loss(outputs.belief, targets.distances, targets.weight, settings)
            losses["evidential"] = settings.der * loss
        if self.network.novelty is not None:
            losses["doubt"] = settings.doubt * doubt_loss(outputs.belief, targets, inputs.frame_mask)
        if outputs.edges is not None:
            losses["edges"] = settings.edges * edge_loss(outputs.edges, targets, mask)
        if outputs.presence is not None:
            entropy = F.binary_cross_entropy_with_logits(outputs.presence, present.float(), reduction="none")
            losses["presence"] = settings.presence * _mean(entropy, ~targets.is_window & ~targets.corrupted)
        if self.network.reconstruction is not None and (targets.masked_position >= 0).any():
            loss = reconstruction_loss(self.network.reconstruction, outputs.tokens, targets)
            losses["reconstruction"] = settings.reconstruction * loss
        return losses
