from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar, TypeAlias

from semblant.components.component import Component
from semblant.utils.errors import SemblantError

if TYPE_CHECKING:
    from semblant import Array, Arrays, CollectionSnapshot, Ranked, Registry, Retrieval, Scorer

Shortlist: TypeAlias = "Iterable[str] | Iterable[tuple[str, float]] | Ranked"
"""One query's candidates: ids, ids with distances in ascending order, or `Retrieval.rescored`."""


class FirstStage(Component):
    """Finds a query's candidates in an index of its own, in place of a scan. Write `shortlists`.

    Core drops the ids that are unknown or filtered out, and the pipeline's views score the others
    exactly. Only a pipeline with no views uses the stage's own distances.
    """

    kind: ClassVar[str] = "first-stage"
    reads_text: ClassVar[bool] = False
    """Whether it takes words. It is then the default for words that no view reads."""

    def suits(self, count: int) -> bool:
        """Whether it is the default for a collection of this many items."""
        return False

    def shortlists(self, retrieval: Retrieval) -> Sequence[Shortlist] | None:
        """One for each query, or None to have every item scanned."""
        raise NotImplementedError("a first stage defines shortlists")

    def prepare(self, snapshot: CollectionSnapshot) -> None:
        """Bring its index up to date. `index` calls this when it has written."""

    def rows(self, scorer: Scorer, numbers: Array) -> tuple[Array, Arrays]:
        """Some items' statistics in a view that it `suits`, if it has a quicker copy than the store."""
        return scorer.table.get(numbers)


def available(registry: Registry) -> Iterator[tuple[str, FirstStage]]:
    """By name, last registered first, the first stages that load and need no settings."""
    for entry in reversed(list(registry.first_stages)):
        with contextlib.suppress(SemblantError):  # It is reported if a search names it.
            yield entry.name, registry.first_stages.build(entry.name)
