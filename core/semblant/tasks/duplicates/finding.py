"""Exact copies by digest; near ones by a few neighbours in a tree, each of which is then verified."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from semblant.base import arrays
from semblant.base.arrays import Array
from semblant.base.reports import Progress
from semblant.index.scorer import Scorer, Scoring
from semblant.search.searcher import Searcher
from semblant.storage.items import Item
from semblant.studies import verdicts
from semblant.tasks.duplicates.report import Copy, Duplicates
from semblant.views import selection
from semblant.views.features import embedded

_NEIGHBOURS = 12
_DIMENSIONS = 16
# A neighbour may be this share farther than the true one, which keeps the tree quick.
_SLACK = 1.0
_AT_ONCE = 2048

log = logging.getLogger(__name__)


def find(searcher: Searcher, scope: Array | None, progress: Progress) -> Duplicates:
    snapshot = searcher.snapshot
    numbers, columns = snapshot.items.table.read(["digest"])
    if scope is not None:
        numbers, columns = snapshot.items.table.get(scope, ["digest"])
    if not len(numbers):
        return Duplicates([], searcher.reader)
    _, firsts, copied = np.unique(columns["digest"], return_index=True, return_inverse=True)
    pairs = [
        (0.0, a, b)
        for a, b in zip(numbers[firsts[copied]].tolist(), numbers.tolist(), strict=True)
        if a != b
    ]
    if scorer := _verifier(searcher):
        pairs += _near(scorer, numbers[firsts], progress)
    else:
        log.warning(
            "only exact copies are sought; for near ones, run `semblant index --view %s`",
            searcher.registry.defaults.locator,
        )
    items = {
        item.number: item for item in snapshot.items.get(sorted({n for p in pairs for n in p[1:]}))
    }
    groups = _grouped(pairs, verdicts.kept_apart(snapshot, items.values()))
    copies = [_copies(searcher, [items[number] for number in group]) for group in groups]
    return Duplicates(sorted(copies, key=lambda group: group[0].id), searcher.reader)


def _verifier(searcher: Searcher) -> Scorer | None:
    """The first view whose criterion has a match threshold."""
    snapshot = searcher.snapshot
    for stored in snapshot.manifest.visible_views:
        if stored.count and not selection.problem(snapshot, stored, searcher.registry):
            scorer = Scorer(searcher.workspace, snapshot, stored)
            if scorer.criterion.certain is not None:
                return scorer
    return None


def _near(scorer: Scorer, numbers: Array, progress: Progress) -> Iterator[tuple[float, int, int]]:
    certain, numbers = scorer.criterion.certain or 0, scorer.table.get(np.sort(numbers), ())[0]
    if len(numbers) < 2:
        return
    pairs = _candidates(scorer, numbers)
    for start in range(0, len(numbers), _AT_ONCE):
        some = pairs[(start <= pairs[:, 0]) & (pairs[:, 0] < start + _AT_ONCE)]
        needed, rows = np.unique(some, return_inverse=True)
        held, statistics = scorer.table.get(numbers[needed])
        queries, firsts = np.unique(rows[:, 0], return_index=True)
        for query, others in zip(queries, np.split(rows[:, 1], firsts[1:]), strict=False):
            scoring = Scoring(
                scorer, 1, np.zeros(1, dtype=int), arrays.take(statistics, query[None])
            )
            [distances] = scoring((others, scorer.prepare(arrays.take(statistics, others))))
            for n in np.flatnonzero(distances < certain):
                yield float(distances[n]), int(held[query]), int(held[others[n]])
            progress("Comparing", int(needed[query]) + 1, len(numbers))
    progress("Comparing", len(numbers), len(numbers))


def _candidates(scorer: Scorer, numbers: Array) -> Array:
    """Pairs of positions in `numbers`, in order, of which one is among the other's neighbours."""
    from scipy.spatial import KDTree

    blocks = (
        scorer.table.get(numbers[n : n + _AT_ONCE])[1] for n in range(0, len(numbers), _AT_ONCE)
    )
    points = np.vstack([embedded(scorer.view, block, scorer.calibration) for block in blocks])
    points = points @ np.linalg.eigh(np.cov(points.T))[1][:, -_DIMENSIONS:]
    count = min(_NEIGHBOURS + 1, len(points))
    neighbours = np.asarray(KDTree(points).query(points, count, eps=_SLACK, workers=-1)[1])
    pairs = np.sort(np.column_stack([np.arange(len(points)).repeat(count), neighbours.ravel()]))
    return np.unique(pairs[pairs[:, 0] < pairs[:, 1]], axis=0)


def _grouped(pairs: list[tuple[float, int, int]], apart: dict[int, set[int]]) -> list[set[int]]:
    """Merge pairs into groups, closest first. No group gets two items that a verdict keeps apart."""
    groups = {number: {number} for _, *pair in pairs for number in pair}
    for _, a, b in sorted(pairs):
        small, large = sorted((groups[a], groups[b]), key=len)
        if small is not large and all(large.isdisjoint(apart.get(n, ())) for n in small):
            large |= small
            groups.update(dict.fromkeys(small, large))
    return [
        group
        for group in {id(group): group for group in groups.values()}.values()
        if len(group) > 1
    ]


def _copies(searcher: Searcher, items: Sequence[Item]) -> list[Copy]:
    digests = Counter(item.digest for item in items)
    return [
        Copy(
            i.id, searcher.snapshot.items.file(i), i.width, i.height, i.size, digests[i.digest] > 1
        )
        for i in sorted(items, key=lambda i: (-i.width * i.height, -i.size, i.id))
    ]
