"""A second look at the closest pictures' regions, which also says where the match is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Self

import numpy as np

from semblant import Array, Between, Candidates, InputError, Reranked, Reranker, View
from semblant_objects import locating
from semblant_objects.regions import region_tokens, unit, whitened_means, whitened_regions

# How much the first hits' regions count beside a box, and beside words.
_EXPANSION_OF_BOX, _EXPANSION_OF_WORDS = 1.25, 0.5
_REPULSION = 0.5
# Two views place a box best with this many times the hits.
_MORE_HITS_FOR_TWO = 3


@dataclass(frozen=True)
class Objects(Reranker):
    """Query expansion in the view `regions`: the best regions of the first `hits` join the query.

    With `locate`, each candidate gets a box. A `second` view of regions, from another model, cuts
    each picture otherwise, so the two together place the box better.
    """

    regions: str = field()
    hits: Annotated[int, Between(0, 100)] = 4
    locate: bool = False
    depth: Annotated[int, Between(1, 10**9)] = 1000
    second: str | None = None

    def rerank(self, candidates: Candidates) -> Reranked:
        if not (match := _Match.of(candidates, self.regions)):
            return Reranked(candidates.distances)
        before, after = match.scores(0), match.scores(self.hits)
        distances, typical = candidates.distances.copy(), candidates.scorer(self.regions).typical
        distances[match.held] += (before.max(axis=1) - after.max(axis=1)) / typical
        if not self.locate:
            return Reranked(distances.clip(0))
        if self.second and (second := _Match.of(candidates, self.second)):
            hits = _MORE_HITS_FOR_TWO * self.hits
            maps = [each.cells(hits)[match.held] for each in (match, second)]
        else:
            maps = [locating.on_map(after, match.maps)]
        return Reranked(distances.clip(0), boxes=_boxes(maps, match.held))


@dataclass(frozen=True)
class Words(Reranker):
    """Seeks words in each region too, where a small thing is not drowned by the rest of its picture.

    The best regions of the first `hits` then show what the thing looks like. With `locate`, each
    candidate gets a box.
    """

    regions: str = field()
    hits: Annotated[int, Between(0, 100)] = 4
    locate: bool = False
    depth: Annotated[int, Between(1, 10**9)] = 200

    def rerank(self, candidates: Candidates) -> Reranked:
        scorer, whole = candidates.scorer(self.regions), candidates.views[0]
        project = projection(scorer.view, candidates.scorer(whole).view)
        liked, (able, examples) = candidates.examples.is_liked, candidates.example_models(whole)
        if not (project and able.all()):
            raise InputError(
                f"{self.regions} cannot be compared with {whole}; search by words, "
                "with the regions of the model that reads them"
            )
        held, models = candidates.models(self.regions)
        if not held.any():
            return Reranked(candidates.distances)
        tokens = region_tokens(models)
        vectors = unit(project(tokens.reshape(-1, tokens.shape[-1])))
        cosines = (unit(examples["point"]) @ vectors.T).reshape(len(liked), *tokens.shape[:2])
        so_far, by_words = candidates.distances[held], cosines[liked].mean(axis=0)
        in_regions = cosines[liked].max(axis=2).mean(axis=0)
        if not liked.all():
            in_regions -= _REPULSION * cosines[~liked].max(axis=(0, 2))
        scores = _standardised(in_regions) - _standardised(so_far)
        regions = whitened_regions(models, scorer.calibration)
        by_looks = regions @ unit(_best_regions(regions, by_words, -scores, self.hits))
        scores = _standardised(scores) + _EXPANSION_OF_WORDS * _standardised(by_looks.max(axis=1))
        distances = candidates.distances.copy()
        # The same distances are given out again, and those whose scores tie get one.
        scores = -scores.astype(np.float32).round(4)
        distances[held] = so_far[np.sort(scores).searchsorted(scores)]
        where = _standardised(by_words) + _standardised(by_looks)
        cells = locating.on_map(where, models["map"])
        return Reranked(distances, boxes=_boxes([cells], held) if self.locate else None)


@dataclass(frozen=True)
class _Match:
    """The liked examples' object, and the regions of the candidates that one view has `held`."""

    held: Array
    distances: Array
    query: Array
    regions: Array
    maps: Array

    @classmethod
    def of(cls, candidates: Candidates, view: str) -> Self | None:
        held, models = candidates.models(view)
        able, examples = candidates.example_models(view)
        liked = (candidates.examples.is_liked & able)[able]
        if not (held.any() and liked.any()):
            return None
        calibration = candidates.scorer(view).calibration
        query = unit(whitened_means(examples, calibration)[liked].mean(axis=0))
        regions = whitened_regions(models, calibration)
        return cls(held, candidates.distances[held], query, regions, models["map"])

    def scores(self, hits: int) -> Array:
        """Each region's cosine to the query, once the best regions of the first `hits` join it."""
        found = _best_regions(self.regions, self.regions @ self.query, self.distances, hits)
        return np.asarray(self.regions @ unit(self.query + _EXPANSION_OF_BOX * found))

    def cells(self, hits: int) -> Array:
        """The same on every candidate's map, which is 0 if it is not held."""
        cells = np.zeros((len(self.held), self.maps.shape[1]))
        cells[self.held] = locating.on_map(self.scores(hits), self.maps)
        return cells


def projection(regions: View, whole: View) -> Callable[[Array], Array] | None:
    """From the tokens of a view of regions to the vectors of another view, if both have one model."""
    is_pair = regions.family == "regions" and whole.family == "point"
    if is_pair and regions.extractor and whole.extractor:
        return regions.extractor.projection(whole.extractor)
    return None


def _best_regions(regions: Array, scores: Array, distances: Array, count: int) -> Array:
    """The mean of the best region of each of the `count` closest pictures."""
    first = np.argsort(distances, kind="stable")[:count]
    return np.asarray(regions[first, scores[first].argmax(axis=1)].sum(axis=0) / max(len(first), 1))


def _standardised(values: Array) -> Array:
    return np.asarray((values - values.mean()) / max(values.std(), 1e-9))


def _boxes(maps: list[Array], held: Array) -> list[list[float] | None]:
    found = iter(locating.boxes(maps).tolist())
    return [next(found) if has_model else None for has_model in held]
