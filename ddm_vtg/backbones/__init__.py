"""Frozen encoders, each with its own preprocessing."""

from ..runtime import Pin, Shared, shipped
from .base import DEFAULT_BACKBONE, FIRST_SIGLIP, SIGLIP_2, Backbone, EncodedText, unit
from .cells import (
    CELLS,
    CODE_SIZE,
    GRID,
    LOGIT_SCALE,
    SMALL,
    SQUARES,
    TOKENS_A_SIDE,
    WINDOWS,
    Codebook,
    everyday_nouns,
    load_codebook,
)
from .sights import load_sights

_loaded: Shared[Backbone] = Shared()


def load_backbone(
    name: str = DEFAULT_BACKBONE, device: str | None = None, exact: bool = False, pin: Pin | None = None
) -> Backbone:
    """The one instance for these arguments. Each of its two towers loads when it is first used.

    `name` is a SigLIP model's Hub id or folder, or "open_clip:ARCH:PRETRAINED". `device` defaults to a GPU
    if there is one. `exact` encodes in plain float32, rather than in the machine's fastest way. `pin` is
    a checkpoint's, and chooses the revision.
    """
    if pin and (usual := shipped().get(name)) and usual.files == pin.files:
        pin = None

    def build() -> Backbone:
        from ..runtime.devices import Placement
        from .towers import TwoTowers

        kind: type[TwoTowers]
        if name.startswith("open_clip:"):
            from .openclip import OpenClip as kind
        else:
            from .siglip import Siglip as kind
        backbone = kind(name, Placement(device), exact, pin)
        backbone.loader = load_backbone
        return backbone

    return _loaded.get((name, str(device), bool(exact), pin), build)
