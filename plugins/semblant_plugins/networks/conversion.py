"""Exporting a model of any other architecture, by tracing its code in PyTorch."""

import contextlib
import os
import string
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer

from semblant import Array
from semblant_plugins.networks import cache, graph, int8, runtime, trial
from semblant_plugins.networks.pytorch import Network
from semblant_plugins.networks.trial import PHRASES, UnfitError, failing_to

# Rounding moves a vector by less than this, and chance or another picture by more.
_SAME = 1e-4


def convert(network: Network, remedy: str, target: Path) -> cache.Record:
    """`remedy` is for a network that cannot take a picture of its side."""
    squares, record = trial.squares(network.side), cache.Record(network.side)
    with failing_to(f"cannot take a picture of {network.side} pixels square", remedy):
        _check(network, lambda own: own.look(squares)[0], "picture")
    with _noting(record, "it runs on PyTorch, which is slower"), failing_to("cannot be exported"):
        _write(network.image_tower, {"squares": torch.tensor(squares[:1])}, target, "image")
        originals = network.look(squares)
        record.int8_cosines |= trial.of_image_tower(target, network.side, originals=originals)
    if network.has_text_side:
        with _noting(record, "it cannot be searched by words"), failing_to("cannot read words"):
            _check(network, lambda own: own.read(PHRASES), "phrase")
            record.reads_text = True
    if record.reads_text:
        slow = "a search by words loads PyTorch, which is slower"
        with _noting(record, slow), failing_to("has a text tower that cannot be exported"):
            tokens = network.tokens(PHRASES[:1])
            _write_tokenizer(network, tokens["input_ids"].shape[1], target)
            _write(network.text_tower, tokens, target, "text")
            record.int8_cosines |= trial.of_text_tower(target, original=network.read(PHRASES))
    return record


def _check(network: Network, embed: Callable[[Network], Array], noun: str) -> None:
    """Raise UnfitError unless `embed` gives vectors that depend on its inputs, and on nothing else."""
    vectors = embed(network)
    if vectors.ndim != 2 or not np.isfinite(vectors).all():
        raise UnfitError(f"gives no finite vector for a {noun}")
    if not _is_same(vectors, embed(network)):
        raise UnfitError(f"gives one {noun} another vector each time, as if it masked it at random")
    # Many checkpoints lack weights that are never used here, such as a pooler's.
    missing = network.missing_weights
    if missing and not _is_same(vectors, embed(Network(network.folder, network.side))):
        raise UnfitError(
            f"lacks {len(missing)} of its weights, such as {missing[-1]}, "
            f"so a {noun}'s vector would be random"
        )
    if _is_same(vectors[0], vectors[1]):
        raise UnfitError(f"gives every {noun} the same vector")


def _is_same(first: Array, second: Array) -> bool:
    return bool(np.linalg.norm(first - second) <= _SAME * np.linalg.norm(first))


def _write(tower: Any, inputs: Mapping[str, Any], target: Path, name: str) -> None:
    os.environ["TRANSFORMERS_DISABLE_TORCH_CHECK"] = "1"  # ONNX has no assertions.
    program = torch.onnx.export(
        tower, (*inputs.values(),), input_names=[*inputs], opset_version=graph.OPSET, verbose=False
    )
    plain = cache.graphs(target, f"plain-{name}")
    program.save(plain["float32"], external_data=True)
    int8.quantise(plain["float32"], plain["int8"])
    for precision, path in cache.graphs(target, name).items():
        runtime.optimise(plain[precision], path)


def _write_tokenizer(network: Network, length: int, target: Path) -> None:
    """SigLIP's class has no tokenizer inside, and strips more punctuation than its folder's does."""
    own = network.tokenizer
    tokenizer = getattr(own, "backend_tokenizer", None) or Tokenizer.from_file(
        str(network.folder / runtime.TOKENIZER)
    )
    signs = string.punctuation if hasattr(own, "canonicalize_text") else ""
    runtime.write_tokenizer(tokenizer, target, signs, length, own.pad_token, own.padding_side)


@contextlib.contextmanager
def _noting(record: cache.Record, consequence: str) -> Iterator[None]:
    try:
        yield
    except UnfitError as error:
        record.caveats.append(f"{error}, so {consequence}")
