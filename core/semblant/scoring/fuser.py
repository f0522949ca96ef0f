"""The checked calls of the plugins that merge distances: a fusion and a feedback rule."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semblant.components.feedback import Examples, Feedback
from semblant.components.fusion import FusedView, Fusion
from semblant.scoring.scorer import QueryScorer, Scorer
from semblant.utils.arrays import Array, shaped
from semblant.utils.errors import blame

# Words are far from every picture, and by very little more or less. One standard deviation of their
# distances is scaled to this, which is about that of a picture's distances.
_TEXT_SPREAD = 0.15


@dataclass(frozen=True)
class WeightedFusion:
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


Fuser = WeightedFusion


@dataclass(frozen=True)
class Combiner:
    feedback: Feedback
    examples: Examples

    def __call__(self, distances: Array) -> Array:
        """From each example's distances `(e, n)` to the query's."""
        if len(distances) == 1:
            return np.asarray(distances[0])
        with blame(self.feedback):
            return shaped(self.feedback.combine(distances, self.examples), distances.shape[1:])


def scale_of_examples(scoring: QueryScorer) -> FusedView:
    scorer, zero, is_text = scoring.scorer, scoring.own[:, None], scoring.is_text[:, None]
    text_unit = np.ones_like(zero)
    if is_text.any():
        usual = scoring(scorer.prepared_rows(scorer.scale_sample))
        text_unit = np.maximum(usual.std(axis=1, keepdims=True), 1e-6) / _TEXT_SPREAD
        zero = np.where(is_text, np.median(usual, axis=1, keepdims=True) - text_unit, zero)
    return FusedView(
        scorer.criterion.heavy_tailed,
        is_text,
        zero,
        lambda: np.where(is_text, text_unit, scorer.typical),
    )


def scale_of_items(scorer: Scorer, among: Array) -> FusedView:
    """For the distances `(n, n)` among items."""
    zero = among.diagonal()[:, None]
    return FusedView(
        scorer.criterion.heavy_tailed,
        np.zeros(zero.shape, dtype=bool),
        zero,
        lambda: np.full(zero.shape, scorer.typical),
    )
