"""t-SNE (van der Maaten and Hinton, 2008), as scikit-learn has it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Between, Mapper, require_extra
from semblant_plugins.mappers.classical import classical

_ROUNDS = 500
_PLACING_ROUNDS = 5


@dataclass(frozen=True)
class Tsne(Mapper):
    """Keeps neighbours together, and so shows clusters. Long distances on its map mean little."""

    landmarks: Annotated[int, Between(3, 10_000)] = 2000
    perplexity: Annotated[float, Between(1, 1000)] = 30
    """About how many neighbours count. It is lowered to a third of the items."""

    def lay_out(self, distances: Array, seed: int) -> Array:
        require_extra("scikit-learn")
        from sklearn.manifold import TSNE

        farthest = np.nanmax(distances) or 1
        tsne = TSNE(
            perplexity=min(self.perplexity, max((len(distances) - 1) / 3, 1)),
            metric="precomputed",
            init=1e-4 * classical(distances, seed),
            max_iter=_ROUNDS,
            random_state=seed,
        )
        return np.asarray(tsne.fit_transform(np.nan_to_num(distances / farthest, nan=1)))

    def placer(self, distances: Array, points: Array) -> Callable[[Array], Array]:
        """Each item goes where t-SNE's attraction to its nearest landmarks draws it.

        That pull fades with the distance on the map, so an item joins one cluster of its
        neighbours, where their mean would lie in the void between two.
        """

        def place(rows: Array) -> Array:
            nearest, p = self.neighbours(rows)
            around = points[nearest]
            own = around[np.arange(len(rows)), p.argmax(axis=1)]
            for _ in range(_PLACING_ROUNDS):
                pulls = p / (1 + ((around - own[:, None]) ** 2).sum(axis=2))
                own = np.einsum("mk,mkd->md", pulls, around) / pulls.sum(axis=1, keepdims=True)
            return np.asarray(own)

        return place
