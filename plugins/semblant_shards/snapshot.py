"""One look at a set of shards."""

from collections.abc import Sequence

from semblant.scoring.examples import SearchQuery
from semblant.scoring.index import Index, Selector
from semblant.scoring.metric import Prior
from semblant.search.options import SearchOptions
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage.scope import Named, narrowed
from semblant.utils.errors import InputError
from semblant_shards import naming
from semblant_shards.index import ShardedIndex
from semblant_shards.overlay import Overlay
from semblant_shards.replicas import Replicas
from semblant_shards.rows import Rows


class ShardsSnapshot(Overlay):
    """The shared state, with the items that a search names laid over it."""

    # The rows of this many shortlists are in memory at once.
    batch_size = 16

    def __init__(self, shared: CollectionSnapshot, replicas: Replicas) -> None:
        super().__init__(shared, replicas.split.images)
        self._shared, self._replicas = shared, replicas

    def index(self, queries: Sequence[SearchQuery] = (), prior: Prior | None = None) -> Index:
        numbers = [e.item.number for query in queries for e in query.examples if e.item]
        examples = Rows.of(self, numbers)
        return ShardedIndex(self._replicas, self._shared, examples)

    def prior(self, options: SearchOptions) -> None:
        if options.get("priors") is not None:
            raise InputError(
                "priors are shared out among all the items, which no shard has; "
                "leave them out, or search the store that was split"
            )

    def selector(self, within: Named | None, where: str | None = None) -> Selector:
        return naming.selector(self._replicas, self, narrowed(within, where))
