"""What a search returns."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from semblant.bundled import HitsMembers
from semblant.components.reranker import Verdict
from semblant.images.reader import Box, ImageLike
from semblant.plugins.methods import ExtensibleResult
from semblant.plugins.registry import Registry
from semblant.scoring.examples import SearchQuery
from semblant.search.pipeline import Pipeline
from semblant.storage.items import Item, ItemTable
from semblant.storage.sources import Member
from semblant.utils import parts, values
from semblant.utils.errors import some
from semblant.utils.reports import Report, Row
from semblant.utils.values import Value

_COLUMNS = ["rank", "id", "path", "distance", "box"]
_MARKS = ["contains", "verdict", "boxes"]
_MOST_DRAWN = 2000


@dataclass(frozen=True)
class Share:
    """One view's part in a hit."""

    distance: float
    """By that view's own criterion."""
    share: float


@dataclass(frozen=True)
class Hit(parts.Located):
    rank: int
    id: str
    path: Path | None
    distance: float
    box: Box | None = None
    contains: bool | None = None
    """In a search for a part: whether it very likely holds that very part, if a view can tell."""
    views: Mapping[str, Share] | None = field(default=None, hash=False)
    """With `explain`: each view's part in it."""
    verdict: Verdict | None = None
    """As `trace` gives it, if the query was traced and this item matched."""
    address: str | None = None
    """Its path, which may go on inside an archive, or its URL. Only a file on disk has a `path`."""
    fields: Mapping[str, Value | None] | None = field(default=None, hash=False)
    """Those that the search asked for."""
    boxes: Sequence[Box] = field(default=(), kw_only=True)
    """With `locate`: each place where the words of an option such as `ocr` lie, best first."""

    def row(self) -> Row:
        row: Row = {"rank": self.rank, "id": self.id}
        row |= parts.cells(self.address or (str(self.path) if self.path else None))
        row |= {"distance": self.distance, "box": self.box and list(self.box)}
        marks = {"contains": self.contains, "verdict": self.verdict}
        row |= {"boxes": [*map(list, self.boxes)]} if self.boxes else {}
        return row | {name: mark for name, mark in marks.items() if mark is not None}


@dataclass
class HitFiles:
    """By id, what a search's hits need besides their paths, once its snapshot is gone."""

    thumbnails: dict[str, ImageLike | None] = field(default_factory=dict)
    members: dict[str, Member] = field(default_factory=dict)

    def add(self, item: Item, items: ItemTable) -> None:
        if item.id not in self.thumbnails and len(self.thumbnails) < _MOST_DRAWN:
            self.thumbnails[item.id] = items.thumbnail(item)
        if items.is_member(item) and isinstance(member := items.original(item), Member):
            self.members[item.id] = member


class _Pictured(HitsMembers, ExtensibleResult, Report):
    def _repr_html_(self) -> str:
        """With pictures, if a plugin draws them."""
        render: Callable[[], str] = getattr(self, "to_html", super()._repr_html_)
        return render()


class Hits(list[Hit], _Pictured):
    """The hits of one query: closest first, but for the sources that are put ahead of them."""

    def __init__(
        self,
        hits: Iterable[Hit],
        query: SearchQuery,
        *,
        is_verified: bool = False,
        pipeline: Pipeline | None = None,
        files: HitFiles | None = None,
        caveats: Sequence[str] = (),
        registry: Registry | None = None,
    ) -> None:
        super().__init__(hits)
        self._files, self._registry = files or HitFiles(), registry
        self.inquiry = query
        self.pipeline = pipeline
        """The stages that gave them."""
        self.caveats = list(caveats)
        """What the search went without: a view that is still being filled, or tracing."""
        self.found = any(hit.contains for hit in self) if is_verified else None
        """In a search for a part: whether any hit very likely holds it, if a view can tell."""

    @property
    def query(self) -> str:
        """The query's name: an item's id, a path as it was given, or a place in the list."""
        return "+".join(example.name for example in self.inquiry.like or self.inquiry.terms)

    def columns(self) -> list[str]:
        return super().columns() or _COLUMNS

    def rows(self) -> list[Row]:
        """With `explain`, each view has a column for its share."""
        views = dict.fromkeys(name for hit in self for name in hit.views or ())
        return [
            hit.row()
            | _cells(hit)
            | views
            | {name: part.share for name, part in (hit.views or {}).items()}
            for hit in self
        ]

    def to_json(self) -> Any:
        return [
            hit.row()
            | ({"fields": values.in_json(hit.fields)} if hit.fields else {})
            | ({"views": {n: vars(part) for n, part in hit.views.items()}} if hit.views else {})
            for hit in self
        ]

    def tables(self) -> list[list[Row]]:
        hidden = ["rank", "distance", "path", "boxes"] + ["box"] * (
            not any(hit.box for hit in self)
        )
        table, views = [], [*dict.fromkeys(name for hit in self for name in hit.views or ())]
        for row in self.rows():
            cells = {name: cell for name, cell in row.items() if name not in hidden}
            if "contains" in cells:
                cells["contains"] = "yes" if cells["contains"] else ""
            short = _short_names(views)
            cells = {
                short.get(n, n): f"{c or 0:.0%}" if n in short else c for n, c in cells.items()
            }
            table.append({"rank": row["rank"], "distance": row["distance"]} | parts.clock(cells))
        return [table]

    def notes(self) -> list[str]:
        if not self:
            return ["No hits."]
        return ["No hit is likely to contain this very part; these only look like it."] * (
            self.found is False
        )

    def thumbnail(self, hit: Hit) -> ImageLike | None:
        """The quickest way to a small picture of one of its hits."""
        return self._files.thumbnails.get(hit.id, self.file(hit))

    def file(self, hit: Hit) -> Path | Member | None:
        """The way to a hit's own bytes, which may lie in an archive or at a URL."""
        return self._files.members.get(hit.id, None if parts.place(hit.address) else hit.path)


class Rankings(list[Hits], _Pictured):
    """The hits of several queries, in the order of the queries."""

    @property
    def registry(self) -> Registry:
        return self[0].registry if self else super().registry

    def columns(self) -> list[str]:
        return super().columns() or ["query", *_COLUMNS]

    def to_json(self) -> Any:
        return [{"query": hits.query} | row for hits in self for row in hits.to_json()]

    def notes(self) -> list[str]:
        lost = [hits.query for hits in self if hits.found is False]
        return [f"No hit is likely to contain {some(lost)}."] if lost else []

    def rows(self) -> list[Row]:
        return [{"query": hits.query} | row for hits in self for row in hits.rows()]

    def tables(self) -> list[list[Row]]:
        return [[{"query": hits.query} | row for hits in self for row in hits.tables()[0]]]


def _cells(hit: Hit) -> Row:
    taken, cells = ("query", *hit.row(), *_MARKS), values.in_cells(hit.fields or {})
    return {f"fields.{name}" if name in taken else name: cell for name, cell in cells.items()}


def _short_names(views: Sequence[str]) -> dict[str, str]:
    """Views without their settings, if that keeps them apart."""
    short = {name: re.sub(r"\([^/]*\)", "", name) for name in views}
    return short if len(set(short.values())) == len(views) else {name: name for name in views}
