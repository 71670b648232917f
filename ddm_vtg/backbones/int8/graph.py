"""Write an ONNX graph operation by operation, with matrix products in 8 bits."""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from ...runtime import INPUT

CONTRIB = {"FastGelu", "MatMulIntegerToFloat", "MultiHeadAttention"}  # ONNX Runtime's own operators.
NORMAL_RANGE = 4.2  # Standard deviations that 8 bits span, for rows that are normalised and rotated.
GELU_ZERO = 32  # The levels kept for GELU's negative values, which stop at -0.17.
GELU_LEAST_PEAK = 1.2  # A row whose peak is taken as at least this has room for them.

Affine = tuple[np.ndarray, np.ndarray]
"""(inputs, outputs) weights and (outputs,) biases."""


def ints(*values: int) -> np.ndarray:
    return np.array(values, np.int64)


def quantise(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(inputs, outputs) weights as int8, and a scale for each output.

    A processor without VNNI sums the products of two neighbouring inputs in 16 bits, and saturates. No two
    neighbours here add up to more than 128, so it cannot, and every processor gets the same integers.
    """
    pairs = np.add.reduceat(weights, np.arange(0, len(weights), 2))
    scales = np.maximum(np.abs(weights).max(0), np.abs(pairs).max(0)).clip(1e-12) / 127
    return np.rint(weights / scales).astype(np.int8), scales.astype(np.float32)


class Graph:
    """Values are named by strings. Any other operand becomes a constant."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, kind: str, *operands: Any, **attributes: Any) -> str:
        return self.several(1, kind, *operands, **attributes)[0]

    def several(self, count: int, kind: str, *operands: Any, **attributes: Any) -> list[str]:
        """Add an operation that has `count` results."""
        inputs = [value if isinstance(value, str) else self._constant(value) for value in operands]
        outputs = [f"{kind}_{len(self.nodes)}_{n}" for n in range(count)]
        domain = "com.microsoft" if kind in CONTRIB else ""
        self.nodes.append(helper.make_node(kind, inputs, outputs, domain=domain, **attributes))
        return outputs

    def _constant(self, value: np.ndarray | np.generic | float) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name

    def linear(self, rows: str, layer: Affine) -> str:
        """In float32."""
        return self("Gemm", rows, *layer)

    def linear_normal(self, rows: str, layer: Affine) -> str:
        """In 8 bits, for rows of unit variance without outliers: one fixed scale serves them all."""
        weights, scales = quantise(layer[0])
        step, zero = NORMAL_RANGE / 127, np.uint8(128)
        levels = self("QuantizeLinear", rows, step, zero)
        return self("MatMulIntegerToFloat", levels, weights, step, scales, zero, "", layer[1])

    def linear_by_row(self, rows: str, layer: Affine, after_gelu: bool = False) -> str:
        """In 8 bits, with a scale for each row, so that a token with huge values spoils no other."""
        weights, scales = quantise(layer[0])
        zero = GELU_ZERO if after_gelu else 128
        peaks = self("ReduceMax", rows if after_gelu else self("Abs", rows), ints(1), keepdims=0)
        steps = self("Div", self("Max", peaks, GELU_LEAST_PEAK if after_gelu else 1e-6), 255.0 - zero)
        zeros = self("Expand", np.uint8(zero), self("Shape", steps))
        levels = self("QuantizeLinear", rows, steps, zeros, axis=0)
        product = self("MatMulIntegerToFloat", levels, weights, 1.0, scales, np.uint8(zero))
        return self("Add", self("Mul", product, self("Unsqueeze", steps, ints(1))), layer[1])

    def serialise(self, kind: int, shape: tuple[int, ...], result: str) -> bytes:
        """The model that takes `INPUT`, of that type and shape, to the float32 `result`."""
        inputs = [helper.make_tensor_value_info(INPUT, kind, shape)]
        outputs = [helper.make_tensor_value_info(result, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self.nodes, "tower", inputs, outputs, self.constants)
        sets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, ir_version=9, opset_imports=sets).SerializeToString()
