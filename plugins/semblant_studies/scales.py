"""Telling apart the scales that a study's subjects rated on, such as 1 to 7 and 0 to 100."""

from typing import TYPE_CHECKING

import numpy as np

from semblant.utils.arrays import Array
from semblant.utils.errors import some
from semblant.utils.names import folded

if TYPE_CHECKING:
    from semblant_studies.study import Study

# People on one scale differ too, but between their highest ratings there is no gap as wide as this.
_GAP = 2.0
_ENOUGH = 10
STATED = "scale"
"""The attribute that names a subject's scale, such as "1 to 7", so that it need not be worked out."""


def distances(study: "Study") -> Array:
    """Each rating as a distance from 0 to 1."""
    values = study.values if study.kind == "dissimilarities" else -study.values
    scales = of_subjects(study)[study.by]
    if not scales.any() and study.kind == "dissimilarities" and values.min() > 0:
        return np.asarray(values / values.max())  # With one scale, its zero is kept.
    scaled = np.empty(len(values))
    for scale in np.unique(scales):
        own = values[scales == scale]
        scaled[scales == scale] = (own - own.min()) / (np.ptp(own) or 1)
    return scaled


def of_subjects(study: "Study") -> Array:
    """For each subject, the number of their scale."""
    told = stated(study)
    names = np.array([folded(told.get(subject, "")) for subject in study.subjects])
    if (names != "").all():
        return np.unique(names, return_inverse=True)[1]
    tops = np.zeros(len(study.subjects))
    np.maximum.at(tops, study.by, np.abs(study.values))
    for name in set(names) - {""}:
        tops[names == name] = tops[names == name].max()
    steps = np.unique(tops[tops > 0])
    scales = np.zeros(len(tops), dtype=int)
    for top in steps[:-1][steps[1:] >= _GAP * steps[:-1]]:
        below = (tops <= top) & (scales == scales.max())
        if _is_shorter(study, below[study.by], (tops > top)[study.by]):
            scales += tops > top
    return scales


def stated(study: "Study") -> dict[str, str]:
    """The scales that subjects are said to have rated on."""
    return {
        subject: value
        for subject, own in study.attributes.items()
        for name, value in own.items()
        if folded(name) == STATED and study.has_ratings
    }


def described(study: "Study") -> list[str]:
    """A sentence that names the scales, if there are several."""
    if not study.has_ratings or not np.isfinite(study.values).all():
        return []
    scales = of_subjects(study)
    if not scales.any():
        return []
    parts = []
    for scale in np.unique(scales):
        own = study.values[scales[study.by] == scale]
        subjects = some(study.subjects[n] for n in np.flatnonzero(scales == scale))
        parts.append(f"{own.min():g} to {own.max():g} ({subjects})")
    return [f"The subjects rated on different scales, each put on 0 to 1: {'; '.join(parts)}."]


def _is_shorter(study: "Study", ours: Array, theirs: Array) -> bool:
    """Whether some ratings are low because of their scale, and not because of the pairs rated."""
    ends = np.sort(study.about, axis=1).astype(np.int64)
    _, pairs = np.unique(ends[:, 0] * len(study.items) + ends[:, 1], return_inverse=True)
    sums, counts = (
        np.array([np.bincount(pairs, weights * side) for side in (ours, theirs)])
        for weights in (np.abs(study.values), 1.0)
    )
    if np.ptp(study.values[ours]) == 0:
        return False
    shared = counts.all(axis=0)
    if shared.sum() > 1:
        low, high = (sums[:, shared] / counts[:, shared]).max(axis=1)
        return bool(high >= _GAP * low)
    return bool(ours.sum() >= min(_ENOUGH, len(ours) / 4))
