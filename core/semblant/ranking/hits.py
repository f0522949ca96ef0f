"""What a search returns."""

import os
import urllib.parse
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from semblant.images.reader import Box
from semblant.ranking.examples import Example
from semblant.reports import Report, Row

_COLUMNS = ["rank", "id", "path", "distance", "box"]


@dataclass(frozen=True)
class Hit:
    rank: int
    id: str
    path: Path | None
    distance: float
    box: Box | None = None


class Hits(list[Hit], Report):
    """The hits of one query, closest first."""

    def __init__(self, hits: Iterable[Hit], examples: Sequence[Example]) -> None:
        super().__init__(hits)
        self.examples = examples

    @property
    def query(self) -> str:
        """The query's name: an item's id, a path as it was given, or a place in the list."""
        return "+".join(example.name for example in self.examples)

    def columns(self) -> list[str]:
        return _COLUMNS

    def rows(self) -> list[Row]:
        return [
            {"rank": hit.rank, "id": hit.id, "path": hit.path and str(hit.path)}
            | {"distance": hit.distance, "box": hit.box and list(hit.box)}
            for hit in self
        ]

    def tables(self) -> list[list[Row]]:
        shown = ["rank", "distance", "id"] + ["box"] * any(hit.box for hit in self)
        return [[{name: row[name] for name in shown} for row in self.rows()]]

    def notes(self) -> list[str]:
        return [] if self else ["No hits."]

    def to_trec(self) -> str:
        """A TREC run, with percent-encoded ids and a score of minus the distance."""
        return "".join(
            f"{trec_name(self.query)} Q0 {trec_name(hit.id)} {hit.rank} {-hit.distance!r} semblant\n"
            for hit in self
        )

    def sheet(self, path: str | os.PathLike[str] | None = None) -> Image.Image:
        """The query and its hits as one picture, saved if `path` is given."""
        return Rankings([self]).sheet(path)


class Rankings(list[Hits], Report):
    """The hits of several queries, in the order of the queries."""

    def columns(self) -> list[str]:
        return ["query", *_COLUMNS]

    def rows(self) -> list[Row]:
        return [{"query": hits.query} | row for hits in self for row in hits.rows()]

    def tables(self) -> list[list[Row]]:
        return [[{"query": hits.query} | row for hits in self for row in hits.tables()[0]]]

    def to_trec(self) -> str:
        return "".join(hits.to_trec() for hits in self)

    def sheet(self, path: str | os.PathLike[str] | None = None) -> Image.Image:
        """Each query beside its hits, as one picture, saved if `path` is given."""
        from semblant.drawing import sheets

        return sheets.of_rankings(self, path)


def trec_name(name: str) -> str:
    return urllib.parse.quote(name, errors="surrogateescape")
