"""The result of an experiment: systems by measures, against the first system."""

import importlib.metadata
import json
import math
import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from semblant.search.pipeline import Pipeline
from semblant.utils.arrays import Array
from semblant.utils.files import writing
from semblant.utils.reports import Report, Row, counted
from semblant_evaluation import statistics, typesetting
from semblant_evaluation.typesetting import Figure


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
    pipeline: Pipeline | None = None
    """None for an outside system's run."""
    names: Row = field(default_factory=dict)
    """What its row begins with: also its fusion and re-ranker, where those are compared."""


@dataclass(frozen=True)
class Evaluation(Report):
    systems: list[System]
    queries: list[str]
    seed: int
    left_out: int
    """How many queries had nothing relevant to find."""
    settings: Row
    passed_over: list[str] = field(default_factory=list)
    """Why some combinations have no row."""
    unjudged: float = 0.0
    """The share of all the first ten hits that nobody has judged."""

    def rows(self) -> list[Row]:
        """Each measure's mean, its interval as `_low` and `_high`, and the paired test as `_p`.

        `_p_holm` is that p, adjusted for the number of rows that are tested. `absent` says why any of
        these is None.
        """
        return [dict(row) for row in self._rows]

    def tables(self) -> list[list[Row]]:
        measures = list(self.systems[0].values)
        first = next((name for name in measures if f"{name}_low" in self._rows[0]), None)
        table = []
        for row in self._rows:
            table.append({name: row[name] for name in self._names})
            for name in measures:
                table[-1][name] = row[name]
                if name == first:
                    low, high = row[f"{name}_low"], row[f"{name}_high"]
                    table[-1]["interval"] = None if low is None else _span(low, high)
                    if len(self.systems) > 1:
                        table[-1]["p"] = row[f"{name}_p_holm"]
        return [table]

    def notes(self) -> list[str]:
        note = f"The interval is a {statistics.CONFIDENCE:.0%} bootstrap"
        method = f"{note}; p is {self._test}." if self.systems[1:] else f"{note}."
        has_gaps = any(row.get("interval", "") is None for row in self.tables()[0])
        return self._notes(" ".join([method, *self._why_absent * has_gaps]))

    def to_markdown(self) -> str:
        """The means as a table for a paper: the best in bold, and a dagger where they differ."""
        return typesetting.markdown(*self._typeset())

    def to_latex(self) -> str:
        """As `to_markdown`, for the package booktabs."""
        return typesetting.latex(*self._typeset())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all that it takes to repeat and check the experiment, as JSON."""
        record = {
            "versions": versions(),
            "seed": self.seed,
            **self.settings,
            "queries": self.queries,
            "systems": [
                row
                | {"pipeline": system.pipeline and system.pipeline.to_json()}
                | {"specs": system.specs, "curve": system.curve.tolist()}
                | {"values": {name: values.tolist() for name, values in system.values.items()}}
                for system, row in zip(self.systems, self._rows, strict=True)
            ],
        }
        with writing(path) as file:
            file.write_text(json.dumps(record, indent=1))

    def plot(self, path: str | os.PathLike[str] | None = None) -> Any:
        """The precision and recall curves as a matplotlib figure, saved if `path` is given."""
        from semblant_drawing import plots

        labels = (", ".join(filter(None, map(row.get, self._names))) for row in self._rows)
        return plots.curves({n: s.curve for n, s in zip(labels, self.systems, strict=True)}, path)

    @property
    def _test(self) -> str:
        correction = ", with Holm's correction" if self.systems[2:] else ""
        return f"a paired t-test against the first row{correction}"

    @property
    def _why_absent(self) -> list[str]:
        count = len(self.queries)
        is_untested = len(self.systems) > 1 and count < statistics.FEWEST
        reasons = [statistics.why_no_interval(count, "queries")]
        return reasons + [statistics.why_no_test("queries")] * is_untested

    def _notes(self, method: str) -> list[str]:
        note = f"Means over {counted(len(self.queries), 'query', 'queries')}"
        if self.left_out:
            note += f"; {self.left_out:,} more had nothing relevant to find"
        notes = [f"{note}. {method}".strip()]
        if self.unjudged:
            notes.append(
                f"{self.unjudged:.1%} of the first ten hits are unjudged, and count as irrelevant; "
                "see --judged-only, and the measures bpref and judged@10."
            )
        return notes + [f"Passed over: {reason}." for reason in self.passed_over]

    def _typeset(self) -> tuple[list[dict[str, str | Figure]], list[str]]:
        rows, level = self._rows, 1 - statistics.CONFIDENCE
        table: list[dict[str, str | Figure]] = [{n: r[n] or "" for n in self._names} for r in rows]
        for name in (name for name in self.systems[0].values if f"{name}_p" in rows[0]):
            best = (min if name in self.settings.get("lower_is_better", ()) else max)(
                r[name] for r in rows
            )
            for cells, row in zip(table, rows, strict=True):
                differs = (p := row[f"{name}_p_holm"]) is not None and p < level
                cells[name] = Figure(row[name], len(rows) > 1 and row[name] == best, differs)
        marks = f"The best is in bold. A dagger marks p < {level:.2g} in {self._test}."
        if len(self.queries) < statistics.FEWEST:
            marks = f"The best is in bold. {statistics.why_no_test('queries')}"
        return table, self._notes(marks if rows[1:] else "")

    @cached_property
    def _names(self) -> list[str]:
        return [*dict.fromkeys(["view", "criterion", *(n for s in self.systems for n in s.names)])]

    @cached_property
    def _rows(self) -> list[Row]:
        rows = [self._row(system) for system in self.systems]
        for name in (f"{name}_p" for name in self.systems[0].values if f"{name}_p" in rows[0]):
            for row, p in zip(rows, statistics.holm([row[name] for row in rows]), strict=True):
                row[f"{name}_holm"] = p
        for row in rows:
            has_gaps = any(row[name] is None for name in row if name.endswith("_low"))
            row["absent"] = self._why_absent * has_gaps
        return rows

    def _row(self, system: System) -> Row:
        row: Row = {name: system.names.get(name) for name in self._names}
        row |= {"view": system.view, "criterion": system.criterion}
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


def _span(low: float, high: float) -> str:
    """With digits enough to tell its ends apart."""
    digits = max(3, math.ceil(-math.log10(high - low)))
    return f"{low:.{digits}f}-{high:.{digits}f}"


def versions() -> dict[str, str]:
    """Those of the packages that a result depends on."""
    return {
        name: importlib.metadata.version(name) for name in ("semblant", "numpy", "scipy", "pillow")
    }
