from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

from semblant.components.component import Component
from semblant.components.criterion import Criterion
from semblant.components.extractor import Samples
from semblant.components.feedback import Examples
from semblant.components.pixels import Pixels
from semblant.components.placement import Placement
from semblant.utils.arrays import Array, Arrays


class Candidates(Protocol):
    """One query's n closest items so far, closest first. All else is worked out on first use.

    A view is named as in a search. NaN is a distance that is not known.
    """

    distances: Array
    examples: Examples
    views: Sequence[str]
    """The names of the first stage's."""
    placements: Sequence[Placement | None]
    """Where earlier re-rankers have placed each one in the query."""

    @property
    def ids(self) -> list[str]: ...

    @property
    def to_examples(self) -> Array:
        """The distances `(e, n)` from each example, by the views of the first stage."""

    @property
    def among(self) -> Array:
        """The distances `(n, n)` from each candidate as a query, by the same views."""

    def criterion(self, view: str) -> Criterion:
        """The criterion that this search has for a view."""

    def scores(
        self, view: str, criterion: str | None = None, examples: Array | None = None
    ) -> Array:
        """A criterion's own distances `(e, n)` in any view, from the examples in a mask or all."""

    def with_view(self, view: str, examples: Array | None = None) -> Array:
        """`distances` with one more view fused in, for the examples that a mask chooses or all."""

    def models(self, view: str) -> tuple[Array, Arrays]:
        """A mask of the candidates that have a model in a view, and those models as a block."""

    def example_models(self, view: str) -> tuple[Array, Arrays]:
        """The same for the examples."""

    def example_samples(self, view: str, index: int) -> Samples | None:
        """An example's samples in a view, if its picture is at hand."""

    def picture(self, index: int) -> Pixels | None:
        """A candidate's picture if it is at hand, or else its preview."""

    def example_picture(self, index: int, side: int | None = None) -> Pixels | None:
        """An example's, at the working size or with that longest side at most."""

    def reordered(self, scores: Array, near: float = 0.4) -> Array:
        """The same `distances`, given out again in the order of `scores`, lowest first.

        They keep their scale, so no stranger comes to look like a copy. The best hit stays where it
        is, and so does any within `near` of a liked example.
        """


@dataclass(frozen=True)
class Reranked:
    """New distances `(n,)`, with whatever else a re-ranker has found out."""

    distances: Array
    contains: Array | None = None
    """Whether each candidate very likely holds the query."""
    boxes: Sequence[Sequence[float] | None] | None = None
    """Where the query lies in each: x, y, width and height, from 0 to 1."""
    offset: float = 0.0
    """What to add to the items past `depth`. Core adds more if they would be closer than these."""
    placements: Sequence[Placement | None] | None = None
    """Where each lies in the query's first example, and whether it is its source."""


class Reranker(Component):
    """Gives new distances to a query's first `depth` items. Write `rerank`."""

    kind: ClassVar[str] = "reranker"
    needs_scale: ClassVar[bool] = False
    """Whether it works only on the common scale, where 0 is a copy and 1 is typical."""

    # Not annotated, as they are only defaults. Declare either as a field to make it a setting.
    depth = 100
    view = ""
    """A view that it fuses in with `with_view`, which the first stage then leaves out."""

    def rerank(self, candidates: Candidates) -> Array | Reranked:
        """A distance for each candidate. Infinity drops it from the hits."""
        raise NotImplementedError("a re-ranker defines rerank")
