"""Products with weight matrices, as products of 8-bit integers.

ONNX Runtime's `quantize_dynamic` gives all tokens one scale, and on x86 either overflows or leaves
the weights 7 bits. The same operator, fed as below, has a third of the error at the same speed.
"""

import copy
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from semblant import Array
from semblant_plugins.networks.graph import MICROSOFT, Graph


def product(graph: Graph, tokens: str, weights: Array, bias: Array) -> str:
    """`tokens @ weights + bias`."""
    matrix = rounded(weights)
    if weights.shape[0] <= weights.shape[1]:
        return graph("DynamicQuantizeMatMul", tokens, *matrix, "", bias, domain=MICROSOFT)
    # Out of an MLP's wide layer, a few tokens are hundreds of times larger than the others.
    size = graph("Max", graph("ReduceMax", graph("Abs", tokens), [-1]), np.array(1e-12, "f4"))
    scaled = graph("DynamicQuantizeMatMul", graph("Div", tokens, size), *matrix, domain=MICROSOFT)
    return graph("Add", graph("Mul", scaled, size), bias)


def rounded(weights: Array) -> tuple[Array, Array]:
    """A matrix as int8, and a scale for each column.

    Without VNNI, x86 adds the products of two adjacent weights with bytes in 16 bits, and clips the
    sum. So no two of one sign may add up to more than 128, and then all processors agree.
    """
    pairs = np.abs(weights[:-1:2] + weights[1::2])
    largest = np.maximum(pairs.max(axis=0), np.abs(weights).max(axis=0))
    scales = np.where(largest > 0, largest / 127, 1).astype(np.float32)
    return np.rint(weights / scales).astype(np.int8), scales


def quantise(source: Path, target: Path) -> None:
    """Rewrite an exported graph as one beside it."""
    model = onnx.load(source, load_external_data=False)
    # Not the few rows of the colour map, which would lose more than they gain.
    matrices = {m.name: m for m in model.graph.initializer if len(m.dims) == 2 and m.dims[0] >= 16}
    nodes, graph = [*model.graph.node], Graph(model)
    model.graph.ClearField("node")
    for node in nodes:
        if node.op_type == "MatMul" and node.input[1] in matrices:
            weights = numpy_helper.to_array(copy.copy(matrices[node.input[1]]), str(source.parent))
            result = product(graph, node.input[0], weights, np.zeros(weights.shape[1], "f4"))
            node = onnx.helper.make_node("Identity", [result], node.output)
        model.graph.node.append(node)
    graph.save(target)
