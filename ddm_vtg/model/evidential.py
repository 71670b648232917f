"""Deep evidential regression: a Normal-Inverse-Gamma belief about a number, and what follows from it."""

import math
from typing import NamedTuple

import torch
from torch import Tensor


class NIG(NamedTuple):
    """Four tensors of one shape, with v > 0, alpha > 1 and beta > 0."""

    gamma: Tensor
    v: Tensor
    alpha: Tensor
    beta: Tensor

    @property
    def aleatoric(self) -> Tensor:
        """The expected variance of the data."""
        return self.beta / (self.alpha - 1)

    @property
    def epistemic(self) -> Tensor:
        """The variance of the mean."""
        return self.aleatoric / self.v

    @property
    def evidence(self) -> Tensor:
        return 2 * self.v + self.alpha

    @property
    def scale(self) -> Tensor:
        """Of the predictive Student-t."""
        return (self.beta * (1 + self.v) / (self.v * self.alpha)).sqrt()

    @property
    def degrees(self) -> Tensor:
        return 2 * self.alpha

    def nll(self, target: Tensor) -> Tensor:
        """The negative log-likelihood of `target` under the predictive Student-t."""
        omega = 2 * self.beta * (1 + self.v)
        return (
            0.5 * torch.log(math.pi / self.v)
            - self.alpha * torch.log(omega)
            + (self.alpha + 0.5) * torch.log((target - self.gamma) ** 2 * self.v + omega)
            + torch.lgamma(self.alpha)
            - torch.lgamma(self.alpha + 0.5)
        )


def min_max(values: Tensor) -> Tensor:
    """Scale a batch to [0, 1], with its extremes held constant. Equal values give 0; a lone one, its tanh."""
    if values.numel() < 2:
        return values.tanh()
    low, high = values.detach().aminmax()
    return (values - low) / (high - low) if high - low > 1e-6 else values * 0


def vanilla_regulariser(error: Tensor, evidence: Tensor) -> Tensor:
    return error * evidence


def geom_regulariser(error: Tensor, evidence: Tensor) -> Tensor:
    """Pulls (error, evidence), both scaled to [0, 1], towards the line where they sum to 1."""
    return (min_max(error.detach()) + min_max(evidence) - 1) ** 2
