"""A varied subset: the items that stand best for the others, by greedy facility location."""

import math

import numpy as np
from scipy.cluster.vq import vq

from semblant import Array, Collection, InputError, Items, Metric, Named, Scorer
from semblant.utils.arguments import Specs, check_whole, texts_of
from semblant.utils.reports import counted
from semblant_drawing import Band, Tile, notebook_html
from semblant_objects import unit

# A larger collection is stood for by a random pool of this many, or of so many for each pick.
_POOL, _POOL_PER_PICK = 10_000, 8
_DIMENSIONS, _ROWS_AT_ONCE = 256, 1024
# For more picks than this, the pool is first divided, so that time does not grow with their product.
_PICKS_AT_ONCE, _MOST_PARTS = 128, 16
_TRIALS = 48


class Sample(Items):
    """Items as `items` gives them, which a notebook draws."""

    def _repr_html_(self) -> str:
        tiles = [Tile(self.thumbnails.get(item.id), "", item.id) for item in self]
        return notebook_html([Band([], tiles)], self.reader, self.notes(), "pictures")


def sample(
    collection: Collection,
    count: int,
    *,
    within: Named | None = None,
    where: str | None = None,
    far_from: Named | None = None,
    far_from_where: str | None = None,
    views: Specs = (),
    fields: Specs = (),
    seed: int = 0,
) -> Sample:
    """`count` varied items. Those of `far_from` and `far_from_where` count as chosen already."""
    check_whole(count, "count")
    check_whole(seed, "seed", 0)
    random = np.random.default_rng(seed)
    with collection.snapshot() as snapshot:
        metric = snapshot.metric(texts_of(views, "views"))
        held, scope = metric.numbers(), snapshot.scope(within, where)
        taken = snapshot.scope(far_from, far_from_where)
        taken = held[:0] if taken is None else np.intersect1d(held, taken)
        pool = np.setdiff1d(held if scope is None else np.intersect1d(held, scope), taken)
        if len(pool) < count:
            raise InputError(
                f"{counted(count, 'item')} cannot be chosen from {len(pool):,}; ask for fewer"
            )
        pool = np.sort(random.permutation(pool)[: max(_POOL, _POOL_PER_PICK * count)])
        numbers = np.union1d(pool, taken)
        points = _points(metric, numbers, random)
        points, others = points[np.isin(numbers, pool)], points[np.isin(numbers, taken)]
        gaps = np.full(len(pool), np.inf, np.float32)
        if len(others):  # In pieces, as vq holds the distances of all pairs.
            pieces = np.array_split(points, min(len(points), 1 + len(others) // _ROWS_AT_ONCE))
            gaps = np.concatenate([vq(own, others)[1] for own in pieces]) ** 2
        chosen = snapshot.items.get(pool[_picks(points, gaps, count, random)])
        return Sample(snapshot, sorted(chosen, key=lambda i: i.id), texts_of(fields, "fields"))


def _points(metric: Metric, numbers: Array, random: np.random.Generator) -> Array:
    """The views' vectors, weighted as a search weighs them, in one random projection."""
    points = np.zeros((len(numbers), _DIMENSIONS), np.float32)
    for scorer, weight in zip(metric.scorers, metric.weights, strict=True):
        if len(held := scorer.table.get(numbers, ())[0]):
            own = _projected(scorer, held, random)
            own -= own.mean(axis=0)
            points[numbers.searchsorted(held)] += own * math.sqrt(weight / max(own.var(), 1e-20))
    return points


def _projected(scorer: Scorer, numbers: Array, random: np.random.Generator) -> Array:
    size = scorer.embedded(scorer.table.get(numbers[:1])[1]).shape[1]
    projection, blocks = random.standard_normal((size, _DIMENSIONS), np.float32), []
    for start in range(0, len(numbers), _ROWS_AT_ONCE):
        vectors = scorer.embedded(scorer.table.get(numbers[start : start + _ROWS_AT_ONCE])[1])
        if scorer.spec == "cosine":
            vectors = unit(vectors)
        blocks.append(vectors.astype(np.float32) @ projection)
    return np.concatenate(blocks)


def _picks(points: Array, gaps: Array, count: int, random: np.random.Generator) -> Array:
    """The places of `count` points. `gaps` are the squared distances to what is chosen already."""
    if count <= _PICKS_AT_ONCE or count == len(points):
        return _greedy(points, gaps, count, random)
    parts = min(math.ceil(count / _PICKS_AT_ONCE), _MOST_PARTS)
    centres = points[_greedy(points, np.full_like(gaps, np.inf), parts, random)]
    homes, distances = vq(points, centres)
    if not np.ptp(homes):  # They are all alike.
        return _drawn(gaps.clip(max=1), count, random)
    # A part's share goes by how badly it is stood for, so a heap of copies gets next to none.
    shares = np.bincount(homes[_drawn(np.minimum(gaps, distances**2), count, random)])
    members = [(np.flatnonzero(homes == part), share) for part, share in enumerate(shares) if share]
    return np.concatenate([m[_picks(points[m], gaps[m], share, random)] for m, share in members])


def _greedy(points: Array, gaps: Array, count: int, random: np.random.Generator) -> Array:
    """Each pick is the one of some candidates that brings all points closest to a pick."""
    if count == len(points):
        return np.arange(count)
    squares, is_free = (points**2).sum(axis=1), np.ones(len(points), bool)
    # No point is farther from another than this, which stands in for infinity.
    gaps = gaps.clip(max=4 * squares.max())
    for _ in range(count):
        free = np.flatnonzero(is_free)
        tried = free[_drawn(gaps[free], _TRIALS, random)]
        after = (squares[tried, None] - 2 * points[tried] @ points.T + squares).clip(0, gaps)
        best = after.sum(axis=1).argmin()
        gaps, is_free[tried[best]] = after[best], False
    return np.flatnonzero(~is_free)


def _drawn(weights: Array, count: int, random: np.random.Generator) -> Array:
    """Up to `count` distinct places, each with a chance that goes by its weight."""
    keys = random.exponential(size=len(weights)) / (weights + 1e-12)
    return np.argpartition(keys, min(count, len(keys)) - 1)[:count]
