"""Rewriting a graph's products with weight matrices as products of 8-bit integers.

ONNX Runtime's `quantize_dynamic` gives all tokens one scale, and on x86 either overflows or leaves
the weights 7 bits. The same operator, fed as below, has a third of the error at the same speed.
"""

from typing import Any

import numpy as np
import onnx_ir as ir
from onnx_ir.passes.common import RemoveUnusedNodesPass

from semblant import Array

_DOMAIN = "com.microsoft"


def quantise(model: Any) -> None:
    """Change an `onnx_ir.Model` in place."""
    graph = model.graph
    graph.opset_imports[_DOMAIN] = 1
    for node in list(graph):
        if node.op_type == "MatMul" and _is_matrix(node.inputs[1]):
            _replace(graph, node)
    RemoveUnusedNodesPass()(model)


def rounded(weights: Array) -> tuple[Array, Array]:
    """A matrix as int8, and a scale for each column.

    Without VNNI, x86 adds the products of two adjacent weights with bytes in 16 bits, and clips the
    sum. So no two of one sign may add up to more than 128, and then all processors agree.
    """
    pairs = np.pad(weights, ((0, len(weights) % 2), (0, 0))).reshape(-1, 2, weights.shape[1])
    largest = np.maximum(pairs.clip(min=0).sum(axis=1), -pairs.clip(max=0).sum(axis=1)).max(axis=0)
    scales = np.where(largest > 0, largest / 127, 1).astype(np.float32)
    return np.rint(weights / scales).astype(np.int8), scales


def _is_matrix(value: Any) -> bool:
    # Not the few rows of the colour map, which would lose more than they gain.
    return value.const_value is not None and len(value.shape) == 2 and value.shape[0] >= 16


def _replace(graph: Any, product: Any) -> None:
    tape = ir.tape.Tape()

    def constant(role: str, array: Array) -> Any:
        value = ir.val(f"{product.name}.{role}", const_value=ir.tensor(array))
        graph.register_initializer(value)
        return value

    tokens, [old] = product.inputs[0], product.outputs
    weights, scales = rounded(product.inputs[1].const_value.numpy())
    matrix = [constant("weights", weights), constant("scales", scales)]
    if weights.shape[0] > weights.shape[1]:
        # Out of an MLP's wide layer, a few tokens are hundreds of times larger than the others.
        largest = tape.op("ReduceMax", [tape.op("Abs", [tokens]), constant("axis", np.array([-1]))])
        size = tape.op("Max", [largest, constant("floor", np.array(1e-12, np.float32))])
        units = tape.op("Div", [tokens, size])
        scaled = tape.op("DynamicQuantizeMatMul", [units, *matrix], domain=_DOMAIN)
        new = tape.op("Mul", [scaled, size])
    else:
        bias, old = _bias(old, len(scales))
        new = tape.op("DynamicQuantizeMatMul", [tokens, *matrix, None, bias], domain=_DOMAIN)
    ir.convenience.replace_nodes_and_values(graph, product, [], tape.nodes, [old], [new])


def _bias(product: Any, width: int) -> tuple[Any, Any]:
    """The constant that is added to a product, which the operator adds for nothing, and the sum."""
    users = product.consumers()
    if len(users) == 1 and users[0].op_type == "Add":
        bias = users[0].inputs[1]
        if bias.const_value is not None and bias.shape == (width,):
            return bias, users[0].outputs[0]
    return None, product
