"""How far the subjects of a study agree with each other (Squire, section 3)."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from semblant.base.arrays import Array
from semblant.base.errors import InputError
from semblant.base.reports import Progress, Report, Row, counted, quiet
from semblant.components.clusterer import DEFAULT_CLUSTERER, Objects
from semblant.components.evaluator import PartitionEvaluator, Partitions
from semblant.plugins.registry import Registry
from semblant.studies import measures
from semblant.studies.consensus import Consensus, mean_of
from semblant.studies.measures import known_mean, or_none
from semblant.studies.study import Study
from semblant.tasks.clustering.grouping import grouped
from semblant.tasks.evaluation.statistics import CONFIDENCE

_RESAMPLES = 2000
_PERMUTATIONS = 999
# A large study is tested on a sample of its pairs, and a subject on a sample of their items.
_PERMUTED_CELLS = 100_000
_CONSENSUS_ITEMS = 400
_PAIRS_SHOWN = 45


@dataclass(frozen=True, eq=False)
class Agreement(Report):
    """Matrices have a row and a column for each subject, and NaN where a value is undefined."""

    subjects: list[str]
    items: int
    measure: str
    s: Array
    expected: Array
    kappa: Array
    interval: tuple[float, float]
    """Of the mean, by resampling the subjects."""
    p: float
    """How often shuffled sorts agree as well."""
    with_consensus: Array
    """Each subject's agreement with the consensus of the others."""

    @property
    def mean(self) -> float:
        return float(np.nanmean(self.kappa))

    @property
    def outliers(self) -> list[str]:
        """Subjects three robust deviations below the median, or below a quarter of it."""
        known = self.with_consensus[~np.isnan(self.with_consensus)]
        if len(known) < 4:
            return []
        median = np.median(known)
        limit = median - max(3 * 1.4826 * np.median(np.abs(known - median)), 0.2)
        if median > 0.2:
            limit = max(limit, median / 4)
        return [self.subjects[n] for n in np.flatnonzero(self.with_consensus < limit)]

    def summary(self) -> Row:
        pairs = int((~np.isnan(self.kappa)).sum()) // 2
        return {
            "subjects": len(self.subjects),
            "items": self.items,
            "mean": self.mean,
            "min": float(np.nanmin(self.kappa)),
            "max": float(np.nanmax(self.kappa)),
            "low": self.interval[0],
            "high": self.interval[1],
            "p": self.p,
            "pairs": pairs,
            "undefined": math.comb(len(self.subjects), 2) - pairs,
        }

    def by_subject(self) -> list[Row]:
        """Those who agree least with the others come first."""
        outliers = set(self.outliers)
        return [
            {"subject": self.subjects[n], "with_others": known_mean(self.kappa[n])}
            | {
                "with_consensus": or_none(self.with_consensus[n]),
                "outlier": self.subjects[n] in outliers,
            }
            for n in np.argsort(self.with_consensus, kind="stable")
        ]

    def rows(self) -> list[Row]:
        """Every pair of subjects who share two items or more."""
        first, second = np.nonzero(np.triu(~np.isnan(self.s), 1))
        values = (matrix[first, second].tolist() for matrix in (self.s, self.expected, self.kappa))
        return [
            {"first": self.subjects[a], "second": self.subjects[b], "s": s, "expected": e}
            | {"kappa": None if math.isnan(kappa) else kappa}
            for a, b, s, e, kappa in zip(first.tolist(), second.tolist(), *values, strict=True)
        ]

    def to_json(self) -> Any:
        details = {"measure": self.measure, "by_subject": self.by_subject(), "by_pair": self.rows()}
        return self.summary() | details

    def tables(self) -> list[list[Row]]:
        subjects = [row | {"outlier": "yes" if row["outlier"] else ""} for row in self.by_subject()]
        return [self.rows() if self._is_small else [], subjects, [self.summary()]]

    def notes(self) -> list[str]:
        notes = [
            f"Of {self.measure} between pairs of subjects. Low and high are a {CONFIDENCE:.0%} "
            "bootstrap interval of the mean; p is a permutation test against chance."
        ]
        if undefined := self.summary()["undefined"]:
            notes.append(f"Left out: {counted(undefined, 'pair')} with too little in common.")
        return notes + ["--format csv has S, expected S and kappa for every pair."] * (
            not self._is_small
        )

    def plot(self, path: str | os.PathLike[str] | None = None) -> Any:
        """The heat map as a matplotlib figure, saved if `path` is given."""
        from semblant.drawing import plots

        order = np.argsort(-self.with_consensus, kind="stable")
        names = [self.subjects[n] for n in order]
        return plots.heat_map(self.kappa[np.ix_(order, order)], names, self.measure, path)

    @property
    def _is_small(self) -> bool:
        return math.comb(len(self.subjects), 2) <= _PAIRS_SHOWN


