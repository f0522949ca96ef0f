"""Calling partition evaluators, and correlating values of which some are unknown."""

from collections.abc import Sequence

import numpy as np

from semblant import Clusterer, Objects, PartitionEvaluator, Partitions, Registry
from semblant.utils.arrays import Array
from semblant.utils.errors import SpecError
from semblant.utils.reports import Progress

DEFAULT_CLUSTERER = "pair-group"


def evaluator(spec: str, registry: Registry) -> PartitionEvaluator:
    built = registry.evaluators.build(spec)
    if not isinstance(built, PartitionEvaluator):
        raise SpecError(f"{spec} measures rankings, not partitions; use kappa or s")
    return built


def clustered(clusterer: Clusterer, distances: Array, k: int, seed: int) -> Array:
    """A group for each row of a symmetric matrix."""
    return Objects(len(distances), distances.copy, distances.copy).clustered(clusterer, k, seed)[0]


def with_each(measure: PartitionEvaluator, partition: Array, others: Array) -> Array:
    """The agreement of one partition with each of several, on the items that it holds."""
    held = np.flatnonzero(partition >= 0)
    return Partitions.of(partition[held], others[:, held]).measured(measure)


def pairwise(
    evaluators: Sequence[PartitionEvaluator], partitions: Array, progress: Progress
) -> Array:
    """`(evaluators, subjects, subjects)`, with NaN on the diagonals."""
    values = np.full((len(evaluators), len(partitions), len(partitions)), np.nan)
    for row, pairs in enumerate(Partitions.each_with_later(partitions)):
        for matrix, evaluator in zip(values, evaluators, strict=True):
            matrix[row, row + 1 :] = matrix[row + 1 :, row] = pairs.measured(evaluator)
        progress("Comparing subjects", row + 2, len(partitions))
    return values


def terms_of(x: Array, y: Array) -> Array:
    """The six terms whose sums give a correlation, along a new first axis. All are 0 if unknown."""
    known = np.isfinite(x) & np.isfinite(y)
    x, y = np.where(known, x, 0), np.where(known, y, 0)
    return np.array([known, x, y, x * x, y * y, x * y])


def correlation(sums: Array) -> Array:
    """Pearson's r from the sums of `terms_of`. It is NaN for under 3 values, or constant ones."""
    n, x, y, xx, yy, xy = sums
    across, down = n * xx - x * x, n * yy - y * y
    is_defined = (n > 2) & (across > 1e-10 * n * xx) & (down > 1e-10 * n * yy)
    r = (n * xy - x * y) / np.sqrt(np.where(is_defined, across * down, np.nan))
    return np.asarray(np.clip(r, -1, 1).round(14))  # So that no correlation is 0, and not 1e-17.


def correlations(x: Array, y: Array, groups: Array) -> Array:
    """Pearson's r within each group of values."""
    return correlation(np.array([np.bincount(groups, term) for term in terms_of(x, y)]))


def known_mean(values: Array) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if known.size else None


def or_none(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
