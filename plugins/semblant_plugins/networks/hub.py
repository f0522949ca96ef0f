"""Where a model's files are. Only `fetch` uses the network."""

import contextlib
import hashlib
import importlib.util
import json
import re
from pathlib import Path

from semblant import PluginError, SpecError

# Weights in no other format: PyTorch's own is a pickle, which runs code.
_FILES = ["*.json", "*.safetensors", "*.model", "*.txt"]
_COMMIT = re.compile(r"[0-9a-f]{40}")
_HASHED_BYTES = 1 << 20


def fetch(model: str, revision: str | None) -> str:
    """Download those of a model's files that are not at hand, and give its revision."""
    if Path(model).is_dir():
        found = folder(model, revision)
    else:
        from huggingface_hub import snapshot_download, utils

        # Of a model that was begun, the same commit is completed. A whole one needs no network.
        begun = _cached(model, revision)
        try:
            with utils.disable_progress_bars():
                commit = begun.name if begun else revision
                found = Path(snapshot_download(model, revision=commit, allow_patterns=_FILES))
        except Exception as error:  # The hub's client, its HTTP library and the disk have theirs.
            raise SpecError(
                f"cannot fetch the model {model} ({str(error).partition(chr(10))[0]}); "
                "check its name and the network, or give the path of its folder"
            ) from error
    if not any(found.glob("*.safetensors")):
        raise SpecError(f"{model} has no weights as safetensors; convert them, or use another")
    return _fingerprint(found) if Path(model).is_dir() else found.name


def folder(model: str, revision: str | None) -> Path:
    """The files of exactly that revision."""
    if Path(model).is_dir():
        if revision not in (None, _fingerprint(Path(model))):
            raise PluginError(
                f"the model in {model} is not the one that this view was made with; "
                "put that back, or remove the view and add it again"
            )
        return Path(model)
    if found := _cached(model, revision):
        from huggingface_hub import errors, snapshot_download

        with contextlib.suppress(errors.IncompleteSnapshotError):
            snapshot_download(
                model, revision=found.name, allow_patterns=_FILES, local_files_only=True
            )
            return found
    raise PluginError(
        f"the model {model} is not on this machine, or not all of it; to download it, name its "
        "view to `semblant index --view`, or give --neural"
    )


def identity(model: str, revision: str | None) -> object:
    """What tells these files from all others. Given a commit, it needs none of the hub's slow imports."""
    if Path(model).is_dir():
        files = (path for pattern in _FILES for path in folder(model, revision).glob(pattern))
        return sorted((str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in files)
    return model, revision if _COMMIT.fullmatch(revision or "") else folder(model, revision).name


def has_text_side(model: str, revision: str | None) -> bool:
    return "text_config" in json.loads((folder(model, revision) / "config.json").read_bytes())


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
