"""A model's towers on ONNX Runtime, each loaded when it is first needed."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semblant import Array
from semblant_plugins.networks.weights import mapped

TOKENIZER = "tokenizer.json"
_CPU, _GPU = "CPUExecutionProvider", "CUDAExecutionProvider"


class _Tower:
    """A graph's inputs may include weights, which come from the maker's files in `weights`."""

    def __init__(self, graph: Path, weights: Path | None = None, *, on_gpu: bool = False) -> None:
        ort = _library()
        self._session = ort.InferenceSession(graph, _options(), [_GPU, _CPU] if on_gpu else [_CPU])
        self._inputs = {given.name for given in self._session.get_inputs()}
        device = "cuda" if _GPU in self._session.get_providers() else "cpu"
        self._weights = {
            name: ort.OrtValue.ortvalue_from_numpy(np.asarray(array, np.float32), device)
            for name, array in (mapped(weights) if weights else {}).items()
            if name in self._inputs
        }

    def _run(self, **given: Array) -> list[Array]:
        # One at a time: a batch is no faster on a CPU, and would share the int8 scales.
        inputs = {name: given[name][None] for name in given.keys() & self._inputs}
        return list(self._session.run(None, inputs | self._weights))


class ImageTower(_Tower):
    def look(self, squares: Array) -> tuple[Array, Array]:
        found = [self._run(squares=square) for square in squares]
        vectors, patches = map(np.concatenate, zip(*found, strict=True))
        return vectors, patches


class TextTower(_Tower):
    def __init__(self, graph: Path, weights: Path | None = None) -> None:
        from tokenizers import Tokenizer

        super().__init__(graph, weights)
        self._tokenizer = Tokenizer.from_file(str(graph.with_name(TOKENIZER)))

    def read(self, phrases: Sequence[str]) -> Array:
        encoded = map(self._tokenizer.encode, phrases)
        rows = (np.array([own.ids, own.attention_mask], np.int64) for own in encoded)
        return np.concatenate([self._run(input_ids=i, attention_mask=m)[0] for i, m in rows])


def write_tokenizer(
    tokenizer: Any, folder: Path, signs: str, length: int, pad: str, end: str
) -> None:
    """As a file that by itself strips the `signs`, cuts to `length`, and pads at that `end`."""
    from tokenizers import normalizers

    steps = [*(normalizers.Replace(sign, "") for sign in signs), tokenizer.normalizer]
    tokenizer.normalizer = normalizers.Sequence([*filter(None, steps)])
    tokenizer.enable_truncation(length)
    tokenizer.enable_padding(direction=end, pad_id=tokenizer.token_to_id(pad), length=length)
    tokenizer.save(str(folder / TOKENIZER), pretty=False)


def has_gpu() -> bool:
    """Whether ONNX Runtime's build for CUDA is installed."""
    return _GPU in _library().get_available_providers()


def optimise(source: Path, target: Path) -> None:
    """Fuse and fold the graph once, in the ways that suit any processor, so that a start need not."""
    ort = _library()
    options = _options()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", f"{target.stem}.weights"
    )
    ort.InferenceSession(source, options, [_CPU])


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
