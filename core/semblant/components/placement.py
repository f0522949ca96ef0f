from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from semblant.utils.arrays import Array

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
