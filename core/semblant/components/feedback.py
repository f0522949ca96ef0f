from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from semblant.components.component import Component
from semblant.utils.arrays import Array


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

    def only(self, chosen: Array) -> "Examples":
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
