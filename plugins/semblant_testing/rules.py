"""How a check states a rule, and the comparisons that rules are made of."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np

from semblant import check_storable
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays, Ragged, Sparse
from semblant.utils.errors import PluginError

T = TypeVar("T")

# As a share of the largest value: float32 sums vary this much with a row's place in a product.
ROUNDING = 1e-4


class BrokenRuleError(Exception):
    """Says which rule, how, and what to do. `check` puts the component's name in front."""


@contextlib.contextmanager
def rule(statement: str, remedy: str, *, on: str = "") -> Iterator[None]:
    """Any error inside breaks the rule. `statement` follows "the rule that"; `on` names the input."""
    try:
        yield
    except BrokenRuleError:
        raise
    except Exception as error:
        # `blame` wraps an error in advice for users, and this reader is the author.
        cause = error.__cause__ if isinstance(error, PluginError) and error.__cause__ else error
        text = " ".join(str(cause).split())
        if "read-only" in text:
            statement, remedy = "read-only input works", "copy an array before changing it"
        if type(cause) not in (ValueError, AssertionError):
            text = f"{type(cause).__name__}: {text}"
        where = f"on {on}, " if on else ""
        raise BrokenRuleError(f"the rule that {statement} ({where}{text}); {remedy}") from cause


def require(holds: object, otherwise: str) -> None:
    """As `assert`, which Python may be told to skip."""
    if not holds:
        raise AssertionError(otherwise)


def require_shape(array: Any, shape: tuple[int, ...]) -> None:
    require(np.shape(array) == shape, f"it gave the shape {np.shape(array)}, not {shape}")


def require_same(found: Any, expected: Any, tolerance: float = 0.0) -> None:
    """Of two arrays, or two sets of named ones. NaN equals NaN."""
    if isinstance(expected, Mapping):
        require(set(found) == set(expected), f"it gave {sorted(found)}, then {sorted(expected)}")
        for name in expected:
            require_same(found[name], expected[name], tolerance)
        return
    if isinstance(expected, Ragged):
        require_same(found.lengths, expected.lengths)
        found, expected = found.values, expected.values
    found, expected = _dense(found), _dense(expected)
    require_shape(found, expected.shape)
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    differs = ~np.isclose(found, expected, rtol=0, atol=tolerance * scale, equal_nan=True)
    if differs.any():
        raise AssertionError(f"it gave {found[differs][0]:.9g} for {expected[differs][0]:.9g}")


def require_repeatable(compute: Callable[[], Any]) -> None:
    with rule("the same input gives the same result", "seed what is random, and keep no state"):
        require_same(read_only(compute()), compute())


def require_blockwise(
    compute: Callable[[slice], Any], expected: Any, remedy: str, *, on: str = ""
) -> None:
    """That `compute(rows)` gives those rows of `expected`: an array, or named ones."""
    is_named = isinstance(expected, Mapping)
    with rule("results do not depend on block size", remedy, on=on):
        for rows in blocks_of(arrays.length(expected) if is_named else len(expected)):
            part = arrays.take(expected, rows) if is_named else expected[rows]
            require_same(compute(rows), part, ROUNDING)


def blocks_of(count: int) -> list[slice]:
    """Uneven blocks that cover `count` rows, starting with a block of one."""
    return [slice(*ends) for ends in itertools.pairwise(sorted({0, 1, min(3, count), count}))]


def read_only(value: T) -> T:
    """A copy of an array, of any kind, or of named ones, that cannot be written to."""
    if isinstance(value, Mapping):
        return cast(T, {name: read_only(array) for name, array in value.items()})
    if isinstance(value, Sparse | Ragged):
        parts: Arrays = {
            k: read_only(v) for k, v in vars(value).items() if isinstance(v, np.ndarray)
        }
        return cast(T, replace(value, **parts))
    copy = np.array(value)
    copy.flags.writeable = False
    return cast(T, copy)


def stored(named: Arrays) -> Arrays:
    """As it comes back from a store, which is read-only."""
    with rule("arrays come back from a store unchanged", "give finite numbers under string names"):
        arrays.check_numeric(named)
        check_storable(named)
        return read_only(named)


def _dense(array: Any) -> Array:
    return array.dense() if isinstance(array, Sparse) else np.asarray(array, dtype=float)
