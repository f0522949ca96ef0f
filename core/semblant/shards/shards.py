"""The public face of a split collection."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from semblant.arguments import PathLike
from semblant.errors import InputError
from semblant.images.reader import MAX_PIXELS, ImageLike
from semblant.indexing import scheduling
from semblant.ranking import search
from semblant.ranking.examples import Inquiry
from semblant.ranking.hits import Rankings
from semblant.ranking.reading import Reading
from semblant.ranking.search import SearchOptions
from semblant.registry import Registry
from semblant.reports import Progress
from semblant.searchable import Searchable
from semblant.shards import gathering, naming
from semblant.shards.excerpt import Excerpt
from semblant.shards.head import Head
from semblant.shards.holders import Holders, Local, Remote
from semblant.shards.rows import Rows
from semblant.storage.memory import MemoryConnection
from semblant.workspace import Workspace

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
        self._holders: Holders = (
            Local(path, registry)
            if scheduler is None
            else Remote(path, registry, scheduling.connect(scheduler, registry))
        )
        connection = MemoryConnection()
        limit = MAX_PIXELS if max_pixels is None else max_pixels
        self._head = Workspace(connection, None, registry, limit)
        with contextlib.ExitStack() as on_error:
            on_error.callback(self.close)
            connection.write(self._holders.run({0: _head_of})[0].as_one_block().write)
            on_error.pop_all()

    @property
    def traffic(self) -> int:
        """The bytes of all messages to and from workers so far, without the scheduler's framing."""
        return self._holders.traffic

    def close(self) -> None:
        self._head.close()
        self._holders.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self._holders.split.images

    @contextlib.contextmanager
    def _reading(self, images: Sequence[ImageLike]) -> Iterator[Excerpt]:
        """The head, with those of `images` that are items."""
        with self._head.read() as contents:
            reading = Excerpt(Reading(self._head, contents), len(self))
            naming.include_examples(self._holders, reading, images)
            yield reading

    def _search(
        self, reading: Excerpt, inquiries: list[Inquiry], options: SearchOptions, progress: Progress
    ) -> Rankings:
        if options.get("priors") is not None:
            raise InputError(
                "priors are shared out among all the items, which no shard has; "
                "leave them out, or search the store that was split"
            )
        ranker = search.ranker_for(reading, inquiries, options)
        scope = naming.scope(self._holders, reading, options.get("within"))
        # What was chosen for all the queries holds for each batch of them, on every shard.
        views = [scorer.stored.name for scorer in ranker.scorers]
        options = options | {"views": views, "part": ranker.part, "within": None, "labels": None}
        rankings = Rankings()
        with self._head.read() as contents:
            for start in range(0, len(inquiries), _QUERY_BATCH):
                batch = inquiries[start : start + _QUERY_BATCH]
                numbers = [e.item.number for inquiry in batch for e in inquiry.examples if e.item]
                items = Rows.of(reading.contents, numbers)
                question = gathering.Question(batch, items, options, scope, len(self))
                rankings += gathering.answer(self._holders, Reading(self._head, contents), question)
                progress("Searching", len(rankings), len(inquiries))
        return rankings


def _head_of(shard: Reading) -> Head:
    return Head.of(shard.contents)
