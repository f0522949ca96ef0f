"""Queries in, hits out."""

from collections.abc import Sequence

import numpy as np

from semblant.arrays import Array
from semblant.errors import InputError
from semblant.ranking.examples import Example
from semblant.ranking.hits import Hit, Hits, Rankings
from semblant.ranking.ranker import QUERY_BATCH, Ranker
from semblant.ranking.top import Top
from semblant.reports import Progress
from semblant.storage.catalog import Catalog


def search(
    ranker: Ranker,
    items: Catalog,
    queries: Sequence[Sequence[Example]],
    *,
    k: int,
    scope: Array | None,
    include_query: bool,
    progress: Progress,
) -> Rankings:
    """The k closest items to each query, which is one or more examples. Ties go by id."""
    if k < 1:
        raise InputError(f"k is {k}; ask for 1 hit or more")
    rankings = Rankings()
    for start in range(0, len(queries), QUERY_BATCH):
        batch = queries[start : start + QUERY_BATCH]
        found = _closest(ranker, batch, k, scope, include_query)
        known = {item.number: item for item in items.get(sorted({n for f in found for n, _ in f}))}
        for query, pairs in zip(batch, found, strict=True):
            pairs.sort(key=lambda pair: (pair[1], known[pair[0]].id))
            hits = (
                Hit(rank, known[number].id, items.file(known[number]), distance)
                for rank, (number, distance) in enumerate(pairs[:k], start=1)
            )
            rankings.append(Hits(hits, query))
            for example in query:
                example.release()
        progress("Searching", len(rankings), len(queries))
    return rankings


def _closest(
    ranker: Ranker,
    queries: Sequence[Sequence[Example]],
    k: int,
    scope: Array | None,
    include_query: bool,
) -> list[list[tuple[int, float]]]:
    examples = [example for query in queries for example in query]
    ranker.require_models(examples)
    sizes = np.array([len(query) for query in queries])
    firsts = np.cumsum(sizes) - sizes
    own = np.array([-1 if include_query or not e.item else e.item.number for e in examples])
    top = Top(len(queries), k)
    for numbers, distances in ranker.scan(examples, scope):
        distances[own[:, None] == numbers] = np.inf
        if len(examples) > len(queries):
            # Independent examples multiply their likelihoods, so their distances add up.
            distances = np.add.reduceat(distances, firsts) / sizes[:, None]
        top.add(numbers, distances)
    return top.result()
