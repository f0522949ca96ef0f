"""One distance for each pair of items, from all the subjects' judgements.

For sorts it is Squire's frequency distance: the share of the subjects who saw both that separated
them. That follows his prose; equation 3 as printed counts the subjects who disagree, and so gives
0 to a pair that everyone separates. A pair that nobody saw is unknown.
"""

import numpy as np

from semblant.arrays import Array
from semblant.components.learner import Judgements
from semblant.studies.study import Study

_ROWS_AT_ONCE = 512


class Consensus:
    def __init__(self, study: Study) -> None:
        from scipy import sparse

        self._count = len(study.items)
        self._is_sorts = study.kind == "sorts"
        if self._is_sorts:
            subjects, items = np.nonzero(study.partitions >= 0)
            sizes = study.partitions.max(axis=1) + 1
            groups = (np.cumsum(sizes) - sizes)[subjects] + study.partitions[subjects, items]
            self._members = sparse.csr_array((np.ones(len(items), np.float32), (items, groups)))
            self._saw = (study.partitions >= 0).T.astype(np.float32)
        else:
            pairs, values = _pair_values(study)
            ends, shape = (pairs.ravel(), pairs[:, ::-1].ravel()), (self._count, self._count)
            self._sums = sparse.csr_array((np.repeat(values, 2), ends), shape)
            self._counts = sparse.csr_array((np.ones(pairs.size), ends), shape)

    def tally(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """For each pair, the sum of the distances that people gave it, and how many they gave."""
        if not self._is_sorts:
            return self._sums[rows][:, columns].toarray(), self._counts[rows][:, columns].toarray()
        seen = self._saw[rows] @ self._saw[columns].T
        return seen - (self._members[rows] @ self._members[columns].T).toarray(), seen

    def between(self, rows: Array, columns: Array) -> Array:
        """The distances, with NaN for unknown."""
        distances = np.empty((len(rows), len(columns)))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            distances[part] = mean_of(*self.tally(rows[part], columns))
        distances[rows[:, None] == columns] = 0
        return distances


def mean_of(sums: Array, counts: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.asarray(sums / counts.astype(float))


def judgements(study: Study) -> Judgements:
    consensus, everything = Consensus(study), np.arange(len(study.items))
    parts = []
    for start in range(0, len(everything), _ROWS_AT_ONCE):
        rows = everything[start : start + _ROWS_AT_ONCE]
        sums, counts = consensus.tally(rows, everything)
        known = (counts > 0) & (rows[:, None] < everything)
        weights = counts[known].astype(float)
        parts.append((np.argwhere(known) + np.array([start, 0]), sums[known] / weights, weights))
    pairs, distances, weights = map(np.concatenate, zip(*parts, strict=True))
    triplets = study.about if study.kind == "triplets" else np.empty((0, 3), dtype=int)
    return Judgements(pairs, distances, weights, triplets)


def _pair_values(study: Study) -> tuple[Array, Array]:
    """Ratings scaled to run from 0 to 1. A triplet gives 0 to its near pair and 1 to its far one."""
    if study.kind == "triplets":
        pairs = np.concatenate([study.about[:, [0, 1]], study.about[:, [0, 2]]])
        return pairs, np.repeat([0.0, 1.0], len(study.about))
    values = study.values if study.kind == "dissimilarities" else study.values.max() - study.values
    values = values - min(values.min(), 0)
    return study.about, values / (values.max() or 1)
