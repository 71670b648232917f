"""How far each clip and the sentence lie from the training data, as inputs to the evidential head.

This is not the paper's. Its likelihood cannot tell the head what is unfamiliar, so these distances and a loss
on corrupted inputs do.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .config import ModelConfig
from .inputs import Inputs
from .similarities import centred_cosines

SIGNS = 5
NEAREST = slice(1, 8)  # Without the very nearest centre, which for a training frame is its own.
NEAREST_NOISE = slice(0, 3)


def _nearest(cosines: Tensor, ranks: slice) -> Tensor:
    return cosines.topk(min(ranks.stop, cosines.shape[-1])).values[..., ranks].mean(-1)


class Novelty(nn.Module):
    """Its buffers summarise the training set. Doubt can only rise with each sign, so it extrapolates."""

    frame_mean: Tensor
    frame_centres: Tensor
    noise: Tensor
    """The features of pictures that hold nothing but noise."""
    sentence_mean: Tensor
    sentence_axes: Tensor
    """Training sentences' main directions, then their least used, each divided by its deviation."""
    sign_mean: Tensor
    sign_deviation: Tensor

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        bank = max(config.bank_size, 2)
        shapes = {
            "frame_mean": (config.video_dim,),
            "frame_centres": (2 * bank, config.video_dim),
            "noise": (bank // 2, config.video_dim),
            "sentence_mean": (config.text_dim,),
            "sentence_axes": (2, bank, config.text_dim),
            "sign_mean": (SIGNS,),
            "sign_deviation": (SIGNS,),
        }
        for name, shape in shapes.items():
            self.register_buffer(name, torch.ones(shape))
        # The last two vary most among ordinary queries, so they start with less say.
        self.slopes = nn.Parameter(torch.tensor([2.5, 2.5, 2.0, 1.5, 1.5]))
        self.offsets = nn.Parameter(torch.tensor([0.0, 0.0, 0.0, -1.0, -1.0]))

    @torch.no_grad()
    def signs(self, frames: Tensor, sentence: Tensor, best_match: Tensor) -> Tensor:
        """(B, L, D), (B, D) and (B,) to (B, L, SIGNS). Larger is stranger."""
        centres = F.normalize(self.frame_centres - self.frame_mean, dim=-1)
        usual = _nearest(frames @ self.frame_centres.T, NEAREST_NOISE)
        along = torch.einsum("bd,kad->kba", sentence - self.sentence_mean, self.sentence_axes)
        main, rare = (along.square().mean(-1) + 1e-6).log()[..., None]
        signs = [
            -_nearest(centred_cosines(frames, self.frame_mean, centres.T), NEAREST),
            _nearest(frames @ self.noise.T, NEAREST_NOISE) - usual,
            -main,  # It says little that other sentences say.
            rare,
            -best_match[:, None],
        ]
        return torch.stack([sign.expand_as(usual) for sign in signs], -1)

    def forward(self, inputs: Inputs, best_match: Tensor) -> Tensor:
        """(B, L): what is taken off the log of the evidence."""
        scores = (
            self.signs(inputs.frames, inputs.sentence, best_match) - self.sign_mean
        ) / self.sign_deviation
        return (F.softplus(self.slopes) * scores + self.offsets).logsumexp(-1)
