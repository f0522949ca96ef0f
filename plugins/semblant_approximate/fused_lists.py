"""Approximate search of several fused views: one inverted file of all their sketches.

Items are put in lists by k-means. A query estimates each view's distance from the sketches and
fuses those by its own rule, first for the lists' centres and then for the items of the closest.
"""

import dataclasses
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from semblant import Array, Arrays, FusedView, MappedBlock, Ranked, Retrieval, Scorer, SpecError
from semblant.utils import arrays
from semblant_approximate import sketches
from semblant_approximate.rows import mapped_parts
from semblant_approximate.sketches import Sketcher

_LAYOUT = 1
_MOST_LISTS, _TRAINING_ITEMS_A_LIST, _ROUNDS = 4096, 16, 6
_WIDEST_EMBEDDING = 8192
# A query first reads this many items for each that it wants. It then reads as many again, time
# after time, until the new ones take less than this share of the best places.
_FIRST_READ, _SETTLED = 160, 0.04
_ROWS_AT_ONCE = 2048
# How many times `count` of a shortlist are scored, in turn, and the share of the best that may lie
# at its end. With a small count that share could not be told.
_LENGTHS, _STRAYS, _LEAST_COUNT = (4, 8, 16, 32), 0.03, 100


def shortlists(retrieval: Retrieval) -> list[Ranked] | None:
    """None if the sketches' order turns out to say too little of the true one."""
    metric, count = retrieval.metric, max(retrieval.count, _LEAST_COUNT)
    is_whole = all(len(v.able) == v.count and not v.is_text.any() for v in retrieval.views)
    longest = _LENGTHS[-1] * count
    if not (is_whole and longest < retrieval.size and suits(metric.scorers)):
        return None
    index, found = opened(metric.scorers), []
    in_views = [
        sketcher.of(view.scorer, view.statistics)
        for sketcher, view in zip(index.sketchers, retrieval.views, strict=True)
    ]
    for row, query in enumerate(zip(*in_views, strict=True)):
        listed = index.shortlist(query, _fusion(retrieval, row), count, longest, retrieval.allowed)
        if (ranked := _rescored(retrieval, row, listed, count)) is None:
            return None
        found.append(ranked)
    return found


def _fusion(retrieval: Retrieval, row: int) -> Callable[[Sequence[Array]], Array]:
    """The search's own, for the distances `(1, n)` from one of its queries."""
    fusion = retrieval.metric.weighted_fusion

    def of_row(all_: FusedView) -> FusedView:
        is_text, zero = all_.is_text[[row]], all_.zero[[row]]
        return FusedView(all_.heavy_tailed, is_text, zero, lambda: all_.unit[[row]], all_.name)

    scales = [of_row(view.scale) for view in retrieval.views]
    return lambda by_view: fusion.fuse(list(map(fusion.normalise, by_view, scales)))


