"""Ratings and triplets as answers to questions, so that subjects can be compared on each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from semblant.utils.arrays import Array
from semblant_studies import consensus
from semblant_studies.study import Study


@dataclass(frozen=True)
class Answers:
    """Answer n is by subject `by[n]` to `questions[to[n]]`. One who was asked twice has the mean."""

    questions: Array
    """The items of a pair; or an item, and the two that it was compared with."""
    by: Array
    to: Array
    values: Array
    """A distance; or 1 if the first of the two is the nearer, and -1 if the second is."""
    weights: Array
    """How many judgements each is the mean of."""

    @classmethod
    def of(cls, study: Study) -> "Answers":
        asked = np.c_[study.about[:, :-2], np.sort(study.about[:, -2:])].astype(np.int64)
        if study.has_ratings:
            values = consensus.rated(study)
        else:
            values = np.where(study.about[:, 1] == asked[:, 1], 1.0, -1.0)
        keys = np.ravel_multi_index(tuple(asked.T), (len(study.items),) * asked.shape[1])
        _, firsts, to = np.unique(keys, return_index=True, return_inverse=True)
        cells, places = np.unique(to * len(study.subjects) + study.by, return_inverse=True)
        to, by = np.divmod(cells, len(study.subjects))
        weights = np.bincount(places, study.weights)
        return cls(
            asked[firsts], by, to, np.bincount(places, values * study.weights) / weights, weights
        )

    def table(self, values: Array) -> Any:
        """A value for each answer, as a sparse array of subjects by questions."""
        return scipy.sparse.csr_array((values, (self.by, self.to)))
