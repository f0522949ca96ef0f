"""How sure a mean over queries is."""

from collections.abc import Sequence

import numpy as np

from semblant.base.arrays import Array

CONFIDENCE = 0.95
_RESAMPLES = 2000


def interval(values: Array, seed: int) -> tuple[float, float]:
    """The percentile bootstrap interval of the mean."""
    if np.ptp(values) == 0:
        return float(values[0]), float(values[0])
    from scipy import stats

    found = stats.bootstrap(
        (values,),
        np.mean,
        n_resamples=_RESAMPLES,
        batch=max(1, 4_000_000 // len(values)),
        confidence_level=CONFIDENCE,
        method="percentile",
        rng=seed,
    ).confidence_interval
    return float(found.low), float(found.high)


def t_interval(values: Array) -> tuple[float, float]:
    """Student's interval of the mean."""
    from scipy import stats

    margin = stats.t.ppf((1 + CONFIDENCE) / 2, len(values) - 1) * stats.sem(values)
    return float(values.mean() - margin), float(values.mean() + margin)


def paired_p(values: Array, baseline: Array) -> float | None:
    """The two-sided p-value of a paired t-test, or None for a single pair."""
    differences = values - baseline
    if len(differences) < 2:
        return None
    if np.ptp(differences) < 1e-12:
        return 1.0 if abs(differences[0]) < 1e-12 else 0.0
    from scipy import stats

    return float(stats.ttest_rel(values, baseline).pvalue)


def holm(values: Sequence[float | None]) -> list[float | None]:
    """P-values adjusted for being many, by Holm's (1979) step-down method. None is no test."""
    tests = sorted((p, n) for n, p in enumerate(values) if p is not None)
    adjusted, highest = list(values), 0.0
    for step, (p, n) in enumerate(tests):
        adjusted[n] = highest = min(1.0, max(highest, p * (len(tests) - step)))
    return adjusted
