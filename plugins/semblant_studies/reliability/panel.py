"""What the measures of agreement need from a study, whatever its kind."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from semblant.utils.arrays import Array
from semblant_studies import statistics
from semblant_studies.consensus import mean_of
from semblant_studies.measures import known_mean

# Enough for a p as low as `STRICT_LEVEL`.
_SHUFFLES = 199


class Panel(ABC):
    """A study's subjects, compared by one measure. NaN is a value that is undefined."""

    measure: str
    chance: ClassVar[float] = 0.0
    """What the measure is for random answers."""

    @property
    @abstractmethod
    def matrix(self) -> Array:
        """Between each two subjects, with NaN on the diagonal."""

    @property
    @abstractmethod
    def with_consensus(self) -> Array:
        """`(2, subjects)`: each one against the others' consensus, and against everyone's."""

    @abstractmethod
    def p(self, random: np.random.Generator, shuffles: int) -> float | None:
        """How often random answers agree as well."""

    def mean(self) -> float | None:
        return known_mean(self.matrix)

    def compared(self) -> tuple[int, str]:
        """How many things the interval rests on, and what they are."""
        known = ~np.isnan(self.matrix)
        return min(int(known.any(axis=0).sum()), int(known.sum()) // 2), "subjects"

    def interval(self, random: np.random.Generator) -> statistics.Interval:
        return statistics.percentiles(self.resampled_means(random), self.compared()[0])

    def is_above_chance(self, seed: int) -> bool:
        """By the permutation test and, if there is an interval, by its lower end too."""
        random = np.random.default_rng(seed)
        low, p = self.interval(random)[0], self.p(random, _SHUFFLES)
        return p is not None and p <= statistics.STRICT_LEVEL and (low is None or low > self.chance)

    def resampled_means(self, random: np.random.Generator) -> Array:
        """Pairs share subjects, so it is subjects that are resampled. Nobody is their own pair."""
        times = resampled(len(self.matrix), random)
        parts = np.nan_to_num(self.matrix), ~np.isnan(self.matrix)
        return mean_of(*(np.vecdot(times @ part, times) for part in parts))

    def ceiling(self) -> tuple[float | None, float | None]:
        """The bounds of the noise ceiling (Nili and others, 2014)."""
        low, high = map(known_mean, self.with_consensus)
        return low, high


def resampled(count: int, random: np.random.Generator) -> Array:
    """How many times each of `count` things is in each bootstrap sample."""
    return random.multinomial(count, np.full(count, 1 / count), statistics.RESAMPLES).astype(float)


def p_of(observed: float, by_chance: Array) -> float | None:
    """None if there are so few ways to shuffle that not even the best would be significant."""
    by_chance = by_chance[~np.isnan(by_chance)]
    p, least = (
        float(((by_chance >= value - 1e-12).sum() + 1) / (len(by_chance) + 1))
        for value in (observed, by_chance.max(initial=observed))
    )
    return p if least < 1 - statistics.CONFIDENCE else None
