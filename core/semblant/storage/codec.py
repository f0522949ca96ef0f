"""Named arrays as one value: a JSON header, then little-endian columns that are read in place."""

import json
import re
import zlib
from collections.abc import Container
from numbers import Integral
from typing import Any

import numpy as np

from semblant.arrays import Array, Arrays, Sparse
from semblant.errors import StoreError

_ALIGNMENT = 16
_SPARSE_PARTS = ("starts", "cells", "values")
# Numbers, and bytes of a fixed length. No type that holds a pointer can be named.
_TYPE = re.compile(r"[<|][biufV][0-9]+")


def pack(columns: Arrays) -> bytes:
    """Numeric arrays, `Sparse` rows, and text as arrays of objects."""
    body: list[bytes] = []

    def place(array: Array) -> dict[str, Any]:
        if array.dtype == object:
            kind, data = "text", json.dumps(array.tolist(), separators=(",", ":")).encode()
        else:
            array = array.astype(array.dtype.newbyteorder("<"), copy=False)
            kind, data = array.dtype.str, array.tobytes()
        offset = sum(map(len, body))
        entry = {"type": kind, "shape": array.shape, "offset": offset, "size": len(data)}
        body.extend((data, bytes(-len(data) % _ALIGNMENT)))
        return entry | {"crc": zlib.crc32(data)}

    entries = {
        name: {"width": int(array.width)}
        | {part: place(getattr(array, part)) for part in _SPARSE_PARTS}
        if isinstance(array, Sparse)
        else place(np.asarray(array))
        for name, array in columns.items()
    }
    header = json.dumps(entries, separators=(",", ":")).encode()
    header += b" " * (-(4 + len(header)) % _ALIGNMENT)
    return b"".join([len(header).to_bytes(4, "little"), header, *body])


def unpack(
    value: bytes | memoryview | None, names: Container[str] | None = None, *, verify: bool = False
) -> Arrays:
    """The arrays in `value`, or those in `names`. They are read-only and share its memory.

    `verify` compares each with its checksum, which a search has no time for.
    """
    data = memoryview(value or b"")
    end = 4 + int.from_bytes(data[:4], "little")

    def read(entry: dict[str, Any]) -> Array:
        raw = data[end + entry["offset"] :][: entry["size"]]
        if verify and zlib.crc32(raw) != entry["crc"]:
            raise ValueError("its checksum is wrong")
        if entry["type"] == "text":
            return np.array(json.loads(bytes(raw)), dtype=object).reshape(entry["shape"])
        if not _TYPE.fullmatch(entry["type"]):
            raise ValueError(f"{entry['type']!r} is no type of number")
        return np.frombuffer(raw, entry["type"]).reshape(entry["shape"])

    def read_sparse(entry: dict[str, Any]) -> Sparse:
        parts = {part: read(entry[part]) for part in _SPARSE_PARTS}
        return _checked(Sparse(**parts, width=entry["width"]))

    try:
        return {
            name: read_sparse(entry) if "width" in entry else read(entry)
            for name, entry in json.loads(bytes(data[4:end])).items()
            if names is None or name in names
        }
    except (
        ValueError,
        TypeError,
        KeyError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        raise StoreError(
            f"the store holds a damaged value ({error}); run `semblant check` to see what to do"
        ) from error


def check_storable(columns: Arrays) -> None:
    """Raise ValueError unless numeric `columns` would be read back as they are."""
    for name, array in columns.items():
        if not isinstance(name, str):
            raise ValueError(f"it returned an array called {name!r}, which is not a string")
        if isinstance(array, Sparse) and _checked(array).floor is not None:
            raise ValueError(f"it returned {name} with a floor, which is not stored")


def _checked(rows: Sparse) -> Sparse:
    """Compiled code, such as SciPy's, trusts sparse indices: a wrong one reaches outside its array."""
    starts, cells = rows.starts, rows.cells
    if not (
        isinstance(rows.width, Integral)
        and {starts.dtype.kind, cells.dtype.kind} <= {"i", "u"}
        and starts.ndim == cells.ndim == rows.values.ndim == 1
        and len(starts) > 0
        and starts[0] == 0
        and starts[-1] == len(cells) == len(rows.values)
        and (starts[:-1] <= starts[1:]).all()
        and (not len(cells) or 0 <= cells.min() <= cells.max() < rows.width)
    ):
        raise ValueError("the starts, cells and width of a sparse array do not fit together")
    return rows
