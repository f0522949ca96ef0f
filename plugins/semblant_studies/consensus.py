"""One distance for each pair of items, from all the subjects' judgements.

For sorts it is Squire's frequency distance: the share of the subjects who saw both that separated
them. That follows his prose; equation 3 as printed counts the subjects who disagree, and so gives
0 to a pair that everyone separates. A pair that nobody saw is unknown.
"""

import numpy as np
import scipy

from semblant import Judgements
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, some
from semblant_studies import scales
from semblant_studies.study import Study

_ROWS_AT_ONCE = 512
_MOST_REPEATS = 2_000_000


class Consensus:
    def __init__(self, study: Study) -> None:
        self._count = len(study.items)
        self._is_sorts = study.kind == "sorts"
        if self._is_sorts:
            subjects, items = np.nonzero(study.partitions >= 0)
            sizes = study.partitions.max(axis=1) + 1
            groups = (np.cumsum(sizes) - sizes)[subjects] + study.partitions[subjects, items]
            self._members = scipy.sparse.csr_array(
                (np.ones(len(items), np.float32), (items, groups))
            )
            self._saw = (study.partitions >= 0).T.astype(np.float32)
        else:
            pairs, values, weights = _pair_values(study)
            ends, shape = (pairs.ravel(), pairs[:, ::-1].ravel()), (self._count, self._count)
            self._sums = scipy.sparse.csr_array((np.repeat(values * weights, 2), ends), shape)
            self._counts = scipy.sparse.csr_array((np.repeat(weights, 2), ends), shape)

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
        return np.asarray(np.divide(sums, counts, dtype=float))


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
    triplets = _repeated(study) if study.kind == "triplets" else np.empty((0, 3), dtype=int)
    return Judgements(pairs, distances, weights, triplets)


def by_subject(study: Study, most: int, random: np.random.Generator) -> tuple[Array, Array]:
    """As `Consensus.tally`, for each subject alone and at most `most` of the judged pairs."""
    pairs = judgements(study).pairs
    pairs = pairs[np.sort(random.permutation(len(pairs))[:most])]
    if study.kind == "sorts":
        first, second = (study.partitions[:, side] for side in pairs.T)
        seen = (first >= 0) & (second >= 0)
        return (seen & (first != second)).astype(np.float32), seen.astype(np.float32)
    ends, values, weights = _pair_values(study)
    wanted, keys = (np.sort(p) @ np.array([len(study.items), 1]) for p in (pairs, ends))
    kept = np.isin(keys, wanted)
    cells = np.resize(study.by, len(keys))[kept], np.searchsorted(wanted, keys[kept])
    sums, counts = np.zeros((2, len(study.subjects), len(pairs)), dtype=np.float32)
    np.add.at(sums, cells, (values * weights)[kept])
    np.add.at(counts, cells, weights[kept])
    return sums, counts


def _repeated(study: Study) -> Array:
    """Each triplet as often as it was said, so that every learner weighs it.

    Counts that are fractions, or add up to too many, are kept in proportion.
    """
    counts = study.weights
    if (counts % 1).any():
        counts = counts * (10 / counts.min())
    most = max(_MOST_REPEATS, len(counts))
    ends = np.round(np.cumsum(counts * min(1, most / max(counts.sum(), 1))))
    return np.repeat(study.about, np.diff(ends, prepend=0).astype(int), axis=0)


def _pair_values(study: Study) -> tuple[Array, Array, Array]:
    """Pairs, distances from 0 to 1, and weights. A triplet's near pair has 0 and its far one 1."""
    if study.kind == "triplets":
        pairs = np.concatenate([study.about[:, [0, 1]], study.about[:, [0, 2]]])
        return pairs, np.repeat([0.0, 1.0], len(study.about)), np.tile(study.weights, 2)
    return study.about, rated(study), study.weights


def rated(study: Study) -> Array:
    """Each rating as a distance from 0 to 1."""
    if (faulty := np.unique(study.by[~np.isfinite(study.values)])).size:
        raise InputError(
            f"{study.name} has a NaN or infinite rating by {some(study.subjects[n] for n in faulty)}; "
            "import theirs again with --replace, or leave them out with --without"
        )
    return scales.distances(study)
