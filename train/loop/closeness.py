"""Fine-tuning on few labels that leaves every other answer as it was."""

import torch

from ddm_vtg.model import Network


class Closeness:
    """Only the frames' projection learns, and only along directions that typical frames do not have.

    The network's bank holds typical frames. A change that gives nothing for any of those acts on what is
    particular to the labelled videos. The words' projection stays, as any sentence may use the same words.
    """

    def __init__(self, network: Network) -> None:
        assert network.similarities is not None
        network.requires_grad_(False)
        network.frames_in.dropout.p = 0.0  # Its noise would spread the change to other videos.
        self._weight = network.frames_in.linear.weight.requires_grad_()
        self._start, columns = self._weight.detach().cpu().clone(), self._weight.shape[1]
        typical = torch.vstack([network.similarities.frame_bank, network.similarities.frame_mean]).cpu()
        typical = torch.nn.functional.pad(typical, (0, columns - typical.shape[1]))
        self._rest = torch.eye(columns) - torch.linalg.pinv(typical) @ typical

    @torch.no_grad()
    def restore(self) -> None:
        """After each step."""
        self._weight.copy_(self._start + (self._weight.cpu() - self._start) @ self._rest)


def keeps_close(network: Network, labels: int, few: int) -> bool:
    return labels < few and network.similarities is not None
