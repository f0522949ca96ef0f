"""Scanning large views in float32, from segments. What it finds is then scored again exactly."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from semblant.scoring import segment
from semblant.scoring.metric import QueryMetric
from semblant.scoring.scorer import QueryScorer, Scorer
from semblant.scoring.segment import Columns, Segment
from semblant.storage.cache import Prepared
from semblant.storage.table import Block
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays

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


def may_overflow(metric: QueryMetric) -> bool:
    """Whether a sum may be too large for the float32 scan, which would then lose its item."""
    return any(segments_of(s.scorer).may_overflow(s.encoded) for s in metric.views if len(s.able))


def scan(
    metric: QueryMetric, scope: Array | None, allowed: Array | None
) -> Iterator[tuple[Array, Array]]:
    """As `QueryMetric.scan`, to about five digits, and without its `newest` items."""
    views = [
        (
            scoring,
            segments,
            segments.columns.weights(scoring.encoded) if len(scoring.able) else None,
        )
        for scoring in metric.views
        for segments in [segments_of(scoring.scorer)]
    ]
    count = metric.views[0].count
    # A few rows are quicker to pick out than to scan for.
    is_few = scope is not None and len(scope) < _FEW * metric.scorers[0].manifest.next_number
    for start in sorted({start for _, segments, _ in views for start in segments.by_start}):
        present = [None if w is None else segments.by_start.get(start) for _, segments, w in views]
        held = [file.numbers if file else np.empty(0, dtype=int) for file in present]
        numbers = (
            held[0] if all(np.array_equal(h, held[0]) for h in held[1:]) else arrays.union(*held)
        )
        numbers = numbers[: numbers.searchsorted(metric.scorers[0].manifest.cache_watermark)]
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
            columns.append(_products(metric, scoring, file, weights, spans, pieces))
        for piece, in_views in zip(pieces, zip(*columns, strict=True), strict=True):
            distances = metric.fused(in_views)
            if allowed is None or is_few:
                yield piece, distances
            else:
                chosen = np.flatnonzero(allowed.take(piece))
                yield piece.take(chosen), distances.take(chosen, axis=1)


def _common(many: Array, few: Array) -> Array:
    """Both ascend."""
    if not len(many):
        return many
    few = few[slice(*few.searchsorted([many[0], many[-1] + 1]))]
    return np.asarray(few[many[many.searchsorted(few)] == few])


def _products(
    metric: QueryMetric,
    scoring: QueryScorer,
    file: Segment | None,
    weights: Array | None,
    spans: Sequence[slice | Array],
    pieces: Sequence[Array],
) -> Iterator[Array]:
    if file is None or weights is None:
        return (np.full((scoring.count, len(piece)), np.nan, np.float32) for piece in pieces)
    return (
        metric.aligned(scoring.scorer, scoring.spread(found), file.numbers[span], piece)
        for found, span, piece in zip(file.products(weights, spans), spans, pieces, strict=True)
    )


def segments_of(scorer: Scorer) -> Segments:
    """Made where they are not on disk yet, or are damaged."""

    def load() -> Segments:
        columns = scorer.columns

        def write(blocks: Sequence[Block], path: Path) -> None:
            count = sum(len(block.read(())[0]) for block in blocks)
            segment.write(path, columns, count, _in_pieces(scorer, blocks))

        def opened(paths: dict[int, Path]) -> Segments:
            segment_at, mapped = (
                functools.partial(Segment, columns=columns),
                scorer.files.folder.mapped,
            )
            return Segments(columns, {n: mapped(path, segment_at) for n, path in paths.items()})

        basis = None, columns.dense.tobytes()
        return scorer.files.by_segment(scorer.family("segment"), write, opened, basis)

    return scorer.cache.get(("segments", scorer.stored.key, scorer.criterion), load, scorer.extent)


def _in_pieces(scorer: Scorer, blocks: Sequence[Block]) -> Iterator[Prepared]:
    for numbers, statistics in (block.read() for block in blocks):
        for start in range(0, len(numbers), _PREPARED_AT_ONCE):
            rows = slice(start, start + _PREPARED_AT_ONCE)
            yield numbers[rows], scorer.prepare(arrays.take(statistics, rows))
