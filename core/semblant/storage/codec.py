"""Named arrays as one value: a JSON header, then little-endian columns that are read in place."""

import functools
import json
import re
import zlib
from collections.abc import Callable, Container
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from semblant.utils.arrays import Array, Arrays, Ragged, Sparse, union
from semblant.utils.errors import InputError, StoreError

_ALIGNMENT = 16
_FEW_ROWS = 64
_FEW_VALUES = 4096
# Numbers, and bytes of a fixed length. No type that holds a pointer can be named.
_TYPE = re.compile(r"[<|][biufV][0-9]+")
_MALFORMED = ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError
_MISFIT = "the starts, cells and width of a sparse array do not fit together"


def pack(columns: Arrays, *, compact: bool = False) -> bytes:
    """Numeric arrays, `Sparse` rows, `Ragged` arrays, and text as arrays of objects.

    With `compact`, sparse and ragged values may take less space, and are then read as copies.
    """
    body: list[bytes] = []

    def place(array: Array) -> dict[str, Any]:
        if array.dtype == object:
            kind, data = "text", json.dumps(array.tolist(), separators=(",\n", ":")).encode()
        else:
            array = array.astype(array.dtype.newbyteorder("<"), copy=False)
            kind, data = array.dtype.str, array.tobytes()
        offset = sum(map(len, body))
        entry = {"type": kind, "shape": array.shape, "offset": offset, "size": len(data)}
        body.extend((data, bytes(-len(data) % _ALIGNMENT)))
        return entry | {"crc": zlib.crc32(data)}

    def place_any(array: Any) -> dict[str, Any]:
        if not isinstance(array, Sparse | Ragged):
            return place(np.asarray(array))
        cells = {"cells": array.cells} if isinstance(array, Sparse) else {}
        values = _dictionary_encoded(array.values) if compact else {"values": array.values}
        parts = {name: place(x) for name, x in {"starts": array.starts, **cells, **values}.items()}
        return {"width": int(array.width)} | parts if isinstance(array, Sparse) else parts

    entries = {name: place_any(array) for name, array in columns.items()}
    header = json.dumps(entries, separators=(",", ":")).encode()
    header += b" " * (-(4 + len(header)) % _ALIGNMENT)
    return b"".join([len(header).to_bytes(4, "little"), header, *body])


def unpack(
    value: bytes | memoryview | None,
    names: Container[str] | None = None,
    *,
    verify: bool = False,
    choose: tuple[str, Callable[[Array], Array]] | None = None,
) -> Arrays:
    """The arrays in `value`, or those in `names`. They are read-only and share its memory.

    `verify` compares each with its checksum, which a search has no time for. `choose` is a column
    and a function from it to some rows: then only those are read, and they are copies.
    """
    data = memoryview(value or b"")
    end = 4 + int.from_bytes(data[:4], "little")

    def read(entry: dict[str, Any], rows: Array | None = None) -> Array:
        start = end + entry["offset"]
        raw = data[start : start + entry["size"]]
        if verify and zlib.crc32(raw) != entry["crc"]:
            raise ValueError("its checksum is wrong")
        if entry["type"] == "text" and rows is not None and len(rows) <= _FEW_ROWS:
            return _lines(raw, rows)
        if entry["type"] == "text":
            array = np.array(json.loads(bytes(raw)), dtype=object).reshape(entry["shape"])
        else:
            array = np.frombuffer(raw, _number_type(entry["type"])).reshape(entry["shape"])
        return array if rows is None else array.take(rows, axis=0)

    def read_any(entry: dict[str, Any], rows: Array | None) -> Array | Sparse | Ragged:
        if "starts" not in entry:
            return read(entry, rows)
        starts, values = read(entry["starts"]), read(entry["values"])
        if "width" in entry:
            sparse = Sparse(starts, read(entry["cells"]), values, entry["width"])
            found: Sparse | Ragged = _checked(sparse if rows is None else _ordered(sparse)[rows])
        else:
            ragged = _checked_ragged(Ragged(starts, values))
            found = ragged if rows is None else ragged[rows]
        if "dictionary" in entry:
            return replace(found, values=read(entry["dictionary"]).ravel()[found.values])
        return found

    try:
        entries = _header(bytes(data[4:end]))
        rows = choose[1](read(entries[choose[0]])) if choose else None
        return {
            name: read_any(entry, rows)
            for name, entry in entries.items()
            if names is None or name in names
        }
    except _MALFORMED as error:
        raise damaged(error) from error


