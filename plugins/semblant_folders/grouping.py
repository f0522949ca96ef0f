"""One hit for each video and each page, so that one film does not fill a search's hits."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from semblant import CollectionSnapshot, SearchResult
from semblant.utils import parts

_DEEPER = 8


def grouped(
    snapshot: CollectionSnapshot, result: SearchResult, k: int, again: Callable[[int], SearchResult]
) -> SearchResult:
    """It searches deeper until there are `k`, or no more."""
    depth = k
    while True:
        _promote_related_frame(snapshot, result)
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


def _promote_related_frame(snapshot: CollectionSnapshot, result: SearchResult) -> None:
    """Things move between kept frames, so a still is often only related to its own shot."""
    placed = [number for number, placement in result.placements.items() if placement.verdict]
    if placed and all(result.placements[number].verdict == "related" for number in placed):
        snapshot.fetch(best := np.array(placed[:1]))
        if "time" in parts.place(snapshot.items.get(best)[0].path):
            farthest = result.distances.max(initial=0)
            result.promote(placed[:1], behind=result.contains or ())
            result.distances[np.isnan(result.distances)] = farthest
