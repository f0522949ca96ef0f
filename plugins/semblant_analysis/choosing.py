"""The items that are to be clustered or mapped, and their distances."""

import logging
from typing import NamedTuple

import numpy as np

from semblant import CollectionSnapshot, Metric
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant.utils.reports import counted
from semblant_studies import Space, Study

log = logging.getLogger("semblant.analysis")


class Chosen(NamedTuple):
    ids: list[str]
    numbers: Array
    space: Space
    study: Study | None
    """The part of the study that is about them."""


def choose(
    snapshot: CollectionSnapshot, metric: Metric | None, study: Study | None, scope: Array | None
) -> Chosen:
    """In `metric`'s views or, if it is None, in the study's consensus."""
    if metric is None:
        if study is None:
            raise InputError("a consensus is a study's; name one with --study")
        study = study if scope is None else study.with_images(scope)
        return Chosen(study.items, study.numbers, Space.of_study(study), study)
    held = metric.numbers() if scope is None else np.intersect1d(metric.numbers(), scope)
    if study is not None:
        count, study = len(study.items), study.with_images(held)
        if scope is None and (lacking := count - len(study.items)):
            log.warning("%s of %s with no image are left out", counted(lacking, "item"), study.name)
        ids, numbers = study.items, study.numbers
    elif len(held):
        numbers, columns = snapshot.items.table.get(held, ["id"])
        order = np.argsort(columns["id"], kind="stable")
        ids, numbers = columns["id"][order].tolist(), numbers[order]
    else:
        names = " + ".join(scorer.stored.name for scorer in metric.scorers)
        raise InputError(f"none of these images has a model in {names}; use another view")
    return Chosen(ids, numbers, Space.of_items(snapshot, metric, numbers), study)
