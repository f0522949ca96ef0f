"""The closest items of a batch of queries: from a first stage's shortlists, or by an exact scan."""

import contextlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from semblant.components.stages import Feedback, FirstStage, Shortlist
from semblant.scoring.examples import SearchQuery
from semblant.scoring.metric import Metric, combined, rounded
from semblant.storage.cache import Prepared
from semblant.storage.cache_folder import NotPreparedError, only_reading
from semblant.utils import arrays
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, blame

if TYPE_CHECKING:
    import semblant

_RESCORED_AT_ONCE = 2048
_NOTHING: Prepared = np.empty(0, dtype=np.int64), {}


class Ranked(NamedTuple):
    """Items and their distances from one query, closest first."""

    numbers: Array
    distances: Array

    @classmethod
    def of(cls, numbers: Array, distances: Array) -> "Ranked":
        order = arrays.ranking(distances, numbers)[: np.count_nonzero(np.isfinite(distances))]
        return cls(numbers[order], distances[order])

    @classmethod
    def merged(cls, rankings: Sequence["Ranked"]) -> "Ranked":
        """With each item once."""
        numbers, distances = map(np.concatenate, zip(*rankings, strict=True))
        numbers, firsts = np.unique(numbers, return_index=True)
        return cls.of(numbers, distances[firsts])

    def without(self, numbers: Sequence[int]) -> "Ranked":
        kept = ~np.isin(self.numbers, numbers) if numbers else slice(None)
        return Ranked(self.numbers[kept], self.distances[kept])

    def first(self, k: int) -> "Ranked":
        """The first k, and all that tie with them."""
        if len(self.numbers) <= k:
            return self
        end = np.searchsorted(self.distances, self.distances[k - 1], side="right")
        return Ranked(self.numbers[:end], self.distances[:end])


