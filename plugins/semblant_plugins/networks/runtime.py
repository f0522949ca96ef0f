"""A model's towers on ONNX Runtime, each loaded when it is first needed."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semblant import Array

TOKENIZER = "tokenizer.json"


class ImageTower:
    def __init__(self, graph: Path) -> None:
        self._session = _session(graph)

    def look(self, squares: Array) -> tuple[Array, Array]:
        # One at a time: a batch is no faster on a CPU, and would share the int8 scales.
        found = [self._session.run(None, {"squares": square[None]}) for square in squares]
        vectors, patches = map(np.concatenate, zip(*found, strict=True))
        return vectors, patches


class TextTower:
    def __init__(self, graph: Path) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(graph.with_name(TOKENIZER)))
        self._session = _session(graph)

    def read(self, phrases: Sequence[str]) -> Array:
        return np.concatenate([self._read(phrase) for phrase in phrases])

    def _read(self, phrase: str) -> Array:
        encoded = self._tokenizer.encode(phrase)
        given = {"input_ids": encoded.ids, "attention_mask": encoded.attention_mask}
        inputs = {i.name: np.array([given[i.name]], np.int64) for i in self._session.get_inputs()}
        vectors: Array = self._session.run(None, inputs)[0]
        return vectors


def optimise(source: Path, target: Path) -> None:
    """Fuse and fold the graph once, in the ways that suit any processor, so that a start need not."""
    ort = _library()
    options = _options()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    # Weights in a file of their own are mapped into memory, and may pass protobuf's 2 GB.
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", f"{target.stem}.weights"
    )
    ort.InferenceSession(source, options, providers=["CPUExecutionProvider"])


def _session(graph: Path) -> Any:
    return _library().InferenceSession(graph, _options(), providers=["CPUExecutionProvider"])


def _options() -> Any:
    import loky

    options = _library().SessionOptions()
    options.log_severity_level = 4  # It would print what it raises.
    # Worker processes are given one thread each in this way, which ONNX Runtime does not heed.
    threads = os.environ.get("OMP_NUM_THREADS", "")
    # Left to itself it would pin a thread to each of the host's cores, whichever are ours.
    options.intra_op_num_threads = (int(threads) if threads.isdecimal() else 0) or loky.cpu_count(
        only_physical_cores=True
    )
    # Or one model's idle threads would keep the cores from the next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


def _library() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Its builds report to Microsoft otherwise.
    import onnxruntime

    return onnxruntime
