from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from semblant.components.component import Component
from semblant.utils.arrays import Array


@dataclass(frozen=True)
class FusedView:
    """What a fusion knows of one view. Each array is a column `(e, 1)`, with a row for each example."""

    heavy_tailed: bool
    """The criterion's tag: unlike pictures can be many times as far as usual."""
    is_text: Array
    zero: Array
    """The distance of a perfect match."""
    get_unit: Callable[[], Array]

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