def to_json(value: Any, what: str = "the value") -> str:
    try:
        return json.dumps(value, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{what} is not JSON ({error}); give lists, dictionaries, text and numbers"
        ) from error


def from_json(value: bytes | memoryview | str | None) -> Any:
    try:
        return json.loads(value if isinstance(value, str) else bytes(value or b""))
    except _MALFORMED as error:
        raise damaged(error) from error


def damaged(cause: object) -> StoreError:
    return StoreError(
        f"the store holds a damaged value ({cause}); run `semblant check` to see what to do"
    )


def check_storable(columns: Arrays) -> None:
    """Raise ValueError unless numeric `columns` would be read back as they are."""
    for name, array in columns.items():
        if not isinstance(name, str):
            raise ValueError(f"it returned an array called {name!r}, which is not a string")
        if isinstance(array, Sparse) and _checked(array).floor is not None:
            raise ValueError(f"it returned {name} with a floor, which is not stored")
        if isinstance(array, Ragged):
            _checked_ragged(array)


def _dictionary_encoded(values: Array) -> dict[str, Array]:
    """As indexes into the distinct values, where that is much smaller. No bit is lost."""
    if values.size < _FEW_VALUES or values.itemsize not in (2, 4):
        return {"values": values}
    bits = values.view(f"u{values.itemsize}")
    distinct = union(bits.ravel())
    index = np.min_scalar_type(len(distinct) - 1)
    if index.itemsize * values.size + distinct.nbytes > 0.8 * values.nbytes:
        return {"values": values}
    indexes = distinct.searchsorted(bits).astype(index)
    return {"values": indexes, "dictionary": distinct.view(values.dtype)}


@functools.lru_cache(maxsize=2048)
def _header(text: bytes) -> Any:
    return json.loads(text)


@functools.lru_cache
def _number_type(name: str) -> np.dtype[Any]:
    if not _TYPE.fullmatch(name):
        raise ValueError(f"{name!r} is no type of number")
    return np.dtype(name)


def _lines(listed: memoryview, rows: Array) -> Array:
    """Some strings of a JSON list that has one on each line, without reading the rest."""
    breaks = (np.frombuffer(listed, np.uint8) == ord("\n")).nonzero()[0].data
    lines = [
        listed[breaks[n - 1] + 1 if n else 1 : breaks[n] - 1 if n < len(breaks) else -1]
        for n in rows.tolist()
    ]
    return np.array(json.loads(f"[{b','.join(lines).decode()}]"), dtype=object).reshape(len(rows))


def _divide(starts: Array, count: int) -> bool:
    """Whether `starts` divide `count` entries into consecutive runs."""
    return bool(
        starts.dtype.kind in "iu"
        and starts.ndim == 1
        and len(starts) > 0
        and starts[0] == 0
        and starts[-1] == count
        and (starts[:-1] <= starts[1:]).all()
    )


def _checked_ragged(ragged: Ragged) -> Ragged:
    if not (ragged.values.ndim and _divide(ragged.starts, len(ragged.values))):
        raise ValueError("the starts and values of a ragged array do not fit together")
    return ragged


def _ordered(rows: Sparse) -> Sparse:
    cells = rows.cells
    if not (
        isinstance(rows.width, Integral)
        and cells.dtype.kind in "iu"
        and cells.ndim == rows.values.ndim == 1
        and len(cells) == len(rows.values)
        and _divide(rows.starts, len(cells))
    ):
        raise ValueError(_MISFIT)
    return rows


def _checked(rows: Sparse) -> Sparse:
    """Compiled code, such as SciPy's, trusts sparse indices: a wrong one reaches outside its array."""
    cells = _ordered(rows).cells
    if len(cells) and not 0 <= cells.min() <= cells.max() < rows.width:
        raise ValueError(_MISFIT)
    return rows
