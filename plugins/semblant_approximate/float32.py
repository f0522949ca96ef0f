"""An exact search of large views: a scan in float32, whose best items are re-scored exactly."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from semblant import Array, Arrays, EncodedQueries, Metric, Ranked, Retrieval, Scorer
from semblant.utils import arrays
from semblant_approximate import segment
from semblant_approximate.segment import Columns, Segment

# Preparing a whole block of Gaussians would take twice the memory of the rest of `index`.
_PREPARED_AT_ONCE = 512
_FEW = 0.03
_MARGIN = 4
# Outside a shortlist, float32 is assumed to err by at most this many times its worst error inside.
_SAFETY = 4


def shortlists(retrieval: Retrieval) -> list[Ranked] | None:
    """None if float32 cannot show that no hit is missing, short of re-scoring a quarter of all."""
    count, margin = retrieval.count, _MARGIN + retrieval.count // 8
    while 4 * (count + margin) < retrieval.size and not any(map(_may_overflow, retrieval.views)):
        guesses = retrieval.top(_scan(retrieval), count + margin)
        lists = [np.concatenate([guess.numbers, retrieval.newest]) for guess in guesses]
        numbers = arrays.union(*lists)
        pairs = zip(lists, retrieval.distances(numbers), strict=True)
        exact = [row[numbers.searchsorted(own)] for own, row in pairs]
        pairs_checked = zip(guesses, exact, strict=True)
        if all(
            len(g.numbers) < count + margin or _is_certain(g, e, count) for g, e in pairs_checked
        ):
            return list(map(Ranked.of, lists, exact))
        margin *= 8
    return None


def _is_certain(guess: Ranked, exact: Array, count: int) -> bool:
    error = _SAFETY * np.abs(exact[: len(guess.numbers)] - guess.distances).max()
    return bool(np.sort(exact)[count - 1] + error < guess.distances[-1])


def _may_overflow(view: EncodedQueries) -> bool:
    """Whether a sum may be too large for the scan, which would then lose its item."""
    if not len(view.able):
        return False
    segments = segments_of(view.scorer)
    sums = np.abs(segments.columns.weights(view.encoded)) @ segments.peaks
    return bool(max(segments.peaks.max(), sums.max()) >= segment.LARGEST)


@dataclass(frozen=True)
class Segments:
    columns: Columns
    by_start: dict[int, Segment]

    @functools.cached_property
    def peaks(self) -> Array:
        """The largest magnitude in each column."""
        least = np.ones(len(self.columns.floor))
        return np.asarray(np.max([least, *(f.peaks for f in self.by_start.values())], axis=0))


def _scan(retrieval: Retrieval) -> Iterator[tuple[Array, Array]]:
    """Item numbers and their fused distances, to about four digits, without the `newest` items."""
    metric, views, scope = retrieval.metric, retrieval.views, retrieval.scope
    manifest, opened = metric.scorers[0].manifest, list(map(segments_of, metric.scorers))
    weights = [
        segments.columns.weights(view.encoded) if len(view.able) else None
        for view, segments in zip(views, opened, strict=True)
    ]
    # A few rows are quicker to pick out than to scan for.
    is_few = scope is not None and len(scope) < _FEW * manifest.next_number
    allowed, step = None if is_few else retrieval.allowed, segment.piece_size(views[0].count)
    for start in sorted({start for segments in opened for start in segments.by_start}):
        if start in retrieval.lacking:
            continue
        files = [s.by_start.get(start) for s in opened]
        held = [f.numbers for f, w in zip(files, weights, strict=True) if f and w is not None]
        is_same = held and all(np.array_equal(own, held[0]) for own in held[1:])
        numbers = held[0] if is_same else arrays.union(np.empty(0, dtype=int), *held)
        numbers = numbers[: numbers.searchsorted(manifest.cache_watermark)]
        if scope is not None and is_few:
            numbers = _common(numbers, scope)
        pieces = [numbers[n : n + step] for n in range(0, len(numbers), step)]
        in_view = functools.partial(_distances, metric, pieces, is_few)
        for piece, *by_view in zip(pieces, *map(in_view, views, files, weights), strict=True):
            distances = metric.fused(views, by_view)
            if allowed is None:
                yield piece, distances
            else:
                chosen = np.flatnonzero(allowed.take(piece))
                yield piece.take(chosen), distances.take(chosen, axis=1)


def _distances(
    metric: Metric,
    pieces: Sequence[Array],
    is_few: bool,
    view: EncodedQueries,
    file: Segment | None,
    weights: Array | None,
) -> Iterator[Array]:
    """One view's own, to each piece of a segment."""
    if file is None or weights is None:
        return (np.full((view.count, len(piece)), np.nan, np.float32) for piece in pieces)
    held = file.numbers
    spans: list[slice | Array] = [
        held.searchsorted(_common(held, piece))
        if is_few
        else slice(*held.searchsorted([piece[0], piece[-1] + 1]))
        for piece in pieces
    ]
    return (
        metric.aligned(view.scorer, view.spread(found), held[span], piece)
        for found, span, piece in zip(file.products(weights, spans), spans, pieces, strict=True)
    )


def _common(many: Array, few: Array) -> Array:
    """Both ascend."""
    if not len(many):
        return many
    few = few[slice(*few.searchsorted([many[0], many[-1] + 1]))]
    return np.asarray(few[many[many.searchsorted(few)] == few])


def segments_of(scorer: Scorer) -> Segments:
    """Made where they are not on disk yet, or are damaged."""

    def load() -> Segments:
        columns = segment.columns_of(scorer)

        def write(blocks: Sequence[Any], path: Path) -> None:
            count = sum(len(block.read(())[0]) for block in blocks)
            segment.write(path, columns, count, _in_pieces(scorer, blocks))

        def opened(paths: dict[int, Path]) -> Segments:
            segment_at, mapped = (
                functools.partial(Segment, columns=columns),
                scorer.files.folder.mapped,
            )
            return Segments(columns, {n: mapped(path, segment_at) for n, path in paths.items()})

        basis = segment.LAYOUT, columns.dense.tobytes(), columns.short.any()
        return scorer.files.by_segment(scorer.family("segment"), write, opened, basis)

    return scorer.cache.get(
        ("segments", scorer.stored.key, scorer.criterion), load, scorer.files_version
    )


def _in_pieces(scorer: Scorer, blocks: Sequence[Any]) -> Iterator[tuple[Array, Arrays]]:
    for numbers, statistics in (block.read() for block in blocks):
        for start in range(0, len(numbers), _PREPARED_AT_ONCE):
            rows = slice(start, start + _PREPARED_AT_ONCE)
            yield numbers[rows], scorer.prepare(arrays.take(statistics, rows))
