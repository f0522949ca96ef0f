"""A view's items as rows of numbers, for NumPy and other tools."""

from dataclasses import dataclass

import numpy as np

from semblant import Collection, Named
from semblant.utils.arguments import PathLike
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant.utils.files import writing
from semblant.utils.reports import Report, Row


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

    def save(self, path: PathLike) -> None:
        """Write `ids` and `vectors` to a file that `numpy.load` reads with no pickle."""
        with writing(path) as target, target.open("wb") as file:
            np.savez(file, ids=np.array(self.ids), vectors=self.array)


def vectors(
    collection: Collection, view: str, *, within: Named | None = None, where: str | None = None
) -> Vectors:
    """A vector for each item in a view: its point, or else its model's embedding."""
    with collection.snapshot() as snapshot:
        scorer = snapshot.scorer(snapshot.views([view])[0])
        name, held = scorer.stored.name, set(scorer.table.read()[0].tolist())
        items = [item for item in snapshot.items_within(within, where) if item.number in held]
        if not items:
            raise InputError(f"the view {name} holds none of these items; choose others")
        numbers = np.array([item.number for item in items])
        dimensions = scorer.embedded(scorer.table.get(numbers[:1])[1]).shape[1]
        array = np.empty((len(items), dimensions), dtype=np.float32)
        # Block by block, as models can be many times the size of their vectors.
        blocks = numbers // scorer.table.span
        for block in np.unique(blocks):
            array[blocks == block] = scorer.embedded(scorer.table.get(numbers[blocks == block])[1])
    return Vectors(name, [item.id for item in items], array)
