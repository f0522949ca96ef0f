from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Between, Candidates, Reranker


@dataclass(frozen=True)
class Diverse(Reranker):
    """Moves the copies and retakes of a better hit back, behind the other related pictures.

    They stay ahead of the unrelated ones, and keep their order.
    """

    # Two pictures are the same shot if they are this close, and closer than to the query.
    near: Annotated[float, Between(0, 10)] = 0.5
    # A related picture has come at least this share of the way from typical to the best other shot.
    related: Annotated[float, Between(0, 1)] = 0.5
    depth: Annotated[int, Between(1, 5000)] = 300

    needs_scale = True

    def rerank(self, candidates: Candidates) -> Array:
        distances, among = candidates.distances, candidates.among
        is_same = np.fmin(among, among.T) < self.near
        is_repeat = np.zeros(len(distances), dtype=bool)
        for index in range(len(distances)):
            if not is_repeat[index]:
                is_repeat[index + 1 :] |= is_same[index, index + 1 :]
        others = distances[~is_repeat & (distances >= self.near)]
        limit = 1 - self.related * (1 - others.min(initial=1))
        # A repeat gets the limit, and so much more as keeps the repeats in their order.
        return np.where(is_repeat & (distances < limit), limit + 1e-6 * distances, distances)
