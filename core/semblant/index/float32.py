"""Scanning large views in float32, from segments. What it finds is then scored again exactly."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from semblant.base import arrays
from semblant.base.arrays import Array, Arrays
from semblant.components.criterion import LinearCriterion
from semblant.index import segment
from semblant.index.measure import Measure
from semblant.index.scorer import Scorer, Scoring
from semblant.index.segment import Columns, Segment
from semblant.storage.cache import Prepared
from semblant.storage.table import Block

T = TypeVar("T")

LARGE = 8192
"""From this many items on, segments are worth their space."""
# Preparing a whole block of Gaussians would take twice the memory of the rest of `index`.
_PREPARED_AT_ONCE = 512
_FEW = 0.03


@dataclass(frozen=True)
class Segments:
    columns: Columns
    by_start: dict[int, Segment]

    @functools.cached_property
    def peaks(self) -> Array:
        """The largest magnitude in each column."""
        least = np.ones(len(self.columns.floor))
        return np.asarray(np.max([least, *(f.peaks for f in self.by_start.values())], axis=0))

    def may_overflow(self, encoded: Arrays) -> bool:
        largest = max(self.peaks.max(), (np.abs(self.columns.weights(encoded)) @ self.peaks).max())
        return bool(largest >= segment.LARGEST)


def suits(scorers: Sequence[Scorer]) -> bool:
    linear = all(isinstance(scorer.criterion, LinearCriterion) for scorer in scorers)
    return linear and max(scorer.stored.count for scorer in scorers) >= LARGE


def may_overflow(measure: Measure) -> bool:
    """Whether a sum may be too large for the float32 scan, which would then lose its item."""
    return any(
        segments_of(s.scorer).may_overflow(s.encoded) for s in measure.scorings if len(s.able)
    )


def scan(measure: Measure, scope: Array | None) -> Iterator[tuple[Array, Array]]:
    """As `Measure.scan`, to about five digits, and without its `newest` items."""
    views = [
        (
            scoring,
            segments,
            segments.columns.weights(scoring.encoded) if len(scoring.able) else None,
        )
        for scoring in measure.scorings
        for segments in [segments_of(scoring.scorer)]
    ]
    count = measure.scorings[0].count
    allowed = np.empty(0) if scope is None else mask_of(measure.scorers[0], scope)
    for start in sorted({start for _, segments, _ in views for start in segments.by_start}):
        present = [None if w is None else segments.by_start.get(start) for _, segments, w in views]
        held = [file.numbers if file else np.empty(0, dtype=int) for file in present]
        numbers = (
            held[0] if all(np.array_equal(h, held[0]) for h in held[1:]) else arrays.union(*held)
        )
        numbers = numbers[: numbers.searchsorted(measure.scorers[0].manifest.settled)]
        # A few rows are quicker to pick out than to scan for.
        is_few = scope is not None and len(scope) < _FEW * len(allowed)
        if scope is not None and is_few:
            numbers = _common(numbers, scope)
        step = segment.piece_size(count)
        pieces = [numbers[n : n + step] for n in range(0, len(numbers), step)]
        columns = []
        for (scoring, _, weights), file, own in zip(views, present, held, strict=True):
            spans: list[slice | Array] = [
                own.searchsorted(_common(own, piece))
                if is_few
                else slice(*own.searchsorted([piece[0], piece[-1] + 1]))
                for piece in pieces
            ]
            columns.append(_products(measure, scoring, file, weights, spans, pieces))
        for piece, in_views in zip(pieces, zip(*columns, strict=True), strict=True):
            distances = measure.fused(in_views)
            if scope is None or is_few:
                yield piece, distances
            else:
                chosen = np.flatnonzero(allowed.take(piece))
                yield piece.take(chosen), distances.take(chosen, axis=1)


def mask_of(scorer: Scorer, scope: Array) -> Array:
    """By item number. A filter's numbers are cached, so the last mask is too."""

    def make() -> tuple[Array, Array]:
        mask = np.zeros(scorer.manifest.next_number, dtype=bool)
        mask[scope] = True
        return mask, scope  # While the entry holds `scope`, no other array can have its id.

    return scorer.cache.get("mask", make, (id(scope), scorer.manifest.next_number))[0]


def _common(many: Array, few: Array) -> Array:
    """Both ascend."""
    if not len(many):
        return many
    few = few[slice(*few.searchsorted([many[0], many[-1] + 1]))]
    return np.asarray(few[many[many.searchsorted(few)] == few])


def _products(
    measure: Measure,
    scoring: Scoring,
    file: Segment | None,
    weights: Array | None,
    spans: Sequence[slice | Array],
    pieces: Sequence[Array],
) -> Iterator[Array]:
    if file is None or weights is None:
        return (np.full((scoring.count, len(piece)), np.nan, np.float32) for piece in pieces)
    return (
        measure.aligned(scoring.scorer, scoring.spread(found), file.numbers[span], piece)
        for found, span, piece in zip(file.products(weights, spans), spans, pieces, strict=True)
    )


def segments_of(scorer: Scorer) -> Segments:
    """Made where they are not on disk yet, or are damaged."""

    def load() -> Segments:
        columns = columns_of(scorer)

        def write(blocks: Sequence[Block], path: Path) -> None:
            count = sum(len(block.read(())[0]) for block in blocks)
            segment.write(path, columns, count, _in_pieces(scorer, blocks))

        opened = scorer.files.each(functools.partial(Segment, columns=columns))
        return Segments(columns, with_segment_files(scorer, "segment", write, opened))

    return scorer.cache.get(("segments", scorer.stored.key, scorer.criterion), load, scorer.extent)


def _in_pieces(scorer: Scorer, blocks: Sequence[Block]) -> Iterator[Prepared]:
    for numbers, statistics in (block.read() for block in blocks):
        for start in range(0, len(numbers), _PREPARED_AT_ONCE):
            rows = slice(start, start + _PREPARED_AT_ONCE)
            yield numbers[rows], scorer.prepare(arrays.take(statistics, rows))


def columns_of(scorer: Scorer) -> Columns:
    """Chosen once for a calibration, so that all its segments agree."""

    def write(path: Path) -> None:
        sample = (
            scorer.table.get(scorer.modeller.reference)[1] or next(scorer.table.blocks()).read()[1]
        )
        assert isinstance(scorer.criterion, LinearCriterion)
        path.write_bytes(Columns.of(scorer.prepare(sample), scorer.criterion.auxiliary).packed())

    return scorer.files.one(
        scorer.family("columns"), (), write, lambda path: Columns.unpacked(path.read_bytes())
    )


def with_segment_files(
    scorer: Scorer,
    kind: str,
    write: Callable[[Sequence[Block], Path], None],
    opened: Callable[[dict[int, Path]], T],
    depends_on: object = None,
) -> T:
    """For files that depend on the choice of columns."""
    basis = depends_on, columns_of(scorer).dense.tobytes()
    return scorer.files.by_segment(scorer.family(kind), write, opened, basis)
