"""Comparing a machine's groups with people's sorts, and naming them in people's words."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from semblant import Registry
from semblant.utils.arrays import Array
from semblant.utils.names import folded
from semblant.utils.reports import Progress
from semblant_studies import measures
from semblant_studies.study import Study

_CODE = re.compile(r"((g|c|p|group|pile|category|cluster)[ _-]?)?[\d.,]+|[a-z]", re.IGNORECASE)
_NAMES = 2


class GroupMatch(NamedTuple):
    names: dict[int, str]
    kappa: float | None
    people: float | None
    by_subject: dict[str, float | None]


def match_groups(groups: Array, sorts: Study, registry: Registry, progress: Progress) -> GroupMatch:
    """For a group for each item: their names, and kappa with the subjects and between those."""
    kappa = measures.evaluator("kappa", registry)
    each = measures.with_each(kappa, groups, sorts.partitions)
    return GroupMatch(
        _names(groups, sorts),
        measures.known_mean(each),
        measures.known_mean(measures.pairwise([kappa], sorts.partitions, progress)),
        dict(zip(sorts.subjects, map(measures.or_none, each), strict=True)),
    )


def _names(groups: Array, study: Study) -> dict[int, str]:
    """Each subject's group votes for its name, by how much it overlaps a machine's (Jaccard)."""
    ours = groups[study.about[:, 0]].tolist()
    theirs = list(zip(study.by.tolist(), study.values.tolist(), strict=True))
    their_sizes, our_sizes = Counter(theirs), Counter(zip(study.by.tolist(), ours, strict=True))
    votes: dict[int, dict[str, float]] = {group: {} for group in np.unique(groups).tolist()}
    spellings: dict[str, str] = {}
    for (group, (subject, name)), shared in Counter(zip(ours, theirs, strict=True)).items():
        if not _CODE.fullmatch(name):
            overlap = shared / (their_sizes[subject, name] + our_sizes[subject, group] - shared)
            spelt = spellings.setdefault(folded(name), name)
            votes[group][spelt] = votes[group].get(spelt, 0) + overlap**2
    names = {}
    for group, tally in votes.items():
        best = sorted(tally, key=lambda name: -tally[name])[:_NAMES]
        if best:
            names[group] = ", ".join(name for name in best if tally[name] >= tally[best[0]] / 2)
    return names
