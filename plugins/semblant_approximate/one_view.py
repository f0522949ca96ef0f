"""Approximate search of one view, through a shortlister."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semblant import Array, Arrays, EncodedQueries, Ranked, Retrieval, Scorer
from semblant.utils import arrays
from semblant.utils.errors import blame
from semblant_approximate.inverted_file import InvertedFile
from semblant_approximate.segment import LARGEST, columns_of, narrowed
from semblant_approximate.shortlister import Piece, Shortlister, Shortlists
from semblant_approximate.stage import ByParts

_TRAINING_ITEMS, _TRAINING_ITEMS_BY_PARTS = 50_000, 4000
_DESCRIBED_AT_ONCE = 512
_TRAINING_QUERIES = 500
_TRIED_ITEMS = 100
# The share of a usual distance that float32 may lose, before shortlists are no longer trusted.
_TOLERANCE = 1e-3
# What rounding may add up to in a float32 sum, as a share of its largest term.
_NOISE = 1e-5
# How many times as many rows are asked for: as an item has many parts, or a query many examples.
_MORE = 4
_MARGIN = 20
_FOR_PARTS = InvertedFile(lists=1024, bits=4)


def shortlists(retrieval: Retrieval) -> list[Ranked] | None:
    [view], masks = retrieval.views, [] if retrieval.allowed is None else [retrieval.allowed]
    shortlister = shortlister_for(view.scorer)
    if (
        shortlister is None
        or len(view.able) < view.count
        or (masks and not shortlister.takes_filters)
    ):
        return None
    search, weights = opened(shortlister, view.scorer), _weights(view)
    if np.abs(weights).max() >= LARGEST:
        return None
    is_by_parts = isinstance(view.scorer.criterion, ByParts)
    # A shortlister's order is rough at the end.
    count, probes = retrieval.count + _MARGIN, _probes(retrieval, weights)
    count *= _MORE if retrieval.has_feedback and not is_by_parts else 1
    with blame(shortlister):
        asked = count * _MORE if is_by_parts else count
        found = np.asarray(search(np.vstack(probes), asked, *masks), dtype=np.int64)
        if masks and not masks[0][found[found >= 0]].all():
            raise ValueError("it returned an item that the filter leaves out")
    if (found < 0).any() and not (is_by_parts or masks or retrieval.lacking):
        return None
    by_query = np.split(found, np.cumsum([*map(len, probes)])[:-1])
    ranked = retrieval.rescored(
        [arrays.union(*(_first(row, count) for row in own), retrieval.newest) for own in by_query]
    )
    return None if not is_by_parts and _is_lost(view, ranked) else ranked


def _probes(retrieval: Retrieval, weights: Array) -> list[Array]:
    """For each query, the weights of its liked examples, and of their mean if there are several."""
    ends = np.cumsum([*map(len, retrieval.examples)])
    pairs = zip(np.split(weights, ends[:-1]), retrieval.examples, strict=True)
    liked = [own[examples.is_liked] for own, examples in pairs]
    return [np.vstack([own, own.mean(axis=0)]) if len(own) > 1 else own for own in liked]


def _first(numbers: Array, count: int) -> Array:
    """The first distinct ones."""
    numbers = numbers[numbers >= 0]
    return np.asarray(numbers[np.sort(np.unique(numbers, return_index=True)[1])[:count]])


def _is_lost(view: EncodedQueries, ranked: Sequence[Ranked]) -> bool:
    """A query may lie so far out that float32 cannot tell the items of its shortlist apart."""
    noise = _NOISE * np.abs(view.encoded.get("constant", 0))
    noise = noise if len(ranked) == view.count else noise.max()
    farthest = np.array([own.distances.max(initial=-np.inf) for own in ranked])
    return bool(((farthest > view.scorer.criterion.lowest) & (np.abs(farthest) < noise)).any())


def _weights(queries: EncodedQueries) -> Array:
    if isinstance(queries.scorer.criterion, ByParts):
        return narrowed(-queries.encoded)
    return columns_of(queries.scorer).weights(queries.encoded)


def shortlister_for(scorer: Scorer) -> Shortlister | None:
    """The last one registered that is installed, if the view's terms are dense."""

    def choose() -> Shortlister | None:
        if isinstance(scorer.criterion, ByParts):  # Others need not take one number many times.
            return _FOR_PARTS if _FOR_PARTS.is_available else None
        catalogue = scorer.registry.shortlisters
        built = (catalogue.build(entry.name) for entry in reversed(list(catalogue)))
        found = next((found for found in built if found.is_available), None)
        is_dense = found and len((columns := columns_of(scorer)).dense) == len(columns.floor)
        return found if is_dense and _fits_float32(scorer) else None

    if scorer.criterion.prior_weight:
        return None
    key = "shortlister", scorer.stored.key, scorer.criterion
    return scorer.cache.get(key, choose, scorer.stored.calibration)


