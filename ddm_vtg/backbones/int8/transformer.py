"""SigLIP's towers as 8-bit ONNX graphs for one frame or sentence, written straight from their weights.

A few channels of a transformer are far larger than the rest, which is what ruins plain int8. So the
residual stream, and each head's values, are turned by a fixed rotation that is folded into the weights: the
function is the same, and the outliers are spread over every channel. It needs no calibration data.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from onnx import TensorProto
from safetensors import safe_open
from tqdm import tqdm

from ...runtime import INPUT
from ..cells import token_weights
from .graph import Affine, Graph, ints
from .shape import Shape


def convert_frames(weights: Path, shape: Shape, prefix: str = "vision_model", pooled: bool = True) -> bytes:
    """The model that maps a (H, W, 3) uint8 frame to (1 + cells, D).

    If it is not `pooled`, it gives (patches, D).
    """
    with _opened(weights, prefix, shape) as tower:
        tokens = tower.blocks(tower.embed(INPUT))
        result = tower.pool(tokens) if pooled else tower.unturned(tokens, "post_layernorm")
        return tower.op.serialise(TensorProto.UINT8, (shape.image_size, shape.image_size, 3), result)


def convert_texts(weights: Path, shape: Shape) -> bytes:
    """The model that maps (N, D) rows of the word table to the (N, D) projected tokens."""
    with _opened(weights, "text_model", shape) as tower:
        places = tower.read("embeddings.position_embedding.weight")
        tokens = tower.blocks(tower.op.linear(INPUT, (tower.turn, places @ tower.turn)))
        result = tower.op.linear(
            tower.normalise(tokens), tower.reading("final_layer_norm", tower.layer("head"))
        )
        return tower.op.serialise(TensorProto.FLOAT, places.shape, result)


@contextmanager
def _opened(weights: Path, prefix: str, shape: Shape) -> Iterator["_Tower"]:
    with safe_open(weights, "pt") as file:
        yield _Tower(lambda name: file.get_tensor(f"{prefix}.{name}").float().numpy(), shape)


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
        places = torch.from_numpy(self.read("embeddings.position_embedding.weight"))
        if (trained := math.isqrt(len(places))) != side:
            square = places.T.reshape(1, -1, trained, trained)
            places = torch.nn.functional.interpolate(square, side, mode="bicubic")[0].flatten(1).T
        bias = places.numpy() + self.read("embeddings.patch_embedding.bias")
        return op.linear(op("Sub", pixels, 127.5), self._writing((kernel / 127.5, bias)))

    def blocks(self, tokens: str) -> str:
        layers = range(self.shape.num_hidden_layers)
        for layer in tqdm(layers, "Preparing the encoder, once", unit="layer", leave=False, delay=1):
            tokens = self.block(tokens, f"encoder.layers.{layer}", layer < self.shape.delicate_blocks)
        return tokens

    def unturned(self, tokens: str, norm: str) -> str:
        """The tokens after their last normalisation, on their original axes."""
        identity = np.eye(self.width, dtype=np.float32), np.zeros(self.width, np.float32)
        return self.op.linear(self.normalise(tokens), self.reading(norm, identity))

    def block(self, tokens: str, name: str, delicate: bool) -> str:
        op = self.op
        write, widen = (op.linear, op.linear) if delicate else (op.linear_by_row, op.linear_normal)
        (query, query_bias), (key, key_bias), (value, value_bias) = (
            self.reading(f"{name}.layer_norm1", self.layer(f"{name}.self_attn.{part}_proj")) for part in "qkv"
        )
        weights = np.hstack([query / self.depth**0.5, key, value @ self.turn_values])
        biases = np.hstack([query_bias / self.depth**0.5, key_bias, np.zeros_like(value_bias)])
        joined = op.linear_normal(self.normalise(tokens), (weights, biases))
        parts = op.several(3, "Split", op("Unsqueeze", joined, ints(0)), axis=2, num_outputs=3)
        mixed = op("Squeeze", op("MultiHeadAttention", *parts, num_heads=self.heads, scale=1.0), ints(0))
        out, out_bias = self.layer(f"{name}.self_attn.out_proj")
        # Attention sums to one, so the values' bias can be added here, outside the 8 bits.
        written = self._writing((self.turn_values.T @ out, out_bias + value_bias @ out))
        tokens = op("Add", tokens, write(mixed, written))
        up = self.reading(f"{name}.layer_norm2", self.layer(f"{name}.mlp.fc1"))
        hidden = op("FastGelu", widen(self.normalise(tokens), up))
        down = self._writing(self.layer(f"{name}.mlp.fc2"))
        return op("Add", tokens, op.linear_by_row(hidden, down, after_gelu=True))

    def pool(self, tokens: str) -> str:
        """The head has one fixed query, so the tokens can be pooled first and projected after."""
        op, by_head = self.op, (self.width, self.heads, self.depth)
        weights = np.split(self.read("head.attention.in_proj_weight").T, 3, axis=1)
        biases = np.split(self.read("head.attention.in_proj_bias"), 3)
        query = (self.read("head.probe")[0, 0] @ weights[0] + biases[0]) / self.depth**0.5
        key, _ = self.reading("post_layernorm", (weights[1], biases[1]))
        value, value_bias = self.reading("post_layernorm", (weights[2], biases[2]))
        tokens = self.normalise(tokens)
        attention = op("Softmax", op("Gemm", (key * query).reshape(by_head).sum(2).T, tokens, transB=1))
        pooled = op("Unsqueeze", op("MatMul", attention, tokens), ints(1))
        mixed = op("Reshape", op("MatMul", pooled, value.reshape(by_head).transpose(1, 0, 2)), ints(1, -1))
        out, out_bias = self.layer("head.attention.out_proj")
        summary = op.linear(op("Add", mixed, value_bias), (out, out_bias))
        if self.shape.cells:  # With even attention, the two projections are one.
            means = op("MatMul", token_weights(), tokens)
            cells = op.linear(means, (value @ out, value_bias @ out + out_bias))
            summary = op("Concat", summary, cells, axis=0)
        norm = self.layer("head.layernorm")
        normal = op("LayerNormalization", summary, *norm, epsilon=self.shape.layer_norm_eps)
        hidden = op("FastGelu", op.linear_by_row(normal, self.layer("head.mlp.fc1")))
        return op("Add", summary, op.linear_by_row(hidden, self.layer("head.mlp.fc2"), after_gelu=True))

    def normalise(self, tokens: str) -> str:
        return self.op("LayerNormalization", tokens, np.ones(self.width), epsilon=self.shape.layer_norm_eps)

    def layer(self, name: str) -> Affine:
        return self.read(f"{name}.weight").T, self.read(f"{name}.bias")

    def reading(self, norm: str, layer: Affine) -> Affine:
        """`layer`, taking the rotated stream, with the gain and bias of the normalisation before it."""
        gain, bias = self.layer(norm)
        return self.turn.T @ (gain[:, None] * layer[0]), layer[1] + bias @ layer[0]

    def _writing(self, layer: Affine) -> Affine:
        """`layer`, adding to the rotated stream."""
        return layer[0] @ self.turn, layer[1] @ self.turn
