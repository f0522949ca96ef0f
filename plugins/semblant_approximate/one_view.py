"""Approximate search of one view, through a shortlister."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from semblant import Array, Arrays, Ranked, Retrieval, Scorer
from semblant.utils import arrays
from semblant.utils.errors import blame
from semblant_approximate.segment import LARGEST, columns_of, narrowed
from semblant_approximate.shortlister import Shortlister, Shortlists

_TRAINING_ITEMS = 100_000
_TRAINING_QUERIES = 500
_TRIED_ITEMS = 100
# The share of a usual distance that float32 may lose, before shortlists are no longer trusted.
_TOLERANCE = 1e-3
# What rounding may add up to in a float32 sum, as a share of its largest term.
_NOISE = 1e-5


def shortlists(retrieval: Retrieval) -> list[Ranked] | None:
    [view], masks = retrieval.views, [] if retrieval.allowed is None else [retrieval.allowed]
    shortlister = shortlister_for(view.scorer)
    if (
        shortlister is None
        or len(view.able) < view.count
        or (masks and not shortlister.takes_filters)
    ):
        return None
    search = opened(shortlister, view.scorer)
    if np.abs(weights := columns_of(view.scorer).weights(view.encoded)).max() >= LARGEST:
        return None
    with blame(shortlister):
        found = np.asarray(search(weights, retrieval.count, *masks), dtype=np.int64)
        if masks and not masks[0][found[found >= 0]].all():
            raise ValueError("it returned an item that the filter leaves out")
    if (found < 0).any():
        return None
    ranked = retrieval.rescored([arrays.union(own, retrieval.newest) for own in found])
    # A query may lie so far out that float32 cannot tell the items of its shortlist apart.
    noise = _NOISE * np.abs(view.encoded.get("constant", 0))
    farthest = np.array([own.distances.max(initial=-np.inf) for own in ranked])
    is_lost = (farthest > view.scorer.criterion.lowest) & (np.abs(farthest) < noise)
    return None if is_lost.any() else ranked


def shortlister_for(scorer: Scorer) -> Shortlister | None:
    """The last one registered that is installed, if the view's terms are dense."""

    def choose() -> Shortlister | None:
        columns, catalogue = columns_of(scorer), scorer.registry.shortlisters
        if len(columns.dense) < len(columns.floor) or not _fits_float32(scorer):
            return None
        built = (catalogue.build(entry.name) for entry in reversed(list(catalogue)))
        return next((found for found in built if found.is_available), None)

    if scorer.criterion.prior_weight:
        return None
    key = "shortlister", scorer.stored.key, scorer.criterion
    return scorer.cache.get(key, choose, scorer.version)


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

        def write(rows: Iterable[tuple[Array, Arrays]], path: Path) -> None:
            described = _described(scorer, rows)
            with blame(shortlister):
                shortlister.write(state, *described, path)

        def search(paths: dict[int, Path]) -> Shortlists:
            with blame(shortlister):
                return shortlister.open(state, list(paths.values()))

        return scorer.files.by_segment(
            scorer.family("part", variant),
            lambda blocks, path: write((block.read() for block in blocks), path),
            search,
            (checksum, columns_of(scorer).dense.tobytes()),
        )

    key = "shortlists", scorer.stored.key, scorer.criterion
    return scorer.cache.get(key, load, scorer.files_version)


def _trained(shortlister: Shortlister, scorer: Scorer) -> Arrays:
    numbers = np.random.default_rng(0).permutation(scorer.table.read()[0])
    asking, training = np.split(numbers[: _TRAINING_QUERIES + _TRAINING_ITEMS], [_TRAINING_QUERIES])
    batches = np.array_split(np.sort(training), 16)
    _, terms, places = _described(scorer, map(scorer.table.get, batches))
    _, queries = scorer.encode_items(asking)
    with blame(shortlister), np.errstate(over="ignore", invalid="ignore"):
        state = shortlister.train(terms, places, columns_of(scorer).weights(queries.encoded))
        arrays.check_numeric(state)
        return state


def _described(scorer: Scorer, rows: Iterable[tuple[Array, Arrays]]) -> tuple[Array, Array, Array]:
    """The items' numbers, terms and places."""
    parts = [
        # Places are clipped so that their squares, which a shortlister takes, fit in float32.
        (n, columns_of(scorer).split(scorer.prepare(s))[0].T, narrowed(scorer.embedded(s), 0.5))
        for n, s in rows
    ]
    numbers, terms, places = (
        np.ascontiguousarray(np.concatenate(own)) for own in zip(*parts, strict=True)
    )
    return numbers, terms, places
