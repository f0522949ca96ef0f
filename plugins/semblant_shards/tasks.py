"""What one shard is asked to do. Each takes the shard's snapshot last."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import numpy as np

from semblant import Array, CollectionSnapshot, Excerpt, Selector

Listing: TypeAlias = Callable[[CollectionSnapshot], list[int]]


def uniform_prior(images: int, numbers: Array) -> Array:
    """Over the items of all the shards."""
    return np.full(len(numbers), np.log(images))


def named(
    ids: Iterable[str],
    paths: Iterable[str],
    shard: CollectionSnapshot,
    views: Sequence[str] | None = None,
) -> Excerpt:
    found = [*map(shard.items.with_id, ids), *map(shard.items.spelt, paths)]
    return Excerpt.of(shard, [number for number in found if number is not None], views)


def best_matches(names: list[str], shard: CollectionSnapshot) -> Excerpt:
    known = shard.items.names()
    return Excerpt.of(shard, [n for name in names for n in known.matches(name)], ())


def has_any(inside: Listing, shard: CollectionSnapshot) -> bool:
    return bool(inside(shard))


def as_array(inside: Listing, shard: CollectionSnapshot) -> Array:
    return np.array(inside(shard), dtype=np.int64)


def filtered(within: Selector, where: str, shard: CollectionSnapshot) -> Array | None:
    numbers, kept = within(shard) if callable(within) else within, shard.scope(None, where)
    return kept if numbers is None or kept is None else np.intersect1d(numbers, kept)
