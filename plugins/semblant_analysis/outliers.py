"""The items that are least likely under the collection, by a nearest-neighbour density."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semblant.scoring import examples
from semblant.scoring.metric import QUERY_BATCH
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage.scope import Within
from semblant.utils.errors import InputError
from semblant.utils.reports import Progress, shown
from semblant_drawing.listed import Listed

_SAMPLE = 2048
# With a single neighbour, two junk files of one kind would vouch for each other.
_NEIGHBOURS = 15


@dataclass(frozen=True)
class Outlier:
    rank: int
    id: str
    path: str | None
    isolation: float
    """How many times as far from its neighbours it is as the median item."""


class Outliers(Listed[Outlier]):
    """The least likely first."""

    def columns(self) -> list[str]:
        return [*Outlier.__annotations__]

    def _title(self, entry: Outlier) -> str:
        return f"{entry.rank}.  {shown(entry.isolation)}"


def find(
    snapshot: CollectionSnapshot,
    views: Sequence[str],
    within: Within | None,
    k: int,
    progress: Progress,
) -> Outliers:
    """A density falls as a power of the distance to the neighbours, and the views' densities multiply."""
    metric, known = snapshot.metric(views), snapshot.items
    modelled = set(metric.numbers().tolist())
    items = [item for item in snapshot.items_within(within) if item.number in modelled]
    if 0 < len(items) < 3:
        raise InputError("an outlier is one among several; index or choose three images or more")
    sample = np.sort(
        [item.number for item in sorted(items, key=lambda i: i.digest)[:_SAMPLE]]
    ).astype(int)
    blocks = [scorer.prepared_rows(sample) for scorer in metric.scorers]
    logs = np.full((len(items), len(blocks)), np.nan)
    for start in range(0, len(items), QUERY_BATCH):
        batch = items[start : start + QUERY_BATCH]
        measure = metric.measure([examples.of_item(item, known, snapshot.reader) for item in batch])
        for view, (scoring, block) in enumerate(zip(measure.views, blocks, strict=True)):
            if not len(block[0]):
                continue
            count = int(np.clip(len(block[0]) // 4, 2, _NEIGHBOURS + 1))
            nearest = np.sort(scoring(block) - scoring.own[:, None])[:, :count]
            logs[start : start + len(batch), view] = np.log(nearest.mean(axis=1).clip(1e-12))
        progress("Comparing", start + len(batch), len(items))
    has_model = np.isfinite(logs)
    usual = [
        np.median(v[has]) if has.any() else 0 for v, has in zip(logs.T, has_model.T, strict=True)
    ]
    weights = has_model * metric.weights
    isolation = np.exp(np.nansum((logs - usual) * weights, axis=1) / weights.sum(axis=1))
    order = np.argsort(-isolation, stable=True)[:k]
    entries = [
        Outlier(rank, items[n].id, known.address(items[n]), float(isolation[n]))
        for rank, n in enumerate(order, start=1)
    ]
    return Outliers(entries, [items[n] for n in order], known, snapshot.reader)
