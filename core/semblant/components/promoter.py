from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar

from semblant.components.component import Component

if TYPE_CHECKING:
    from semblant import CollectionSnapshot, Pipeline, SearchQuery, SearchResult


class Promoter(Component):
    """The last stage: it puts first what a search of its own finds, and changes no distance."""

    kind: ClassVar[str] = "promoter"

    def plan(
        self, snapshot: CollectionSnapshot, queries: Sequence[SearchQuery], *, asked: bool
    ) -> Pipeline | None:
        """Its own search, or None if it has nothing to do. If it was `asked` to, it says why not."""
        raise NotImplementedError("a promoter defines plan")

    def promote(
        self, query: SearchQuery, result: SearchResult, search: Callable[[], SearchResult]
    ) -> None:
        """Call `result.promote` with the items to put first. `search` runs its own for this query."""
        raise NotImplementedError("a promoter defines promote")
