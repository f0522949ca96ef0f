"""The variables in a file of MATLAB's or NumPy's."""

import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from semblant.utils.arrays import Array
from semblant.utils.errors import TableError
from semblant_tables import read_bytes

SUFFIXES: tuple[str, ...] = (".mat", ".npy", ".npz")


@dataclass
class Contents:
    numbers: dict[str, list[tuple[str | None, Array]]] = field(default_factory=dict)
    """By variable, its arrays, each with the name that its struct gives it."""
    texts: dict[str, list[str]] = field(default_factory=dict)
    """By variable, the lists of names."""


def contents_of(path: Path) -> Contents:
    found = Contents()
    for variable, value in _variables(path).items():
        for name, label, array in _arrays(variable, None, value):
            if array.dtype.kind in "biuf":
                found.numbers.setdefault(name, []).append((label, array.astype(float)))
            elif array.ndim == 1 and array.dtype.kind in "SU":
                found.texts[name] = [text.strip() for text in array.astype(str).tolist()]
    return found


def _variables(path: Path) -> dict[str, Any]:
    data, is_matlab = io.BytesIO(read_bytes(path)), path.suffix.lower() == ".mat"
    try:
        with warnings.catch_warnings(action="error"):  # Of a variable that cannot be read.
            if is_matlab:
                variables = scipy.io.loadmat(data, simplify_cells=True)  # type: ignore[arg-type]
                return {name: v for name, v in variables.items() if not name.startswith("__")}
            loaded = np.load(data, allow_pickle=False)
            return {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except NotImplementedError:
        raise TableError(f"{path} is in MATLAB's format 7.3; save it again with -v7") from None
    except Exception as error:  # Both libraries raise whatever a damaged byte leads to.
        how = "MATLAB's save" if is_matlab else "numpy.save, as numbers and not as objects"
        raise TableError(f"{path} cannot be read as arrays; save it again with {how}") from error


def _arrays(name: str, label: str | None, value: Any) -> Iterator[tuple[str, str | None, Array]]:
    """Those inside structs and cells too. A struct's field is called `struct.field`."""
    if isinstance(value, dict):
        own = value.get("name", value.get("subject"))
        for key, part in value.items():
            yield from _arrays(f"{name}.{key}", own if isinstance(own, str) else label, part)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        parts = list(value.flat if isinstance(value, np.ndarray) else value)
        if all(isinstance(part, str) for part in parts):
            yield name, label, np.array(parts, dtype=str)
        else:
            for part in parts:
                yield from _arrays(name, label, part)
    elif isinstance(value, np.ndarray):
        yield name, label, value
