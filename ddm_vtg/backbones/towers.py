"""What the PyTorch backbones share: lazy towers, batching, and surviving a fork or a full GPU."""

import os
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from ..errors import ModelError
from ..runtime import Pin, Shared
from ..runtime.devices import Placement, fast_dtype, out_of_memory
from .base import Backbone, EncodedText
from .cells import load_codebook

GPU_BATCH = 128

TextEncoder = Callable[[Sequence[str]], list[EncodedText]]
FrameEncoder = Callable[[np.ndarray], np.ndarray]
"""Gives (N, vectors, D): for each frame its own vector, and then those of any cells."""


class TorchFrames:
    """A vision tower in PyTorch. It halves its batch, for good, whenever the device runs out of memory."""

    def __init__(
        self,
        tower: Callable[[torch.Tensor], torch.Tensor],
        device: torch.device,
        batch_size: int,
    ) -> None:
        """`tower` maps (N, 3, H, W) float32 pixels from 0 to 255 to (N, vectors, D)."""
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
                if not out_of_memory(error):
                    raise
                if len(batch) == 1:
                    raise ModelError(f"The device {self.device} has no memory left for one frame.") from None
                self.batch_size = len(batch) // 2
        return np.concatenate(parts)


class TwoTowers(Backbone):
    """A backbone whose towers load when first used. It pickles as its arguments."""

    loader: Callable[..., Backbone]
    """What gives this instance again for those."""

    def __init__(self, name: str, place: Placement, exact: bool, pin: Pin | None = None) -> None:
        self.name, self.place, self.exact, self.pin = name, place, exact, pin
        if place.device.type != "cpu":
            self.batch_size = GPU_BATCH
        self._frames: Shared[FrameEncoder] = Shared()
        self._texts: Shared[TextEncoder] = Shared()
        self._pid = os.getpid()

    @abstractmethod
    def _load_frames(self) -> FrameEncoder: ...

    @abstractmethod
    def _load_texts(self) -> TextEncoder: ...

    @property
    def dtype(self) -> torch.dtype:
        return torch.float32 if self.exact else fast_dtype(self.place.device)

    @property
    def texts_on_cpu(self) -> bool:
        return False

    @property
    def precision(self) -> str:
        return str(self.dtype).removeprefix("torch.")

    def prepare(self, frames: bool = True, texts: bool = True) -> None:
        if texts:
            self._text_encoder()
        if frames:
            self._frame_encoder()

    def encode_frames(self, frames: np.ndarray) -> np.ndarray:
        return self.frame_vectors(frames)[:, 0].copy()

    def encode_with_cells(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        vectors = self.frame_vectors(frames)
        return vectors[:, 0].copy(), load_codebook().pack(vectors[:, 1:]) if self.has_cells else None

    def frame_vectors(self, frames: np.ndarray) -> np.ndarray:
        """What a `FrameEncoder` gives."""
        if frames.dtype != np.uint8 or frames.shape[1:] != (*self.frame_size, 3):
            height, width = self.frame_size
            raise ModelError(f"{self.name} takes uint8 frames of shape (N, {height}, {width}, 3).")
        if not len(frames):
            return np.empty((0, 1, self.dim), np.float32)
        self._mind_fork()
        return self.place.run(partial(self._frame_encoder(), frames))

    def encode_texts(self, texts: Sequence[str]) -> list[EncodedText]:
        if not texts:
            return []
        self._mind_fork()
        work = partial(self._text_encoder(), texts)
        return work() if self.texts_on_cpu else self.place.run(work)

    def _frame_encoder(self) -> FrameEncoder:
        return self._frames.get(None, lambda: self.place.load(self._load_frames))

    def _text_encoder(self) -> TextEncoder:
        return self._texts.get(
            None, self._load_texts if self.texts_on_cpu else partial(self.place.load, self._load_texts)
        )

    def _mind_fork(self) -> None:
        if os.getpid() != self._pid:
            torch.set_num_threads(1)  # OpenMP would wait for ever on the parent's threads.

    def __reduce__(self) -> tuple[Any, ...]:
        return self.loader, (self.name, self.place.name, self.exact, self.pin)
