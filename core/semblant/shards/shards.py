"""The public face of a split collection."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from semblant.base.arguments import PathLike
from semblant.base.errors import InputError
from semblant.base.reports import Progress
from semblant.images.reader import MAX_PIXELS, ImageLike
from semblant.index.examples import SearchQuery
from semblant.plugins import scheduling
from semblant.plugins.registry import Registry
from semblant.search import results
from semblant.search.hits import Rankings
from semblant.search.results import SearchOptions
from semblant.search.searchable import Searchable
from semblant.search.searcher import Searcher
from semblant.shards import gathering, naming
from semblant.shards.overlay import Overlay
from semblant.shards.replicas import Local, Remote, Replicas
from semblant.shards.rows import Rows
from semblant.shards.shared import SharedState
from semblant.storage.memory import MemoryConnection
from semblant.storage.workspace import Workspace

# The rows of this many shortlists are in memory at once.
_QUERY_BATCH = 16


class Shards(Searchable):
    """The stores that `Collection.split` wrote into `folder`, searched as the one that they were.

    With a `scheduler`, the folder is that path on its workers, each of which has some of the
    shards. Without one, all are here. Any thread may use it.
    """

    def __init__(
        self,
        folder: PathLike,
        *,
        scheduler: str | None = None,
        registry: Registry | None = None,
        max_pixels: int | None = None,
    ) -> None:
        registry, path = registry or Registry(), Path(os.path.abspath(folder))
        self._replicas: Replicas = (
            Local(path, registry)
            if scheduler is None
            else Remote(path, registry, scheduling.connect(scheduler, registry))
        )
        connection = MemoryConnection()
        limit = MAX_PIXELS if max_pixels is None else max_pixels
        self._head = Workspace(connection, None, registry, limit)
        with contextlib.ExitStack() as on_error:
            on_error.callback(self.close)
            connection.write(self._replicas.run({0: _head_of})[0].as_one_block().write)
            on_error.pop_all()

    @property
    def traffic(self) -> int:
        """The bytes of all messages to and from workers so far, without the scheduler's framing."""
        return self._replicas.traffic

    def close(self) -> None:
        self._head.close()
        self._replicas.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self._replicas.split.images

    @contextlib.contextmanager
    def _searcher(self, images: Sequence[ImageLike]) -> Iterator[Overlay]:
        """The head, with those of `images` that are items."""
        with self._head.read() as snapshot:
            searcher = Overlay(Searcher(self._head, snapshot), len(self))
            naming.include_examples(self._replicas, searcher, images)
            yield searcher

    def _search(
        self,
        searcher: Overlay,
        queries: list[SearchQuery],
        options: SearchOptions,
        progress: Progress,
    ) -> Rankings:
        if options.get("priors") is not None:
            raise InputError(
                "priors are shared out among all the items, which no shard has; "
                "leave them out, or search the store that was split"
            )
        metric = results.ranker_for(searcher, queries, options)
        scope = naming.scope(self._replicas, searcher, options.get("within"))
        # What was chosen for all the queries holds for each batch of them, on every shard.
        views = [scorer.stored.name for scorer in metric.scorers]
        options = options | {"views": views, "part": metric.part, "within": None, "labels": None}
        rankings = Rankings()
        with self._head.read() as snapshot:
            for start in range(0, len(queries), _QUERY_BATCH):
                batch = queries[start : start + _QUERY_BATCH]
                numbers = [e.item.number for query in batch for e in query.examples if e.item]
                items = Rows.of(searcher.snapshot, numbers)
                question = gathering.Question(batch, items, options, scope, len(self))
                rankings += gathering.answer(
                    self._replicas, Searcher(self._head, snapshot), question
                )
                progress("Searching", len(rankings), len(queries))
        return rankings


def _head_of(shard: Searcher) -> SharedState:
    return SharedState.of(shard.snapshot)
