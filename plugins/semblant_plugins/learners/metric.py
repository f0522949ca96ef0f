"""A regularised low-rank linear map, under which distances follow people's."""

from dataclasses import dataclass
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
    held towards zero with a `strength` that, if None, is chosen by cross-validation over images.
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
        mapping = _Loss(x, judgements).minimum(self._start(x), strength)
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
        folds = random.permutation(len(x)) % _FOLDS
        fits = np.zeros(len(_STRENGTHS))
        for fold in range(_FOLDS):
            training, test = (
                _Loss(x[m], judgements.among(m)) for m in (folds != fold, folds == fold)
            )
            if training.size and test.size > 2:
                fits += [test.fit(training.minimum(self._start(x), s)) for s in _STRENGTHS]
        return _STRENGTHS[int(fits.argmax())] if fits.any() else 1.0


class _Loss:
    def __init__(self, x: Array, judgements: Judgements) -> None:
        self._x, self._judgements = x, judgements
        triplets = judgements.triplets
        pairs = np.r_[triplets[:, :2], triplets[:, ::2]] if len(triplets) else judgements.pairs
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

    def fit(self, mapping: Array) -> float:
        """How well a map does, whatever its scale: by correlation, or by the triplets obeyed."""
        gaps = self._differences @ (self._x @ mapping)
        squares = np.vecdot(gaps, gaps)
        if len(self._judgements.triplets):
            return float(np.mean(np.less(*np.split(squares, 2))))
        ours, theirs = squares / (1 + squares), self._judgements.distances
        return (
            float(np.corrcoef(ours, theirs)[0, 1])
            if np.ptp(ours) > 1e-9 and np.ptp(theirs)
            else 0.0
        )

    def _of_squares(self, s: Array) -> tuple[float, Array]:
        """The mean loss, and its slope in each squared distance."""
        if len(self._judgements.triplets):
            near, far = np.split(1 + s, 2)
            margins = _SHARPNESS * np.log(far / near)
            pull = _SHARPNESS * special.expit(-margins) / len(margins)
            return float(np.logaddexp(0, -margins).mean()), np.r_[pull / near, -pull / far]
        apart, weights = (
            self._judgements.distances,
            self._judgements.weights / self._judgements.weights.sum(),
        )
        return float(weights @ (np.log1p(s) - apart * np.log(s))), weights * (
            1 / (1 + s) - apart / s
        )


def _at_most(judgements: Judgements, random: np.random.Generator) -> Judgements:
    pairs, triplets = (
        np.sort(random.permutation(len(listed))[:_MAX_JUDGEMENTS])
        for listed in (judgements.pairs, judgements.triplets)
    )
    return Judgements(
        judgements.pairs[pairs],
        judgements.distances[pairs],
        judgements.weights[pairs],
        judgements.triplets[triplets],
    )
