"""Designs that ask where an embedding is least sure: greedy D-optimal choice.

A trial's gain is the variance that the points' uncertainty gives its log odds, times that of its
answer. Trials that are `pending` count as answered, so that people who start together differ.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from semblant import Array
from semblant_web.designs.embedding import Embedding

CANDIDATES = 2000
"""How many random trials to choose among."""
# The gains are worked out again after so many choices.
_AT_ONCE = 5


def trials(model: Embedding, candidates: Array, wanted: int, pending: Array) -> Array:
    """The rows of `candidates` to ask."""
    precisions = model.precisions + model.information(pending)
    slopes, chosen = model.slopes(candidates), np.empty(0, int)
    while len(chosen) < min(wanted, len(candidates)):
        gains = _gains(slopes, np.linalg.inv(precisions)[candidates])
        gains[chosen] = -np.inf
        best = np.argsort(-gains)[: min(_AT_ONCE, wanted - len(chosen), len(gains) - len(chosen))]
        precisions += model.information(candidates[best])
        chosen = np.append(chosen, best)
    return chosen


def batch(model: Embedding, size: int, pending: Sequence[Sequence[int]]) -> list[int]:
    """From the least certain picture on, the one whose pairs with those chosen gain most."""
    pairs = [pair for other in pending for pair in itertools.combinations(other, 2)]
    precisions = model.precisions + model.information(np.array(pairs, int).reshape(-1, 2))
    covariances, everything = np.linalg.inv(precisions), np.arange(len(precisions))
    chosen, gains = [int(np.linalg.det(covariances).argmax())], np.zeros(len(everything))
    while len(chosen) < size:
        with_last = np.c_[everything, np.full_like(everything, chosen[-1])]
        gains += _gains(model.slopes(with_last), covariances[with_last])
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
    return chosen


def _gains(slopes: Array, covariances: Array) -> Array:
    return np.log1p(np.vecdot(slopes, np.matvec(covariances, slopes)).sum(axis=1))
