"""The items that are least likely under the collection, by a nearest-neighbour density."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semblant import Collection, Example, Named, Scorer
from semblant.utils.arguments import Specs, check_whole
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import InputError
from semblant.utils.reports import Progress, quiet, shown
from semblant_analysis.views import ListedWithViews, metric_for, names

_SAMPLE = 2048
# With a single neighbour, two junk files of one kind would hide each other.
_NEIGHBOURS = 15


@dataclass(frozen=True)
class Outlier:
    rank: int
    id: str
    path: str | None
    isolation: float
    """How many times as far from its neighbours it is as the median item."""


class Outliers(ListedWithViews[Outlier]):
    """The least likely first."""

    def columns(self) -> list[str]:
        return [*Outlier.__annotations__, "views"]

    def _title(self, entry: Outlier) -> str:
        return f"{entry.rank}.  {shown(entry.isolation)}"


def outliers(
    collection: Collection,
    *,
    k: int = 20,
    views: Specs = (),
    within: Named | None = None,
    where: str | None = None,
    progress: Progress = quiet,
) -> Outliers:
    """The `k` items that are least likely under the others.

    A density falls as a power of the distance to the neighbours, and the views' densities multiply.
    """
    check_whole(k, "k")
    with collection.snapshot() as snapshot:
        items = snapshot.items_within(within, where)
        metric = metric_for(snapshot, views, np.array([item.number for item in items], dtype=int))
        modelled = set(metric.numbers().tolist())
        items = [item for item in items if item.number in modelled]
        if 0 < len(items) < 3:
            raise InputError(
                "an outlier is one among several; index or choose three images or more"
            )
        sample = [item.number for item in sorted(items, key=lambda i: i.digest)[:_SAMPLE]]
        blocks = [scorer.prepared_rows(np.sort(sample).astype(int)) for scorer in metric.scorers]
        logs = np.full((len(items), len(blocks)), np.nan)
        for start in range(0, len(items), snapshot.batch_size):
            batch = snapshot.examples_of(items[start : start + snapshot.batch_size])
            for view, (scorer, block) in enumerate(zip(metric.scorers, blocks, strict=True)):
                if len(block[0]):
                    logs[start : start + len(batch), view] = _log_radius(scorer, batch, block)
            progress("Comparing", start + len(batch), len(items))
        isolation = _isolation(logs, metric.weights)
        order = np.argsort(-isolation, stable=True)[:k]
        entries = [
            Outlier(rank, items[n].id, snapshot.items.address(items[n]), float(isolation[n]))
            for rank, n in enumerate(order, start=1)
        ]
        report = Outliers(entries, [items[n] for n in order], snapshot)
    report.views = names(metric)
    return report


def _log_radius(scorer: Scorer, examples: list[Example], block: tuple[Array, Arrays]) -> Array:
    """The log of each example's mean distance to its nearest neighbours."""
    count = int(np.clip(len(block[0]) // 4, 2, _NEIGHBOURS + 1))
    distances = scorer.distances(examples, block) - scorer.own_distances(examples)[:, None]
    return np.asarray(np.log(np.sort(distances)[:, :count].mean(axis=1).clip(1e-12)))


def _isolation(logs: Array, view_weights: Sequence[float]) -> Array:
    """The weighted geometric mean, over the views, of each item's radius against the median."""
    has_model = np.isfinite(logs)
    usual = [
        np.median(v[has]) if has.any() else 0 for v, has in zip(logs.T, has_model.T, strict=True)
    ]
    weights = has_model * view_weights
    return np.asarray(np.exp(np.nansum((logs - usual) * weights, axis=1) / weights.sum(axis=1)))
