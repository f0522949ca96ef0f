"""P(y = i) of equation 1, from what the user says about images or classes."""

import os
from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

import numpy as np

from semblant import labels
from semblant.arrays import Array
from semblant.errors import InputError, choices
from semblant.names import Names, folded
from semblant.storage.catalog import Catalog
from semblant.tables import read_table

Priors: TypeAlias = Mapping[str, float] | str | os.PathLike[str]
"""A probability for each named image or class, or the path of a table that gives them."""

_PRIOR_HEADINGS = ("prior", "probability", "weight", "p")


def read_priors(priors: Priors) -> Iterator[tuple[str, float]]:
    if isinstance(priors, Mapping):
        yield from priors.items()
        return
    table = read_table(priors)
    column = table.column(_PRIOR_HEADINGS)
    has_header = column is not None or not any(map(str.isdigit, table.header[1]))
    column = 1 if column is None else column
    for line in table.lines[has_header:]:
        yield line.cells[0 if column else 1], table.number(line, column)


def completed(stated: Array) -> Array:
    """Probabilities from stated ones, where NaN is not stated and shares what is left of 1."""
    unstated, total = np.isnan(stated), np.nansum(stated)
    if (stated < 0).any() or not np.isfinite(total) or not (total > 0 or unstated.any()):
        raise InputError("a prior is negative or infinite, or all are zero; give probabilities")
    if not unstated.any():
        return np.asarray(stated / total)
    if total > 1 + 1e-9:
        raise InputError(
            f"the priors add up to {total:g} and leave nothing for the {unstated.sum():,} that are "
            "not named; name all, or give probabilities that add up to at most 1"
        )
    return np.where(unstated, max(1 - total, 0) / unstated.sum(), stated)


def surprise(
    items: Catalog, count: int, priors: Priors | None, classes: labels.Labels | None
) -> Callable[[Array], Array]:
    """A function from item numbers to -log prior. A class's prior is shared among its images."""
    if priors is None:
        return lambda numbers: np.full(len(numbers), np.log(count))
    everyone = items.table.read()[0]
    names, members = Names.of_items(items), labels.classes_of_items(items, classes)
    by_class = {folded(label): numbers for label, numbers in members.items()}
    by_item, stated = {}, np.full(len(everyone), np.nan)
    for name, prior in read_priors(priors):
        if items.with_id(name) is None and (numbers := by_class.get(folded(name))):
            rows = np.searchsorted(everyone, numbers)
            stated[rows] = np.nan_to_num(stated[rows]) + prior / len(numbers)
        elif (number := names.find(name)) is not None:
            by_item[number] = prior
        else:
            raise InputError(
                f"the prior for {name!r} names no image and no class; "
                + (choices(name, members) if len(members) < 20 else "check its spelling")
            )
    stated[np.searchsorted(everyone, [*by_item])] = [*by_item.values()]
    with np.errstate(divide="ignore"):
        surprises = -np.log(completed(stated))
    return lambda numbers: surprises[np.searchsorted(everyone, numbers)]
