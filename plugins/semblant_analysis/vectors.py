"""A view's items as rows of numbers, for NumPy and other tools."""

import os
from dataclasses import dataclass

import numpy as np

from semblant.scoring.view_models import ViewModels
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage.scope import Within
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant.utils.files import writing
from semblant.utils.reports import Report, Row
from semblant.views.features import embedded


@dataclass(frozen=True, eq=False)
class Vectors(Report):
    """`array[i]`, of float32, is the vector of `ids[i]`. The ids are sorted."""

    view: str
    ids: list[str]
    array: Array

    def rows(self) -> list[Row]:
        names = [str(column) for column in range(self.array.shape[1])]
        return [
            {"id": item} | dict(zip(names, vector, strict=True))
            for item, vector in zip(self.ids, self.array.tolist(), strict=True)
        ]

    def tables(self) -> list[list[Row]]:
        return [[{"view": self.view, "items": len(self.ids), "dimensions": self.array.shape[1]}]]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `ids` and `vectors` to a file that `numpy.load` reads with no pickle."""
        with writing(path) as target, target.open("wb") as file:
            np.savez(file, ids=np.array(self.ids), vectors=self.array)


def vectors_of(snapshot: CollectionSnapshot, view: str, within: Within | None) -> Vectors:
    """The density's embedding of each item that the view holds: for `point`, the point itself."""
    [stored] = snapshot.views([view])
    view_models = ViewModels(snapshot, stored, snapshot.registry)
    held = set(view_models.table.read()[0].tolist())
    items = [item for item in snapshot.items_within(within) if item.number in held]
    if not items:
        raise InputError(f"the view {stored.name} holds none of these items; choose others")
    rows = {item.number: row for row, item in enumerate(items)}
    wanted, array = np.array(sorted(rows)), None
    # Block by block, as models can be many times the size of their vectors.
    for numbers in np.split(wanted, np.flatnonzero(np.diff(wanted // view_models.table.span)) + 1):
        part = embedded(
            view_models.view, view_models.table.get(numbers)[1], view_models.calibration
        )
        if array is None:
            array = np.empty((len(items), part.shape[1]), dtype=np.float32)
        array[[rows[number] for number in numbers.tolist()]] = part
    assert array is not None
    return Vectors(stored.name, [item.id for item in items], array)
