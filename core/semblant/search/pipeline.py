"""What a search will do, as a value."""

import dataclasses
import re
from dataclasses import dataclass
from typing import Any

from semblant.base.reports import Report, Row
from semblant.index.protocol import WeightedView


@dataclass(frozen=True)
class Pipeline(Report):
    """The stages of a search, each as a spec with every setting written out."""

    views: tuple[WeightedView, ...]
    fusion: str | None
    """None for one view whose distances stay its criterion's own."""
    feedback: str
    rerankers: tuple[str, ...]
    exact: bool = False
    locator: WeightedView | None = None
    """The view that finds the query's box in each hit, if boxes are wanted."""
    tracing: "Pipeline | None" = None
    """What finds the sources of a query that is one outside picture. They are put first."""

    @property
    def first_stage(self) -> list[WeightedView]:
        """The views that see every item."""
        return [view for view in self.views if view.first_stage]

    def __str__(self) -> str:
        """In one line, without settings: views | fusion | feedback | re-rankers."""
        views = [view.view for view in self.first_stage]
        stages = [" + ".join(views), self.fusion or "", self.feedback, ", ".join(self.rerankers)]
        return " | ".join(without_settings(stage) or "-" for stage in stages)

    def to_json(self) -> Any:
        lists = {"views": list(map(dataclasses.asdict, self.views)), "rerankers": [*self.rerankers]}
        return (
            dataclasses.asdict(self) | lists | {"tracing": self.tracing and self.tracing.to_json()}
        )

    def rows(self) -> list[Row]:
        rows: list[Row] = [
            {"stage": "view" if view.first_stage else "later view", "spec": view.view}
            | {"criterion": view.criterion, "weight": view.weight}
            for view in self.views
        ]
        stages = [("fusion", self.fusion), ("feedback", self.feedback)]
        stages += [("reranker", spec) for spec in self.rerankers]
        rows += [{"stage": stage, "spec": spec} for stage, spec in stages if spec]
        if found := self.locator:
            rows.append({"stage": "locator", "spec": found.view, "criterion": found.criterion})
        traced = self.tracing.rows() if self.tracing else []
        return rows + [row | {"stage": f"trace {row['stage']}"} for row in traced]

    def notes(self) -> list[str]:
        return [str(self), *([f"Sources come first: {self.tracing}"] if self.tracing else [])]


def without_settings(specs: str) -> str:
    while (shorter := re.sub(r"\([^()]*\)", "", specs)) != specs:
        specs = shorter
    return specs
