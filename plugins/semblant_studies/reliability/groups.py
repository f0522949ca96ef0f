"""Whether subjects agree more with their own group than with the others."""

from dataclasses import dataclass

import numpy as np

from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, some
from semblant.utils.reports import Row
from semblant_studies.measures import known_mean
from semblant_studies.reliability.panel import p_of
from semblant_studies.study import Study
from semblant_studies.subjects import values_of

# More than for the test against chance, since this p is often near the significance level.
_PERMUTATIONS = 9999
_MOST_PAIRS = 50_000


@dataclass(frozen=True)
class Contrast:
    """The subjects in groups, by an attribute."""

    attribute: str
    members: dict[str, list[str]]
    groups: dict[str, float | None]
    """The mean agreement within each."""
    between: float
    p: float | None
    """How often groups drawn at random have as much more agreement within than between."""
    lacking: list[str]
    """The subjects who have no value, and so are in no group."""

    def rows(self) -> list[Row]:
        within: list[Row] = [
            {"group": value, "subjects": len(self.members[value]), "mean": mean, "p": None}
            for value, mean in self.groups.items()
        ]
        return [
            *within,
            {"group": "(between groups)", "subjects": None, "mean": self.between, "p": self.p},
        ]

    def notes(self) -> list[str]:
        notes = [
            f"The groups are by {self.attribute}. Their p is a permutation test of whether "
            "agreement is higher within them than between them."
        ]
        return notes + [f"In no group, with no value: {some(self.lacking)}."] * bool(self.lacking)


def contrast(study: Study, attribute: str, matrix: Array, random: np.random.Generator) -> Contrast:
    values = values_of(study.attributes, study.subjects, attribute)
    held = [n for n, value in enumerate(values) if value]
    names, labels = np.unique(np.array(values, dtype=object)[held], return_inverse=True)
    matrix = matrix[np.ix_(held, held)]
    pairs = np.argwhere(np.triu(~np.isnan(matrix)))
    within = np.equal(*labels[pairs.T])
    if within.all() or not within.any():
        raise InputError(
            f"by {attribute}, no two subjects can be compared "
            f"{'between' if within.all() else 'within'} groups; choose an attribute with a few "
            "values, each of several subjects"
        )
    between = float(matrix[*pairs[~within].T].mean())
    first, second = random.permutation(pairs)[:_MOST_PAIRS].T
    agreements = matrix[first, second] - matrix[first, second].mean()

    def difference(groups: Array) -> float:
        """The mean within less that between. Since the agreements are centred, one sum gives both."""
        same = groups[first] == groups[second]
        return float(agreements @ same * len(same) / max(same.sum() * (~same).sum(), 1))

    by_chance = np.array([difference(random.permutation(labels)) for _ in range(_PERMUTATIONS)])
    return Contrast(
        attribute,
        {name: [study.subjects[n] for n in held if values[n] == name] for name in names},
        {name: known_mean(matrix[labels == n][:, labels == n]) for n, name in enumerate(names)},
        between,
        p_of(difference(labels), by_chance),
        [subject for subject, value in zip(study.subjects, values, strict=True) if not value],
    )
