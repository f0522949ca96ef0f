"""What a search will do, as a value: it can be printed, stored, changed and run."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from semblant.scoring.examples import Example, SearchQuery
from semblant.scoring.metric import Prior
from semblant.utils.reports import Report, Row, without_settings


@dataclass(frozen=True)
class WeightedView:
    """A view by its name, with the spec of its criterion and its weight among fused views."""

    view: str
    criterion: str
    weight: float = 1.0
    first_stage: bool = True
    """Whether it sees every item. If not, a re-ranker fuses it in."""


@dataclass(frozen=True)
class Pipeline(Report):
    """The stages of a search, as specs. Change it with `dataclasses.replace`."""

    views: tuple[WeightedView, ...]
    fusion: str | None
    """None for one view whose distances stay its criterion's own."""
    feedback: str
    rerankers: tuple[str, ...]
    exact: bool = False
    """Whether the views score every item, even if there is an approximate `first_stage`."""
    locator: WeightedView | None = None
    """The view that finds the query's box in each hit, if boxes are wanted."""
    tracing: "Pipeline | None" = None
    """The search by which a `Promoter` finds the items to put first."""
    first_stage: str | None = None
    """What gives the views their candidates. With none, they scan every item."""
    part: bool = False
    """Whether a picture with no region is read as a part of those sought."""
    promoter: str | None = None
    """What runs `tracing`, if it is not the default one."""

    @property
    def first_views(self) -> list[WeightedView]:
        """Those that no re-ranker fuses in."""
        return [view for view in self.views if view.first_stage]

    def __str__(self) -> str:
        """In one line, without settings: first stage > views | fusion | feedback | re-rankers."""
        views = " + ".join(view.view for view in self.first_views)
        stages = [views, self.fusion or "", self.feedback, ", ".join(self.rerankers)]
        line = " | ".join(stage or "-" for stage in stages)
        return without_settings(f"{self.first_stage} > {line}" if self.first_stage else line)

    def to_json(self) -> Any:
        return json.loads(json.dumps(dataclasses.asdict(self)))

    def rows(self) -> list[Row]:
        rows: list[Row] = [{"stage": "first stage", "spec": s} for s in [self.first_stage] if s]
        rows += [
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
        rows += [{"stage": "promoter", "spec": spec} for spec in [self.promoter] if spec]
        return rows + [row | {"stage": f"trace {row['stage']}"} for row in traced]

    def notes(self) -> list[str]:
        return [str(self), *([f"Sources come first: {self.tracing}"] if self.tracing else [])]


@dataclass(frozen=True)
class RetrievalRequest:
    """A batch of queries, with the stages that give their distances. A shard can be sent one."""

    queries: Sequence[SearchQuery]
    texts: Sequence[Sequence[str]]
    """Each query's words, with those that no view reads."""
    first_stage: str | None
    views: Sequence[WeightedView]
    fusion: str | None
    feedback: str
    prior: Prior | None

    @property
    def examples(self) -> list[Example]:
        return [example for query in self.queries for example in query.examples]
