"""The machine baseline of Squire's section 3.2."""

import warnings
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.spatial.distance import cdist

from semblant import Array, Between, Clusterer, Objects, require_extra
from semblant_plugins.clusterers.pair_group import Linkage, PairGroup


@dataclass(frozen=True)
class FactorAnalysis(Clusterer):
    """Factor analysis of the standardised features, then `pair-group` on the factor scores."""

    factors: Annotated[int, Between(1, 256)] = 4
    linkage: Linkage = "ward"

    def tree(self, objects: Objects, seed: int) -> Array:
        require_extra("scikit-learn")
        from sklearn import decomposition
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.preprocessing import scale

        features = objects.features[:, np.ptp(objects.features, axis=0) > 1e-9]
        scores = np.zeros((objects.count, 1))
        if features.size:
            factors = min(self.factors, objects.count - 1, features.shape[1])
            analysis = decomposition.FactorAnalysis(factors, max_iter=100, random_state=seed)
            with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
                scores = analysis.fit_transform(scale(features))
        factored = Objects(objects.count, lambda: cdist(scores, scores), lambda: scores)
        return PairGroup(self.linkage).tree(factored, seed)
