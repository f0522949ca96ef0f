"""Settling: the split-half reliability of a consensus, as a curve over the number of subjects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from semblant.utils.arguments import PathLike, check_whole
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant.utils.reports import Report, Row, counted
from semblant_studies import consensus
from semblant_studies.measures import correlation, terms_of
from semblant_studies.statistics import CONFIDENCE, STRICT_LEVEL, Interval, with_width
from semblant_studies.study import Study, absence

_DRAWS = 100
_SIZES = 20
# One draw in 20 lies outside the band. Under 7 subjects there are not 20 ways to draw at every size.
_BAND_DRAWS, _BAND_SUBJECTS = 20, 7
# A large study is measured on a sample of its pairs.
_PAIRS = 10_000


@dataclass(frozen=True)
class Settling(Report):
    steps: list[Row]
    """For some numbers of `subjects`, the correlation `r` between two such groups' consensuses.

    `low` and `high` hold 95% of the draws, and `covered` is the share of the study's pairs that a
    group judged. Beyond half the subjects there are no two groups, and r is `projected`.
    """
    goal: float
    needed: int | None
    """How many subjects reach the goal. None if the groups do not clearly agree."""
    left_out: Sequence[str]

    @property
    def reliability(self) -> float | None:
        """The r that is to be expected with another study of this size."""
        r: float | None = self.steps[-1]["r"]
        return r

    @property
    def absent(self) -> list[str]:
        """Why some figures are None."""
        reasons = []
        if any(step["low"] is None and not step["projected"] for step in self.steps):
            reasons.append(
                f"There is no range of the draws with under {_BAND_SUBJECTS} subjects, "
                "or where too few draws differ."
            )
        if self.needed is None:
            reasons.append(
                "Nothing is projected, since the groups do not clearly agree beyond chance; "
                "more subjects may not help."
            )
        return reasons

    def rows(self) -> list[Row]:
        return self.steps

    def to_json(self) -> Any:
        summary = {"reliability": self.reliability, "goal": self.goal, "needed": self.needed}
        return summary | {"steps": self.steps, "absent": self.absent}

    def tables(self) -> list[list[Row]]:
        return [[row | {"projected": "yes" if row["projected"] else ""} for row in self.steps]]

    def notes(self) -> list[str]:
        notes = [
            "r is between the consensuses of two separate groups of that size; beyond half the "
            "subjects it is projected, by the Spearman-Brown formula."
        ]
        if self.needed is not None:
            count = self.steps[-1]["subjects"]
            if self.needed <= count:
                outlook = f"It passes {self.goal:g} at about {counted(self.needed, 'subject')}."
            else:
                outlook = f"To reach {self.goal:g} takes about {self.needed - count:,} more."
            notes.append(f"With all {count:,} subjects it is {self.reliability:.3f}. {outlook}")
        return [*notes, *self.absent, *absence(self.left_out)]

    def plot(self, path: PathLike | None = None) -> Any:
        """The curve as a matplotlib figure, saved if `path` is given."""
        from semblant_studies import plots

        return plots.settling(self.steps, self.goal, path)


def settling(study: Study, *, goal: float = 0.9, seed: int = 0) -> Settling:
    """How well the consensus of n subjects predicts that of n others, and how many reach `goal`."""
    check_whole(seed, "the seed", 0)
    if not 0 < goal < 1:
        raise InputError(f"a correlation of {goal} is no goal; give one between 0 and 1")
    random, count = np.random.default_rng(seed), len(study.subjects)
    if count == 1:
        raise InputError(
            f"{study.name} has one subject, or only means or counts of votes, so there are no two "
            "groups to compare; import each subject's own judgements"
        )
    sums, counts = consensus.by_subject(study, _PAIRS, random)
    places = random.permuted(np.tile(np.arange(count), (_DRAWS, 1)), axis=1)

    def group(start: int, size: int) -> tuple[Array, Array]:
        members = ((start <= places) & (places < start + size)).astype(np.float32)
        return members @ sums, members @ counts

    steps: list[Row] = []
    basis: tuple[float, float] | None = None
    # Small groups come close together, since that is where the curve is steep.
    sizes = np.geomspace(1, count, _SIZES).round() if count > _SIZES else np.arange(1, count + 1)
    for size in sorted({*sizes.astype(int).tolist(), count // 2} - {0}):
        first = group(0, size)
        covered = float((first[1] > 0).mean())
        depth = first[1].mean() / covered
        step = {"subjects": size, "r": None, "low": None, "high": None, "covered": covered}
        if 2 * size <= count:
            second = group(size, size)
            found = correlation(terms_of(_filled(*first), _filled(*second)).sum(axis=-1))
            if (first[1] * second[1]).any() and (found := found[~np.isnan(found)]).size:
                r, (low, high) = float(found.mean()), _band(found, count)
                steps.append(step | {"r": r, "low": low, "high": high, "projected": False})
                is_clear = r > _critical(sums.shape[1]) and (low is None or low > 0)
                basis = (min(r / covered, 1), depth) if is_clear else None
        elif steps:
            if basis:
                # Where subjects see different pairs, twice as many is less than twice the judgements.
                step["r"] = _spearman_brown(basis[0], depth / basis[1]) * covered
            steps.append(step | {"projected": True})
    if not steps:
        raise InputError(
            f"no two groups of the subjects of {study.name} judged the same pairs; import more of it"
        )
    return Settling(steps, goal, _needed(steps, goal) if basis else None, study.left_out)


def _band(draws: Array, subjects: int) -> Interval:
    if subjects < _BAND_SUBJECTS or len(draws) < _BAND_DRAWS:
        return None, None
    return with_width(*np.quantile(draws, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]))


def _critical(pairs: int) -> float:
    """The r that unrelated values for so many pairs seldom pass, by Fisher's transformation."""
    return math.tanh(NormalDist().inv_cdf(1 - STRICT_LEVEL) / math.sqrt(max(pairs - 3, 1)))


def _filled(sums: Array, counts: Array) -> Array:
    """Each group's consensus, with its mean for the pairs that it did not judge.

    To leave those out would make a small group, which knows few pairs, seem as good as a large one.
    """
    means, known = np.nan_to_num(consensus.mean_of(sums, counts)), counts > 0
    usual = consensus.mean_of(means.sum(axis=1), known.sum(axis=1))
    return np.where(known, means, usual[:, None])


def _spearman_brown(r: float, times: float) -> float:
    """The reliability with `times` as many judgements of each pair."""
    return float(times * r / (1 + (times - 1) * r))


def _needed(steps: list[Row], goal: float) -> int | None:
    """How many subjects reach the goal: by Spearman-Brown, from the last size that falls short."""
    short = [n for n, step in enumerate(steps) if step["r"] < goal]
    if not short:
        return int(steps[0]["subjects"])
    last, *enough = steps[short[-1] :]
    bounds = [step["subjects"] for step in enough[:1]]
    if (r := last["r"]) > 0:
        bounds.append(math.ceil(last["subjects"] * goal * (1 - r) / (r * (1 - goal))))
    return min(bounds, default=None)
