"""Approximate search of several fused views: one inverted file of all their sketches.

Items are put in lists by k-means. A query estimates each view's distance from the sketches and
fuses those by its own rule, first for the lists' centres and then for the items of the closest.
"""

import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from semblant import Array, Arrays, FusedView, MappedBlock, Ranked, Retrieval, Scorer, SpecError
from semblant.utils import arrays
from semblant_approximate import lists, sketches
from semblant_approximate.sketches import Asked, Sketcher

_LAYOUT = 2
_MOST_LISTS, _TRAINING_ITEMS_A_LIST = 4096, 16
_WIDEST_EMBEDDING = 8192
# A query first reads this many items for each that it wants.
_FIRST_READ = 160
_ROWS_AT_ONCE = 2048
# How many times `count` of a shortlist are scored, in turn, and the share of the best that may lie
# at its end. With a small count that share could not be told.
_LENGTHS, _STRAYS, _LEAST_COUNT = (4, 8, 16, 32), 0.03, 100
# In an order by chance, a quarter would. A scan takes minutes, so only that is reason for one.
_NO_ORDER = 0.16


def shortlists(retrieval: Retrieval) -> list[Ranked] | None:
    """None if the sketches' order turns out to say too little of the true one."""
    metric, count = retrieval.metric, max(retrieval.count, _LEAST_COUNT)
    is_whole = all(len(v.able) == v.count and not v.is_text.any() for v in retrieval.views)
    if not (is_whole and _LENGTHS[0] * count < retrieval.size and suits(metric.scorers)):
        return None
    index, found, start = opened(metric.scorers), [], 0
    in_views = [
        sketcher.asking(view.scorer, view.statistics)
        for sketcher, view in zip(index.sketchers, retrieval.views, strict=True)
    ]
    for row, examples in enumerate(retrieval.examples):
        rows = slice(start, start := start + len(examples))
        query, fuse = [own.only(rows) for own in in_views], _fusion(retrieval, row, rows)
        listed = index.shortlist(query, fuse, count, _LENGTHS[-1] * count, retrieval.allowed)
        if (ranked := _rescored(retrieval, row, listed, count)) is None:
            return None
        found.append(ranked)
    return found


def _fusion(retrieval: Retrieval, row: int, rows: slice) -> Callable[[Array], Array]:
    """The search's own with its feedback, for the distances `(v, e, n)` from one query's examples."""
    fusion = retrieval.metric.weighted_fusion

    def of_rows(all_: FusedView) -> FusedView:
        is_text, zero = all_.is_text[rows], all_.zero[rows]
        return FusedView(all_.heavy_tailed, is_text, zero, lambda: all_.unit[rows], all_.name)

    scales = [of_rows(view.scale) for view in retrieval.views]
    return lambda by_view: retrieval.combined(
        row, fusion.fuse(list(map(fusion.normalise, by_view, scales)))
    )


