"""Choosing, among random candidates, those that would settle most of what an embedding is unsure of.

This is a greedy I-optimal design: it lessens the variance of the predictions for random triplets.
Lessening that of the points instead (D-optimal) spends answers on those that lie far from the rest.
What is `pending` counts as answered, so that people who start together are asked different things.
"""

from collections.abc import Sequence

import numpy as np

from semblant import Array
from semblant_studies.web.designs.embedding import Embedding

CANDIDATE_TRIALS = 2000
CANDIDATE_BATCHES = 30
# The gains are worked out again after so many choices.
_AT_ONCE = 10
# A large batch is judged by a sample of its pairs: each picture with so many others.
_PARTNERS = 10


def trials(model: Embedding, candidates: Array, wanted: int, pending: Array) -> Array:
    """The best first."""
    precisions = model.precisions + model.information(pending)
    slopes, chosen = model.slopes(candidates), np.empty(0, int)
    while (left := min(wanted, len(candidates)) - len(chosen)) > 0:
        shifts = np.matvec(np.linalg.inv(precisions)[candidates], slopes)
        gains = np.vecdot(shifts, np.matvec(model.relevance[candidates], shifts)).sum(axis=1)
        gains /= 1 + np.vecdot(slopes, shifts).sum(axis=1)
        gains[chosen] = -np.inf
        best = np.argsort(-gains)[: min(_AT_ONCE, left)]
        precisions += model.information(candidates[best])
        chosen = np.append(chosen, best)
    return np.asarray(candidates[chosen])


def batch(
    model: Embedding, candidates: Sequence[list[int]], pending: Sequence[Sequence[int]]
) -> list[int]:
    precisions = model.precisions + sum(_information(model, other) for other in pending)

    def gain(pictures: list[int]) -> float:
        before = precisions[pictures]
        after = before + _information(model, pictures)[pictures]
        lessening = np.linalg.inv(before) - np.linalg.inv(after)
        return float(np.sum(lessening * model.relevance[pictures]))

    return max(candidates, key=gain)


def _information(model: Embedding, batch: Sequence[int]) -> Array:
    """What a sort of it would add."""
    pictures, steps = np.array(batch, int), range(1, min(len(batch) // 2, _PARTNERS) + 1)
    if not steps:
        return np.zeros_like(model.precisions)
    pairs = np.concatenate([np.c_[pictures, np.roll(pictures, step)] for step in steps])
    return model.information(pairs, (len(batch) - 1) / (2 * len(steps)))
