"""Agreement between ratings of pairs, in Pearson's r."""

from functools import cached_property

import numpy as np

from semblant.utils.arrays import Array
from semblant_studies.answers import Answers
from semblant_studies.consensus import mean_of
from semblant_studies.measures import correlation, correlations
from semblant_studies.reliability.panel import Panel, p_of
from semblant_studies.study import Study

# A large study is tested on a sample of its items.
_PERMUTED_RATINGS = 20_000


class Raters(Panel):
    """Each one's ratings are standardised, so that a wide scale has no more say in a consensus."""

    measure = "r"

    def __init__(self, study: Study) -> None:
        self._answers = answers = Answers.of(study)
        counts = np.bincount(answers.by)
        centred = answers.values - (np.bincount(answers.by, answers.values) / counts)[answers.by]
        deviations = np.sqrt(np.bincount(answers.by, centred**2) / counts)[answers.by]
        self._scores = centred / np.where(deviations > 1e-12, deviations, np.inf)
        self._raters = np.bincount(answers.to)[answers.to]

    @cached_property
    def matrix(self) -> Array:
        """On the pairs that both rated."""
        ones, x, xx = (self._answers.table(self._scores**power) for power in range(3))
        products = (ones, ones), (x, ones), (ones, x), (xx, ones), (ones, xx), (x, x)
        matrix = correlation(np.array([(a @ b.T).toarray() for a, b in products]))
        np.fill_diagonal(matrix, np.nan)
        return matrix

    @cached_property
    def with_consensus(self) -> Array:
        """On the pairs that someone else rated too."""
        answers, scores, shared = self._answers, self._scores, self._raters > 1
        sums = np.bincount(answers.to, scores)[answers.to]
        means = mean_of(sums - scores, self._raters - 1), sums / self._raters
        return np.array(
            [correlations(scores, np.where(shared, mean, np.nan), answers.by) for mean in means]
        )

    def with_distances(self, distances: Array) -> Array:
        """Each subject against a machine's distances."""
        answers = self._answers
        return correlations(self._scores, distances[*answers.questions[answers.to].T], answers.by)

    def p(self, random: np.random.Generator, shuffles: int) -> float | None:
        """Mantel's test: pairs share items, so it is each subject's items that are shuffled."""
        answers, kept = self._answers, self._raters > 1
        pairs = answers.questions[answers.to]
        count = pairs.max() + 1
        kept &= (random.random(count) < np.sqrt(_PERMUTED_RATINGS / kept.sum()))[pairs].all(axis=1)
        scores = self._scores[kept]
        # Each subject's items, one subject after another, and each rating's places among those.
        held, ends = np.unique(answers.by[kept, None] * count + pairs[kept], return_inverse=True)
        owners, items = np.divmod(held, count)

        def agreement(named: Array) -> float:
            """The products of two subjects' scores for one pair, as a standard score."""
            first, second = named[ends].T
            keys = np.minimum(first, second) * count + np.maximum(first, second)
            _, places, raters = np.unique(keys, return_inverse=True, return_counts=True)
            sums = np.bincount(places, scores)
            return float((sums @ sums - scores @ scores) / np.sqrt(raters @ (raters - 1) or 1))

        orders = (np.argsort(owners + random.random(len(held))) for _ in range(shuffles))
        return p_of(agreement(items), np.array([agreement(items[order]) for order in orders]))
