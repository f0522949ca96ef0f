"""Which views a task uses, and how its report names them."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from semblant import CollectionSnapshot, Example, Metric
from semblant.utils.arguments import Specs, texts_of
from semblant.utils.arrays import Array
from semblant.utils.reports import Row, views_note
from semblant_drawing import Listed

T = TypeVar("T")

# A user's own view that lacks more of the items than this would judge them unequally.
_LEAST_COVERAGE = 0.9


def metric_for(
    snapshot: CollectionSnapshot,
    views: Specs,
    numbers: Array,
    criterion: str | None = None,
    examples: Sequence[Example] = (),
) -> Metric:
    """Of the views that are named. By default, those of a search and the user's own.

    A default view must hold nearly all the items `numbers` and describe the examples, if any does.
    """
    metric = snapshot.metric(named := texts_of(views, "views"), criterion)
    if named:
        return metric
    usual = [scorer.stored.name for scorer in metric.scorers]
    own = [
        stored.name
        for stored in snapshot.usable_views()
        if stored.origin == "supplied"
        and snapshot.view(stored).finds(part=False)
        and (criterion is None or snapshot.view(stored).takes(criterion, snapshot.registry))
    ]

    def suits(name: str) -> bool:
        scorer = snapshot.scorer(name, criterion)
        held = scorer.table.get(np.sort(numbers), ())[0]
        return len(held) >= _LEAST_COVERAGE * len(numbers) and all(
            map(scorer.can_describe, examples)
        )

    chosen = [name for name in dict.fromkeys(usual + own) if suits(name)]
    return snapshot.metric(chosen, criterion) if chosen else metric


def names(metric: Metric) -> list[str]:
    return [scorer.stored.name for scorer in metric.scorers]


class ListedWithViews(Listed[T]):
    views: Sequence[str] = ()
    """The names of those that were used."""

    def rows(self) -> list[Row]:
        return [row | {"views": [*self.views]} for row in super().rows()]

    def tables(self) -> list[list[Row]]:
        [rows] = super().tables()
        return [[{name: row[name] for name in row if name != "views"} for row in rows]]

    def notes(self) -> list[str]:
        return [views_note(self.views)]
