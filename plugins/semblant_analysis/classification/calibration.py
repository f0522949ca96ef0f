"""From divergences to calibrated posteriors, fitted on held-out items."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from semblant.utils.arrays import Array
from semblant_analysis.classification.models import ClassModels

_MOST_ITEMS, _FEWEST_ITEMS = 500, 8
# Added to a divergence, as a share of the median one, so that a near-perfect fit is not overrated.
_FLOOR = 0.1
_RIDGE = 0.005
_MOST_NOISE = 0.4
# This share of a class's own pictures is taken to fit it.
_COVERAGE = 0.99


@dataclass(frozen=True)
class Calibration:
    """A picture of N independent samples has the likelihood exp(-N d), at the divergence d.

    N is not known and varies from picture to picture. Averaged over a gamma distribution of N, that
    is (d + floor) ** -weight, and the weights are fitted by maximum likelihood, along with the share
    of wrong labels, which would otherwise flatten every posterior.
    """

    usual: Array
    """For each kind of evidence, the median divergence of a picture from its own class."""
    weights: Array
    count: int
    """How many items it was fitted on."""
    noise: float = 0.0
    """The share of the labels that seem to be wrong."""
    limit: float = np.inf
    """The `misfit` past which no class fits."""

    def posteriors(self, divergences: Array, priors: Array) -> Array:
        """`(q, c)`. By Laplace's rule of succession, none exceeds (n + 1) / (n + 2) for n items."""
        logs = -_weighted(_features(divergences, self.usual), self.weights)
        smoothing, unweighed = 1 / (self.count + 2), np.where(np.isfinite(logs), 0, logs)
        return (1 - smoothing) * normalised(logs, priors) + smoothing * normalised(
            unweighed, priors
        )

    def chance_wrong(self, divergences: Array, priors: Array, labelled: Array) -> Array:
        """For each item, the probability that its label is wrong, given the picture and the label."""
        # Not smoothed, or a lone wrong label could never be much likelier wrong than right.
        logs = -_weighted(_features(divergences, self.usual), self.weights)
        posteriors = normalised(logs, priors)
        if_right, if_wrong = _label_likelihoods(posteriors, labelled, self.noise)
        return np.asarray(if_wrong / (if_right + if_wrong))

    def misfit(self, divergences: Array) -> Array:
        """For each picture, its mean log divergence from the closest class."""
        return np.asarray(np.nanmean(_features(divergences, self.usual), axis=0).min(axis=1))


def of(models: ClassModels) -> Calibration | None:
    """None if there are too few labelled items."""
    scorers = models.scorers
    key = "calibration", *((scorer.stored.key, scorer.criterion) for scorer in scorers)
    version = models.members, *(scorer.version for scorer in scorers)
    return models.snapshot.cache.get(key, lambda: _fitted(models), version)


def normalised(logs: Array, priors: Array) -> Array:
    """Posteriors from log-likelihoods `(q, c)`. NaN where no class is possible."""
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = logs + np.log(priors)
        odds = np.exp(logs - logs.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _fitted(models: ClassModels) -> Calibration | None:
    if not (batches := list(models.held_out(_MOST_ITEMS))):
        return None
    divergences = np.concatenate([batch.divergences for batch in batches], axis=1)
    labelled = np.concatenate([batch.labelled for batch in batches])
    own = np.where(labelled, np.nan_to_num(divergences, nan=np.inf), np.inf).min(axis=2)
    known = own < np.finfo(float).max
    if (count := int((usable := known.any(axis=0)).sum())) < _FEWEST_ITEMS:
        return None
    divergences, labelled = divergences[:, usable], labelled[usable]
    usual = np.array([np.median(d[k]) if k.any() else 1 for d, k in zip(own, known, strict=True)])
    features = _features(divergences, usual := usual.clip(1e-9))
    sizes = np.array([len(numbers) for numbers in models.members])

    def loss(values: Array) -> float:
        weights, noise = values[:-1], special.expit(values[-1])
        posteriors = normalised(-_weighted(features, weights), sizes)
        likelihoods = sum(_label_likelihoods(posteriors, labelled, noise))
        return float(_RIDGE * weights @ weights - np.nansum(np.log(likelihoods)))

    # However clean the labels seem, n of them cannot show that under one in n + 2 is wrong.
    noises = special.logit([1 / (count + 2), _MOST_NOISE])
    start, bounds = np.r_[np.ones(len(usual)), noises[0]], [(1e-3, None)] * len(usual)
    found = optimize.minimize(loss, start, bounds=[*bounds, tuple(noises)]).x
    weights, noise = found[:-1], float(special.expit(found[-1]))
    misfits = Calibration(usual, weights, count).misfit(divergences)
    # Few items say little about the tail, so the limit is at least what a normal one would give.
    limit = max(np.quantile(misfits, _COVERAGE), misfits.mean() + 2.33 * misfits.std(ddof=1))
    return Calibration(usual, weights, count, noise, float(limit))


def _label_likelihoods(posteriors: Array, labelled: Array, noise: float) -> tuple[Array, Array]:
    """The chances of having a label rightly and wrongly, if a wrong one may be any other class."""
    own = (posteriors * labelled).sum(axis=1).clip(max=1)
    return (1 - noise) * own, noise * (1 - own) / (posteriors.shape[1] - 1)


def _features(divergences: Array, usual: Array) -> Array:
    return np.asarray(np.log(divergences.clip(0) / usual[:, None, None] + _FLOOR))


def _weighted(features: Array, weights: Array) -> Array:
    return np.asarray(np.nansum(weights[:, None, None] * features, axis=0))