def _rescored(retrieval: Retrieval, row: int, listed: Array, count: int) -> Ranked | None:
    """Score ever more of a shortlist, until the last quarter of those holds few of the best."""
    exact, newest = np.empty(0), retrieval.newest
    listed = np.concatenate([newest, listed[~np.isin(listed, newest)]])
    for length in _LENGTHS:
        numbers = listed[: len(newest) + length * count]
        exact = np.r_[exact, retrieval.distances(numbers[len(exact) :])[row]]
        strays = np.mean(exact.argsort()[:count] >= len(exact) - length * count // 4)
        is_all = len(listed) < len(newest) + length * count
        if is_all or strays <= (_STRAYS if length < _LENGTHS[-1] else _NO_ORDER):
            return Ranked.of(numbers, exact)
    return None


def suits(scorers: Sequence[Scorer]) -> bool:
    """Whether each has the criterion that its embedding stands for."""
    return all(map(_can_be_sketched, scorers))


def _can_be_sketched(scorer: Scorer) -> bool:
    def has_embedding() -> bool:
        numbers, statistics = scorer.table.get(scorer.reference[:2])
        try:
            vectors = scorer.embedded(statistics) if statistics else None
        except SpecError:
            return False
        return vectors is not None and len(numbers) > 1 and vectors.shape[1] <= _WIDEST_EMBEDDING

    criterion = scorer.criterion
    is_usual = criterion == scorer.view.criterion(
        scorer.view.default_criterion(part=False), scorer.registry
    )
    return (
        is_usual
        and criterion.lowest == 0
        and scorer.cache.get(
            ("embeds", scorer.stored.key), has_embedding, scorer.stored.calibration
        )
    )


@dataclass(frozen=True)
class FusedLists:
    sketchers: Sequence[Sketcher]
    centres: Array
    centre_squares: Array
    parts: Sequence[MappedBlock]
    """For each segment: its numbers in the order of their lists, and their rows."""
    lengths: Array
    """Of each list, over all parts."""

    def shortlist(
        self,
        query: Sequence[Asked],
        fuse: Callable[[Array], Array],
        count: int,
        length: int,
        allowed: Array | None,
    ) -> Array:
        """The `length` items that seem closest to a query's examples, in order.

        Enough lists are read to find most of the best `count`. `allowed` is a mask by number.
        """
        asked, own, units = zip(*query, strict=True)
        views = np.eye(len(asked), dtype=np.float32).repeat([q.shape[1] for q in asked], axis=0)
        weights = (views[..., None] * -2 * np.hstack(asked).T[:, None]).reshape(len(views), -1)
        lengths, unit = np.array(own)[..., None], np.array(units, np.float32)[:, None, None]

        def estimated(products: Array, squares: Array) -> Array:
            by_view = products.T.reshape(*lengths.shape[:2], len(products)) + squares.T[:, None]
            return fuse(np.maximum(by_view + lengths, 0) * unit)

        order = estimated(self.centres @ weights, self.centre_squares).argsort()
        share = 1 if allowed is None else np.count_nonzero(allowed) / len(allowed)
        reached = self.lengths[order].cumsum() * share
        numbers, distances = np.empty(0, dtype=int), np.empty(0, np.float32)
        start, wanted = 0, max(_FIRST_READ * count, length)
        while start < len(order):
            end = max(reached.searchsorted(wanted), start) + 1
            new, *rows = self._read(np.sort(order[start:end]), weights, allowed)
            known = len(numbers)
            numbers, distances = np.r_[numbers, new], np.r_[distances, estimated(*rows)]
            best = np.argpartition(distances, min(length, len(numbers)) - 1)[:length]
            best = best[distances[best].argsort(stable=True)]
            numbers, distances = numbers[best], distances[best]
            if known == length and np.mean(best[:count] >= known) < lists.SETTLED:
                break
            start, wanted = end, 2 * wanted
        return numbers

    def _read(
        self, chosen: Array, weights: Array, allowed: Array | None
    ) -> tuple[Array, Array, Array]:
        """Those lists' items, their sketches' products with the weights, and their squared lengths."""
        empty = np.empty((0, weights.shape[1]), np.float32)
        found = [(np.empty(0, dtype=int), empty, empty[:, : len(self.sketchers)])]
        for numbers, part in map(MappedBlock.read, self.parts):
            rows = arrays.entries(part["starts"], chosen)
            if allowed is not None:
                rows = rows[allowed.take(numbers.take(rows))]
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                few = rows[start : start + _ROWS_AT_ONCE]
                products = part["codes"].take(few, axis=0).astype(np.float32) @ weights
                products *= part["steps"].take(few)[:, None]
                found.append((numbers.take(few), products, part["squares"].take(few, axis=0)))
        numbers, products, squares = map(np.concatenate, zip(*found, strict=True))
        return numbers, products, squares


def opened(scorers: Sequence[Scorer]) -> FusedLists:
    """Made where it is not on disk yet. Only the parts whose blocks have changed are written."""
    first, views = scorers[0], [(scorer.stored.key, scorer.criterion) for scorer in scorers]
    family = first.family("lists", (_LAYOUT, views))

    def load() -> FusedLists:
        meaning = [scorer.family("") for scorer in scorers]
        state, checksum = first.files.state(f"{family}-state", meaning, lambda: _trained(scorers))
        sketchers, centres = _sketchers(state, len(scorers)), state["centres"]

        def write(blocks: Sequence[Any], path: Path) -> None:
            numbers = arrays.union(*(block.read(())[0] for block in blocks))
            MappedBlock.write(path, _part(scorers, sketchers, centres, numbers))

        mapped = functools.partial(first.files.folder.mapped, opened=MappedBlock)
        blocks = [block for scorer in scorers for block in scorer.files.blocks()]
        parts = first.files.by_segment(
            f"{family}-part", write, lambda paths: [*map(mapped, paths.values())], checksum, blocks
        )
        ends = np.cumsum([sketcher.width for sketcher in sketchers])
        squares = np.add.reduceat(centres**2, [0, *ends[:-1]], axis=1)
        lengths = sum((np.diff(p.read()[1]["starts"]) for p in parts), np.zeros(len(centres), int))
        return FusedLists(sketchers, centres, squares, parts, lengths)

    return first.cache.get(
        ("lists", *views), load, tuple(scorer.files_version for scorer in scorers)
    )


def _trained(scorers: Sequence[Scorer]) -> Arrays:
    sketchers = [Sketcher.trained(scorer) for scorer in scorers]
    numbers = max(scorers, key=lambda scorer: scorer.stored.count).table.read()[0]
    count = min(4 * math.isqrt(len(numbers)), _MOST_LISTS, len(numbers))
    sample = np.random.default_rng(0).permutation(numbers)[: _TRAINING_ITEMS_A_LIST * count]
    points, _ = sketches.side_by_side(scorers, sketchers, np.sort(sample))
    return {"centres": lists.centres(points, count)} | {
        f"{view} {name}": np.asarray(value)
        for view, sketcher in enumerate(sketchers)
        for name, value in dataclasses.asdict(sketcher).items()
    }


def _sketchers(state: Arrays, count: int) -> list[Sketcher]:
    names = [field.name for field in dataclasses.fields(Sketcher)]
    return [Sketcher(*(state[f"{view} {name}"][()] for name in names)) for view in range(count)]


def _part(
    scorers: Sequence[Scorer], sketchers: Sequence[Sketcher], centres: Array, numbers: Array
) -> tuple[Array, Arrays]:
    """Each sketch is kept in bytes, with the step between them."""
    pieces = []
    for few in np.array_split(numbers, len(numbers) // _ROWS_AT_ONCE + 1):
        points, squares = sketches.side_by_side(scorers, sketchers, few)
        steps = np.maximum(np.abs(points).max(axis=1) / 127, np.finfo(np.float32).tiny)
        pieces.append(
            {
                "lists": lists.nearest(centres, points),
                "codes": np.rint(points / steps[:, None]).astype(np.int8),
                "steps": steps,
                "squares": squares,
            }
        )
    rows = dict(arrays.concatenate(pieces))
    members = rows.pop("lists")
    order = members.argsort(stable=True)
    starts = members[order].searchsorted(np.arange(len(centres) + 1))
    return numbers[order], {"starts": starts, **arrays.take(rows, order)}
