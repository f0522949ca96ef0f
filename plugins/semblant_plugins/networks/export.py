"""A program that tries a model and writes it as ONNX: `python -m ... MODEL TARGET [SIDE]`.

It runs apart, so that PyTorch's memory, messages and seconds of imports stay out of the caller.
"""

import contextlib
import os
import string
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tokenizers
import torch
from tokenizers.normalizers import Replace, Sequence

from semblant import Array, SemblantError
from semblant_plugins.networks import cache, int8, runtime, trial
from semblant_plugins.networks.pytorch import Network
from semblant_plugins.networks.trial import PHRASES, UnfitError

_FAITHFUL = 0.9999
# The first in which attention is one operator.
_OPSET = 23


def export(folder: Path, side: int | None, target: Path) -> cache.Record:
    with _failing_to("cannot be loaded", f"check its files in {folder}, or use another model"):
        network = Network(folder, side)
    squares = trial.squares(network.side)
    remedy = "leave out `side`" if side else "use another model"
    with _failing_to(f"cannot take a picture of {network.side} pixels square", remedy):
        trial.check(network, lambda own: own.look(squares)[0], "picture")
    record = cache.Record(network.side)
    with _noting(record, "it runs on PyTorch, which is slower"), _failing_to("cannot be exported"):
        record.int8_cosines |= _export_image_tower(network, squares, target)
    if network.has_text_side:
        with _noting(record, "it cannot be searched by words"), _failing_to("cannot read words"):
            trial.check(network, lambda own: own.read(PHRASES), "phrase")
            record.reads_text = True
    if record.reads_text:
        slow = "a search by words loads PyTorch, which is slower"
        with _noting(record, slow), _failing_to("has a text tower that cannot be exported"):
            record.int8_cosines |= _export_text_tower(network, target)
    return record


def _export_image_tower(network: Network, squares: Array, target: Path) -> dict[str, float]:
    graphs = _write(network.image_tower, {"squares": torch.tensor(squares[:1])}, target, "image")
    exact, rough = (runtime.ImageTower(graph).look(squares) for graph in graphs)
    outputs = zip(("image", "patches"), network.look(squares), exact, rough, strict=True)
    return {name: _int8_cosine(*versions) for name, *versions in outputs}


def _export_text_tower(network: Network, target: Path) -> dict[str, float]:
    tokens = network.tokens(PHRASES[:1])
    _write_tokenizer(network, tokens["input_ids"].shape[1], target / runtime.TOKENIZER)
    graphs = _write(network.text_tower, tokens, target, "text")
    exact, rough = (runtime.TextTower(graph).read(PHRASES) for graph in graphs)
    return {"text": _int8_cosine(network.read(PHRASES), exact, rough)}


def _write(tower: Any, inputs: Mapping[str, Any], target: Path, name: str) -> tuple[Path, Path]:
    """The tower's graphs in float32 and in int8."""
    os.environ["TRANSFORMERS_DISABLE_TORCH_CHECK"] = "1"  # ONNX has no assertions.
    program = torch.onnx.export(
        tower, (*inputs.values(),), input_names=[*inputs], opset_version=_OPSET, verbose=False
    )
    plain = target / "plain.onnx"
    exact, rough = (target / cache.graph_name(name, p) for p in ("float32", "int8"))
    program.save(plain, external_data=True)
    runtime.optimise(plain, exact)
    int8.quantise(program.model)
    program.save(plain, external_data=True)
    runtime.optimise(plain, rough)
    return exact, rough


def _write_tokenizer(network: Network, length: int, path: Path) -> None:
    """As a file that cuts and pads by itself. SigLIP's class has none inside, but its folder has."""
    own = network.tokenizer
    tokenizer = getattr(own, "backend_tokenizer", None) or tokenizers.Tokenizer.from_file(
        str(network.folder / runtime.TOKENIZER)
    )
    # That class also strips more punctuation than the file says.
    if clean := getattr(own, "canonicalize_text", None):
        steps = [Replace(sign, "") for sign in string.punctuation if not clean(sign)]
        tokenizer.normalizer = Sequence([*steps, *filter(None, [tokenizer.normalizer])])
    tokenizer.enable_truncation(length)
    tokenizer.enable_padding(
        direction=own.padding_side, pad_id=own.pad_token_id, pad_token=own.pad_token, length=length
    )
    tokenizer.save(str(path), pretty=False)


def _int8_cosine(original: Array, exact: Array, rough: Array) -> float:
    if not trial.lowest_cosine(original, exact) >= _FAITHFUL:
        raise UnfitError("gives other vectors once it is exported")
    # Some models put all pictures in a narrow cone, where any error would look small.
    centre = original.reshape(-1, original.shape[-1]).mean(axis=0)
    return trial.lowest_cosine(original - centre, rough - centre)


@contextlib.contextmanager
def _failing_to(what: str, remedy: str = "") -> Iterator[None]:
    try:
        yield
    except (UnfitError, SemblantError, MemoryError):
        raise
    except Exception as error:  # A model's code may raise anything.
        if isinstance(error, OSError) and error.errno:  # The disk's fault, and not the model's.
            raise
        root: BaseException = error
        while root.__cause__:  # transformers and the exporter wrap it in words that say nothing.
            root = root.__cause__
        cause = str(root).strip().partition("\n")[0][:200]
        raise UnfitError(f"{what} ({type(root).__name__}: {cause})", remedy) from error


@contextlib.contextmanager
def _noting(record: cache.Record, consequence: str) -> Iterator[None]:
    try:
        yield
    except UnfitError as error:
        record.caveats.append(f"{error}, so {consequence}")


def main(folder: str, target: str, side: str | None = None) -> None:
    try:
        record = export(Path(folder), int(side) if side else None, Path(target))
    except UnfitError as error:
        Path(target, cache.REFUSAL).write_text(f"{error}; {error.remedy}", "utf-8")
    except SemblantError as error:
        Path(target, cache.REFUSAL).write_text(f"cannot be loaded, as {error}", "utf-8")
    else:
        for path in Path(target).glob("plain.*"):
            path.unlink()
        record.save(Path(target), Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
