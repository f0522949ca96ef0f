"""What a view was trained on, so that no training figure is reported as a held-out one."""

from collections.abc import Sequence

import numpy as np

from semblant import CollectionSnapshot, Metric, StoredView
from semblant.utils.arrays import Array, Arrays
from semblant.utils.digests import digest_of
from semblant_studies import persistence
from semblant_studies.persistence import StoredStudy
from semblant_studies.study import Study

REVISION = "revision"
"""In a learned view's state, the `revision` of its study at the time."""
TAUGHT = "taught"
"""In a learned view's state, the `fingerprints` of the pictures that it was learned from."""


def fingerprints(snapshot: CollectionSnapshot, study: Study) -> Array:
    """By content, so that they outlast a new name for a picture or the study, and an export."""
    items = snapshot.items.get(study.numbers[study.numbers >= 0])
    return np.unique(np.frombuffer(b"".join(item.digest[:8] for item in items), dtype="<i8"))


def taught(snapshot: CollectionSnapshot, view: StoredView) -> Array:
    """The numbers of the items here that a view was learned from."""
    numbers, columns = snapshot.items.table.read(["digest"])
    if not len(numbers):
        return numbers
    own = columns["digest"].view("<i8").reshape(len(numbers), -1)[:, 0]
    return np.asarray(numbers[np.isin(own, snapshot.state(view).get(TAUGHT, []))])


def revision(snapshot: CollectionSnapshot, stored: StoredStudy) -> Array:
    """A digest of all that a view could now be learned from."""
    study = persistence.chosen(snapshot, stored)
    records = study.among(study.numbers >= 0).records()
    return np.frombuffer(digest_of("\n".join(sorted(map(repr, records)))), dtype=np.uint8)


def out_of_date(snapshot: CollectionSnapshot, stored: StoredStudy) -> dict[str, bool | None]:
    """For each view that was learned from the study. None if the view does not record that."""
    learned = [view for view in snapshot.manifest.visible_views if view.origin == "learned"]
    then = {v.name: snapshot.state(v).get(REVISION) for v in learned if v.study == stored.name}
    now = revision(snapshot, stored) if then else None
    return {name: None if old is None else bool((old != now).any()) for name, old in then.items()}


def recorded(snapshot: CollectionSnapshot, study: Study) -> Arrays:
    """What a view that is learned from the study keeps of it."""
    record = {TAUGHT: fingerprints(snapshot, study)}
    if stored := persistence.find(snapshot, study.name):
        record[REVISION] = revision(snapshot, stored)
    return record


def learned_from(
    snapshot: CollectionSnapshot, views: Sequence[StoredView], study: Study
) -> list[str]:
    """Those that were learned from the study or any of its pictures, or from a view that was."""
    pictures = fingerprints(snapshot, study)

    def has_seen(view: StoredView) -> bool:
        return view.origin == "learned" and (
            view.study == study.name
            or bool(np.isin(snapshot.state(view).get(TAUGHT, []), pictures).any())
            or any(has_seen(snapshot.manifest.view(key)) for key in view.sources)
        )

    return [view.name for view in views if has_seen(view)]


def is_trained(snapshot: CollectionSnapshot, metric: Metric, study: Study) -> bool:
    """Whether one of its views was learned from the study, or their weights were tuned on it."""
    views = [scorer.stored for scorer in metric.scorers]
    is_tuned = len(views) > 1 and any(v.weight is not None and v.study == study.name for v in views)
    return is_tuned or bool(learned_from(snapshot, views, study))
