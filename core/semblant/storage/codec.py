"""Named arrays as one value: a JSON header, then little-endian columns that are read in place."""

import json
from collections.abc import Container
from typing import Any

import numpy as np

from semblant.arrays import Array, Arrays, Sparse
from semblant.errors import StoreError

_ALIGNMENT = 16
_SPARSE_PARTS = ("starts", "cells", "values")


def pack(columns: Arrays) -> bytes:
    """Numeric arrays, `Sparse` rows, and text as arrays of objects."""
    body = bytearray()

    def place(array: Array) -> dict[str, Any]:
        if array.dtype == object:
            kind, data = "text", json.dumps(array.tolist(), separators=(",", ":")).encode()
        else:
            array = array.astype(array.dtype.newbyteorder("<"), copy=False)
            kind, data = array.dtype.str, array.tobytes()
        entry = {"type": kind, "shape": array.shape, "offset": len(body), "size": len(data)}
        body.extend(data + bytes(-len(data) % _ALIGNMENT))
        return entry

    entries = {
        name: {"width": array.width} | {part: place(getattr(array, part)) for part in _SPARSE_PARTS}
        if isinstance(array, Sparse)
        else place(np.asarray(array))
        for name, array in columns.items()
    }
    header = json.dumps(entries, separators=(",", ":")).encode()
    header += b" " * (-(4 + len(header)) % _ALIGNMENT)
    return len(header).to_bytes(4, "little") + header + body


def unpack(value: bytes | memoryview | None, names: Container[str] | None = None) -> Arrays:
    """The arrays in `value`, or those in `names`. They are read-only and share its memory."""
    data = memoryview(value or b"")
    end = 4 + int.from_bytes(data[:4], "little")

    def read(entry: dict[str, Any]) -> Array:
        raw = data[end + entry["offset"] :][: entry["size"]]
        if entry["type"] == "text":
            return np.array(json.loads(bytes(raw)), dtype=object).reshape(entry["shape"])
        # frombuffer cannot make objects, so a stranger's store cannot make us unpickle anything.
        return np.frombuffer(raw, entry["type"]).reshape(entry["shape"])

    try:
        return {
            name: Sparse(
                **{part: read(entry[part]) for part in _SPARSE_PARTS}, width=entry["width"]
            )
            if "width" in entry
            else read(entry)
            for name, entry in json.loads(bytes(data[4:end])).items()
            if names is None or name in names
        }
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise StoreError(
            f"the store holds a damaged value ({error}); run `semblant check` to see what to do"
        ) from error
