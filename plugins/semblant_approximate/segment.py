"""Consecutive blocks as a linear criterion's terms in float32, laid out by column in one file.

A query reads only the columns in which it has weight. Those that many items fill are a dense
matrix; each of the others is a list of its items.
"""

import mmap
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from semblant import Array, Arrays, LinearCriterion, MappedBlock, Scorer, Sparse

# A listed entry takes about eight times as long to add as a dense one, and 6 bytes against 4.
_DENSE_SHARE = 0.2
# The products that are worked out at once, so that they stay in the processor's cache.
_PRODUCTS = 1 << 19
_GATHERED = 1 << 17
LARGEST = 2.0**100
"""Terms are clipped to this, and a sum that may reach it is left to float64."""


@dataclass(frozen=True)
class Columns:
    """All of a criterion's terms side by side, and then a 1 for the query's constant."""

    widths: dict[str, int]
    floor: Array
    dense: Array
    """Which columns are kept dense, ascending."""

    @classmethod
    def of(cls, prepared: Arrays, auxiliary: Container[str] = ()) -> "Columns":
        sample = {name: terms for name, terms in prepared.items() if name not in auxiliary}
        floors, shares = [], []
        for terms in sample.values():
            width = terms.shape[1] if len(terms.shape) > 1 else 1
            is_sparse = isinstance(terms, Sparse)
            floors.append(terms.floor if is_sparse and terms.floor is not None else np.zeros(width))
            shares.append(
                np.bincount(terms.cells, minlength=width) / len(terms)
                if is_sparse
                else np.ones(width)
            )
        dense = np.flatnonzero(np.concatenate([*shares, [1]]) >= _DENSE_SHARE)
        return cls(
            dict(zip(sample, map(len, floors), strict=True)), np.concatenate([*floors, [0]]), dense
        )

    @classmethod
    def from_arrays(cls, held: Arrays) -> "Columns":
        widths = dict(zip(held["names"], held["widths"].tolist(), strict=True))
        return cls(widths, held["floor"], held["dense"])

    def as_arrays(self) -> Arrays:
        names, widths = np.array([*self.widths], dtype=object), np.array([*self.widths.values()])
        return {"names": names, "widths": widths, "floor": self.floor, "dense": self.dense}

    def weights(self, encoded: Arrays) -> Array:
        count = len(next(iter(encoded.values())))
        ones = np.ones((count, 1))
        weights = np.hstack(
            [*(ones if n == "constant" else encoded[n] for n in self.widths), 0 * ones]
        )
        weights[:, -1] = weights @ self.floor + encoded.get("constant", 0)
        return narrowed(weights)

    def split(self, block: Arrays) -> tuple[Array, tuple[Array, Array, Array]]:
        """A prepared block's dense part `(columns, n)`, and the column, row and value of the rest."""
        count, start = len(next(iter(block.values()))), 0
        places = np.full(len(self.floor), -1)
        places[self.dense] = np.arange(len(self.dense))
        matrix = np.zeros((len(self.dense), count), dtype=np.float32)
        matrix[-1] = 1
        listed = [(np.empty(0, dtype=int), np.empty(0, dtype=int), np.empty(0))]
        for name, width in self.widths.items():
            terms = block[name]
            if isinstance(terms, Sparse):
                columns, rows = (
                    start + terms.cells.astype(int),
                    np.repeat(np.arange(count), np.diff(terms.starts)),
                )
                is_dense = places[columns] >= 0
                matrix[places[columns[is_dense]], rows[is_dense]] = narrowed(terms.values[is_dense])
                listed.append((columns[~is_dense], rows[~is_dense], terms.values[~is_dense]))
            else:
                matrix[places[start : start + width]] = narrowed(terms).reshape(count, width).T
            start += width
        columns, rows, values = map(np.concatenate, zip(*listed, strict=True))
        return matrix, (columns, rows, narrowed(values))


def columns_of(scorer: Scorer) -> Columns:
    """They are chosen once for a calibration."""

    def choose() -> Arrays:
        sample = scorer.table.get(scorer.reference)[1]
        assert isinstance(scorer.criterion, LinearCriterion)
        prepared = scorer.prepare(sample or next(scorer.table.blocks()).read()[1])
        return Columns.of(prepared, scorer.criterion.auxiliary).as_arrays()

    def load() -> Columns:
        return Columns.from_arrays(scorer.files.state(scorer.family("columns"), (), choose)[0])

    return scorer.cache.get(
        ("columns", scorer.stored.key, scorer.criterion), load, scorer.stored.calibration
    )


