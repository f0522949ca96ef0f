"""The result of an experiment: systems by measures, against the first system."""

import importlib.metadata
import json
import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from semblant.base.arrays import Array
from semblant.base.files import writing
from semblant.base.reports import Report, Row, counted
from semblant.tasks.evaluation import statistics


@dataclass(frozen=True)
class System:
    """One way of ranking, and what it scored."""

    view: str
    criterion: str
    specs: list[Row]
    """Each of its views and criteria, with every setting and version."""
    values: dict[str, Array]
    """For each measure, a value or a curve for each query."""
    curve: Array
    """Mean interpolated precision at evenly spaced recall, from 0 to 1."""


@dataclass(frozen=True)
class Evaluation(Report):
    systems: list[System]
    queries: list[str]
    seed: int
    left_out: int
    """How many queries had nothing relevant to find."""
    settings: Row

    def rows(self) -> list[Row]:
        """Each measure's mean, its interval as `_low` and `_high`, and the paired test as `_p`."""
        return [dict(row) for row in self._rows]

    def tables(self) -> list[list[Row]]:
        measures = list(self.systems[0].values)
        first = next((name for name in measures if f"{name}_low" in self._rows[0]), None)
        table = []
        for row in self._rows:
            table.append({"view": row["view"], "criterion": row["criterion"]})
            for name in measures:
                table[-1][name] = row[name]
                if name == first:
                    table[-1]["interval"] = f"{row[name + '_low']:.3f}-{row[name + '_high']:.3f}"
                    if len(self.systems) > 1:
                        table[-1]["p"] = row[f"{name}_p"]
        return [table]

    def notes(self) -> list[str]:
        note = f"Means over {counted(len(self.queries), 'query', 'queries')}"
        if self.left_out:
            note += f"; {self.left_out:,} more had nothing relevant to find"
        note += f". The interval is a {statistics.CONFIDENCE:.0%} bootstrap"
        return [
            note + ("; p is a paired t-test against the first row." if self.systems[1:] else ".")
        ]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all that it takes to repeat and check the experiment, as JSON."""
        record = {
            "versions": versions(),
            "seed": self.seed,
            **self.settings,
            "queries": self.queries,
            "systems": [
                row
                | {"specs": system.specs, "curve": system.curve.tolist()}
                | {"values": {name: values.tolist() for name, values in system.values.items()}}
                for system, row in zip(self.systems, self._rows, strict=True)
            ],
        }
        with writing(path) as file:
            file.write_text(json.dumps(record, indent=1))

    def plot(self, path: str | os.PathLike[str] | None = None) -> Any:
        """The precision and recall curves as a matplotlib figure, saved if `path` is given."""
        from semblant.drawing import plots

        return plots.curves({f"{s.view}, {s.criterion}": s.curve for s in self.systems}, path)

    @cached_property
    def _rows(self) -> list[Row]:
        return [self._row(system) for system in self.systems]

    def _row(self, system: System) -> Row:
        row: Row = {"view": system.view, "criterion": system.criterion}
        row |= {name: values.mean(axis=0).tolist() for name, values in system.values.items()}
        row["queries"] = len(self.queries)
        first = self.systems[0]
        for name, values in system.values.items():
            if values.ndim == 1:
                row[f"{name}_low"], row[f"{name}_high"] = statistics.interval(values, self.seed)
                row[f"{name}_p"] = (
                    None if system is first else statistics.paired_p(values, first.values[name])
                )
        return row


def versions() -> dict[str, str]:
    """Those of the packages that a result depends on."""
    return {
        name: importlib.metadata.version(name) for name in ("semblant", "numpy", "scipy", "pillow")
    }
