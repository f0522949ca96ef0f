"""A fusion plugin with its views' weights, and the checked way to call it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semblant.base.arrays import Array, shaped
from semblant.base.errors import blame
from semblant.components.fusion import FusedView, Fusion
from semblant.index.scorer import Scorer, Scoring

REFERENCE = 100
"""How many items of a view's reference sample its scale is measured on."""
# Words are far from every picture, and by very little more or less. One standard deviation of their
# distances is scaled to this, which is about that of a picture's distances.
_TEXT_SPREAD = 0.15


@dataclass(frozen=True)
class Fuser:
    fusion: Fusion
    weights: Sequence[float]

    def normalise(self, distances: Array, view: FusedView) -> Array:
        with blame(self.fusion):
            return shaped(self.fusion.normalise(distances, view), distances.shape)

    def fuse(self, normalised: Sequence[Array]) -> Array:
        with blame(self.fusion):
            fused = shaped(self.fusion.fuse(normalised, self.weights), normalised[0].shape)
            if (gaps := np.isnan(fused)).any():
                filled = self._filled(np.array([x[gaps] for x in normalised]))
                fused = fused.copy()
                fused[gaps] = self.fusion.fuse(list(filled), self.weights)
            return fused

    def merge(self, normalised: Array) -> Array:
        with blame(self.fusion):
            merged = self.fusion.merge(self._filled(normalised), self.weights)
            return shaped(merged, normalised.shape[1:], known=True)

    def _filled(self, normalised: Array) -> Array:
        """Where a view has no distance for a pair, the mean of the other views stands in."""
        weights, known = np.array(self.weights)[:, None], ~np.isnan(normalised)
        with np.errstate(invalid="ignore"):
            mean = np.nansum(weights * normalised, axis=0) / (weights * known).sum(axis=0)
        return np.where(known, normalised, mean)


def scale_of_examples(scoring: Scoring) -> FusedView:
    scorer, zero, is_text = scoring.scorer, scoring.own[:, None], scoring.is_text[:, None]
    text_unit = np.ones_like(zero)
    if is_text.any():
        usual = scoring(scorer.prepared_rows(_reference(scorer)))
        text_unit = np.maximum(usual.std(axis=1, keepdims=True), 1e-6) / _TEXT_SPREAD
        zero = np.where(is_text, np.median(usual, axis=1, keepdims=True) - text_unit, zero)
    return FusedView(
        scorer.criterion.heavy_tailed,
        is_text,
        zero,
        lambda: np.where(is_text, text_unit, typical(scorer)),
    )


def scale_of_items(scorer: Scorer, among: Array) -> FusedView:
    """For the distances `(n, n)` among items."""
    zero = among.diagonal()[:, None]
    return FusedView(
        scorer.criterion.heavy_tailed,
        np.zeros(zero.shape, dtype=bool),
        zero,
        lambda: np.full(zero.shape, typical(scorer)),
    )


def typical(scorer: Scorer) -> float:
    """The median distance between different pictures of the reference sample."""

    def measure() -> float:
        distances = scorer.among(_reference(scorer))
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


def _reference(scorer: Scorer) -> Array:
    """For a slow criterion, few enough that their pairs cost no more than five shortlists."""
    shortlist = scorer.criterion.shortlist
    count = min(max(math.isqrt(5 * shortlist), 6), REFERENCE) if shortlist else REFERENCE
    return scorer.modeller.reference[:count]
