"""Fine-tuning on few labels that leaves every other answer as it was."""

import torch

from ddm_vtg.model import Network


class Closeness:
    """Only the two input projections learn, and only along directions that typical input does not have.

    The network's banks hold typical frames and sentences. A change that gives nothing for any of those acts
    on what is particular to the labelled videos and words, and on little else.
    """

    def __init__(self, network: Network) -> None:
        assert network.similarities is not None
        network.requires_grad_(False)
        self._parts = []
        for kind, layer in (("frame", network.frames_in.linear), ("sentence", network.tokens_in.linear)):
            bank, mean = (getattr(network.similarities, f"{kind}_{name}") for name in ("bank", "mean"))
            typical = torch.vstack([bank, mean]).cpu()
            typical = torch.nn.functional.pad(typical, (0, layer.in_features - typical.shape[1]))
            rest = torch.eye(layer.in_features) - torch.linalg.pinv(typical) @ typical
            self._parts.append((layer.weight.requires_grad_(), layer.weight.detach().cpu().clone(), rest))

    @torch.no_grad()
    def restore(self) -> None:
        """After each step."""
        for weight, start, rest in self._parts:
            weight.copy_(start + (weight.cpu() - start) @ rest)


def keeps_close(network: Network, labels: int, few: int) -> bool:
    return labels < few and network.similarities is not None
