"""A model's weights, where its maker's files have them."""

import json
from pathlib import Path

import numpy as np

from semblant import Array

_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "bfloat16"}


def mapped(folder: Path) -> dict[str, Array]:
    """By name. The library `safetensors` would copy them, where a map is shared by all processes."""
    import ml_dtypes  # noqa: F401  It gives NumPy bfloat16.

    found, whole = {}, folder / "model.safetensors"
    for path in [whole] if whole.exists() else folder.glob("model-*.safetensors"):
        data = np.asarray(np.memmap(path, mode="r"))
        start = 8 + int.from_bytes(data[:8].tobytes(), "little")
        for name, entry in json.loads(data[8:start].tobytes()).items():
            if kind := _TYPES.get(entry.get("dtype")):
                own = data[start:][slice(*entry["data_offsets"])]
                found[name] = own.view(kind).reshape(entry["shape"])
    return found
