"""What the PyTorch backbones share: lazy towers, batching, and surviving a fork or a full GPU."""

import os
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from ..errors import ModelError
from . import load_backbone
from .base import Backbone, EncodedText
from .devices import fast_dtype
from .lazy import ForkSafeLock, Shared

GPU_BATCH = 128

# Both libraries change global settings while they build a model, such as the default dtype.
LOADING = ForkSafeLock()

TextEncoder = Callable[[Sequence[str]], list[EncodedText]]
FrameEncoder = Callable[[np.ndarray], np.ndarray]


class TorchFrames:
    """A vision tower in PyTorch. It halves its batch, for good, whenever the device runs out of memory."""

    def __init__(
        self,
        tower: Callable[[torch.Tensor], torch.Tensor],
        device: torch.device,
        batch_size: int,
    ) -> None:
        """`tower` maps (N, 3, H, W) float32 pixels from 0 to 255 to (N, D)."""
        self.tower, self.device, self.batch_size = tower, device, batch_size

    @torch.inference_mode()
    def __call__(self, frames: np.ndarray) -> np.ndarray:
        parts, done = [], 0
        while done < len(frames):
            batch = frames[done : done + self.batch_size]
            try:
                pixels = torch.from_numpy(batch.copy()).to(self.device).permute(0, 3, 1, 2).float()
                parts.append(self.tower(pixels).float().cpu().numpy())
                done += len(batch)
            except RuntimeError as error:
                # MPS has no exception of its own for this.
                if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
                    raise
                if len(batch) == 1:
                    raise ModelError(f"The device {self.device} has no memory left for one frame.") from None
                self.batch_size = len(batch) // 2
        return np.concatenate(parts)


class TwoTowers(Backbone):
    """A backbone whose towers load when first used. It pickles as its arguments."""

    def __init__(self, name: str, device: torch.device, exact: bool) -> None:
        self.name, self.device, self.exact = name, device, exact
        self.dtype = torch.float32 if exact else fast_dtype(device)
        if device.type != "cpu":
            self.batch_size = GPU_BATCH
        self._frames: Shared[FrameEncoder] = Shared()
        self._texts: Shared[TextEncoder] = Shared()
        self._pid = os.getpid()

    @abstractmethod
    def _load_frames(self) -> FrameEncoder: ...

    @abstractmethod
    def _load_texts(self) -> TextEncoder: ...

    @property
    def precision(self) -> str:
        return str(self.dtype).removeprefix("torch.")

    def prepare(self, frames: bool = True, texts: bool = True) -> None:
        if texts:
            self._texts.get(None, self._load_texts)
        if frames:
            self._frames.get(None, self._load_frames)

    def encode_frames(self, frames: np.ndarray) -> np.ndarray:
        if frames.dtype != np.uint8 or frames.shape[1:] != (*self.frame_size, 3):
            height, width = self.frame_size
            raise ModelError(f"{self.name} takes uint8 frames of shape (N, {height}, {width}, 3).")
        if not len(frames):
            return np.empty((0, self.dim), np.float32)
        self._mind_fork()
        return self._frames.get(None, self._load_frames)(frames)

    def encode_texts(self, texts: Sequence[str]) -> list[EncodedText]:
        if not texts:
            return []
        self._mind_fork()
        return self._texts.get(None, self._load_texts)(texts)

    def _mind_fork(self) -> None:
        if os.getpid() != self._pid:
            torch.set_num_threads(1)  # OpenMP would wait for ever on the parent's threads.

    def __reduce__(self) -> tuple[Any, ...]:
        return load_backbone, (self.name, str(self.device), self.exact)
