"""One hit for each video and each page, so that one film does not fill a search's hits."""

from collections.abc import Callable
from dataclasses import replace

from semblant import CollectionSnapshot, SearchResult
from semblant.utils import parts

_DEEPER = 8


def grouped(
    snapshot: CollectionSnapshot, result: SearchResult, k: int, again: Callable[[int], SearchResult]
) -> SearchResult:
    """It searches deeper until there are `k`, or no more."""
    depth = k
    while True:
        head, best = result.first(depth), dict[object, int]()
        snapshot.fetch(head.numbers)
        for row, item in enumerate(snapshot.items.get(head.numbers)):
            best.setdefault(parts.group(snapshot.items.address(item)) or row, row)
        if len(best) >= k or len(head.numbers) < depth or depth >= len(snapshot):
            rows = [*best.values()]
            numbers, distances = head.numbers[rows], head.distances[rows]
            return replace(head, numbers=numbers, distances=distances, tiers=head.tiers[rows])
        depth = min(depth * _DEEPER, len(snapshot))
        result = again(depth)
