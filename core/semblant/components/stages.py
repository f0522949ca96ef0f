"""The stages of a search, in the order in which they run. Re-rankers have a file of their own."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, TypeAlias

import numpy as np

from semblant.components.component import Component
from semblant.utils.arrays import Array
from semblant.utils.errors import SemblantError

if TYPE_CHECKING:
    import semblant

Shortlist: TypeAlias = "Iterable[str] | Iterable[tuple[str, float]] | semblant.Ranked"
"""One query's candidates: ids, ids with distances in ascending order, or `Retrieval.rescored`."""


class FirstStage(Component):
    """Finds a query's candidates in an index of its own, in place of a scan. Write `shortlists`.

    Core drops the ids that are unknown or filtered out, and the pipeline's views score the others
    exactly. Only a pipeline with no views uses the stage's own distances.
    """

    kind: ClassVar[str] = "first-stage"
    reads_text: ClassVar[bool] = False
    """Whether it takes words. It is then the default for words that no view reads."""
    is_exact: ClassVar[bool] = False
    """Whether it finds just what a scan would. It is then tried before any scan, unasked."""

    def suits(self, count: int) -> bool:
        """Whether it is the default for a collection of this many items."""
        return False

    def shortlists(self, retrieval: semblant.Retrieval) -> Sequence[Shortlist] | None:
        """One for each query, or None to have every item scanned."""
        raise NotImplementedError("a first stage defines shortlists")

    def locate(
        self, snapshot: semblant.CollectionSnapshot, texts: Sequence[str], numbers: Array
    ) -> dict[int, Sequence[semblant.Box]]:
        """By item number, where the words of its own option lie in some hits, best first."""
        return {}

    def prepare(self, snapshot: semblant.CollectionSnapshot) -> None:
        """Bring its index up to date. Each write that changes the items or views ends with this."""

    def index(self, scorers: Sequence[semblant.Scorer]) -> bool:
        """Write the `files` that a search of these views needs, and say whether it will answer one."""
        return False


def first_stages(registry: semblant.Registry) -> Iterator[tuple[str, FirstStage]]:
    """By name, last registered first, the first stages that load and need no settings."""
    for entry in reversed(list(registry.first_stages)):
        with contextlib.suppress(SemblantError):  # It is reported if a search names it.
            yield entry.name, registry.first_stages.build(entry.name)


@dataclass(frozen=True)
class FusedView:
    """What a fusion knows of one view. Each array is a column `(e, 1)`, with a row for each example."""

    heavy_tailed: bool
    """The criterion's tag: unlike pictures can be many times as far as usual."""
    is_text: Array
    zero: Array
    """The distance of a perfect match."""
    get_unit: Callable[[], Array]
    name: str = ""

    @cached_property
    def unit(self) -> Array:
        """How much farther than `zero` a typical picture is. It is measured on first use."""
        return self.get_unit()


class Fusion(Component):
    """Makes one distance of several views' distances.

    Write `normalise`, `fuse` or both for a pointwise rule, which runs inside the scan of all items.
    Write `merge` for a rule that needs each view's ranking.
    """

    kind: ClassVar[str] = "fusion"

    @property
    def far(self) -> float | None:
        """The distance of an unrelated picture, where 0 is a copy and 1 is typical.

        None if the fused distances are not on that common scale.
        """
        return 1.1

    @property
    def shortlist(self) -> int | None:
        """For a rule that has `merge`: how many of each view's closest items it gets."""
        return None

    def normalise(self, distances: Array, view: FusedView) -> Array:
        """One view's distances `(e, n)`, made comparable with other views'."""
        # In place and in the given type, as a large scan is in float32.
        normalised = distances - view.zero.astype(distances.dtype)
        normalised *= 1 / view.unit
        return np.asarray(normalised)

    def fuse(self, distances: Sequence[Array], weights: Sequence[float]) -> Array:
        """Each view's normalised distances as one, element by element. By default their mean."""
        total = sum(weight * x for weight, x in zip(weights, distances, strict=True))
        return np.asarray(total / sum(weights))

    def extend(self, fused: Array, added: Array, weights: tuple[float, float]) -> Array:
        """Fused distances with one more view's. `weights` are the total so far, and that view's."""
        return self.fuse([fused, added], weights)

    def merge(self, distances: Array, weights: Sequence[float]) -> Array:
        """One query's distances `(n,)` to all the shortlisted items, from each view's `(v, n)`."""
        raise NotImplementedError("a fusion with a shortlist defines merge")


@dataclass(frozen=True)
class Examples:
    """The examples of one query. Each array has an entry for each of them."""

    is_liked: Array
    is_part: Array
    far: float | None
    """The distance of an unrelated picture, if distances are on the common scale."""
    get_between: Callable[[], Array]

    @cached_property
    def between(self) -> Array:
        """The symmetric distances `(e, e)` among them, worked out on first use."""
        return self.get_between()

    def __len__(self) -> int:
        return len(self.is_liked)

    def only(self, chosen: Array) -> Examples:
        """Those that a mask chooses."""
        pairs = np.ix_(chosen, chosen)
        return Examples(
            self.is_liked[chosen], self.is_part[chosen], self.far, lambda: self.between[pairs]
        )


class Feedback(Component):
    """Makes one distance of the distances from several examples, like and unlike."""

    kind: ClassVar[str] = "feedback"
    needs_scale: ClassVar[bool] = False
    """Whether it works only on the common scale, where 0 is a copy and 1 is typical."""

    def combine(self, distances: Array, examples: Examples) -> Array:
        """From `(e, n)` to `(n,)`. Items come in blocks, so each column must be treated alone."""
        raise NotImplementedError("a feedback rule defines combine")


class Promoter(Component):
    """The last stage: it puts first what a search of its own finds, and changes no distance."""

    kind: ClassVar[str] = "promoter"

    def plan(
        self,
        snapshot: semblant.CollectionSnapshot,
        queries: Sequence[semblant.SearchQuery],
        *,
        asked: bool,
    ) -> semblant.Pipeline | None:
        """Its own search, or None if it has nothing to do. If it was `asked` to, it says why not."""
        raise NotImplementedError("a promoter defines plan")

    def promote(
        self,
        query: semblant.SearchQuery,
        result: semblant.SearchResult,
        search: Callable[[], semblant.SearchResult],
    ) -> None:
        """Call `result.promote` with the items to put first. `search` runs its own for this query."""
        raise NotImplementedError("a promoter defines promote")
