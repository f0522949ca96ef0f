"""Calling partition evaluators."""

import numpy as np

from semblant.base.arrays import Array
from semblant.base.errors import SpecError, blame
from semblant.components.evaluator import PartitionEvaluator, Partitions
from semblant.plugins.registry import Registry


def evaluator(spec: str, registry: Registry) -> PartitionEvaluator:
    built = registry.evaluators.build(spec)
    if not isinstance(built, PartitionEvaluator):
        raise SpecError(f"{spec} measures rankings, not partitions; use kappa or s")
    return built


def measured(measure: PartitionEvaluator, partitions: Partitions) -> Array:
    with blame(measure):
        values = np.asarray(measure.measure_all(partitions), dtype=float)
        if values.shape != partitions.first.shape[:1] or np.isinf(values).any():
            raise ValueError(f"it returned infinity, or values of shape {values.shape}")
        return values


def with_each(measure: PartitionEvaluator, partition: Array, others: Array) -> Array:
    """The agreement of one partition with each of several, on the items that it holds."""
    held = np.flatnonzero(partition >= 0)
    return measured(measure, Partitions.of(partition[held], others[:, held]))


def known_mean(values: Array) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if known.size else None


def or_none(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
