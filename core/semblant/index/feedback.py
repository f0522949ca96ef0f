"""From each example's distances to one query's: several to be like, and some to be unlike."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from semblant.base.arrays import Array
from semblant.index.fusion import FAR

Combination: TypeAlias = Callable[[Array], Array]
"""From the distances `(examples, n)`, with those to be like first, to `(n,)`."""

# Examples that nearly repeat or contradict each other would otherwise get huge opposite weights.
_NOISE = 0.4
_TAIL = 0.1
_REPULSION = 4


def by_likelihood(liked: int) -> Combination:
    """Independent examples multiply their likelihoods, so their distances add up.

    An item that suits an unlike example better is put back in proportion to the log of that ratio.
    """

    def combine(distances: Array) -> Array:
        mean = distances[:liked].mean(axis=0)
        if len(distances) == liked:
            return np.asarray(mean)
        return np.asarray(mean + _REPULSION * np.fmax(mean - np.fmin.reduce(distances[liked:]), 0))

    return combine


def by_posterior(liked: int, between: Array) -> Combination:
    """Relevance is a Gaussian process whose covariance is closeness; an example sees it as 1 or 0.

    This is its posterior mean, given the fused distances `between` the examples. Taking them round
    by round, each posterior the next prior, gives the same as taking them all at once.
    """
    values, vectors = np.linalg.eigh(_closeness(between))
    weights = vectors @ (vectors[:liked].sum(axis=0) / (values.clip(0) + _NOISE)) * (1 + _NOISE)

    def combine(distances: Array) -> Array:
        lack = 1 - weights @ _closeness(distances)
        # The mean can pass 1, and a distance cannot pass 0; the order is kept.
        lack = np.where(lack < _TAIL, _TAIL * np.exp(np.minimum(lack / _TAIL, 1) - 1), lack)
        return np.where(np.isfinite(distances[:liked]).any(axis=0), FAR * lack, np.inf)

    return combine


def _closeness(distances: Array) -> Array:
    return np.asarray(np.nan_to_num(1 - distances / FAR, nan=0, neginf=0))