def _rescored(retrieval: Retrieval, row: int, listed: Array, count: int) -> Ranked | None:
    """Score ever more of a shortlist, until the last quarter of those holds few of the best."""
    exact, newest = np.empty(0), retrieval.newest
    listed = np.concatenate([newest, listed[~np.isin(listed, newest)]])
    for length in _LENGTHS:
        numbers = listed[: len(newest) + length * count]
        exact = np.r_[exact, retrieval.distances(numbers[len(exact) :])[row]]
        if np.mean(exact.argsort()[:count] >= len(exact) - length * count // 4) <= _STRAYS:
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
        and scorer.cache.get(("embeds", scorer.stored.key), has_embedding, scorer.version)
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
        query: Sequence[Array],
        fuse: Callable[[Sequence[Array]], Array],
        count: int,
        length: int,
        allowed: Array | None,
    ) -> Array:
        """The `length` items that seem closest to a query's sketches, in order.

        Enough lists are read to find most of the best `count`. `allowed` is a mask by number.
        """
        weights = np.zeros((self.centres.shape[1], len(query)), np.float32)
        weights[np.arange(len(weights)), np.arange(len(query)).repeat([*map(len, query)])] = (
            -2 * np.concatenate(query)
        )
        own = np.array([[sketch @ sketch] for sketch in query])
        units = np.array([[sketcher.unit] for sketcher in self.sketchers], np.float32)

        def estimated(products: Array, squares: Array) -> Array:
            in_views = np.maximum((products + squares).T + own, 0) * units
            return fuse(list(in_views[:, None])).ravel()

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
            if known == length and np.mean(best[:count] >= known) < _SETTLED:
                break
            start, wanted = end, 2 * wanted
        return numbers

    def _read(
        self, lists: Array, weights: Array, allowed: Array | None
    ) -> tuple[Array, Array, Array]:
        """Those lists' items, their sketches' products with the weights, and their squared lengths."""
        empty = np.empty((0, weights.shape[1]), np.float32)
        found = [(np.empty(0, dtype=int), empty, empty)]
        for numbers, part in map(MappedBlock.read, self.parts):
            rows = arrays.entries(part["starts"], lists)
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
        parts = mapped_parts(
            first,
            f"{family}-part",
            lambda run: _part(scorers, sketchers, centres, [block.read(())[0] for block in run]),
            basis=checksum,
            blocks=[block for scorer in scorers for block in scorer.files.blocks()],
        )
        ends = np.cumsum([sketcher.width for sketcher in sketchers])
        squares = np.add.reduceat(centres**2, [0, *ends[:-1]], axis=1)
        lengths = sum((np.diff(p.read()[1]["starts"]) for p in parts), np.zeros(len(centres), int))
        return FusedLists(sketchers, centres, squares, parts, lengths)

    return first.cache.get(
        ("lists", *views), load, tuple(scorer.files_version for scorer in scorers)
    )


def _trained(scorers: Sequence[Scorer]) -> Arrays:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    sketchers = [Sketcher.trained(scorer) for scorer in scorers]
    numbers = max(scorers, key=lambda scorer: scorer.stored.count).table.read()[0]
    lists = min(4 * math.isqrt(len(numbers)), _MOST_LISTS, len(numbers))
    sample = np.random.default_rng(0).permutation(numbers)[: _TRAINING_ITEMS_A_LIST * lists]
    points, _ = sketches.side_by_side(scorers, sketchers, np.sort(sample))
    means = KMeans(lists, init="random", n_init=1, max_iter=_ROUNDS, random_state=0)
    # Copies can leave some lists empty, which does no harm.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        centres = means.fit(points).cluster_centers_
    return {"centres": centres} | {
        f"{view} {name}": np.asarray(value)
        for view, sketcher in enumerate(sketchers)
        for name, value in dataclasses.asdict(sketcher).items()
    }


def _sketchers(state: Arrays, count: int) -> list[Sketcher]:
    names = [field.name for field in dataclasses.fields(Sketcher)]
    return [Sketcher(*(state[f"{view} {name}"][()] for name in names)) for view in range(count)]


def _part(
    scorers: Sequence[Scorer], sketchers: Sequence[Sketcher], centres: Array, held: Sequence[Array]
) -> tuple[Array, Arrays]:
    """Each sketch is kept in bytes, with the step between them."""
    numbers = arrays.union(*held)
    pieces = []
    for few in np.array_split(numbers, len(numbers) // _ROWS_AT_ONCE + 1):
        points, squares = sketches.side_by_side(scorers, sketchers, few)
        steps = np.maximum(np.abs(points).max(axis=1) / 127, np.finfo(np.float32).tiny)
        pieces.append(
            {
                "lists": (np.vecdot(centres, centres) / 2 - points @ centres.T).argmin(axis=1),
                "codes": np.rint(points / steps[:, None]).astype(np.int8),
                "steps": steps,
                "squares": squares,
            }
        )
    rows = dict(arrays.concatenate(pieces))
    lists = rows.pop("lists")
    order = lists.argsort(stable=True)
    starts = lists[order].searchsorted(np.arange(len(centres) + 1))
    return numbers[order], {"starts": starts, **arrays.take(rows, order)}
