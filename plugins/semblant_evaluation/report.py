"""The result of an experiment: systems by measures, against the first system."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from semblant import Pipeline
from semblant.utils.arguments import PathLike
from semblant.utils.arrays import Array
from semblant.utils.reports import Row, counted
from semblant_studies import Comparison, Score, estimates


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
class Evaluation(Comparison):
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
        table = []
        for row in self._rows:
            table.append({name: row[name] for name in self._names})
            for name in self.systems[0].values:
                table[-1][name] = row[name]
                if name in self._scalars[:1]:
                    low, high = row[f"{name}_low"], row[f"{name}_high"]
                    table[-1]["interval"] = None if low is None else _span(low, high)
                    if len(self.systems) > 1:
                        table[-1]["p"] = row[f"{name}_p_holm"]
        return [table]

    def notes(self) -> list[str]:
        note = f"The interval is a {self.confidence:.0%} bootstrap"
        method = f"{note}; p is {self._test}." if self.systems[1:] else f"{note}."
        absent = dict.fromkeys(
            reason
            for row, shown in zip(self._rows, self.tables()[0], strict=True)
            if shown.get("interval", "") is None
            for reason in row["absent"]
        )
        return self._notes(" ".join([method, *absent]))

    def plot(self, path: PathLike | None = None) -> Any:
        """The precision and recall curves as a matplotlib figure, saved if `path` is given."""
        from semblant_drawing import Figure, literal, saved

        figure = Figure(figsize=(6.4, 4.6 + 0.2 * len(self.systems)), layout="constrained")
        axes = figure.subplots()
        for n, (row, system) in enumerate(zip(self._rows, self.systems, strict=True)):
            label = literal(", ".join(filter(None, map(row.get, self._names))))
            recall = np.linspace(0, 1, len(system.curve))
            axes.plot(recall, system.curve, marker="os^Dv"[n % 5], markersize=3.5, label=label)
        axes.set(xlabel="Recall", ylabel="Interpolated precision", xlim=(0, 1), ylim=(0, 1.02))
        axes.grid(alpha=0.3)
        figure.legend(loc="outside lower center", frameon=False)
        return saved(figure, path)

    def _record(self) -> Row:
        systems = [
            row
            | {"pipeline": system.pipeline and system.pipeline.to_json()}
            | {"specs": system.specs, "curve": system.curve.tolist()}
            | {"values": {name: values.tolist() for name, values in system.values.items()}}
            for system, row in zip(self.systems, self._rows, strict=True)
        ]
        return {"seed": self.seed, **self.settings, "queries": self.queries, "systems": systems}

    @property
    def _test(self) -> str:
        correction = ", with Holm's correction" if self.systems[2:] else ""
        return f"a paired t-test against the first row{correction}"

    @property
    def _scalars(self) -> list[str]:
        """The measures that are not curves."""
        return [name for name, values in self.systems[0].values.items() if values.ndim == 1]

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

    def _typeset(self) -> tuple[list[dict[str, str | Score]], list[str]]:
        rows, level = self._rows, 1 - self.confidence
        table: list[dict[str, str | Score]] = [{n: r[n] or "" for n in self._names} for r in rows]
        marks = f"A dagger marks p < {level:.2g} in {self._test}."
        for name in self._scalars:
            pick = min if name in self.settings.get("lower_is_better", ()) else max
            best = pick(row[name] for row in rows)
            for cells, row in zip(table, rows, strict=True):
                differs = (p := row[f"{name}_p_holm"]) is not None and p < level
                cells[name] = Score(row[name], len(rows) > 1 and row[name] == best, differs)
            if rows[1:] and rows[1][f"{name}_p"] is None:
                marks = rows[1]["absent"][-1]
        return table, self._notes(f"The best is in bold. {marks}" if rows[1:] else "")

    @cached_property
    def _names(self) -> list[str]:
        return [*dict.fromkeys(["view", "criterion", *(n for s in self.systems for n in s.names)])]

    @cached_property
    def _rows(self) -> list[Row]:
        rows = [
            {name: system.names.get(name) for name in self._names}
            | {"view": system.view, "criterion": system.criterion}
            | {name: values.mean(axis=0).tolist() for name, values in system.values.items()}
            | {"queries": len(self.queries)}
            for system in self.systems
        ]
        found = {
            name: estimates([system.values[name] for system in self.systems], "queries", self.seed)
            for name in self._scalars
        }
        reasons = [*dict.fromkeys(why for own in found.values() for e in own for why in e.absent)]
        for n, row in enumerate(rows):
            for name, own in found.items():
                row[f"{name}_low"], row[f"{name}_high"], row[f"{name}_p"] = own[n][:3]
            row |= {f"{name}_p_holm": own[n].p_holm for name, own in found.items()}
            row["absent"] = reasons * any(own[n].absent for own in found.values())
        return rows


def _span(low: float, high: float) -> str:
    """With digits enough to tell its ends apart."""
    digits = max(3, math.ceil(-math.log10(high - low)))
    return f"{low:.{digits}f}-{high:.{digits}f}"
