"""The one interface under a search. A store implements it, and so does a set of shards."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from semblant.base.arrays import Array
from semblant.index.examples import Example, SearchQuery
from semblant.index.metric import Metric
from semblant.index.top import Ranked
from semblant.storage.snapshot import Snapshot

Selector: TypeAlias = Callable[[Snapshot], Array | None]
"""Gives the ascending numbers of the items to search in a store, or None for all."""


def selecting(numbers: Array | None, snapshot: Snapshot) -> Array | None:
    """With `functools.partial`, a selector of items that are already known."""
    return numbers


@dataclass(frozen=True)
class WeightedView:
    """A view by its name, with the spec of its criterion and its weight among fused views."""

    view: str
    criterion: str
    weight: float = 1.0
    first_stage: bool = True
    """Whether it sees every item. If not, a re-ranker fuses it in."""


@dataclass(frozen=True)
class Request:
    """A batch of queries and how to measure their distances. It can be sent to another machine."""

    queries: Sequence[SearchQuery]
    views: Sequence[WeightedView]
    fusion: str | None
    feedback: str
    exact: bool

    @property
    def examples(self) -> list[Example]:
        return [example for query in self.queries for example in query.examples]


class Index(Protocol):
    snapshot: Snapshot
    """It has the views' calibrations, the examples' rows, and all that `read` was asked for."""

    def search(self, request: Request, count: int, selector: Selector) -> list[Ranked]:
        """At least each query's `count` closest items."""

    def score(self, request: Request, numbers: Sequence[Array]) -> list[Array]:
        """For each query, the one view's own distances `(e, n)` to items that `search` gave."""

    def read(self, numbers: Array, views: Collection[str]) -> None:
        """Bring items that `search` gave into `snapshot`, with their rows in these views."""

    def metric(self, views: Sequence[WeightedView], fusion: str | None) -> Metric:
        """The distances to what `snapshot` has."""
