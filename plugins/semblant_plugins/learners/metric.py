"""A regularised low-rank linear map, under which distances follow people's."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from scipy import optimize, sparse, special

from semblant import Array, Arrays, Between, Judgements, Learner
from semblant_plugins.learners import components

_STRENGTHS = (3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003)
_FOLDS = 4
_STEPS = 80
_MAX_JUDGEMENTS = 60_000
_EPSILON = 1e-3
# How sharply a triplet's answer follows the ratio of its two squared distances.
_SHARPNESS = 2.0


@dataclass(frozen=True)
class Metric(Learner):
    """With s the squared distance between mapped items, the distance is s / (1 + s).

    That is fitted to people's by cross-entropy, or to triplets by a logistic loss. The map is
    held towards zero with a `strength` that, if None, is chosen by cross-validation.
    """

    rank: Annotated[int, Between(1, 256)] = 16
    inputs: Annotated[int, Between(1, 2048)] = 128
    strength: Annotated[float, Between(0, 1e6)] | None = None

    def fit(self, features: Array, judgements: Judgements, seed: int) -> Arrays:
        random = np.random.default_rng(seed)
        state = components.fit(features, self.inputs)
        x, judgements = components.project(state, features), _at_most(judgements, random)
        strength = (
            self._validated(x, judgements, random) if self.strength is None else self.strength
        )
        loss = _Loss(x, judgements)
        mapping = loss.minimum(self._start(x), strength)
        if len(judgements.triplets):  # They fix only the order, so the median distance is made 1/2.
            mapping /= np.sqrt(np.median(loss.squares(mapping))) or 1
        return {
            "mean": state["mean"],
            "axes": state["axes"] @ mapping,
            "strength": np.array(strength),
        }

    def transform(self, state: Arrays, features: Array) -> Array:
        return components.project(state, features)

    def distances(self, state: Arrays, first: Array, second: Array) -> Array:
        squares = super().distances(state, first, second) ** 2
        return np.asarray(squares / (1 + squares))

    def _start(self, x: Array) -> Array:
        return np.eye(x.shape[1], min(self.rank, x.shape[1]))

    def _validated(self, x: Array, judgements: Judgements, random: np.random.Generator) -> float:
        fits = np.zeros(len(_STRENGTHS))
        for training, tests in _folds(x, judgements, random):
            if training.size and tests:
                mappings = (training.minimum(self._start(x), s) for s in _STRENGTHS)
                fits += [sum(test.fit(mapping) for test in tests) for mapping in mappings]
        return _STRENGTHS[int(fits.argmax())] if fits.any() else 1.0


class _Loss:
    def __init__(self, x: Array, judgements: Judgements) -> None:
        self._x, self._judgements = x, judgements
        pairs = judgements.pairs
        # Triplets repeat, and share their pairs, so each distance is worked out only once.
        if len(judgements.triplets):
            triplets, places = _distinct(judgements.triplets)
            self._shares = np.bincount(places) / len(places)
            pairs, places = _distinct(np.sort(np.r_[triplets[:, :2], triplets[:, ::2]]))
            self._sides = places.reshape(2, -1)
        self.size = len(pairs)
        signs, rows = np.tile([1.0, -1.0], len(pairs)), np.repeat(np.arange(len(pairs)), 2)
        self._differences = sparse.csr_array((signs, (rows, pairs.ravel())), (len(pairs), len(x)))

    def minimum(self, start: Array, strength: float) -> Array:
        """The map with the least mean loss + strength × |map|² / items."""
        penalty = strength / len(self._x)

        def objective(flat: Array) -> tuple[float, Array]:
            mapping = flat.reshape(start.shape)
            gaps = self._differences @ (self._x @ mapping)
            loss, slopes = self._of_squares(np.vecdot(gaps, gaps) + _EPSILON)
            gradient = 2 * self._x.T @ (self._differences.T @ (slopes[:, None] * gaps))
            return loss + penalty * float(flat @ flat), gradient.ravel() + 2 * penalty * flat

        found = optimize.minimize(
            objective, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}
        )
        return np.asarray(found.x.reshape(start.shape))

    def squares(self, mapping: Array) -> Array:
        """The squared distance of each judged pair."""
        gaps = self._differences @ (self._x @ mapping)
        return np.asarray(np.vecdot(gaps, gaps))

    def fit(self, mapping: Array) -> float:
        """How well a map does: by correlation, or for triplets by the likelihood of the votes.

        The share of votes obeyed would not do: it is blind to how evenly they are split.
        """
        squares = self.squares(mapping)
        if len(self._judgements.triplets):
            return -self._of_squares(squares)[0]
        ours, theirs = squares / (1 + squares), self._judgements.distances
        return (
            float(np.corrcoef(ours, theirs)[0, 1])
            if np.ptp(ours) > 1e-9 and np.ptp(theirs)
            else 0.0
        )

    def _of_squares(self, s: Array) -> tuple[float, Array]:
        """The mean loss, and its slope in each squared distance."""
        if len(self._judgements.triplets):
            near, far = np.log1p(s)[self._sides]
            obeyed = special.expit(_SHARPNESS * (far - near))
            pull = _SHARPNESS * self._shares * (1 - obeyed)
            inwards, outwards = (np.bincount(side, pull, len(s)) for side in self._sides)
            return float(-self._shares @ np.log(obeyed)), (inwards - outwards) / (1 + s)
        apart = self._judgements.distances
        weights = self._judgements.weights / self._judgements.weights.sum()
        return float(weights @ (np.log1p(s) - apart * np.log(s))), weights * (
            1 / (1 + s) - apart / s
        )


def _folds(
    x: Array, judgements: Judgements, random: np.random.Generator
) -> Iterator[tuple[_Loss, list[_Loss]]]:
    """Each holds out some images, and some of the triplets about the others.

    New images alone hardly tell the weaker strengths apart, which the judged ones gain by.
    """
    images = random.permutation(len(x)) % _FOLDS
    for fold in range(_FOLDS):
        new = images == fold
        seen = judgements.among(~new)
        held = _shuffled_questions(seen.triplets, random) % _FOLDS == 0
        tests = [_Loss(x[new], judgements.among(new))]
        if held.any() and not held.all():
            tests.append(_Loss(x[~new], replace(seen, triplets=seen.triplets[held])))
            seen = replace(seen, triplets=seen.triplets[~held])
        yield _Loss(x[~new], seen), [test for test in tests if test.size > 2]


def _at_most(judgements: Judgements, random: np.random.Generator) -> Judgements:
    pairs = np.sort(random.permutation(len(judgements.pairs))[:_MAX_JUDGEMENTS])
    kept = _shuffled_questions(judgements.triplets, random) < _MAX_JUDGEMENTS
    return Judgements(
        judgements.pairs[pairs],
        judgements.distances[pairs],
        judgements.weights[pairs],
        judgements.triplets[kept],
    )


def _shuffled_questions(triplets: Array, random: np.random.Generator) -> Array:
    """A random number from 0 for each set of three items, so that its votes stay together."""
    questions, places = _distinct(np.sort(triplets))
    return np.asarray(random.permutation(len(questions))[places])


def _distinct(rows: Array) -> tuple[Array, Array]:
    """The distinct rows, and each row's place among them. `np.unique` of rows is far slower."""
    shape = (rows.max(initial=0) + 1,) * rows.shape[1]
    keys, places = np.unique(np.ravel_multi_index(tuple(rows.T), shape), return_inverse=True)
    return np.transpose(np.unravel_index(keys, shape)), places
