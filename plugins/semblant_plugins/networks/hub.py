"""Where a model's files are. Only `fetch` uses the network."""

import contextlib
import fnmatch
import hashlib
import importlib.util
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from semblant import PluginError, SpecError

_SETTINGS = ["*.json", "*.model", "*.txt"]
# Weights in no other format: PyTorch's own is a pickle, which runs code.
_FILES = [*_SETTINGS, "*.safetensors"]
_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_TOKENIZERS = ("tokenizer_config.json", "special_tokens_map.json", "tokenizer.json", "spiece.model")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_HASHED_BYTES = 1 << 20


def fetch(model: str, revision: str | None) -> str:
    """Download those of a model's files that are not at hand, and give its revision."""
    is_local = Path(model).is_dir()
    found = folder(model, revision) if is_local else _download(model, revision)
    if not any(found.glob("*.safetensors")):
        raise SpecError(f"{model} has no weights as safetensors; convert them, or use another")
    return _fingerprint(found) if is_local else found.name


def folder(model: str, revision: str | None) -> Path:
    """The files of exactly that revision."""
    if Path(model).is_dir():
        if revision not in (None, _fingerprint(Path(model))):
            raise PluginError(
                f"the model in {model} is not the one that this view was made with; "
                "put that back, or remove the view and add it again"
            )
        return Path(model)
    if (found := _cached(model, revision)) and _is_whole(model, found):
        return found
    raise PluginError(
        f"the model {model} is not on this machine, or not all of it; to download it, name its "
        "view to `semblant index --view`, or give --neural"
    )


def identity(model: str, revision: str | None) -> object:
    """What tells these files from all others. Given a commit, it needs none of the hub's slow imports."""
    if Path(model).is_dir():
        own = folder(model, revision).resolve()
        statuses = ((own / name).stat() for name in files(own))
        return str(own), [(status.st_size, status.st_mtime_ns) for status in statuses]
    return model, revision if _COMMIT.fullmatch(revision or "") else folder(model, revision).name


def files(folder: Path) -> list[str]:
    return sorted(path.name for pattern in _FILES for path in folder.glob(pattern))


def has_text_side(model: str, revision: str | None) -> bool:
    return "text_config" in settings(folder(model, revision))


def settings(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / "config.json").read_bytes()))


def _download(model: str, revision: str | None) -> Path:
    """Of a model that was begun, the same commit is completed. A whole one needs no network."""
    from huggingface_hub import errors, hf_hub_download, snapshot_download, utils

    try:
        with utils.disable_progress_bars():
            # A file names the commit, as in transformers: a mirror's branch may be ahead of its files.
            found = _cached(model, revision) or (
                Path(hf_hub_download(model, "config.json", revision=revision)).parent
            )
            snapshot_download(
                model, revision=found.name, allow_patterns=_SETTINGS, ignore_patterns="*/*"
            )
            _ask_by_name(model, found)
    except errors.GatedRepoError as error:
        raise SpecError(
            f"the model {model} is gated; accept its terms on its page at the hub, "
            "and log in with `hf auth login`"
        ) from error
    except Exception as error:  # The hub's client, its HTTP library and the disk have theirs.
        raise SpecError(
            f"cannot fetch the model {model} ({str(error).partition(chr(10))[0]}); "
            "check its name and the network, or give the path of its folder"
        ) from error
    if not _is_whole(model, found):
        raise SpecError(
            f"only part of the model {model} is on this machine, and the rest cannot be fetched; "
            "check the network, or give the path of its folder"
        )
    return found


def _ask_by_name(model: str, snapshot: Path) -> None:
    """Weights, of which a model may hold several copies; and all that a mirror does not list."""
    from huggingface_hub import errors, hf_hub_download

    def ask(names: Iterable[str]) -> None:
        for name in (name for name in names if not (snapshot / name).exists()):
            with contextlib.suppress(errors.EntryNotFoundError):
                hf_hub_download(model, name, revision=snapshot.name)

    ask(_needed(model, snapshot))
    if "text_config" in settings(snapshot) and not _listed(model, snapshot):
        ask(_TOKENIZERS)


def _is_whole(model: str, snapshot: Path) -> bool:
    return all((snapshot / name).exists() for name in _needed(model, snapshot))


def _needed(model: str, snapshot: Path) -> list[str]:
    essentials = _essentials(snapshot)
    return [
        name
        for name in _listed(model, snapshot) or sorted(essentials)
        if name in essentials or any(fnmatch.fnmatch(name, pattern) for pattern in _SETTINGS)
    ]


def _listed(model: str, snapshot: Path) -> list[str]:
    """The files that the hub has, if it ever said. transformers downloads some without asking."""
    from huggingface_hub import errors, get_cached_repo_tree

    try:
        names = [file.path for file in get_cached_repo_tree(model, revision=snapshot.name)]
    except errors.CachedRepoTreeNotFoundError:
        return []
    return [name for name in names if "/" not in name]


def _essentials(snapshot: Path) -> set[str]:
    names = {_WEIGHTS}
    if (index := snapshot / _INDEX).exists() and not (snapshot / _WEIGHTS).exists():
        names = set(json.loads(index.read_bytes())["weight_map"].values())
    if "pretrained_cfg" in settings(snapshot) or (snapshot / "processor_config.json").exists():
        return names
    return {*names, "preprocessor_config.json"}


def _cached(model: str, revision: str | None) -> Path | None:
    if importlib.util.find_spec("huggingface_hub") is None:
        return None
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(model, "config.json", revision=revision)
    except ValueError:  # No name of the hub's form: the path of a folder that is not there.
        return None
    return Path(config).parent if isinstance(config, str) else None


def _fingerprint(folder: Path) -> str:
    """What stands for a folder's revision: a digest of the first and last megabyte of its weights."""
    digest = hashlib.sha256()
    for path in sorted(folder.glob("*.safetensors")):
        with path.open("rb") as file:
            digest.update(file.read(_HASHED_BYTES))
            file.seek(max(0, path.stat().st_size - _HASHED_BYTES))
            digest.update(file.read())
    return digest.hexdigest()[:40]
