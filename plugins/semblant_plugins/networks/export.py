"""A program that tries a model and writes it as ONNX: `python -m ... MODEL TARGET [SIDE]`.

It runs apart, so that its memory, and PyTorch's messages and imports, stay out of the caller.
"""

import json
import string
import sys
from pathlib import Path

from tokenizers import Tokenizer

from semblant import SemblantError, require_extra
from semblant_plugins.networks import architectures, cache, hub, runtime, trial, weights
from semblant_plugins.networks.trial import UnfitError, failing_to


def export(folder: Path, side: int | None, target: Path) -> cache.Record:
    with failing_to("cannot be loaded", f"check its files in {folder}, or use another model"):
        if architectures.is_known(folder):
            return _build(folder, side or architectures.trained_side(folder), target)
        require_extra("timm" if "pretrained_cfg" in hub.settings(folder) else "transformers")
        from semblant_plugins.networks import conversion, pytorch

        network = pytorch.Network(folder, side)
    return conversion.convert(network, "leave out `side`" if side else "use another model", target)


def _build(folder: Path, side: int, target: Path) -> cache.Record:
    record = cache.Record(side, weights=str(folder.resolve()))
    for precision, path in cache.graphs(target, "image").items():
        architectures.image_tower(folder, side, precision).save(path)
    record.int8_cosines |= trial.of_image_tower(target, side, folder)
    if "text_config" in hub.settings(folder) and "text_model.head.weight" in weights.mapped(folder):
        _write_tokenizer(folder, target)
        for precision, path in cache.graphs(target, "text").items():
            architectures.text_tower(folder, precision).save(path)
        record.int8_cosines |= trial.of_text_tower(target, folder)
        record.reads_text = True
    return record


def _write_tokenizer(folder: Path, target: Path) -> None:
    own = json.loads((folder / "tokenizer_config.json").read_bytes())
    # This class strips more punctuation than its file says.
    signs = string.punctuation if own.get("tokenizer_class") == "SiglipTokenizer" else ""
    tokenizer = Tokenizer.from_file(str(folder / runtime.TOKENIZER))
    length, end = architectures.text_length(folder), own.get("padding_side", "right")
    runtime.write_tokenizer(tokenizer, target, signs, length, own["pad_token"], end)


def main(folder: str, target: str, side: str | None = None) -> None:
    try:
        record = export(Path(folder), int(side) if side else None, Path(target))
    except UnfitError as error:
        Path(target, cache.REFUSAL).write_text(f"{error}; {error.remedy}", "utf-8")
    except SemblantError as error:
        Path(target, cache.REFUSAL).write_text(f"cannot be loaded, as {error}", "utf-8")
    else:
        for path in Path(target).glob("plain*"):
            path.unlink()
        record.save(Path(target), Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
