"""Confidence intervals and paired tests. A figure is None if the values are too few for it."""

import sys
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy

from semblant.utils.arrays import Array

Interval: TypeAlias = tuple[float, float] | tuple[None, None]

CONFIDENCE = 0.95
FEWEST = 5
"""How many subjects, queries or items an interval or a paired test takes."""
STRICT_LEVEL = 0.01
"""The p below which agreement is sure enough to divide by, or to project from."""
RESAMPLES = 2000
_ROUNDING = 1e-9


class Estimate(NamedTuple):
    """The interval of one system's mean, and its paired test against the first system."""

    low: float | None
    high: float | None
    p: float | None
    p_holm: float | None
    absent: list[str]
    """Why any of these is None."""


def estimates(
    samples: Sequence[Array], units: str, seed: int, *, is_jackknife: bool = False
) -> list[Estimate]:
    """From each system's values on the same `units`, such as "queries". NaN is unknown.

    The interval is a bootstrap or, for a jackknife's pseudo-values, Student's.
    """
    tests = [None, *(paired_p(values, samples[0]) for values in samples[1:])]
    no_test = f"There is no p, since a paired test takes {FEWEST} {units} that can be compared."
    found: list[Estimate] = []
    for values, p, adjusted in zip(samples, tests, holm(tests), strict=True):
        low, high = t_interval(values) if is_jackknife else interval(values, seed)
        absent = [why_no_interval(np.isfinite(values).sum(), units)] if low is None else []
        if found and p is None:
            absent.append(no_test)
        found.append(Estimate(low, high, p, adjusted, absent))
    return found


def interval(values: Array, seed: int) -> Interval:
    """The bootstrap interval of the mean of the values that are known."""
    values = values[~np.isnan(values)]
    if len(values) < FEWEST or np.ptp(values) < _ROUNDING:
        return None, None
    batch = max(1, 4_000_000 // len(values))
    found = scipy.stats.bootstrap(
        (values,), np.mean, n_resamples=RESAMPLES, batch=batch, method="percentile", rng=seed
    )
    return percentiles(found.bootstrap_distribution, len(values))


def percentiles(resampled: Array, count: int) -> Interval:
    """The interval from a bootstrap of `count` units.

    Plain percentiles are too narrow for a small count, so they are expanded (Hesterberg, 2015).
    """
    if count < FEWEST:
        return None, None
    tail = scipy.stats.norm.sf(np.sqrt(count / (count - 1)) * _student(count))
    return with_width(*np.nanquantile(resampled, [tail, 1 - tail]))


def t_interval(values: Array) -> Interval:
    """Student's interval of the mean."""
    if len(values) < FEWEST:
        return None, None
    margin = _student(len(values)) * values.std(ddof=1) / np.sqrt(len(values))
    return with_width(values.mean() - margin, values.mean() + margin)


def with_width(low: float, high: float) -> Interval:
    """None if it has no width: a constant sample does not prove a constant population."""
    return (float(low), float(high)) if high - low > _ROUNDING else (None, None)


def why_no_interval(count: int, units: str) -> str:
    if count < FEWEST:
        return f"There is no interval, since that takes {FEWEST} {units} that can be compared."
    return f"There is no interval where the {units} show no spread to work it out from."


def paired_p(values: Array, baseline: Array) -> float | None:
    """The two-sided p-value of a paired t-test, on the pairs that are known."""
    differences = (values - baseline)[~np.isnan(values - baseline)]
    if len(differences) < FEWEST:
        return None
    if np.abs(differences).max() < _ROUNDING:
        return 1.0
    if np.ptp(differences) < _ROUNDING:
        p = 2 * 0.5 ** len(differences)  # With no spread t is infinite, so this is the sign test.
    else:
        p = float(scipy.stats.ttest_1samp(differences, 0).pvalue)
    return max(p, sys.float_info.min)


def _student(count: int) -> float:
    return float(scipy.stats.t.ppf((1 + CONFIDENCE) / 2, count - 1))


def holm(values: Sequence[float | None]) -> list[float | None]:
    """P-values adjusted for being many, by Holm's (1979) step-down method. None is no test."""
    tests = sorted((p, n) for n, p in enumerate(values) if p is not None)
    adjusted, highest = list(values), 0.0
    for step, (p, n) in enumerate(tests):
        adjusted[n] = highest = min(1.0, max(highest, p * (len(tests) - step)))
    return adjusted
