from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Between, Candidates, Reranker


@dataclass(frozen=True)
class Diffusion(Reranker):
    """Diffusion (Zhou et al., 2004): a random walk on the graph of the first hits' mutual neighbours.

    Pictures of one kind are near each other as well as near the query, so a walk from one of them
    is likely to reach a liked example before it ends. Hits move up by that chance.
    """

    depth: Annotated[int, Between(1, 5000)] = 300
    # The chance that a walk takes another step. Long walks can follow a class round a bend.
    alpha: Annotated[float, Between(0, 0.999)] = 0.97
    # Most chances are tiny, and this root of them lets those count.
    root: Annotated[float, Between(1, 100)] = 4.0
    # Among fewer candidates, a walk from anywhere reaches the query, which says nothing.
    fewest: Annotated[int, Between(2, 5000)] = 40
    # Altered copies are nearer than this, and are left where they are.
    near: Annotated[float, Between(0, 10)] = 0.4
    # As the best hit's distance goes through this range, the query has no neighbours left to follow.
    outlier: tuple[float, float] = (0.85, 1.0)

    needs_scale = True

    def rerank(self, candidates: Candidates) -> Array:
        distances = candidates.distances
        if len(distances) < min(self.fewest, self.depth):
            return distances
        strength = np.interp(distances.min(), self.outlier, (1, 0))
        shrunk = distances * (1 - strength * self._chances(candidates) ** (1 / self.root))
        return candidates.reordered(shrunk, self.near)

    def _chances(self, candidates: Candidates) -> Array:
        """That a walk from each candidate ends at a liked example, scaled to start from 0."""
        examples, across = candidates.examples, candidates.to_examples
        graph = np.block([[examples.between, across], [across.T, candidates.among]])
        graph = np.nan_to_num(graph, nan=np.inf)
        ranks = _ranks(graph + graph.T)
        links = 1 / (np.maximum(ranks + ranks.T, 2) + 1)
        links *= links * links
        np.fill_diagonal(links, 0)
        to_examples, among = np.hsplit(links[len(examples) :], [len(examples)])
        system = np.diag(links[len(examples) :].sum(axis=1)) - self.alpha * among
        chances = np.linalg.solve(
            system, self.alpha * to_examples[:, examples.is_liked].sum(axis=1)
        )
        # The root is steep near 0, where it would make rounding errors break ties between copies.
        return np.asarray(((chances - chances.min()) / (1 - chances.min())).round(12))


def _ranks(distances: Array) -> Array:
    """How many are nearer in each row, where a node itself comes first."""
    values = distances.astype(np.float32)
    np.fill_diagonal(values, -1)
    order = values.argsort(axis=1)
    ordered, places = np.take_along_axis(values, order, axis=1), np.arange(len(values))
    is_new = np.c_[np.ones(len(values), dtype=bool), ordered[:, 1:] > ordered[:, :-1]]
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, np.maximum.accumulate(is_new * places, axis=1), axis=1)
    return ranks
