"""Consecutive blocks as a linear criterion's terms in float32, laid out by column in one file.

A query reads only the columns in which it has weight. Those that many items fill are a dense
matrix; each of the others is a list of its items. A sparse histogram's take 16 bits.
"""

import mmap
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from semblant import Array, Arrays, LinearCriterion, MappedBlock, Scorer, Sparse

LAYOUT = 2
# A listed entry takes about eight times as long to add as a dense one, and twice the space.
_DENSE_SHARE = 0.2
# The products that are worked out at once, so that they stay in the processor's cache.
_PRODUCTS = 1 << 19
_GATHERED = 1 << 17
# Columns that start a power of two apart compete for the same few places in that cache.
_PADDING = 16
# A short float is a float32 from 2**-27 to 32, less its sign, 3 bits of its exponent and its last
# 12 bits. NumPy widens these four times as fast as float16.
_LEAST, _MOST, _BIAS, _CUT = 2.0**-27, 31.0, 100 << 23, 12
LARGEST = 2.0**100
"""Terms are clipped to this, and a sum that may reach it is left to float64."""


@dataclass(frozen=True)
class Columns:
    """All of a criterion's terms side by side, and then a 1 for the query's constant."""

    widths: dict[str, int]
    floor: Array
    dense: Array
    """Which columns are kept dense, ascending."""
    short: Array
    """A mask of the columns that are kept in 16 bits: all the sparse terms', or none."""

    @classmethod
    def of(cls, prepared: Arrays, auxiliary: Container[str] = ()) -> "Columns":
        sample = {name: terms for name, terms in prepared.items() if name not in auxiliary}
        floors, shares, fits = [], [], []
        for terms in sample.values():
            width = terms.shape[1] if len(terms.shape) > 1 else 1
            if isinstance(terms, Sparse):
                floors.append(np.zeros(width) if terms.floor is None else terms.floor)
                shares.append(np.bincount(terms.cells, minlength=width) / len(terms))
                fits.append(_can_be_short(terms.values) and (terms.values > 1 / _MOST).any())
            else:
                floors.append(np.zeros(width))
                shares.append(np.full(width, np.inf))
        share = np.concatenate([*shares, [np.inf]])
        widths, floor = dict(zip(sample, map(len, floors), strict=True)), np.r_[*floors, 0]
        # Histograms that fill all their cells differ too little for 16 bits.
        is_short = all(fits) and share.min() < _DENSE_SHARE
        return cls(widths, floor, np.flatnonzero(share >= _DENSE_SHARE), (share <= 1) & is_short)

    @classmethod
    def from_arrays(cls, held: Arrays) -> "Columns":
        widths = dict(zip(held["names"], held["widths"].tolist(), strict=True))
        return cls(widths, held["floor"], held["dense"], held["short"])

    def as_arrays(self) -> Arrays:
        names, widths = np.array([*self.widths], dtype=object), np.array([*self.widths.values()])
        return vars(self) | {"names": names, "widths": widths}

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
        return Columns.from_arrays(scorer.files.state(scorer.family("columns"), LAYOUT, choose)[0])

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
        self.peaks, self._dense = directory["peaks"], []
        for held, kind in _matrices(columns):
            matrix = np.frombuffer(data, kind, len(held) * (len(self.numbers) + _PADDING))
            self._dense.append((held, matrix.reshape(len(held), -1)))
            data = data[matrix.nbytes :]
        self._values = np.frombuffer(data, kind, listed := self._starts[-1])
        row_type = np.min_scalar_type(len(self.numbers) - 1)
        self._rows = np.frombuffer(data, row_type, listed, self._values.nbytes)

    def products(self, weights: Array, pieces: Iterable[slice | Array]) -> Iterator[Array]:
        """The distances `(q, n)` to each piece of its items: a run of them, or some rows."""
        first, *others = [(weights.take(held, axis=1), matrix) for held, matrix in self._dense]
        listed = self._listed(weights) if len(self._rows) else None
        for piece in pieces:
            products = _product(*first, piece)
            for other in others:
                products += _product(*other, piece)
            yield products if listed is None else np.add(products, listed[:, piece], out=products)

    def _listed(self, weights: Array) -> Array:
        sums = np.zeros((len(weights), len(self.numbers)), dtype=np.float32)
        for own, total in zip(weights, sums, strict=True):
            used = np.flatnonzero(own)
            used = used[self._starts[used + 1] > self._starts[used]]
            begins, ends = self._starts[used], self._starts[used + 1]
            if spans := list(map(slice, begins.tolist(), ends.tolist())):
                values = _widened(np.concatenate([self._values[span] for span in spans]))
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
    """The dense matrices, the listed values and their rows, a directory, and where that starts."""
    numbers, entries, lengths = [], [], np.zeros(len(columns.floor), dtype=int)
    peaks = np.ones(len(columns.floor))  # At least 1, so that a clipped weight shows too.
    with path.open("w+b") as file:
        first = 0
        for held, block in blocks:
            matrix, (where, rows, values) = columns.split(block)
            peaks[columns.dense] = np.maximum(peaks[columns.dense], np.abs(matrix).max(axis=1))
            np.maximum.at(peaks, where, np.abs(values, dtype=float))
            end = 0
            for own, kind in _matrices(columns):
                terms = matrix[columns.dense.searchsorted(own)]
                if kind == "uint16":
                    terms, values = _shortened(terms, peaks), _shortened(values, peaks)
                for column in terms:
                    file.seek(end + first * column.itemsize)
                    file.write(column)
                    end += (count + _PADDING) * column.itemsize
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
        file.seek(end)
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


def _matrices(columns: Columns) -> list[tuple[Array, str]]:
    """The columns and type of each dense matrix. The listed values have the last one's type."""
    is_short = columns.short[columns.dense]
    wide = columns.dense[~is_short], "float32"
    return [wide, (columns.dense[is_short], "uint16")] if is_short.any() else [wide]


def _product(weights: Array, matrix: Array, piece: slice | Array) -> Array:
    used = np.flatnonzero(weights.any(axis=0))
    if not isinstance(piece, slice):
        return weights[:, used] @ _widened(matrix.take(used[:, None] * matrix.shape[1] + piece))
    matrix = matrix[:, piece]
    if matrix.dtype == np.float32 and 2 * len(used) > len(matrix):
        return weights @ matrix
    weights, step = weights.take(used, axis=1), max(512, _GATHERED // max(len(used), 1))
    starts = range(0, max(matrix.shape[1], 1), step)
    return np.hstack([weights @ _widened(matrix[used, n : n + step]) for n in starts])


def _can_be_short(values: Array) -> bool:
    return bool(((values >= 0) & (values <= _MOST)).all())


def _shortened(values: Array, peaks: Array) -> Array:
    """If one does not fit, `peaks` are raised so that searches are left to float64."""
    if not _can_be_short(values):
        peaks[:] = LARGEST
    bits = values.clip(_LEAST, _MOST).view(np.uint32) - _BIAS
    return np.asarray((bits + 2 ** (_CUT - 1)) >> _CUT, np.uint16)


def _widened(values: Array) -> Array:
    if values.dtype == np.float32:
        return values
    bits = values.astype(np.uint32)
    bits <<= _CUT
    bits += _BIAS
    return bits.view(np.float32)