def agreement(
    study: Study,
    *,
    measure: str = "kappa",
    seed: int = 0,
    registry: Registry | None = None,
    progress: Progress = quiet,
) -> Agreement:
    """S, its expected value and kappa for every pair of subjects, and what follows from them."""
    registry = registry or Registry()
    chosen = measures.evaluator(measure, registry)
    chance = chosen.baseline or measures.evaluator("expected-s", registry)
    s, expected, kappa = pairwise(
        study, [measures.evaluator("s", registry), chance, chosen], progress
    )
    if np.isnan(kappa).all():
        raise InputError(
            f"no two subjects of {study.name} have sorted enough of the same items to compare; "
            "import more sorts"
        )
    random = np.random.default_rng(seed)
    return Agreement(
        study.subjects,
        len(study.items),
        measure,
        s,
        expected,
        kappa,
        _interval(kappa, random),
        _permutation_p(study.partitions, kappa, chosen, random),
        _with_consensus(study, chosen, registry, seed, progress),
    )


def pairwise(study: Study, evaluators: Sequence[PartitionEvaluator], progress: Progress) -> Array:
    """`(evaluators, subjects, subjects)`, with NaN on the diagonals."""
    partitions = study.partitions
    values = np.full((len(evaluators), len(partitions), len(partitions)), np.nan)
    for row, own in enumerate(partitions[:-1]):
        held = np.flatnonzero(own >= 0)
        pairs = Partitions.of(own[held], partitions[row + 1 :, held])
        for matrix, evaluator in zip(values, evaluators, strict=True):
            matrix[row, row + 1 :] = matrix[row + 1 :, row] = measures.measured(evaluator, pairs)
        progress("Comparing subjects", row + 2, len(partitions))
    return values


def _interval(kappa: Array, random: np.random.Generator) -> tuple[float, float]:
    """Pairs share subjects, so it is subjects that are resampled. Nobody is paired with themselves."""
    count = len(kappa)
    times = random.multinomial(count, np.full(count, 1 / count), _RESAMPLES).astype(float)
    means = mean_of(
        *(np.vecdot(times @ m, times) for m in (np.nan_to_num(kappa), ~np.isnan(kappa)))
    )
    low, high = np.nanquantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


def _permutation_p(
    partitions: Array, kappa: Array, measure: PartitionEvaluator, random: np.random.Generator
) -> float:
    """Each subject's items are shuffled among that subject's groups, whose sizes are kept."""
    pairs = random.permutation(np.argwhere(np.triu(~np.isnan(kappa))))
    pairs = pairs[: max(20, _PERMUTED_CELLS // partitions.shape[1])]
    observed = kappa[*pairs.T].mean()
    subjects, ends = np.unique(pairs, return_inverse=True)
    shuffled = partitions[subjects]
    sorted_by = [(row, np.flatnonzero(row >= 0)) for row in shuffled]
    as_good = 0
    for _ in range(_PERMUTATIONS):
        for row, held in sorted_by:
            row[held] = random.permutation(row[held])
        mean = known_mean(measures.measured(measure, Partitions.of(*shuffled[ends.T])))
        as_good += mean is not None and mean >= observed - 1e-12
    return float((as_good + 1) / (_PERMUTATIONS + 1))


def _with_consensus(
    study: Study, measure: PartitionEvaluator, registry: Registry, seed: int, progress: Progress
) -> Array:
    """The others' consensus on a subject's items is cut into as many groups as that subject made."""
    consensus, clusterer = Consensus(study), registry.clusterers.build(DEFAULT_CLUSTERER)
    order = np.random.default_rng(seed).permutation(len(study.items))
    everyone = consensus.tally(order, order) if len(order) <= 3000 else None
    values = np.full(len(study.subjects), np.nan)
    for subject, own in enumerate(study.partitions[:, order]):
        held = np.flatnonzero(own >= 0)[:_CONSENSUS_ITEMS]
        if everyone is None:
            apart, seen = consensus.tally(order[held], order[held])
        else:
            apart, seen = (tally[held][:, held] for tally in everyone)
        groups = own[held]
        distances = mean_of(apart - (groups[:, None] != groups), seen - 1)
        shared = np.flatnonzero((~np.isnan(distances)).sum(axis=1) > 1)
        if len(shared) > 2:
            distances, groups = distances[shared][:, shared], groups[shared]
            objects = Objects(len(shared), distances.copy, distances.copy)
            theirs, _ = grouped(clusterer, objects, max(2, len(np.unique(groups))), seed)
            values[subject] = measures.with_each(measure, groups, theirs[None])[0]
        progress("Comparing with the consensus", subject + 1, len(values))
    return values
