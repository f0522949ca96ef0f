"""One store as an `Index`."""

from collections.abc import Collection, Sequence

import numpy as np

from semblant.base.arrays import Array
from semblant.index.combiner import Combiner
from semblant.index.first_stage import FirstStage
from semblant.index.fuser import Fuser
from semblant.index.measure import Prior
from semblant.index.metric import Metric
from semblant.index.protocol import Request, Selector, WeightedView
from semblant.index.scorer import Scorer
from semblant.index.top import Ranked
from semblant.storage.snapshot import Snapshot
from semblant.storage.workspace import Workspace
from semblant.views import selection


class LocalIndex:
    def __init__(
        self, workspace: Workspace, snapshot: Snapshot, prior: Prior | None = None
    ) -> None:
        self.workspace, self.snapshot = workspace, snapshot
        self._prior = prior or (lambda n: np.full(len(n), np.log(snapshot.manifest.count)))
        self._scorers: dict[tuple[str, str], Scorer] = {}

    def search(self, request: Request, count: int, selector: Selector) -> list[Ranked]:
        metric = self.metric(request.views, request.fusion)
        feedback = self.workspace.registry.feedback.build(request.feedback)
        combiners = [Combiner.of(feedback, query, metric) for query in request.queries]
        stage = FirstStage(metric.measure(request.examples), combiners, exact=request.exact)
        return stage.closest(count, selector(self.snapshot))

    def score(self, request: Request, numbers: Sequence[Array]) -> list[Array]:
        metric = self.metric(request.views, None)
        return [
            metric.measure(query.examples).to_items(own)[0]
            for query, own in zip(request.queries, numbers, strict=True)
        ]

    def read(self, numbers: Array, views: Collection[str]) -> None:
        """They are all here already."""

    def metric(self, views: Sequence[WeightedView], fusion: str | None) -> Metric:
        weights, fusions = [view.weight for view in views], self.workspace.registry.fusions
        fuser = None if fusion is None else Fuser(fusions.build(fusion), weights)
        return Metric([self._scorer(v.view, v.criterion) for v in views], fuser, self._prior)

    def _scorer(self, view: str, criterion: str) -> Scorer:
        if (view, criterion) not in self._scorers:
            stored = selection.require(view, self.snapshot.manifest, self.workspace.registry)
            self._scorers[view, criterion] = Scorer(
                self.workspace, self.snapshot, stored, criterion
            )
        return self._scorers[view, criterion]
