"""The interface under the executor: one store here, and a set of shards in its subclass."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from semblant.scoring.examples import Example, SearchQuery
from semblant.scoring.fuser import Fuser
from semblant.scoring.metric import Metric, Prior
from semblant.scoring.retrieval import Retrieval
from semblant.scoring.scorer import Scorer
from semblant.scoring.top import Ranked
from semblant.storage.items import Item
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils.arrays import Array
from semblant.views import selection

Selector: TypeAlias = Array | Callable[[StoreSnapshot], Array | None] | None
"""The ascending numbers of the items to search, None for all, or what gives either in each store."""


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
    first_stage: str | None
    texts: Sequence[Sequence[str]]
    """Each query's words, with those that no view reads."""

    @property
    def examples(self) -> list[Example]:
        return [example for query in self.queries for example in query.examples]


class Index:
    def __init__(
        self, workspace: Workspace, snapshot: StoreSnapshot, prior: Prior | None = None
    ) -> None:
        self.workspace, self.registry, self.snapshot = workspace, workspace.registry, snapshot
        self._prior = prior or (lambda n: np.full(len(n), np.log(snapshot.manifest.count)))
        self._scorers: dict[tuple[str, str], Scorer] = {}

    def search(self, request: Request, count: int, selector: Selector) -> list[Ranked]:
        """At least each query's `count` closest items."""
        metric = self.metric(request.views, request.fusion)
        feedback = self.registry.feedback.build(request.feedback)
        retrieval = Retrieval(
            self.snapshot,
            metric.measure(request.examples),
            [metric.combiner(feedback, query) for query in request.queries],
            request.texts,
            count,
            selected(selector, self.snapshot),
        )
        spec = request.first_stage
        return retrieval.closest(self.registry.first_stages.build(spec) if spec else None)

    def score(self, request: Request, numbers: Sequence[Array]) -> list[Array]:
        """For each query, the one view's own distances `(e, n)` to items that `search` gave."""
        metric = self.metric(request.views, None)
        return [
            metric.measure(query.examples).to_items(own)[0]
            for query, own in zip(request.queries, numbers, strict=True)
        ]

    def read(self, numbers: Array, views: Collection[str]) -> None:
        """Bring items that `search` gave into `snapshot`, with their rows in these views."""

    def items(self, numbers: Array, views: Collection[str] = ()) -> list[Item]:
        self.read(numbers, views)
        return self.snapshot.items.get(numbers)

    def metric(self, views: Sequence[WeightedView], fusion: str | None) -> Metric:
        """The distances to what `snapshot` has."""
        weights = [view.weight for view in views]
        fuser = None if fusion is None else Fuser(self.registry.fusions.build(fusion), weights)
        return Metric([self._scorer(v.view, v.criterion) for v in views], fuser, self._prior)

    def _scorer(self, view: str, criterion: str) -> Scorer:
        if (view, criterion) not in self._scorers:
            stored = selection.require(view, self.snapshot.manifest, self.registry)
            self._scorers[view, criterion] = Scorer(
                self.workspace, self.snapshot, stored, criterion
            )
        return self._scorers[view, criterion]


def selected(selector: Selector, snapshot: StoreSnapshot) -> Array | None:
    return selector(snapshot) if callable(selector) else selector
