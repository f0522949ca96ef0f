"""What `agreement` returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from semblant.utils.arguments import PathLike
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant.utils.reports import Report, Row, counted
from semblant_studies.measures import known_mean, or_none
from semblant_studies.reliability.groups import Contrast
from semblant_studies.statistics import CONFIDENCE, Interval
from semblant_studies.study import absence

_PAIRS_SHOWN = 45
_MEANINGS = {"r": "Pearson's r", "same": "the share of equal answers"}


@dataclass(frozen=True, eq=False)
class Agreement(Report):
    """Matrices have a row and a column for each subject, and NaN where a value is undefined."""

    subjects: list[str]
    items: int
    measure: str
    s: Array | None
    """With `expected`, only for sorts."""
    expected: Array | None
    matrix: Array
    """Of the measure."""
    interval: Interval
    """Of the mean, by resampling the subjects."""
    p: float | None
    """How often random answers agree as well."""
    with_consensus: Array
    """Each subject's agreement with the consensus of the others."""
    mean: float
    chance: float
    """What the measure is for random answers."""
    ceiling: tuple[float | None, float | None]
    """The mean agreement with the others' consensus, and with everyone's."""
    contrast: Contrast | None
    left_out: Sequence[str]
    absent: dict[str, str]
    """Why `interval`, `p` or `p_between` has no value, by that name."""

    @property
    def kappa(self) -> Array:
        """Another name for `matrix`."""
        return self.matrix

    @property
    def groups(self) -> dict[str, float | None] | None:
        """With `by`, the mean among the subjects who have each value."""
        return self.contrast.groups if self.contrast else None

    @property
    def between(self) -> float | None:
        return self.contrast.between if self.contrast else None

    @property
    def p_between(self) -> float | None:
        return self.contrast.p if self.contrast else None

    @property
    def outliers(self) -> list[str]:
        """Subjects three robust deviations below the median, or below a quarter of it."""
        above_chance = (self.with_consensus - self.chance) / (1 - self.chance)
        known = above_chance[~np.isnan(above_chance)]
        if len(known) < 4:
            return []
        median = np.median(known)
        limit = median - max(3 * 1.4826 * np.median(np.abs(known - median)), 0.2)
        if median > 0.2:
            limit = max(limit, median / 4)
        return [self.subjects[n] for n in np.flatnonzero(above_chance < limit)]

    def summary(self) -> Row:
        known = self.matrix[~np.isnan(self.matrix)].tolist()
        return {
            "subjects": len(self.subjects),
            "items": self.items,
            "mean": self.mean,
            "min": min(known, default=None),
            "max": max(known, default=None),
            "low": self.interval[0],
            "high": self.interval[1],
            "p": self.p,
            "pairs": len(known) // 2,
            "undefined": math.comb(len(self.subjects), 2) - len(known) // 2,
            "ceiling_low": self.ceiling[0],
            "ceiling_high": self.ceiling[1],
        }

    def by_subject(self) -> list[Row]:
        """Those who agree least with the others come first."""
        outliers = set(self.outliers)
        return [
            {"subject": self.subjects[n], "with_others": known_mean(self.matrix[n])}
            | {
                "with_consensus": or_none(self.with_consensus[n]),
                "outlier": self.subjects[n] in outliers,
            }
            for n in np.argsort(self.with_consensus, kind="stable")
        ]

    def rows(self) -> list[Row]:
        """The groups, or else every pair of subjects. Counts of votes have only their summary."""
        if self.contrast:
            return self.contrast.rows()
        return [self.summary()] if self._is_pooled else self._pairs(self.measure.partition("(")[0])

    def to_json(self) -> Any:
        found = self.summary() | {"measure": self.measure, "left_out": list(self.left_out)}
        found["absent"] = self.absent
        if self.contrast:
            found |= {"groups": self.groups, "between": self.between, "p_between": self.p_between}
        # Any measure of sorts is also given under the documented key "kappa".
        headings = [self.measure.partition("(")[0], *["kappa"] * (self.s is not None)]
        return found | {"by_subject": self.by_subject(), "by_pair": self._pairs(*headings)}

    def tables(self) -> list[list[Row]]:
        if self._is_pooled:
            of_pairs = ("subjects", "min", "max", "pairs", "undefined")
            return [[{k: v for k, v in self.summary().items() if k not in of_pairs}]]
        return [
            self._pairs(self.measure) if self._is_small else [],
            [row | {"outlier": "yes" if row["outlier"] else ""} for row in self.by_subject()],
            [self.summary()],
            self.contrast.rows() if self.contrast else [],
        ]

    def notes(self) -> list[str]:
        whom = "two votes on one question" if self._is_pooled else "pairs of subjects"
        notes = [
            f"Of {_MEANINGS.get(self.measure, self.measure)} between {whom}. Low and high are a "
            f"{CONFIDENCE:.0%} bootstrap interval of the mean; p is a permutation test against chance.",
            "The noise ceiling runs from one person's agreement with the others' consensus to that "
            "with everyone's.",
        ]
        if self._is_pooled:
            notes.append("There is one subject, so each vote is taken for another person's.")
        if undefined := self.summary()["undefined"]:
            notes.append(f"Left out: {counted(undefined, 'pair')} with too little in common.")
        notes += self.contrast.notes() if self.contrast else []
        notes += [*self.absent.values(), *absence(self.left_out)]
        every = f"--format {'json' if self.contrast else 'csv'} has every pair."
        return notes + [every] * (not self._is_small)

    def plot(self, path: PathLike | None = None) -> Any:
        """The heat map as a matplotlib figure, saved if `path` is given."""
        from semblant_studies import plots

        if self._is_pooled:
            raise InputError("counts of votes have no subjects to draw; leave out --plot")
        groups = self.contrast.members if self.contrast else {}
        places = {subject: n for n, own in enumerate(groups.values()) for subject in own}
        blocks = np.array([places.get(subject, len(groups)) for subject in self.subjects])
        order = np.lexsort((-self.with_consensus, blocks))
        names = [self.subjects[n] for n in order]
        matrix = self.matrix[np.ix_(order, order)]
        sizes = {group: len(own) for group, own in groups.items()}
        return plots.heat_map(matrix, names, sizes, self.measure, self.chance, path)

    def _pairs(self, *headings: str) -> list[Row]:
        matrices = {"s": self.s, "expected": self.expected} | dict.fromkeys(headings, self.matrix)
        first, second = np.nonzero(np.triu(~np.isnan(self.matrix if self.s is None else self.s), 1))
        subjects = np.array(self.subjects, dtype=object)
        columns = {"first": subjects[first], "second": subjects[second]}
        for name, matrix in matrices.items():
            if matrix is not None:
                values = matrix[first, second]
                columns[name] = np.where(np.isnan(values), np.array(None), values)
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    @property
    def _is_pooled(self) -> bool:
        return len(self.subjects) == 1

    @property
    def _is_small(self) -> bool:
        return math.comb(len(self.subjects), 2) <= _PAIRS_SHOWN
