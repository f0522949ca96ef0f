"""The forms that users' arguments may take."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from semblant.arrays import Array
from semblant.errors import InputError
from semblant.images.reader import Box, ImageLike

PathLike: TypeAlias = str | os.PathLike[str]
Specs: TypeAlias = str | Sequence[str]
Images: TypeAlias = ImageLike | Sequence[ImageLike]
Regions: TypeAlias = Box | Sequence[Box | None] | None


def listed(given: Any) -> list[Any]:
    """One thing or several, as a list. Text, bytes, a path and an array are each one thing."""
    if given is None:
        return []
    is_single = isinstance(given, str | bytes | bytearray | np.ndarray)
    return list(given) if isinstance(given, Iterable) and not is_single else [given]


def as_rows(rows: Array) -> Array:
    """Vectors or samples `(n, d)`, checked."""
    try:
        with np.errstate(over="ignore"):
            points = np.asarray(rows, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"the vectors are not numbers ({error}); give an array") from error
    if points.ndim != 2 or not points.shape[1]:
        raise InputError(f"the vectors have shape {points.shape}; give one row of numbers for each")
    if not np.isfinite(points).all():
        first = np.flatnonzero(~np.isfinite(points).all(axis=1))[0]
        raise InputError(f"vector {first} holds NaN, infinity or a number past float32; mend it")
    return points


def as_samples(samples: Array) -> Array:
    if not len(rows := as_rows(samples)):
        raise InputError("there are no samples to fit; give at least one row")
    return rows
