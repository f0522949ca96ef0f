"""Rows of named arrays, kept by item number in column blocks."""

import itertools
import secrets
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np

from semblant.components.store import Snapshot, Transaction
from semblant.storage import codec
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays

NUMBER = "#"
# New rows go into segments of their own, so that adding an image rewrites no other. A block's
# segments are merged when there are this many, or when the block is full.
_MAX_SEGMENTS = 32


@dataclass(frozen=True)
class Block:
    """The rows whose numbers fall in one span. The spans are the same in every table."""

    kv: Snapshot
    index: int
    keys: tuple[str, ...]
    """The keys of its segments. No key is ever used twice, so they identify the content."""

    def read(self, names: Collection[str] | None = None) -> tuple[Array, Arrays]:
        """The numbers, ascending, and all columns or those in `names`, valid with the snapshot."""
        wanted = None if names is None else {NUMBER, *names}
        segments = [codec.unpack(self.kv.get(key), wanted) for key in self.keys]
        columns = dict(segments[0] if len(segments) == 1 else arrays.concatenate(segments))
        return columns.pop(NUMBER).copy(), columns

    def before(self, number: int) -> "Block":
        """Without the segments that start at `number` or later. It may be left with none."""
        keys = list(self.keys)
        while keys and codec.unpack(self.kv.get(keys[-1]), {NUMBER})[NUMBER][0] >= number:
            keys.pop()
        return Block(self.kv, self.index, tuple(keys))


@dataclass(frozen=True)
class BlockTable:
    kv: Snapshot
    name: str
    span: int

    def blocks(self) -> Iterator[Block]:
        keys = list(self.kv.keys(f"{self.name}/"))
        for index, group in itertools.groupby(keys, lambda key: int(key.split("/")[-2])):
            yield Block(self.kv, index, tuple(group))

    def block(self, index: int) -> Block | None:
        keys = tuple(self.kv.keys(self._prefix(index)))
        return Block(self.kv, index, keys) if keys else None

    def read(self, names: Collection[str] = ()) -> tuple[Array, Arrays]:
        """Every number, and the whole of the columns in `names`."""
        return joined([block.read(names) for block in self.blocks()])

    def get(self, numbers: Array, names: Collection[str] | None = None) -> tuple[Array, Arrays]:
        """Those of `numbers` that have a row, and their rows, both in the order asked for."""
        numbers = np.asarray(numbers, dtype=np.int64)
        if not len(wanted := arrays.union(numbers[numbers >= 0])):
            return joined([])
        indexes = arrays.union(wanted // self.span)
        firsts = wanted.searchsorted(indexes * self.span).tolist()
        spans = zip(indexes.tolist(), firsts, [*firsts[1:], None], strict=True)
        columns = None if names is None else {NUMBER, *names}
        parts = [
            codec.unpack(self.kv.get(key), columns, choose=(NUMBER, _among(wanted[first:end])))
            for index, first, end in spans
            for key in list(self.kv.keys(self._prefix(index)))
        ]
        if not parts:
            return joined([])
        rows = dict(arrays.concatenate(parts))
        held = rows.pop(NUMBER)
        if np.array_equal(held, numbers):
            return held, rows
        places = _among(numbers)(held) if len(held) else held
        return held[places], arrays.take(rows, places)

    def put(self, numbers: Array, columns: Arrays) -> int:
        """Add or replace the rows of distinct `numbers`, and count those that are new."""
        numbers = np.asarray(numbers, dtype=np.int64)
        order = np.argsort(numbers)
        indexes, firsts = np.unique(numbers[order] // self.span, return_index=True)
        return sum(
            self._put_in(int(index), numbers[rows], arrays.take(columns, rows))
            for index, rows in zip(indexes, np.split(order, firsts[1:]), strict=False)
        )

    def delete(self, numbers: Array) -> int:
        """Remove the rows of `numbers`, and count those that there were."""
        numbers = np.asarray(numbers, dtype=np.int64)
        deleted = 0
        for index in np.unique(numbers // self.span):
            block = self.block(index)
            if block and (gone := np.isin(block.read(())[0], numbers)).any():
                held, columns = block.read()
                kept = np.flatnonzero(~gone)
                self._write(block.index, held[kept], arrays.take(columns, kept), block.keys)
                deleted += int(gone.sum())
        return deleted

    def drop(self) -> None:
        for key in list(self.kv.keys(f"{self.name}/")):
            cast(Transaction, self.kv).delete(key)

    def _put_in(self, index: int, numbers: Array, columns: Arrays) -> int:
        block = self.block(index)
        if block is None:
            self._write(index, numbers, columns)
            return len(numbers)
        fills_span = (numbers[-1] + 1) % self.span == 0
        held = block.read(())[0]
        if numbers[0] > held[-1] and len(block.keys) < _MAX_SEGMENTS and not fills_span:
            self._write(index, numbers, columns, position=len(block.keys))
            return len(numbers)
        merged, columns = joined([(numbers, columns), block.read()])
        # unique keeps the first of each number, which is the new row.
        merged, rows = np.unique(merged, return_index=True)
        self._write(index, merged, arrays.take(columns, rows), block.keys)
        return len(merged) - len(held)

    def _write(
        self,
        index: int,
        numbers: Array,
        columns: Arrays,
        replacing: tuple[str, ...] = (),
        position: int = 0,
    ) -> None:
        transaction = cast(Transaction, self.kv)
        value = codec.pack({NUMBER: numbers, **columns}, compact=True)
        for key in replacing:
            transaction.delete(key)
        if len(numbers):
            transaction.put(f"{self._prefix(index)}{position:02}-{secrets.token_hex(8)}", value)

    def _prefix(self, index: int) -> str:
        return f"{self.name}/{index:08}/"


def _among(wanted: Array) -> Callable[[Array], Array]:
    """A function from ascending numbers to the rows of those of `wanted` that it has."""

    def rows(held: Array) -> Array:
        places = held.searchsorted(wanted)
        return np.asarray(places[held.take(places, mode="clip") == wanted])

    return rows


def joined(parts: list[tuple[Array, Arrays]]) -> tuple[Array, Arrays]:
    if not parts:
        return np.empty(0, dtype=np.int64), {}
    numbers, columns = zip(*parts, strict=True)
    return np.concatenate(numbers), arrays.concatenate(columns)
