"""Re-ranking by a random walk among the first hits.

Pictures of one kind are near each other as well as near the query. A walk that starts at a hit,
and steps to its mutual neighbours, is then likely to reach the query before it dies out.
"""

import numpy as np

from semblant.base.arrays import Array

SHORTLIST = 300
FEWEST = 40
"""Among fewer, a walk from anywhere reaches the query, and says nothing."""
_SURVIVAL = 0.97
# A query whose best hit is this far has no neighbours to speak of, and its distances stay as they are.
_STRANGER = (0.85, 1.0)


def reranked(
    distances: Array, to_examples: Array, among: Array, between: Array, liked: int
) -> Array:
    """The shortlist's `distances`, each shrunk by the chance that a walk from it reaches a liked example.

    The other distances are `(examples, n)`, `(n, n)` and `(examples, examples)`. A walk ends at any
    example. None grows, so the shortlist stays ahead of all the rest.
    """
    count = len(between)
    graph = np.nan_to_num(np.block([[between, to_examples], [to_examples.T, among]]), nan=np.inf)
    ranks = _ranks(graph + graph.T)
    links = 1 / (np.maximum(ranks + ranks.T, 2) + 1)
    links *= links * links
    np.fill_diagonal(links, 0)
    system = np.diag(links[count:].sum(axis=1)) - _SURVIVAL * links[count:, count:]
    chance = np.linalg.solve(system, _SURVIVAL * links[count:, :liked].sum(axis=1))
    # The root is steep near 0, where it would make rounding errors break ties between copies.
    chance = ((chance - chance.min()) / (1 - chance.min())).round(12)
    return np.asarray(
        distances * (1 - np.interp(distances.min(), _STRANGER, (1, 0)) * chance**0.25)
    )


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
