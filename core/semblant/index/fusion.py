"""Putting several views' distances on one scale, and adding them up.

For whole images, 0 is a copy and 1 is the median distance in the view's reference sample, whatever
the query. A heavy-tailed distance x then becomes 1.1 x / (x + 0.1). That flattens all but close
matches, so for each pair the views that see one decide: the weights follow the query.

For parts, the distances are log-likelihoods, and are added as they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semblant.base.arrays import Array
from semblant.index.examples import Example
from semblant.index.scorer import Scorer, Scoring

FAR = 1.1
"""What a heavy-tailed distance tends to."""

_KNEE = FAR - 1
REFERENCE = 100
"""How much of a view's reference sample its scale is taken from."""
# Words are far from every picture, and by very little more or less. This is what one standard
# deviation of their distances is made: about that of a picture's.
_TEXT_SPREAD = 0.15


@dataclass(frozen=True)
class Scale:
    """From one view's distances to the common scale: (d - zero) × gain, for each query."""

    zero: Array
    gain: Array
    saturates: bool

    def __call__(self, distances: Array) -> Array:
        x = distances - self.zero[:, None].astype(distances.dtype)
        x *= self.gain[:, None]
        if self.saturates:
            np.maximum(x, 0, out=x)
            # Infinity, which a prior of 0 gives, stays what it is.
            np.divide(FAR * x, x + _KNEE, out=x, where=x < np.inf)
        return np.asarray(x)


@dataclass(frozen=True)
class Fusion:
    weights: Sequence[float]
    part: bool

    def scale(self, scoring: Scoring, examples: Sequence[Example]) -> Scale:
        scale = self.scale_for(scoring.scorer, scoring.own())
        if texts := [n for n in scoring.able.tolist() if examples[n].text is not None]:
            scorer = scoring.scorer
            usual = scoring(scorer.prepared_rows(scorer.modeller.reference[:REFERENCE]))[texts]
            scale.gain[texts] = _TEXT_SPREAD / np.maximum(usual.std(axis=1), 1e-6)
            scale.zero[texts] = np.median(usual, axis=1) - 1 / scale.gain[texts]
        return scale

    def scale_for(self, scorer: Scorer, own: Array) -> Scale:
        """For queries whose distances to their own models are `own`."""
        if self.part:
            return Scale(own, np.ones(len(own)), saturates=False)
        return Scale(own, np.full(len(own), 1 / typical(scorer)), scorer.criterion.heavy_tailed)

    def add(self, scaled: Sequence[Array]) -> Array:
        """The weighted mean, or for parts the sum. A view that has no distance for a pair is left out."""
        total = sum(weight * x for weight, x in zip(self.weights, scaled, strict=True))
        assert isinstance(total, np.ndarray)
        whole = sum(self.weights)
        if (gaps := np.isnan(total)).any():
            held = np.array([x[gaps] for x in scaled])
            with np.errstate(invalid="ignore"):
                weights = np.array(self.weights)[:, None]
                total[gaps] = (
                    whole
                    * np.nansum(weights * held, axis=0)
                    / (weights * ~np.isnan(held)).sum(axis=0)
                )
        return total if self.part else total / whole

    def among(self, scorers: Sequence[Scorer], numbers: Array) -> list[Array]:
        """Each view's scaled distances `(n, n)` between items."""
        matrices = [scorer.among(numbers) for scorer in scorers]
        return [
            self.scale_for(s, d.diagonal().copy())(d)
            for s, d in zip(scorers, matrices, strict=True)
        ]


def typical(scorer: Scorer) -> float:
    """The median distance between different pictures of the reference sample."""

    def measure() -> float:
        distances = scorer.among(scorer.modeller.reference[:REFERENCE])
        excess = distances - distances.diagonal()[:, None]
        excess = excess[np.isfinite(excess)]
        # Not by the largest, or one outlier would make all the others copies of each other.
        large = np.quantile(np.append(excess, 0), 0.75, method="higher")
        large = large if large > 1e-9 else excess.max(initial=1e-3)
        different = excess[excess > 1e-9 * max(large, 1e-3)]
        return float(np.median(different)) if different.size else 1.0

    if (kept := scorer.stored.scales.get(scorer.spec)) is not None:
        return kept
    # The sample may have lost items since it was calibrated.
    return scorer.cache.get(
        ("typical", scorer.stored.key, scorer.criterion), measure, scorer.version
    )