def _fits_float32(scorer: Scorer) -> bool:
    """Whether the distances in the reference sample survive rounding and cancellation."""
    numbers, queries = scorer.encode_items(scorer.reference[:_TRIED_ITEMS])
    if len(numbers) < 2:
        return False
    prepared, columns = scorer.prepare(queries.statistics), columns_of(scorer)
    exact = queries.distances((numbers, prepared))
    with np.errstate(over="ignore", invalid="ignore"):
        errors = np.abs(columns.weights(queries.encoded) @ columns.split(prepared)[0] - exact)
    usual = np.median(np.abs(exact - exact.diagonal()[:, None]))
    return bool(np.mean(errors <= _TOLERANCE * usual) > 0.5)


def opened(shortlister: Shortlister, scorer: Scorer) -> Shortlists:
    """Made where it is not on disk yet. Only the parts whose blocks have changed are written."""
    variant = shortlister, shortlister.version

    def load() -> Shortlists:
        state, checksum = scorer.files.state(
            scorer.family("state", variant), (), lambda: _trained(shortlister, scorer)
        )

        def write(blocks: Sequence[Any], path: Path) -> None:
            pieces = _described(scorer, (block.read() for block in blocks))
            with blame(shortlister):
                shortlister.write_pieces(state, pieces, path)

        def search(paths: dict[int, Path]) -> Shortlists:
            with blame(shortlister):
                return shortlister.open(state, list(paths.values()))

        return scorer.files.by_segment(scorer.family("part", variant), write, search, checksum)

    key = "shortlists", scorer.stored.key, scorer.criterion
    return scorer.cache.get(key, load, scorer.files_version)


def _trained(shortlister: Shortlister, scorer: Scorer) -> Arrays:
    numbers = np.random.default_rng(0).permutation(scorer.table.read()[0])
    count = _TRAINING_ITEMS_BY_PARTS if isinstance(scorer.criterion, ByParts) else _TRAINING_ITEMS
    asking = numbers[: min(_TRAINING_QUERIES, len(numbers) // 2)]
    batches = np.array_split(np.sort(numbers[len(asking) :][:count]), 16)
    pieces = _described(scorer, map(scorer.table.get, batches))
    _, terms, places = map(np.concatenate, zip(*pieces, strict=True))
    with blame(shortlister), np.errstate(over="ignore", invalid="ignore"):
        state = shortlister.train(terms, places, _weights(scorer.encode_items(asking)[1]))
        arrays.check_numeric(state)
        return state


def _described(scorer: Scorer, blocks: Iterable[tuple[Array, Arrays]]) -> Iterator[Piece]:
    for numbers, block in blocks:
        for start in range(0, len(numbers), _DESCRIBED_AT_ONCE):
            rows = slice(start, start + _DESCRIBED_AT_ONCE)
            prepared = scorer.prepare(statistics := arrays.take(block, rows))
            if isinstance(scorer.criterion, ByParts):
                parts = scorer.criterion.parts(prepared)
                terms = parts.reshape(-1, parts.shape[2])
                yield numbers[rows].repeat(parts.shape[1]), terms, terms
            else:
                terms = np.ascontiguousarray(columns_of(scorer).split(prepared)[0].T)
                # Places are clipped so that their squares, which a shortlister takes, fit in float32.
                yield numbers[rows], terms, narrowed(scorer.embedded(statistics), 0.5)
