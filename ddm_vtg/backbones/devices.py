"""Choose a device, and the arithmetic that it is fastest at."""

import torch

from ..errors import ModelError


def pick_device(name: str | torch.device | None) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name is None:
        return torch.device(next(kind for kind, available in present.items() if available))
    try:
        device = torch.device(name)
    except RuntimeError:
        raise ModelError(f"There is no device named {name!r}: use cpu, cuda or mps.") from None
    if not present.get(device.type):
        raise ModelError(f"The device {device} is not available on this machine.")
    return device


def fast_dtype(device: torch.device) -> torch.dtype:
    """Half precision on a GPU, and bfloat16 on a processor that has instructions for it."""
    if device.type != "cpu":
        return torch.float16
    has_bfloat16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return torch.bfloat16 if has_bfloat16() else torch.float32
