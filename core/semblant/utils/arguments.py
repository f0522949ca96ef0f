"""The forms that users' arguments may take."""

import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from semblant.utils.arrays import Array
from semblant.utils.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]
Specs: TypeAlias = str | Sequence[str]

SEEDS = 2**32
"""A component gets a seed below this, which is all that scikit-learn takes."""
_MAX_JOBS = 4096


def listed(given: Any) -> list[Any]:
    """One thing or several, as a list. Text, bytes, a path, a file and an array are each one."""
    if given is None:
        return []
    is_single = isinstance(given, str | bytes | bytearray | np.ndarray) or hasattr(given, "read")
    return list(given) if isinstance(given, Iterable) and not is_single else [given]


def names_of(given: Any) -> list[str]:
    """One name or path, or several. An `Id` stays one."""
    names = listed(given)
    for name in names:
        if not isinstance(name, str | os.PathLike):
            raise InputError(f"{name!r:.60} cannot name an item or a folder; give text or a path")
    return list(map(os.fspath, names))


def texts_of(given: Any, what: str) -> list[Any]:
    """One spec or name, or several. None among them stands for the default."""
    if isinstance(given, Mapping):
        raise InputError(f"the values in a mapping of {what} mean nothing; give a list of names")
    texts = listed(given)
    for text in texts:
        check_text(text, f"each of the {what}")
    return texts


def check_text(given: object, what: str) -> None:
    """Refuse a list, or anything else, where one spec, name or phrase goes."""
    if not isinstance(given, str | None):
        raise InputError(f"{what} is one string, not {given!r:.60}; give just one, as text")


def check_whole(given: object, what: str, least: int = 1) -> None:
    if given is not None and not (isinstance(given, numbers.Integral) and int(given) >= least):
        raise InputError(f"{what} is {given!r:.60}; give a whole number, {least} or more")


def check_jobs(jobs: int | None) -> None:
    check_whole(jobs, "jobs")
    if jobs is not None and jobs > _MAX_JOBS:
        raise InputError(f"{jobs:,} processes are too many; give at most {_MAX_JOBS:,} jobs")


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
