"""Named arrays: the form of every model, block of models and fitted state.

One model is a mapping such as `{"mean": (d,)}`. A block of n models has the same names, and each
array gains a first axis of length n.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Arrays: TypeAlias = Mapping[str, Any]
"""Names for NumPy arrays, `Sparse` rows or `Ragged` arrays."""

# From this many queries on, it pays to make rows dense, a few at a time, for a matrix product.
_MANY_QUERIES = 8
_DENSE_CELLS = 1 << 20


@dataclass(frozen=True)
class Sparse:
    """Rows that are mostly zero, or mostly equal to one shared `floor` row.

    Row i is `floor`, plus `values[starts[i]:starts[i + 1]]` at the same slice of `cells`.
    """

    starts: Array
    cells: Array
    values: Array
    width: int
    floor: Array | None = None

    @classmethod
    def of(cls, dense: Array) -> Self:
        """From dense rows, or from one vector."""
        dense = np.atleast_2d(dense)
        rows, cells = dense.nonzero()
        starts, width = rows.searchsorted(np.arange(len(dense) + 1)), dense.shape[1]
        return cls(starts, cells.astype(np.min_scalar_type(width - 1)), dense[rows, cells], width)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return replace(
            parts[0],
            starts=_starts(np.concatenate([np.diff(part.starts) for part in parts])),
            cells=np.concatenate([part.cells for part in parts]),
            values=np.concatenate([part.values for part in parts]),
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    @property
    def nbytes(self) -> int:
        return self.starts.nbytes + self.cells.nbytes + self.values.nbytes

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, rows: Array | slice) -> Self:
        starts, entries = _chosen(self.starts, rows)
        return replace(self, starts=starts, cells=self.cells[entries], values=self.values[entries])

    def copy(self) -> Self:
        return self[np.arange(len(self))]

    def dense(self) -> Array:
        rows = np.zeros(self.shape)
        firsts = np.repeat(np.arange(len(self)) * self.width, np.diff(self.starts))
        rows.ravel()[firsts + self.cells] = self.values
        return rows if self.floor is None else rows + self.floor

    def map(self, function: Callable[[Array], Array]) -> Self:
        """Apply an elementwise function to every cell, at the cost of the filled ones."""
        floor = np.zeros(self.width) if self.floor is None else self.floor
        mapped = function(floor)
        values = function(floor[self.cells] + self.values) - mapped[self.cells]
        return replace(self, values=values, floor=mapped)

    def dot(self, weights: "Array | Sparse") -> Array:
        """The product of q weight vectors `(q, width)`, with no floor, and every row: `(q, n)`."""
        if isinstance(weights, Sparse):
            products = self._dense_dot(weights)
            return products if self.floor is None else products + weights.dot(self.floor[None]).T
        if len(weights) >= _MANY_QUERIES:
            return self.dot(Sparse.of(weights))
        products = np.stack([self.add_up(row.take(self.cells) * self.values) for row in weights])
        return products if self.floor is None else products + (weights @ self.floor)[:, None]

    def sum(self) -> Array:
        """The sum of each row."""
        return self.add_up(self.values) + (0 if self.floor is None else self.floor.sum())

    def add_up(self, terms: Array) -> Array:
        """The sum in each row of `terms`, which has one term for each filled cell."""
        sums = np.zeros(len(self))
        filled = np.diff(self.starts) > 0
        sums[filled] = np.add.reduceat(terms, self.starts[:-1][filled], dtype=np.float64)
        return sums

    def _dense_dot(self, weights: "Sparse") -> Array:
        """The product over the cells that both sides use. Unused cells map to a spare column."""
        ours, theirs = (
            np.bincount(side.cells, minlength=self.width) > 0 for side in (self, weights)
        )
        used = np.flatnonzero(ours & theirs)
        places = np.full(self.width, len(used))
        places[used] = np.arange(len(used))

        def narrowed(rows: Sparse) -> Array:
            return replace(
                rows, cells=places.take(rows.cells), width=len(used) + 1, floor=None
            ).dense()[:, :-1]

        matrix, step = narrowed(weights), max(1, _DENSE_CELLS // (len(used) + 1))
        return np.hstack(
            [matrix @ narrowed(self[n : n + step]).T for n in range(0, max(len(self), 1), step)]
        )


@dataclass(frozen=True)
class Ragged:
    """For each image, an array with its own number of rows, such as its keypoints. It may have none.

    Image i has `values[starts[i]:starts[i + 1]]`, which is also `ragged[i]`. A slice or an array
    of indexes gives a `Ragged` of those images.
    """

    starts: Array
    values: Array

    @classmethod
    def of(cls, parts: Sequence[Array]) -> Self:
        """From one array for each image. So a density's `fit` returns `Ragged.of([rows])`."""
        return cls(_starts(np.array([len(part) for part in parts])), np.concatenate(parts))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(_starts(lengths), np.concatenate([part.values for part in parts]))

    @property
    def lengths(self) -> Array:
        """How many rows each image has."""
        return np.diff(self.starts)

    @property
    def nbytes(self) -> int:
        return self.starts.nbytes + self.values.nbytes

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    @overload
    def __getitem__(self, images: int) -> Array: ...
    @overload
    def __getitem__(self, images: Array | slice) -> Self: ...
    def __getitem__(self, images: int | Array | slice) -> Array | Self:
        if isinstance(images, int | np.integer):
            return self.values[self.starts[:-1][images] : self.starts[1:][images]]
        starts, rows = _chosen(self.starts, images)
        return type(self)(starts, self.values[rows])

    def copy(self) -> Self:
        return type(self)(self.starts.copy(), self.values.copy())


