"""SigLIP's vision tower as an 8-bit ONNX graph for one frame, written straight from its weights.

A few channels of a vision transformer are far larger than the rest, which is what ruins plain int8. So the
residual stream, and each head's values, are turned by a fixed rotation that is folded into the weights: the
function is the same, and the outliers are spread over every channel. It needs no calibration data.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from onnx import TensorProto
from safetensors import safe_open
from tqdm import tqdm

from .graph import Affine, Graph, ints

PRECISION = "int8, graph 2"  # Names caches: count up whenever the graph changes.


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

    @classmethod
    def of(cls, config: dict[str, Any]) -> Self:
        return cls(**{field.name: config[field.name] for field in fields(cls) if field.name in config})


def convert(weights: Path, shape: Shape) -> bytes:
    """The model that maps `frame`, (H, W, 3) uint8, to (1, D)."""
    with safe_open(weights, "pt") as file:
        tower = _Tower(lambda name: file.get_tensor(f"vision_model.{name}").float().numpy(), shape)
        tokens = tower.embed("frame")
        layers = range(shape.num_hidden_layers)
        for layer in tqdm(layers, "Preparing the encoder, once", unit="layer", leave=False, delay=1):
            tokens = tower.block(tokens, f"encoder.layers.{layer}")
        return tower.op.serialise("frame", (shape.image_size, shape.image_size, 3), tower.pool(tokens))


def _rotation(size: int) -> np.ndarray:
    """A random rotation about the all-ones axis, so that layer normalisation commutes with it."""
    axes = np.linalg.qr(np.column_stack([np.ones(size), np.eye(size)[:, 1:]]))[0]
    turn = np.eye(size)
    turn[1:, 1:] = np.linalg.qr(np.random.RandomState(0).randn(size - 1, size - 1))[0]
    return (axes @ turn @ axes.T).astype(np.float32)


class _Tower:
    def __init__(self, read: Callable[[str], np.ndarray], shape: Shape) -> None:
        self.op, self.read, self.shape = Graph(), read, shape
        self.width, self.heads = shape.hidden_size, shape.num_attention_heads
        self.depth = self.width // self.heads
        self.turn = _rotation(self.width)
        self.turn_values = np.kron(np.eye(self.heads, dtype=np.float32), _rotation(self.depth))

    def embed(self, frame: str) -> str:
        op, patch = self.op, self.shape.patch_size
        side = self.shape.image_size // patch
        cropped = op("Slice", frame, ints(0, 0), ints(side * patch, side * patch))
        grid = op("Transpose", op("Reshape", cropped, ints(side, patch, side, -1)), perm=[0, 2, 1, 3])
        pixels = op("Cast", op("Reshape", grid, ints(side**2, -1)), to=TensorProto.FLOAT)
        kernel = self.read("embeddings.patch_embedding.weight").transpose(2, 3, 1, 0).reshape(-1, self.width)
        bias = self.read("embeddings.position_embedding.weight") + self.read(
            "embeddings.patch_embedding.bias"
        )
        return op.linear(op("Sub", pixels, 127.5), self._writing((kernel / 127.5, bias)))

    def block(self, tokens: str, name: str) -> str:
        op = self.op
        (query, query_bias), (key, key_bias), (value, value_bias) = (
            self._reading(f"{name}.layer_norm1", self._layer(f"{name}.self_attn.{part}_proj"))
            for part in "qkv"
        )
        weights = np.hstack([query / self.depth**0.5, key, value @ self.turn_values])
        biases = np.hstack([query_bias / self.depth**0.5, key_bias, np.zeros_like(value_bias)])
        joined = op.linear_normal(self._normalise(tokens), (weights, biases))
        parts = op.several(3, "Split", op("Unsqueeze", joined, ints(0)), axis=2, num_outputs=3)
        mixed = op("Squeeze", op("MultiHeadAttention", *parts, num_heads=self.heads, scale=1.0), ints(0))
        out, out_bias = self._layer(f"{name}.self_attn.out_proj")
        # Attention sums to one, so the values' bias can be added here, outside the 8 bits.
        written = self._writing((self.turn_values.T @ out, out_bias + value_bias @ out))
        tokens = op("Add", tokens, op.linear_by_row(mixed, written))
        up = self._reading(f"{name}.layer_norm2", self._layer(f"{name}.mlp.fc1"))
        hidden = op("FastGelu", op.linear_normal(self._normalise(tokens), up))
        down = self._writing(self._layer(f"{name}.mlp.fc2"))
        return op("Add", tokens, op.linear_by_row(hidden, down, after_gelu=True))

    def pool(self, tokens: str) -> str:
        """The head has one fixed query, so the tokens can be pooled first and projected after."""
        op, by_head = self.op, (self.width, self.heads, self.depth)
        weights = np.split(self.read("head.attention.in_proj_weight").T, 3, axis=1)
        biases = np.split(self.read("head.attention.in_proj_bias"), 3)
        query = (self.read("head.probe")[0, 0] @ weights[0] + biases[0]) / self.depth**0.5
        key, _ = self._reading("post_layernorm", (weights[1], biases[1]))
        value, value_bias = self._reading("post_layernorm", (weights[2], biases[2]))
        tokens = self._normalise(tokens)
        attention = op("Softmax", op("Gemm", (key * query).reshape(by_head).sum(2).T, tokens, transB=1))
        pooled = op("Unsqueeze", op("MatMul", attention, tokens), ints(1))
        mixed = op("Reshape", op("MatMul", pooled, value.reshape(by_head).transpose(1, 0, 2)), ints(1, -1))
        summary = op.linear(op("Add", mixed, value_bias), self._layer("head.attention.out_proj"))
        norm = self._layer("head.layernorm")
        normal = op("LayerNormalization", summary, *norm, epsilon=self.shape.layer_norm_eps)
        hidden = op("FastGelu", op.linear_by_row(normal, self._layer("head.mlp.fc1")))
        return op("Add", summary, op.linear_by_row(hidden, self._layer("head.mlp.fc2"), after_gelu=True))

    def _normalise(self, tokens: str) -> str:
        return self.op("LayerNormalization", tokens, np.ones(self.width), epsilon=self.shape.layer_norm_eps)

    def _layer(self, name: str) -> Affine:
        return self.read(f"{name}.weight").T, self.read(f"{name}.bias")

    def _reading(self, norm: str, layer: Affine) -> Affine:
        """`layer`, taking the rotated stream, with the gain and bias of the normalisation before it."""
        gain, bias = self._layer(norm)
        return self.turn.T @ (gain[:, None] * layer[0]), layer[1] + bias @ layer[0]

    def _writing(self, layer: Affine) -> Affine:
        """`layer`, adding to the rotated stream."""
        return layer[0] @ self.turn, layer[1] @ self.turn
