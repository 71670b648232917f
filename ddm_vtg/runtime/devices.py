"""Choose a device that works, and the arithmetic that it is fastest at."""

import logging
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import torch
import torch.nn.functional as F

from ..errors import ModelError
from .hub import out_of_memory

T = TypeVar("T")
_MPS_THREAD = ThreadPoolExecutor(1, "ddm-vtg-mps")  # Two threads on MPS abort the process (pytorch#197805).


class Placement:
    """Where a model runs. A device that was named is used or refused; any other gives way to the CPU."""

    def __init__(self, name: str | None = None) -> None:
        self.name = name
        present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
        try:
            self.device = torch.device(next(k for k, has in present.items() if has) if name is None else name)
        except (RuntimeError, TypeError):
            raise ModelError(f"There is no device named {name!r}: use cpu, cuda or mps.") from None
        if not present.get(self.device.type):
            raise ModelError(f"The device {self.device} is not available on this machine.")
        if self.device.type != "cpu":
            try:
                self.run(lambda: try_device(self.device))
                self.run(lambda: fast_dtype(self.device))
            except (RuntimeError, AssertionError) as error:
                self._give_way(
                    f"does not work with this PyTorch ({str(error).strip().partition(chr(10))[0]})"
                )

    def run(self, work: Callable[[], T]) -> T:
        """All use of the device goes through here."""
        return _MPS_THREAD.submit(work).result() if self.device.type == "mps" else work()

    def load(self, build: Callable[[], T]) -> T:
        """`build` puts weights on `self.device`. It is called again if they have to go to the CPU."""
        try:
            return self.run(build)
        except RuntimeError as error:
            if not out_of_memory(error):
                raise
            if self.device.type == "cpu":
                raise ModelError("There is not enough memory to load the model.") from None
        self._give_way("has too little free memory for the model")
        return build()

    def _give_way(self, reason: str) -> None:
        if self.name is not None:
            raise ModelError(f"The device {self.device} {reason}: choose another, such as cpu.") from None
        logging.getLogger("ddm_vtg").warning("The device %s %s, so the CPU is used.", self.device, reason)
        self.device = torch.device("cpu")


def try_device(device: torch.device) -> None:
    """A card can be listed although this PyTorch has no code for it."""
    (torch.ones(2, device=device) * 2).cpu()


@cache
def half_works(device: torch.device) -> bool:
    """On some cards the kinds of layer that the models have give NaN, or nonsense, in float16."""
    seeded = torch.Generator().manual_seed(0)
    pixels, weights = (torch.randn(shape, generator=seeded) for shape in ((2, 3, 64, 64), (64, 3, 16, 16)))

    def through(where: torch.device, dtype: torch.dtype) -> torch.Tensor:
        rows = F.conv2d(pixels.to(where, dtype), weights.to(where, dtype), stride=16).flatten(2).mT
        rows = F.gelu(F.layer_norm(rows, (64,)))[None].contiguous()
        return (F.scaled_dot_product_attention(rows, rows, rows) @ rows.mT).float().cpu()

    try:
        half, full = through(device, torch.float16), through(torch.device("cpu"), torch.float32)
    except (RuntimeError, AssertionError):
        return False
    return bool((half - full).norm() < 0.02 * full.norm())


def fast_dtype(device: torch.device) -> torch.dtype:
    """Half precision on a GPU where it works, and bfloat16 on a processor that has instructions for it.

    ZeroGPU's cards are known to have it, and can run nothing until a visitor calls.
    """
    if device.type != "cpu":
        return torch.float16 if os.environ.get("SPACES_ZERO_GPU") or half_works(device) else torch.float32
    has_bfloat16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return torch.bfloat16 if has_bfloat16() else torch.float32
