"""The pictures as points that explain people's answers, and how unsure each point is.

With s a pair's squared distance, its separation is log(1 + s), as in t-STE (van der Maaten and
Weinberger, 2012). The log odds of a triplet's answer are proportional to the difference of its
two separations, and those of a pair being apart to the excess of its own over a threshold. The
uncertainty is Laplace's approximation, with a covariance for each point on its own.
"""

import numpy as np
from scipy import optimize, sparse, special

from semblant import Array, Judgements
from semblant_studies.web.designs import balanced

_DIMENSIONS = 6
_SHARPNESS = 3.0
_THRESHOLD = 1.0
# Strong, as a few thousand answers otherwise overfit.
_PRIOR_PRECISION = 12.0
_STEPS = 100
_PROBES_EACH = 30


class Embedding:
    """A trial is a row: two pictures, or a reference and two options."""

    def __init__(self, count: int, judgements: Judgements, rows: Array) -> None:
        """Of `count` pictures, among which the judged items are at `rows`."""
        trials, apart, weights = judgements.pairs, judgements.distances, judgements.weights
        if len(judgements.triplets):
            trials, repeats = np.unique(judgements.triplets, axis=0, return_counts=True)
            apart, weights = np.ones(len(trials)), repeats.astype(float)
        trials = rows[trials]
        self.points = _fitted(count, trials, apart, weights)
        prior = np.tile(_PRIOR_PRECISION * np.eye(_DIMENSIONS), (count, 1, 1))
        self.precisions = prior + self.information(trials, weights)
        probes = balanced.trials(count, 3, _PROBES_EACH * count, np.random.default_rng(0))
        self.relevance = self.information(probes)
        """How much the predictions for random triplets depend on each point, in each direction."""

    def log_odds(self, trials: Array) -> Array:
        """That a pair is apart, or that a triplet's last picture is the farther."""
        return _log_odds(self.points, trials)[0]

    def information(self, trials: Array, weights: Array | float = 1.0) -> Array:
        """What answers to `trials` add to each point's precision, whatever the answers are."""
        slopes = self.slopes(trials) * np.sqrt(np.reshape(weights, (-1, 1, 1)))
        products = (slopes[..., :, None] * slopes[..., None, :]).reshape(-1, _DIMENSIONS**2)
        added = _summation(len(self.points), trials) @ products
        return np.asarray(added.reshape(-1, _DIMENSIONS, _DIMENSIONS))

    def slopes(self, trials: Array) -> Array:
        """`(trials, pictures, dimensions)`. A trial's Fisher information is their outer product."""
        odds, gradients = _log_odds(self.points, trials)
        spread = np.sqrt(special.expit(odds) * special.expit(-odds))
        return np.asarray(spread[:, None, None] * gradients)


def _fitted(count: int, trials: Array, apart: Array, weights: Array) -> Array:
    """The most probable points."""
    summation = _summation(count, trials)

    def objective(flat: Array) -> tuple[float, Array]:
        odds, gradients = _log_odds(flat.reshape(count, -1), trials)
        loss = weights @ (np.logaddexp(0, odds) - apart * odds) + _PRIOR_PRECISION * flat @ flat / 2
        pulls = (weights * (special.expit(odds) - apart))[:, None, None] * gradients
        gradient = np.asarray(summation @ pulls.reshape(-1, _DIMENSIONS))
        return float(loss), gradient.ravel() + _PRIOR_PRECISION * flat

    start = np.random.default_rng(0).normal(0, 0.1, count * _DIMENSIONS)
    found = optimize.minimize(
        objective, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}
    )
    return np.asarray(found.x.reshape(count, -1))


def _summation(count: int, trials: Array) -> "sparse.csr_array[np.float64]":
    """It adds up, for each picture, rows that stand for the cells of `trials`."""
    cells = np.arange(trials.size)
    return sparse.csr_array((np.ones(len(cells)), (trials.ravel(), cells)), (count, len(cells)))


def _log_odds(points: Array, trials: Array) -> tuple[Array, Array]:
    """With their gradients in each of a trial's points."""
    gaps = points[trials[:, 1:]] - points[trials[:, :1]]
    spans = 1 + np.vecdot(gaps, gaps)
    signs, offset = ([1.0], _THRESHOLD) if trials.shape[1] == 2 else ([-1.0, 1.0], 0.0)
    outer = (2 * _SHARPNESS * np.array(signs) / spans)[..., None] * gaps
    gradients = np.concatenate([-outer.sum(axis=1, keepdims=True), outer], axis=1)
    return _SHARPNESS * (np.log(spans) @ signs - offset), gradients