def _starts(lengths: Array) -> Array:
    return np.concatenate([[0], lengths.cumsum(dtype=np.int64)])


def _chosen(starts: Array, runs: Array | slice) -> tuple[Array, Array | slice]:
    """For some of the runs that `starts` marks: their new starts, and where their entries are."""
    if isinstance(runs, slice) and runs.step is None:
        begin, end, _ = runs.indices(len(starts) - 1)
        kept = starts[begin : max(begin, end) + 1]
        return kept - kept[0], slice(kept[0], kept[-1])
    first = starts[:-1][runs]
    lengths = starts[1:][runs] - first
    kept = _starts(lengths)
    return kept, np.arange(kept[-1]) + np.repeat(first - kept[:-1], lengths)


def entries(starts: Array, runs: Array) -> Array:
    """The places of all the entries in some of the runs that `starts` marks."""
    return np.asarray(_chosen(starts, runs)[1])


def union(*numbers: Array) -> Array:
    """The distinct numbers, ascending. `np.unique` is slower, and loads NumPy's masked arrays."""
    merged = np.sort(np.concatenate(numbers))
    is_first = np.ones(len(merged), dtype=bool)
    is_first[1:] = merged[1:] != merged[:-1]
    return merged[is_first]


def ranking(distances: Array, numbers: Array) -> Array:
    """The order by distance, and then by number. `np.lexsort` is several times slower."""
    ascending = distances[order := distances.argsort()]
    runs = np.concatenate([[0], ascending[1:] != ascending[:-1]]).cumsum()
    return np.asarray(order[((runs << 40) + numbers[order]).argsort(stable=True)])


def length(block: Arrays) -> int:
    return len(next(iter(block.values())))


def as_block(model: Arrays) -> Arrays:
    """One model as a block of one."""
    return {
        name: array if isinstance(array, Sparse | Ragged) else np.asarray(array)[None]
        for name, array in model.items()
    }


def row(block: Arrays, index: int) -> Arrays:
    """One model of a block, as plain NumPy arrays."""
    return {
        name: array[index : index + 1].dense()[0] if isinstance(array, Sparse) else array[index]
        for name, array in block.items()
    }


def take(block: Arrays, rows: Array | slice) -> Arrays:
    return {name: array[rows] for name, array in block.items()}


def concatenate(blocks: Sequence[Arrays]) -> Arrays:
    """The rows of all `blocks`, in memory of their own."""
    return {
        name: (first.concatenate if isinstance(first, Sparse | Ragged) else np.concatenate)(
            [block[name] for block in blocks]
        )
        for name, first in blocks[0].items()
    }


def layout(block: Arrays) -> dict[str, str]:
    """What must be the same in all blocks of a view: each array's type and the shape of a row."""
    return {name: _layout(array) for name, array in block.items()}


def _layout(array: Array | Sparse | Ragged) -> str:
    if isinstance(array, Sparse):
        return f"sparse {array.values.dtype}[{array.width}]"
    if isinstance(array, Ragged):
        return f"ragged {_layout(array.values)}"
    return f"{array.dtype}{list(array.shape[1:])}"


def check_numeric(arrays: Arrays) -> None:
    """Raise ValueError unless `arrays` can be stored: real numbers, all finite."""
    for name, array in arrays.items():
        values = array.values if isinstance(array, Sparse | Ragged) else np.asarray(array)
        if values.dtype.kind not in "biuf":
            raise ValueError(f"it returned {name} of type {values.dtype}, not numbers")
        if not np.isfinite(values).all():
            raise ValueError(f"it returned NaN or infinity in {name}")


def shaped(returned: Any, shape: tuple[int, ...], *, known: bool = False) -> Array:
    """What a plugin returned, as an array of that shape. With `known`, NaN is refused too."""
    array = np.asarray(returned)
    if array.shape != shape:
        raise ValueError(f"it returned an array of shape {array.shape}, not {shape}")
    if array.dtype.kind not in "biuf":
        raise ValueError(f"it returned {array.dtype}, not numbers")
    if known and array.size and not array.min() > -np.inf:
        raise ValueError("it returned NaN or minus infinity")
    return array
