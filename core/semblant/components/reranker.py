from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, Protocol, TypeAlias

import numpy as np

from semblant.components.component import Component
from semblant.components.criterion import Criterion
from semblant.components.extractor import Samples
from semblant.components.pixels import Pixels
from semblant.components.stages import Examples
from semblant.utils.arrays import Array, Arrays

if TYPE_CHECKING:
    import semblant

Verdict: TypeAlias = Literal["source", "related"]

_SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])


@dataclass(frozen=True, eq=False)
class Placement:
    """Where an item lies in the query. Each x, y is a share of its picture's width and height."""

    homography: Array
    """`(3, 3)`, from the item to the query."""
    verdict: Verdict | None = None
    """For a `source` all that they share agrees, and for a `related` item a part. None is a guess."""

    def __post_init__(self) -> None:
        if np.shape(self.homography) != (3, 3) or not np.isfinite(self.homography).all():
            raise ValueError("a placement's homography is 3 x 3 finite numbers")
        if self.verdict not in ("source", "related", None):
            raise ValueError(f"{self.verdict!r} is no verdict; give 'source', 'related' or None")

    @property
    def corners(self) -> Array:
        """The item's, from its top left clockwise, in the query. They may lie outside it."""
        return _mapped(self.homography, _SQUARE)

    @property
    def mirrored(self) -> bool:
        (a, b), (c, d) = self.corners[2:] - self.corners[:2]
        return bool(a * d < b * c)

    @property
    def in_query(self) -> Array:
        """The polygon `(n, 2)` that the two share, with no rows if they share nothing."""
        import cv2

        # OpenCV's tolerances suit pixels, not shares.
        corners = self.corners[:: -1 if self.mirrored else 1]
        item, query = ((1000 * side).astype(np.float32) for side in (corners, _SQUARE))
        area, polygon = cv2.intersectConvexConvex(item, query)
        return np.asarray(polygon, float).reshape(-1, 2) / 1000 if area > 0 else np.empty((0, 2))

    @property
    def in_item(self) -> Array:
        """The same polygon in the item."""
        return _mapped(np.linalg.inv(self.homography), self.in_query).clip(0, 1)


def _mapped(homography: Array, points: Array) -> Array:
    projected = points @ homography[:, :2].T + homography[:, 2]
    return np.asarray(projected[:, :2] / projected[:, 2:])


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

    def scorer(self, view: str) -> "semblant.Scorer":
        """A view's components and calibration."""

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
