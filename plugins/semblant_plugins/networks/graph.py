"""Writing an ONNX graph, one operator at a time."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from semblant import Array

# The first in which attention is one operator.
OPSET = 23
MICROSOFT = "com.microsoft"


class Graph:
    """A value is its name. `model` is one to add to."""

    def __init__(self, model: Any = None) -> None:
        self._model = model or helper.make_model_gen_version(
            onnx.GraphProto(name="tower"), opset_imports=[helper.make_opsetid("", OPSET)]
        )
        self._model.opset_import.append(helper.make_opsetid(MICROSOFT, 1))
        self._graph = self._model.graph

    def input(self, name: str, kind: str, shape: tuple[int, ...]) -> str:
        code = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self._graph.input.append(helper.make_tensor_value_info(name, code, shape))
        return name

    def output(self, value: str) -> None:
        self._graph.output.append(helper.make_empty_tensor_value_info(value))

    def __call__(self, operator: str, *inputs: str | Array | list[int], **attributes: Any) -> str:
        """The operator's result. An input that is no name becomes a constant."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        result = f"{operator}:{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def save(self, path: Path) -> None:
        # Weights in a file of their own are mapped into memory, and may pass protobuf's 2 GB.
        weights = path.with_suffix(".weights")
        onnx.save(self._model, path, save_as_external_data=True, location=weights.name)
        if weights.exists():  # onnx lets only its owner read it.
            shutil.copymode(path, weights)

    def _constant(self, given: Array | list[int]) -> str:
        name = f"constant:{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(given), name))
        return name
