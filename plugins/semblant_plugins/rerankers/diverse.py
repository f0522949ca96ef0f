from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Between, Candidates, Reranker

# Few retakes are this far, in any of the default views.
_DISTINCT = 0.45


@dataclass(frozen=True)
class Diverse(Reranker):
    """Moves the copies and retakes of a better hit back, behind the other related pictures.

    They stay ahead of the unrelated ones, and keep their order.
    """

    # A picture's repeats are within this share of the distance to its closest distinct picture.
    near: Annotated[float, Between(0, 1)] = 0.55
    # A picture is related if it is closer than this, and in the nearer half from the best to typical.
    related: Annotated[float, Between(0, 10)] = 0.88
    depth: Annotated[int, Between(1, 5000)] = 300

    needs_scale = True

    def rerank(self, candidates: Candidates) -> Array:
        distances, among = candidates.distances, np.fmin(candidates.among, candidates.among.T)
        is_repeat = np.zeros(len(distances), dtype=bool)
        for index, row in enumerate(among):
            if not is_repeat[index]:
                is_repeat[index + 1 :] |= self._is_near(row)[index + 1 :]
        best = distances[~self._is_near(distances)].min(initial=1)
        limit = min(self.related, (best + 1) / 2)
        # A repeat gets the limit, and as much more as keeps the repeats in their order.
        return np.where(is_repeat & (distances < limit), limit + 1e-6 * distances, distances)

    def _is_near(self, distances: Array) -> Array:
        """The radius is relative, as a retake is twice as far in some views as in others."""
        return np.asarray(distances < self.near * distances[distances >= _DISTINCT].min(initial=1))
