"""The ways in which one view says how far a picture is from each class."""

from collections.abc import Sequence, Set
from typing import Protocol, TypeAlias

import numpy as np

from semblant import Example, Scorer
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import SpecError, blame

Members: TypeAlias = Sequence[Sequence[int]]
"""For each class, the numbers of its items."""

_ROWS_AT_ONCE = 4096
# Larger classes are sampled, so that time grows linearly with the number of labelled items.
_MOST_ITEMS, _LEAST_OF_A_CLASS = 10_000, 20
_NEIGHBOURS = 3
# The ridge penalties that are tried, as multiples of the mean eigenvalue.
_PENALTIES = np.logspace(-2, 2, 9)


class Evidence(Protocol):
    samples: float
    """How many independent samples a picture is worth, where that cannot be calibrated."""

    def divergences(self, given: Sequence[Example], without: Set[int]) -> Array:
        """`(q, c)`. No item counts towards its own class, and those `without` need not count at all.

        NaN is a picture that the view cannot describe, and infinity a class with no model.
        """


def of(scorer: Scorer, members: Members) -> list[Evidence]:
    if scorer.view.density.can("pool"):
        return [Pools(scorer, members)]
    held = [scorer.table.get(np.array(sorted(numbers)), ())[0] for numbers in members]
    most, random = max(_MOST_ITEMS // len(held), _LEAST_OF_A_CLASS), np.random.default_rng(0)
    sampled = [random.permutation(numbers)[:most] for numbers in held]
    if not len(numbers := arrays.union(*sampled)):
        raise SpecError(f"{scorer.stored.name} holds no labelled item; use another view")
    labelled = np.column_stack([np.isin(numbers, own) for own in held])
    neighbours = Neighbours(scorer, numbers, labelled)
    if scorer.view.family != "point":
        return [neighbours]
    return [neighbours, Regression(scorer, numbers, labelled)]


class Pools:
    """By how much a class's pooled samples fit a picture worse than its own model does."""

    def __init__(self, scorer: Scorer, members: Members) -> None:
        self.samples = 1 / scorer.criterion.prior_weight
        self._scorer, self._members = scorer, members
        self._whole = [pooled(scorer, numbers) for numbers in members]
        self._last: tuple[Set[int], tuple[Array, Arrays]] | None = None

    def divergences(self, given: Sequence[Example], without: Set[int]) -> Array:
        if self._last is None or self._last[0] != without:
            self._last = without, self._prepared(without)
        block, found = self._last[1], np.full((len(given), len(self._members)), np.inf)
        found[:, block[0]] = self._scorer.distances(given, block)
        return np.asarray(found - self._scorer.own_distances(given)[:, None])

    def _prepared(self, without: Set[int]) -> tuple[Array, Arrays]:
        """The classes that have a model, and those models."""
        pools = [
            whole
            if without.isdisjoint(numbers)
            else pooled(self._scorer, [number for number in numbers if number not in without])
            for whole, numbers in zip(self._whole, self._members, strict=True)
        ]
        present = [pool for pool in pools if pool]
        prepared = self._scorer.prepare(arrays.concatenate(present)) if present else {}
        return np.flatnonzero([pool is not None for pool in pools]), prepared


class Neighbours:
    """The mean distance to a class's nearest few items, which suits classes of any shape."""

    def __init__(self, scorer: Scorer, numbers: Array, labelled: Array) -> None:
        self.samples = 1 / scorer.criterion.prior_weight
        self._scorer, self._labelled = scorer, labelled
        self._block = scorer.prepared_rows(numbers)

    def divergences(self, given: Sequence[Example], without: Set[int]) -> Array:
        distances = self._scorer.distances(given, self._block)
        distances[_is_same(given, self._block[0])] = np.inf
        found = np.full((len(given), self._labelled.shape[1]), np.inf)
        for column, is_member in enumerate(self._labelled.T):
            nearest = np.sort(distances[:, is_member])[:, :_NEIGHBOURS]
            count = (is_known := np.isfinite(nearest)).sum(axis=1)
            np.divide(nearest.sum(axis=1, where=is_known), count, found[:, column], where=count > 0)
        return np.asarray(found - self._scorer.own_distances(given)[:, None])


class Regression:
    """What a picture lacks of 1 in a ridge regression from unit vectors onto class membership.

    Unlike a distance, it learns which directions tell the classes apart. Leaving an item out has a
    closed form, which also chooses the penalty.
    """

    samples = 0.0

    def __init__(self, scorer: Scorer, numbers: Array, labelled: Array) -> None:
        self._scorer, self._numbers, self._labelled = scorer, numbers, labelled
        # Every class weighs the same, as the priors are applied later.
        sizes = labelled.sum(axis=0)
        weights = (labelled / sizes.clip(1)).max(axis=1)
        weights /= weights.sum()
        vectors = self._vectors(scorer.table.get(numbers)[1])
        self._centre, self._mean = weights @ vectors, weights @ labelled
        root = np.sqrt(weights)[:, None]
        left, values, right = np.linalg.svd(root * (vectors - self._centre), full_matrices=False)
        targets = left.T @ (root * (labelled - self._mean))

        def left_out(penalty: float) -> Array:
            """Each item's residuals, had it not been among those fitted."""
            kept = values**2 / (values**2 + penalty)
            residuals = labelled - self._mean - left @ (kept[:, None] * targets) / root
            leverage = left**2 @ kept + weights
            return np.asarray(residuals / (1 - leverage).clip(1e-9)[:, None])

        penalties = _PENALTIES * max(np.mean(values**2), 1e-12)
        penalty = min(penalties, key=lambda p: weights @ np.square(left_out(p)).sum(axis=1))
        self._coefficients = right.T @ ((values / (values**2 + penalty))[:, None] * targets)
        self._left_out = labelled - left_out(penalty)

    def divergences(self, given: Sequence[Example], without: Set[int]) -> Array:
        found = np.full((len(given), len(self._mean)), np.nan)
        able, statistics = self._scorer.statistics(given)
        if len(able):
            found[able] = (
                self._vectors(statistics) - self._centre
            ) @ self._coefficients + self._mean
        rows, items = np.nonzero(_is_same(given, self._numbers))
        found[rows] = self._left_out[items]
        return np.asarray(1 - found)

    def _vectors(self, statistics: Arrays) -> Array:
        vectors = self._scorer.embedded(statistics)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


def pooled(scorer: Scorer, numbers: Sequence[int]) -> Arrays | None:
    """The statistics of all the items' samples together, as a block of one; None if there are none."""
    density = scorer.view.density
    if not density.can("pool"):
        raise SpecError(f"{scorer.stored.name} cannot pool images into a class; use another view")
    chunks = [numbers[n : n + _ROWS_AT_ONCE] for n in range(0, len(numbers), _ROWS_AT_ONCE)]
    blocks = (scorer.table.get(np.array(chunk)) for chunk in chunks)
    with blame(density):
        pools = [arrays.as_block(density.pool(rows)) for found, rows in blocks if len(found)]
        if len(pools) > 1:
            return arrays.as_block(density.pool(arrays.concatenate(pools)))
    return pools[0] if pools else None


def _is_same(given: Sequence[Example], numbers: Array) -> Array:
    """A mask `(q, n)` of where an example is that item."""
    return np.asarray(np.equal.outer([e.item.number if e.item else -1 for e in given], numbers))
