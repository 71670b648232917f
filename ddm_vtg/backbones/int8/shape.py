"""The sizes of one tower."""

from dataclasses import dataclass, fields
from typing import Any, Self


@dataclass(frozen=True)
class Shape:
    """The defaults are the base model's, whose values a config leaves out."""

    hidden_size: int = 768
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    image_size: int = 224
    patch_size: int = 16
    layer_norm_eps: float = 1e-6
    hidden_act: str = "gelu_pytorch_tanh"
    delicate_blocks: int = 0
    """In this many of the first blocks, the two products after attention stay in float32."""
    cells: bool = False
    """Whether the vision tower gives a vector for each cell too."""

    @classmethod
    def of(cls, config: dict[str, Any]) -> Self:
        return cls(**{field.name: config[field.name] for field in fields(cls) if field.name in config})

    @property
    def convertible(self) -> bool:
        return self.hidden_act == Shape.hidden_act
