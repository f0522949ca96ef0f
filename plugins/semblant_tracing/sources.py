"""The pipeline that finds a picture's sources, and the stage that puts them first in a search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from semblant import (
    DEFAULT_VIEWS,
    CollectionSnapshot,
    InputError,
    Pipeline,
    Placement,
    Promoter,
    SearchQuery,
    SearchResult,
    View,
    WeightedView,
)

VERY_LARGE = 100_000
"""From this many items on, a query reads only as many keypoints as it would among these."""


@dataclass(frozen=True)
class Sources(Promoter):
    """Puts the sources of a query that is one outside picture, or a region of one, first."""

    def plan(
        self, snapshot: CollectionSnapshot, queries: Sequence[SearchQuery], *, asked: bool
    ) -> Pipeline | None:
        given = [query for query in queries if query.like]
        is_traceable = not given or any(map(_is_traceable, given))
        if asked and not is_traceable:
            raise InputError(
                "only a query of one outside picture, or of a region, is traced; leave out --trace"
            )
        return pipeline(snapshot) if asked or (is_traceable and keypoint_view(snapshot)) else None

    def promote(
        self, query: SearchQuery, result: SearchResult, search: Callable[[], SearchResult]
    ) -> None:
        """A source of a mere piece of the query stays behind the hits that contain all of it."""
        if not _is_traceable(query):
            return
        result.placements |= (placed := with_verdicts(search()))
        sources = only_sources(placed)
        pieces = [n for n in sources if result.contains and _share_of_query(placed[n]) < 0.5]
        wholes = [n for n in sources if n not in pieces]
        if result.contains is not None:
            result.contains |= set(wholes)
        result.promote(wholes)
        result.promote(pieces, behind=result.contains or ())


def pipeline(snapshot: CollectionSnapshot) -> Pipeline:
    registry, recipe = snapshot.registry, snapshot.registry.defaults.recipes["trace"]
    if (view := keypoint_view(snapshot)) is None:
        spec = next(v for v in DEFAULT_VIEWS if View.parse(v, registry).density.finds_sources)
        raise InputError(
            f"the collection has no view to trace by; add one with `semblant index --view {spec}`"
        )
    voting = WeightedView(view.name, view.default_criterion(part=False))
    first = "rare-words" if snapshot.coverage(view.name)[0] >= VERY_LARGE else None
    return Pipeline((voting,), None, recipe.feedback[0], recipe.rerankers, first_stage=first)


def keypoint_view(snapshot: CollectionSnapshot) -> View | None:
    return next((v for v in snapshot.extracted_views().values() if v.density.finds_sources), None)


def with_verdicts(result: SearchResult) -> dict[int, Placement]:
    """By item number, the placements that have a verdict: the sources first, each kind in order."""
    placed = [number for number in result.numbers.tolist() if number in result.placements]
    return {
        number: result.placements[number]
        for verdict in ("source", "related")
        for number in placed
        if result.placements[number].verdict == verdict
    }


def only_sources(placed: dict[int, Placement]) -> dict[int, Placement]:
    return {number: own for number, own in placed.items() if own.verdict == "source"}


def _is_traceable(query: SearchQuery) -> bool:
    first, *others = query.examples
    return not others and first.image is not None and not first.is_stored


def _share_of_query(placement: Placement) -> float:
    x, y = placement.in_query.T
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)
