"""Frozen encoders, each with its own preprocessing."""

from .base import Backbone, EncodedText

__all__ = ["DEFAULT_BACKBONE", "Backbone", "EncodedText", "load_backbone"]

DEFAULT_BACKBONE = "google/siglip-base-patch16-224"


def load_backbone(name: str = DEFAULT_BACKBONE, device: str | None = None, exact: bool = False) -> Backbone:
    import torch

    from .siglip import Siglip

    return Siglip(name, torch.device(device or "cpu"))