class Segment:
    def __init__(self, path: Path, columns: Columns) -> None:
        with path.open("rb") as file:
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        start = int.from_bytes(data[-8:], "little")
        directory = MappedBlock.unpack(data[start:-8])
        self.numbers, self._starts = directory["numbers"], directory["starts"]
        self._columns, self.peaks = columns, directory["peaks"]
        self._dense, self._values, self._rows = _arrays(
            data, columns, len(self.numbers), self._starts[-1]
        )

    def products(self, weights: Array, pieces: Iterable[slice | Array]) -> Iterator[Array]:
        """The distances `(q, n)` to each piece of its items: a run of them, or some rows."""
        dense = weights[:, self._columns.dense]
        used = np.flatnonzero(dense.any(axis=0))
        listed = self._listed(weights) if len(self._rows) else None
        for piece in pieces:
            if not isinstance(piece, slice):
                products = dense[:, used] @ self._dense.take(
                    used[:, None] * len(self.numbers) + piece
                )
            elif 2 * len(used) > dense.shape[1]:
                products = dense @ self._dense[:, piece]
            else:
                products = _gathered(dense[:, used], self._dense[:, piece], used)
            yield products if listed is None else np.add(products, listed[:, piece], out=products)

    def _listed(self, weights: Array) -> Array:
        sums = np.zeros((len(weights), len(self.numbers)), dtype=np.float32)
        for own, total in zip(weights, sums, strict=True):
            used = np.flatnonzero(own)
            used = used[self._starts[used + 1] > self._starts[used]]
            begins, ends = self._starts[used], self._starts[used + 1]
            if spans := list(map(slice, begins.tolist(), ends.tolist())):
                values = np.concatenate([self._values[span] for span in spans])
                values *= np.repeat(own[used], ends - begins)
                np.add.at(
                    total, np.concatenate([self._rows[s] for s in spans], dtype=np.intp), values
                )
        return sums


def narrowed(values: Array, power: float = 1) -> Array:
    """In float32, clipped to that power of `LARGEST`."""
    return np.asarray(np.clip(values, -(LARGEST**power), LARGEST**power), dtype=np.float32)


def piece_size(queries: int) -> int:
    return max(1024, _PRODUCTS // queries)


def write(path: Path, columns: Columns, count: int, blocks: Iterable[tuple[Array, Arrays]]) -> None:
    """The dense matrix, the listed values and their rows, a directory, and where that starts."""
    numbers, entries, lengths = [], [], np.zeros(len(columns.floor), dtype=int)
    peaks = np.ones(len(columns.floor))  # At least 1, so that a clipped weight shows too.
    with path.open("w+b") as file:
        first = 0
        for held, block in blocks:
            matrix, (where, rows, values) = columns.split(block)
            peaks[columns.dense] = np.maximum(peaks[columns.dense], np.abs(matrix).max(axis=1))
            np.maximum.at(peaks, where, np.abs(values, dtype=float))
            for column, part in enumerate(matrix):
                file.seek(4 * (column * count + first))
                file.write(part)
            order, counts = (
                np.argsort(where, kind="stable"),
                np.bincount(where, minlength=len(lengths)),
            )
            entries.append(
                (counts, (first + rows[order]).astype(np.min_scalar_type(count - 1)), values[order])
            )
            numbers.append(held)
            lengths += counts
            first += len(held)
        starts = np.r_[0, lengths.cumsum()]
        for field in (2, 1):
            merged, ends = np.empty(starts[-1], entries[0][field].dtype), starts[:-1].copy()
            for entry in entries:
                counts = entry[0]
                merged[
                    np.arange(counts.sum()) + np.repeat(ends - counts.cumsum() + counts, counts)
                ] = entry[field]
                ends += counts
            file.write(merged.data)
        file.write(bytes(-file.tell() % 16))
        start = file.tell()
        directory = {"numbers": np.concatenate(numbers), "starts": starts, "peaks": peaks}
        file.write(MappedBlock.pack(directory))
        file.write(start.to_bytes(8, "little"))


def _arrays(
    data: memoryview, columns: Columns, count: int, listed: int
) -> tuple[Array, Array, Array]:
    dense = np.frombuffer(data, np.float32, len(columns.dense) * count).reshape(-1, count)
    values = np.frombuffer(data, np.float32, listed, dense.nbytes)
    return (
        dense,
        values,
        np.frombuffer(data, np.min_scalar_type(count - 1), listed, dense.nbytes + values.nbytes),
    )


def _gathered(weights: Array, matrix: Array, used: Array) -> Array:
    step = max(512, _GATHERED // max(len(used), 1))
    return np.hstack(
        [weights @ matrix[used, n : n + step] for n in range(0, max(matrix.shape[1], 1), step)]
    )
