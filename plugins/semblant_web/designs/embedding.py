"""The pictures as points that explain people's answers, and how unsure each point is.

With s a pair's squared distance, its separation is log(1 + s), as in t-STE (van der Maaten and
Weinberger, 2012). The log odds of a triplet's answer are proportional to the difference of its
two separations, and those of a pair being apart to the excess of its own over a threshold. The
uncertainty is Laplace's approximation, with a covariance for each point on its own.
"""

import numpy as np
from scipy import optimize, sparse, special

from semblant import Array, Judgements

_DIMENSIONS = 6
_SHARPNESS = 3.0
_THRESHOLD = 1.0
_PRIOR_PRECISION = 12.0
_STEPS = 100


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

    def log_odds(self, trials: Array) -> Array:
        """That a pair is apart, or that a triplet's last picture is the farther."""
        return _log_odds(self.points, trials)[0]

    def information(self, trials: Array, weights: Array | float = 1.0) -> Array:
        """What answers to `trials` add to each point's precision, whatever the answers are."""
        slopes = self.slopes(trials) * np.sqrt(np.reshape(weights, (-1, 1, 1)))
        added = np.zeros((len(self.points), _DIMENSIONS, _DIMENSIONS))
        np.add.at(added, trials, slopes[..., :, None] * slopes[..., None, :])
        return added

    def slopes(self, trials: Array) -> Array:
        """`(trials, pictures, dimensions)`. A trial's Fisher information is their outer product."""
        odds, gradients = _log_odds(self.points, trials)
        spread = np.sqrt(special.expit(odds) * special.expit(-odds))
        return np.asarray(spread[:, None, None] * gradients)


def _fitted(count: int, trials: Array, apart: Array, weights: Array) -> Array:
    """The most probable points."""
    scatter = sparse.csr_array(
        (np.ones(trials.size), (trials.ravel(), np.arange(trials.size))), (count, trials.size)
    )

    def objective(flat: Array) -> tuple[float, Array]:
        odds, gradients = _log_odds(flat.reshape(count, -1), trials)
        loss = weights @ (np.logaddexp(0, odds) - apart * odds) + _PRIOR_PRECISION * flat @ flat / 2
        pulls = (weights * (special.expit(odds) - apart))[:, None, None] * gradients
        gradient = (scatter @ pulls.reshape(-1, _DIMENSIONS)).ravel() + _PRIOR_PRECISION * flat
        return float(loss), gradient

    start = np.random.default_rng(0).normal(0, 0.1, count * _DIMENSIONS)
    options = {"maxiter": _STEPS}
    found = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    return np.asarray(found.x.reshape(count, -1))


def _log_odds(points: Array, trials: Array) -> tuple[Array, Array]:
    """With their gradients in each of a trial's points."""
    gaps = points[trials[:, 1:]] - points[trials[:, :1]]
    spans = 1 + np.vecdot(gaps, gaps)
    signs, offset = ([1.0], _THRESHOLD) if trials.shape[1] == 2 else ([-1.0, 1.0], 0.0)
    outer = (2 * _SHARPNESS * np.array(signs) / spans)[..., None] * gaps
    gradients = np.concatenate([-outer.sum(axis=1, keepdims=True), outer], axis=1)
    return _SHARPNESS * (np.log(spans) @ signs - offset), gradients
