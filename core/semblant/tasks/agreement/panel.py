"""What the measures of agreement need from a study, whatever its kind."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from semblant.base.arrays import Array
from semblant.studies.consensus import mean_of
from semblant.studies.measures import known_mean

PERMUTATIONS = 999
RESAMPLES = 2000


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
    def p(self, random: np.random.Generator) -> float:
        """How often random answers agree as well."""

    def mean(self) -> float | None:
        return known_mean(self.matrix)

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
    return random.multinomial(count, np.full(count, 1 / count), RESAMPLES).astype(float)


def p_of(observed: float, by_chance: Array) -> float:
    return float(((by_chance >= observed - 1e-12).sum() + 1) / (len(by_chance) + 1))
