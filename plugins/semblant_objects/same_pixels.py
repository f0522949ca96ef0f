from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import (
    Between,
    CollectionSnapshot,
    Pipeline,
    Promoter,
    SearchQuery,
    SearchResult,
)


@dataclass(frozen=True)
class SamePixels(Promoter):
    """Puts the pictures that hold a part's very pixels ahead of those that show a like object.

    A part can be too small or plain to verify. So the closest picture by its pixels also comes
    first if it is `among` the first few by its objects, or has a `lead` of some nats on the next.
    """

    among: Annotated[int, Between(0, 10**9)] = 10
    # With no source in the collection, nineteen leads in twenty are smaller.
    lead: Annotated[float, Between(0, 1e9)] = 2.5

    def plan(
        self, snapshot: CollectionSnapshot, queries: Sequence[SearchQuery], *, asked: bool
    ) -> Pipeline | None:
        """The search for a part as it is without regions."""
        views = [view.name for view in snapshot.views((), part=True)]
        return snapshot.plan({"views": views, "part": True}, queries, warns=False)

    def promote(
        self, query: SearchQuery, result: SearchResult, search: Callable[[], SearchResult]
    ) -> None:
        found = search()
        numbers, contains = found.numbers.tolist(), found.contains or set()
        sources = {n for n, placed in found.placements.items() if placed.verdict == "source"}
        first = [number for number in numbers if number in contains or number in sources]
        if numbers and numbers[0] not in first:
            stands_out = np.ptp(found.distances[:2]) >= self.lead
            if stands_out or numbers[0] in result.numbers[: self.among]:
                first.insert(0, numbers[0])
        result.contains = found.contains
        result.placements |= found.placements
        for number in contains:  # The locator finds the very pixels, far more exactly.
            result.boxes.pop(number, None)
        result.promote(first)
