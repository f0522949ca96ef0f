"""P(y = i) of equation 1, from what the user says about images or classes."""

import math
import re
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from semblant import CollectionSnapshot, Labels, Priors
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, TableError, choices, some
from semblant.utils.names import folded
from semblant.utils.values import is_missing
from semblant_tables import (
    ITEM_HEADINGS,
    TOTALS,
    headings,
    is_number,
    plain_heading,
    read_table,
)
from semblant_tables.labels import classes_of_items

_PRIOR_HEADINGS = ("prior", "priors", "probability", "weight", "p")
_UNIT = re.compile(r"%|percent|[(\[]\D*[)\]]")
_NAME_HEADINGS = (*headings(*ITEM_HEADINGS, "class", "label", "category", "group"), "id", "name")


def read_priors(priors: Priors) -> Iterator[tuple[str, float]]:
    if isinstance(priors, Mapping):
        for name, prior in priors.items():
            if is_missing(prior) or not math.isfinite(prior):
                raise InputError(f"the prior for {name!r} is {prior}; give a probability")
        yield from priors.items()
        return
    table = read_table(priors, [*_PRIOR_HEADINGS, *_NAME_HEADINGS])
    columns = [n for n in range(len(table.header)) if not table.is_index(n)]
    value = table.column(_PRIOR_HEADINGS, "keep one")
    if value is None and len(columns) == 2:
        value = max(columns[::-1], key=lambda n: sum(is_number(r.cells[n]) for r in table.lines))
    rest = [n for n in columns if n != value]
    key = rest[0] if len(rest) == 1 else table.column(_NAME_HEADINGS, "keep one")
    if value is None or key is None:
        raise TableError(
            f"{table.name} has the columns {some(table.header, 8)}; "
            "call one 'item' or 'class', and one 'prior'"
        )
    has_header = not any(map(str.isdigit, table.header[value]))
    if has_header and not table.columns([*_PRIOR_HEADINGS, *_NAME_HEADINGS]):
        table.pass_over(table.lines[:1], f"{table.header[key]!r}, as the header")
    lines = table.records([key], [value], has_header)
    if lines and _UNIT.fullmatch(lines[0].cells[value]):
        table.pass_over([lines.pop(0)], "units")
    stated = [(str(line.cells[key]), table.number(line, value)) for line in lines]
    if (
        stated
        and plain_heading(stated[-1][0]) in TOTALS
        and math.isclose(stated[-1][1], sum(prior for _, prior in stated[:-1]), rel_tol=0.02)
    ):
        table.pass_over(lines[-1:], repr(stated.pop()[0]))
    if not stated:
        raise TableError(f"{table.name} gives no prior; fill in a row for each image or class")
    table.warn()
    yield from stated


def complete_priors(stated: Array) -> Array:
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


def negative_logs(
    snapshot: CollectionSnapshot, priors: Priors, classes: Labels | None
) -> Callable[[Array], Array]:
    """A function from item numbers to -log prior. A class's prior is shared among its images."""
    everyone = snapshot.items.table.read()[0]
    names, members = snapshot.items.names(), classes_of_items(snapshot, classes)
    by_class = {folded(label): numbers for label, numbers in members.items()}
    by_item, stated = {}, np.full(len(everyone), np.nan)
    given: dict[str | int, float] = {}

    def is_new(key: str | int, name: str, prior: float) -> bool:
        if (earlier := given.get(key)) not in (None, prior):
            raise InputError(f"{name!r} has the priors {earlier:g} and {prior:g}; keep one")
        given[key] = prior
        return earlier is None

    for name, prior in read_priors(priors):
        if snapshot.items.with_id(name) is None and (numbers := by_class.get(folded(name))):
            if not is_new(folded(name), name, prior):
                continue
            rows = np.searchsorted(everyone, numbers)
            stated[rows] = np.nan_to_num(stated[rows]) + prior / len(numbers)
        elif (number := names.find(name)) is not None:
            if is_new(number, name, prior):
                by_item[number] = prior
        else:
            raise InputError(
                f"the prior for {name!r} names no image and no class; "
                + (choices(name, members) if len(members) < 20 else "check its spelling")
            )
    stated[np.searchsorted(everyone, [*by_item])] = [*by_item.values()]
    with np.errstate(divide="ignore"):
        values = -np.log(complete_priors(stated))
    return lambda numbers: values[np.searchsorted(everyone, numbers)]