class Retrieval:
    """A batch of queries over one store or shard, as a `FirstStage` is handed it.

    Each query needs `count` items. `texts` has each one's words, and `scope` the ascending numbers of
    the items that a filter keeps, or None for all. `views` are the examples, encoded for each view.
    """

    def __init__(
        self,
        snapshot: "semblant.CollectionSnapshot",
        metric: Metric,
        feedback: Feedback,
        queries: Sequence[SearchQuery],
        texts: Sequence[Sequence[str]],
        count: int,
        scope: Array | None,
    ) -> None:
        self.metric, self.texts, self.count, self.scope = metric, texts, count, scope
        self.views = metric.encode([example for query in queries for example in query.examples])
        self.store, self.snapshot, self._feedback = snapshot.store, snapshot, feedback
        self.examples = list(map(metric.for_feedback, queries))
        """Each query's. Their rows in `views` follow one another."""
        self.lacking: Collection[int] = ()
        """The blocks whose files the present stage has not found. Core scans those itself."""
        self.unprepared: list[FirstStage | None] = []
        """The stages that lacked much of their index, where None is the scan."""

    @property
    def size(self) -> int:
        """How many items are searched."""
        counts = [s.stored.count for s in self.metric.scorers] or [self.snapshot.manifest.count]
        return max(counts) if self.scope is None else len(self.scope)

    @cached_property
    def has_feedback(self) -> bool:
        """Whether any query has several examples."""
        return any(len(examples) > 1 for examples in self.examples)

    @cached_property
    def allowed(self) -> Array | None:
        """`scope` as a mask by item number. A filter's numbers are cached, so the last mask is too."""
        if (scope := self.scope) is None:
            return None
        length = self.snapshot.manifest.next_number

        def make() -> tuple[Array, Array]:
            mask = np.zeros(length, dtype=bool)
            mask[scope] = True
            return mask, scope  # While the entry holds `scope`, no other array can have its id.

        return self.snapshot.cache.get("mask", make, (id(scope), length))[0]

    @cached_property
    def newest(self) -> Array:
        """The items in scope that the search cache does not cover yet, ascending."""
        manifest, scope = self.snapshot.manifest, self.scope
        numbers = np.arange(manifest.cache_watermark, manifest.next_number)
        if scope is not None:
            numbers = scope[scope.searchsorted(manifest.cache_watermark) :]
        return arrays.union(*(scorer.table.get(numbers, ())[0] for scorer in self.metric.scorers))

    def distances(self, numbers: Array) -> Array:
        """The exact distances `(q, n)` to distinct items."""
        pieces = np.array_split(numbers, len(numbers) // _RESCORED_AT_ONCE + 1)
        return rounded(np.hstack([self._combined(self._to_items(piece)) for piece in pieces]))

    def rescored(self, shortlists: Sequence[Array]) -> list[Ranked]:
        """Each query's items in `scope`, given by number, in the order of their exact distances."""
        numbers = arrays.union(*shortlists)
        pairs = zip(shortlists, self.distances(numbers), strict=True)
        return [Ranked.of(own, row[numbers.searchsorted(own)]) for own, row in pairs]

    def top(self, scan: Iterable[tuple[Array, Array]], count: int) -> list[Ranked]:
        """Each query's closest, from blocks of item numbers with each example's fused distances."""
        top = _Top(len(self.examples), count)
        for numbers, distances in scan:
            is_rough = distances.dtype == np.float32
            top.add(numbers, self._combined(distances if is_rough else rounded(distances)))
        return top.result()

    def combined(self, query: int, distances: Array) -> Array:
        """One query's distances `(n,)`, from those of its examples."""
        return combined(self._feedback, distances, self.examples[query])

    def closest(self, stages: Iterable[FirstStage]) -> list[Ranked]:
        """From the first of the stages that answers, or else from a scan."""
        for stage in stages:
            with blame(stage), self._reading(stage):
                if (shortlists := stage.shortlists(self)) is not None:
                    found = self._checked(shortlists)
                    if not self.lacking:
                        return found
                    scanned = self.top(self._scan({*self.lacking}), self.count)
                    return list(map(Ranked.merged, zip(found, scanned, strict=True)))
        if not self.metric.scorers:
            raise InputError("the first stage has no answer to this query; choose a view to search")
        with self._reading(None):
            return self.top(self._scan(), self.count)

    @contextlib.contextmanager
    def _reading(self, stage: FirstStage | None) -> Iterator[None]:
        with only_reading() as self.lacking:
            try:
                yield
            except NotPreparedError:
                self.unprepared.append(stage)
            else:  # One block lacks its files for a moment after most writes.
                self.unprepared += [stage] if len({*self.lacking}) > 1 else []

    def _scan(self, only: set[int] | None = None) -> Iterator[tuple[Array, Array]]:
        metric, scope, manifest = self.metric, self.scope, self.snapshot.manifest
        scorers, span = metric.scorers, manifest.span
        is_cached = any(scorer.keeps_blocks for scorer in scorers)
        end = manifest.cache_watermark if is_cached else manifest.next_number
        tables = [
            {block.index: block for block in (s.files.blocks() if is_cached else s.table.blocks())}
            for s in scorers
        ]
        indexes = set[int]().union(*tables) if only is None else only
        if scope is not None:
            indexes &= set(arrays.union(scope // span).tolist())
        for index in sorted(indexes):
            chosen_here = None if scope is None else scope[scope // span == index]
            if chosen_here is not None and len(chosen_here) < span // 8:
                prepared = [scorer.prepared_rows(chosen_here) for scorer in scorers]
            else:
                prepared = [
                    scorer.prepared_block(blocks[index]) if index in blocks else _NOTHING
                    for scorer, blocks in zip(scorers, tables, strict=True)
                ]
            numbers = arrays.union(*(numbers for numbers, _ in prepared))
            distances = metric.fused(self.views, metric.to_blocks(self.views, numbers, prepared))
            chosen = numbers < end if scope is None else (numbers < end) & np.isin(numbers, scope)
            yield numbers[chosen], distances[:, chosen]
        if is_cached and len(self.newest):
            yield self.newest, self._to_items(self.newest)

    def _to_items(self, numbers: Array) -> Array:
        return self.metric.fused(self.views, self.metric.by_view(self.views, numbers))

    def _combined(self, distances: Array) -> Array:
        if not self.has_feedback:
            return distances
        ends = np.cumsum([len(examples) for examples in self.examples])
        by_query = enumerate(np.split(distances, ends[:-1]))
        return rounded(np.array([self.combined(*pair) for pair in by_query]))

    def _checked(self, shortlists: Sequence[Shortlist]) -> list[Ranked]:
        if len(shortlists) != len(self.examples):
            raise ValueError(f"{len(shortlists)} shortlists for {len(self.examples)} queries")
        if len(ranked := [own for own in shortlists if isinstance(own, Ranked)]) == len(shortlists):
            if self.allowed is not None and not all(self.allowed[r.numbers].all() for r in ranked):
                raise ValueError("it returned an item that the filter leaves out")
            return ranked
        found = list(map(self._in_scope, shortlists))
        if self.metric.scorers:
            return self.rescored([np.array([n for n, _ in own], dtype=int) for own in found])
        return list(map(self._by_own_distances, found))

    def _in_scope(self, shortlist: Shortlist) -> Iterator[tuple[int, float]]:
        """Each item once, with the stage's distance, or else its rank."""
        seen: set[int] = set()
        for rank, entry in enumerate(shortlist, start=1):
            item_id, distance = (entry, rank) if isinstance(entry, str) else entry
            number = self.snapshot.items.with_id(item_id)
            if number is None or number in seen:
                continue
            if self.allowed is None or self.allowed[number]:
                seen.add(number)
                yield number, float(distance)

    def _by_own_distances(self, found: Iterable[tuple[int, float]]) -> Ranked:
        """Only as many are read as are needed, so a shortlist can be a database's cursor."""
        numbers: list[int] = []
        distances: list[float] = []
        for number, distance in found:
            if np.isnan(distance) or (distances and distance < distances[-1]):
                raise ValueError("its distances do not ascend")
            if len(numbers) >= self.count and distance > distances[-1]:
                break
            numbers.append(number)
            distances.append(distance)
        return Ranked.of(np.array(numbers, dtype=int), np.array(distances))


class _Top:
    """The k lowest finite distances of each query as blocks go by, and all that tie with them."""

    def __init__(self, queries: int, k: int) -> None:
        self._k = k
        self._limits = np.full(queries, np.finfo(np.float64).max)
        self._kept = [(np.empty(0, dtype=int), np.empty(0, dtype=int), np.empty(0))]
        self._pending = 0

    def add(self, numbers: Array, distances: Array) -> None:
        if len(self._kept) == 1 and not len(self._kept[0][0]) and len(numbers) > self._k:
            kth = np.partition(distances, self._k - 1, axis=1)[:, self._k - 1]
            self._limits = np.fmin(self._limits, kth)
        limits = np.minimum(self._limits, np.finfo(distances.dtype).max).astype(distances.dtype)
        places = np.flatnonzero(distances <= limits[:, None])
        rows, columns = np.divmod(places, max(len(numbers), 1))
        self._kept.append((rows, numbers[columns], distances[rows, columns]))
        self._pending += len(rows)
        if self._pending > 2 * self._k * len(self._limits):
            self._tighten()

    def result(self) -> list[Ranked]:
        rows, numbers, distances = self._tighten()
        ends = np.searchsorted(rows, np.arange(1, len(self._limits)))
        return list(map(Ranked.of, np.split(numbers, ends), np.split(distances, ends)))

    def _tighten(self) -> tuple[Array, Array, Array]:
        """Lower the limits to what is known by now, and drop what is past them."""
        rows, numbers, distances = map(np.concatenate, zip(*self._kept, strict=True))
        counts = np.bincount(rows, minlength=len(self._limits))
        full = counts > self._k
        order = np.lexsort((distances, rows)) if full.any() else np.argsort(rows, kind="stable")
        self._limits[full] = distances[order[(np.cumsum(counts) - counts)[full] + self._k - 1]]
        order = order[distances[order] <= self._limits[rows[order]]]
        self._kept, self._pending = [(rows[order], numbers[order], distances[order])], 0
        return self._kept[0]
