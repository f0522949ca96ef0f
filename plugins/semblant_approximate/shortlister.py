from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import ClassVar, TypeAlias

import numpy as np

from semblant import Array, Arrays, Component

Shortlists: TypeAlias = Callable[..., Array]
"""From weights `(q, d)` and a count, to that many item numbers for each query. -1 is a gap."""
Piece: TypeAlias = tuple[Array, Array, Array]
"""Some items' numbers, terms and places."""


class Shortlister(Component):
    """Finds most of the rows with the lowest dot products without reading them all.

    It is given the terms of a `LinearCriterion` as float32, in parts of some thousand rows, and
    a part is made again when its items change. `places` are the same items' embeddings, which lie
    near each other when the items are alike. Every shortlist is re-scored exactly.
    """

    kind: ClassVar[str] = "shortlister"
    takes_filters: ClassVar[bool] = False
    """Whether its `Shortlists` take a third argument: a mask, by number, of the items to choose from."""

    @property
    def is_available(self) -> bool:
        """Whether what it needs is installed. If not, searches are exact."""
        return True

    def train(self, terms: Array, places: Array, weights: Array) -> Arrays:
        """What all parts share, from a sample of items and the `weights` of others as queries."""
        raise NotImplementedError("a shortlister defines train")

    def write(self, state: Arrays, numbers: Array, terms: Array, places: Array, file: Path) -> None:
        """Save one part."""
        raise NotImplementedError("a shortlister defines write")

    def write_pieces(self, state: Arrays, pieces: Iterable[Piece], file: Path) -> None:
        """The same, for a shortlister that need not hold a whole part in memory."""
        numbers, terms, places = map(np.concatenate, zip(*pieces, strict=True))
        self.write(state, numbers, terms, places, file)

    def open(self, state: Arrays, files: Sequence[Path]) -> Shortlists:
        raise NotImplementedError("a shortlister defines open")
