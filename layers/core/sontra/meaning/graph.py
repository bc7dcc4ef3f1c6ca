"""Building the ONNX graph of a BERT-like encoder from its weights, which are rounded to bytes.

It takes one text at a time. So nothing is padded, and a text's vector never depends on what was embedded beside it.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]

RECIPE = 1
"""Part of a model's identity. Raise it when the same weights give other vectors."""
_RUNTIME = "com.microsoft"
# Processors without VNNI add pairs of products in 16 bits, which larger weights would overflow.
_LARGEST_WEIGHT = 64


class Shape(NamedTuple):
    layers: int
    heads: int
    epsilon: float
    first_position: int


def in_bytes(rows: Floats, largest: int = 127) -> tuple[NDArray[np.int8], Floats]:
    """Each row as whole numbers, and what to multiply them by."""
    scales = np.maximum(np.maximum(rows.max(axis=1), -rows.min(axis=1)), 1e-12) / np.float32(largest)
    scaled = rows / scales[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8), scales


def build_graph(weights: Mapping[str, Floats], shape: Shape) -> bytes:
    """The weights have BERT's names."""
    graph = _Graph(weights, shape)
    states = graph.placed("tokens")
    bias = graph.distance_bias("tokens")
    for number in range(shape.layers):
        states = graph.layer(f"encoder.layer.{number}", states, bias)
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "n", "width"])] for name in ("tokens", states)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", ends[0], ends[1], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())


def _distance_buckets(size: int) -> NDArray[np.int32]:
    """Sixteen in each direction: one for each distance under 8, then two for each doubling."""
    ahead = np.arange(size)[None, :] - np.arange(size)[:, None]
    distance = np.abs(ahead)
    far = np.minimum(8 + np.floor(2 * np.log2(np.maximum(distance, 8) / 8)), 15)
    buckets: NDArray[np.int32] = (np.where(distance < 8, distance, far) + 16 * (ahead > 0)).astype(np.int32)
    return buckets


class _Graph:
    def __init__(self, weights: Mapping[str, Floats], shape: Shape) -> None:
        self._weights, self._shape = weights, shape
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def placed(self, tokens: str) -> str:
        positions = self._weights["embeddings.position_embeddings.weight"][self._shape.first_position :]
        if (kinds := self._weights.get("embeddings.token_type_embeddings.weight")) is not None:
            positions = positions + kinds[0]
        length = self._node("Shape", tokens, start=1, end=2)
        own = self._node("Slice", positions[None], np.array([0], np.int64), length, np.array([1], np.int64))
        return self._normalised("embeddings.LayerNorm", tokens, own)

    def distance_bias(self, tokens: str) -> str:
        """What MPNet adds to attention for the distance between two tokens. Empty for the other families."""
        if (table := self._weights.get("encoder.relative_attention_bias.weight")) is None:
            return ""
        buckets = _distance_buckets(len(self._weights["embeddings.position_embeddings.weight"]))
        length = self._node("Shape", tokens, start=1, end=2)
        own = self._node("Slice", buckets, np.zeros(2, np.int64), self._node("Concat", length, length, axis=0))
        return self._node("Gather", table.T[None], own, axis=2)

    def layer(self, name: str, states: str, bias: str) -> str:
        parts = [self._linear(f"{name}.attention.self.{part}", states) for part in ("query", "key", "value")]
        parts += ["", "", bias] if bias else []
        attended = self._node("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=self._shape.heads)
        attended = self._linear(f"{name}.attention.output.dense", attended)
        states = self._normalised(f"{name}.attention.output.LayerNorm", attended, states)
        wide = self._node("Gelu", self._linear(f"{name}.intermediate.dense", states), domain=_RUNTIME)
        return self._normalised(f"{name}.output.LayerNorm", self._linear(f"{name}.output.dense", wide), states)

    def _linear(self, name: str, states: str) -> str:
        rows, scales = in_bytes(self._weights[f"{name}.weight"], _LARGEST_WEIGHT)
        return self._node(
            "DynamicQuantizeMatMul", states, rows.T, scales, "", self._weights[f"{name}.bias"], domain=_RUNTIME
        )

    def _normalised(self, name: str, states: str, added: str) -> str:
        gain, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        total = self._node("Add", states, added)
        return self._node("LayerNormalization", total, gain, bias, epsilon=self._shape.epsilon)

    def _node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"n{len(self.nodes)}"], **attributes))
        return f"n{len(self.nodes) - 1}"

    def _constant(self, values: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(values, f"c{len(self.constants)}"))
        return f"c{len(self.constants) - 1}"
