"""A matrix of distances, as a report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant.utils.reports import Report, Row, views_note

MAX_SIDE = 10_000
_SHOWN = 6


@dataclass(frozen=True)
class Distances(Report):
    """`matrix[i, j]` is from `ids[i]`, as the query, to `ids[j]`. NaN is not known."""

    ids: list[str]
    matrix: Array
    views: Sequence[str] = ()
    """The names of those that were used. People's distances have none."""

    @staticmethod
    def check_size(count: int) -> None:
        """Refuse a matrix that would take too much memory."""
        if count > MAX_SIDE:
            raise InputError(
                f"a matrix of {count:,} items is past the limit of {MAX_SIDE:,}; "
                "narrow it with --within, or use `semblant search --each`"
            )

    def to_json(self) -> Any:
        views = {"views": [*self.views]} if self.views else {}
        return {"ids": self.ids, "distances": self._cells(), **views}

    def columns(self) -> list[str]:
        return ["", *self.ids]

    def rows(self) -> list[Row]:
        return self._rows(len(self.ids))

    def tables(self) -> list[list[Row]]:
        return [self._rows(_SHOWN)]

    def notes(self) -> list[str]:
        notes = [views_note(self.views)] if self.views else []
        if len(self.ids) > _SHOWN:
            notes.append(
                f"The first {_SHOWN} of {len(self.ids):,} rows and columns; --format csv has all."
            )
        return notes

    def _cells(self, side: int | None = None) -> list[list[float | None]]:
        corner = self.matrix[:side, :side]
        cells: list[list[float | None]] = np.where(np.isfinite(corner), corner, None).tolist()  # type: ignore[call-overload]
        return cells

    def _rows(self, side: int) -> list[Row]:
        return [
            {"": name} | dict(zip(self.ids, cells, strict=False))
            for name, cells in zip(self.ids, self._cells(side), strict=False)
        ]
