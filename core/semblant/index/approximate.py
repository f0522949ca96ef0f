"""Approximate search of one very large view, through a shortlister plugin."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from semblant.base import arrays
from semblant.base.arrays import Array, Arrays
from semblant.base.errors import blame
from semblant.components.shortlister import Shortlister, Shortlists
from semblant.index import float32, segment
from semblant.index.scorer import Scorer, Scoring
from semblant.index.segment import Columns
from semblant.storage import cache_folder, codec
from semblant.storage.table import Block
from semblant.views.features import embedded

VERY_LARGE = 250_000
FEWEST = 8192
"""If a filter keeps fewer items than this, they are all scored."""
_TRAINING_ITEMS = 100_000
_TRAINING_QUERIES = 500
_TRIED_ITEMS = 100
# The share of a usual distance that float32 may lose, before shortlists are no longer trusted.
_TOLERANCE = 1e-3
# What rounding may add up to in a float32 sum, as a share of its largest term.
_NOISE = 1e-5


def shortlister_for(scorer: Scorer) -> Shortlister | None:
    """The last one registered that is installed, if the view is very large and its terms are dense."""
    if scorer.stored.count < VERY_LARGE or scorer.criterion.prior_weight:
        return None

    def choose() -> Shortlister | None:
        columns, catalogue = float32.columns_of(scorer), scorer.registry.shortlisters
        built = (catalogue.build(entry.name) for entry in reversed(list(catalogue)))
        is_dense = len(columns.dense) == len(columns.floor)
        suits = is_dense and _fits_float32(scorer, columns)
        return next((found for found in built if suits and found.is_available), None)

    return scorer.cache.get(
        ("shortlister", scorer.stored.key, scorer.criterion), choose, scorer.version
    )


def _fits_float32(scorer: Scorer, columns: Columns) -> bool:
    """Whether the distances in the reference sample survive rounding and cancellation."""
    numbers, statistics = scorer.table.get(scorer.modeller.reference[:_TRIED_ITEMS])
    if len(numbers) < 2:
        return False
    scoring = Scoring(scorer, len(numbers), np.arange(len(numbers)), statistics)
    prepared = scorer.prepare(statistics)
    exact = scoring((numbers, prepared))
    with np.errstate(over="ignore", invalid="ignore"):
        errors = np.abs(columns.weights(scoring.encoded) @ columns.split(prepared)[0] - exact)
    usual = np.median(np.abs(exact - exact.diagonal()[:, None]))
    return bool(np.mean(errors <= _TOLERANCE * usual) > 0.5)


def shortlists(
    shortlister: Shortlister, scoring: Scoring, count: int, scope: Array | None
) -> Array:
    """Item numbers for each query, with -1 for a gap."""
    if scope is not None and not shortlister.takes_filters:
        return np.full((scoring.count, count), -1)
    columns, search = opened(shortlister, scoring.scorer)
    weights = columns.weights(scoring.encoded)
    if np.abs(weights).max() >= segment.LARGEST:
        return np.full((len(weights), count), -1)
    masks = [] if scope is None else [float32.mask_of(scoring.scorer, scope)]
    with blame(shortlister):
        found = np.asarray(search(weights, count, *masks), dtype=np.int64)
        if masks and not masks[0][found[found >= 0]].all():
            raise ValueError("it returned an item that the filter leaves out")
        return found


def is_cancelled(scoring: Scoring, distances: Sequence[Array]) -> bool:
    """Whether a query lies so far out that float32 cannot tell the items of its shortlist apart."""
    noise = _NOISE * np.abs(scoring.encoded.get("constant", 0))
    farthest = np.array([own.max() for own in distances])
    return bool(((farthest > scoring.scorer.criterion.lowest) & (np.abs(farthest) < noise)).any())


def opened(shortlister: Shortlister, scorer: Scorer) -> tuple[Columns, Shortlists]:
    def load() -> tuple[Columns, Shortlists]:
        columns, kind = (
            float32.columns_of(scorer),
            cache_folder.digest((shortlister, shortlister.version)),
        )

        def train(path: Path) -> None:
            path.write_bytes(codec.pack(_trained(shortlister, scorer, columns)))

        state, checksum = scorer.files.one(scorer.family(f"state-{kind}"), (), train, read_state)

        def write(blocks: Sequence[Block], path: Path) -> None:
            rows = _joined(_described(scorer, columns, *block.read()) for block in blocks)
            with blame(shortlister):
                shortlister.write(state, *rows, path)

        def search(paths: dict[int, Path]) -> Shortlists:
            with blame(shortlister):
                return shortlister.open(state, list(paths.values()))

        return columns, float32.with_segment_files(scorer, f"part-{kind}", write, search, checksum)

    return scorer.cache.get(
        ("shortlists", scorer.stored.key, scorer.criterion), load, scorer.extent
    )


def read_state(path: Path) -> tuple[Arrays, int]:
    """What an index was trained to, and a checksum that ties its parts to that."""
    value = path.read_bytes()
    return codec.unpack(value, verify=True), zlib.crc32(value)


def _trained(shortlister: Shortlister, scorer: Scorer, columns: Columns) -> Arrays:
    numbers = np.random.default_rng(0).permutation(scorer.table.read()[0])
    asking, training = np.split(numbers[: _TRAINING_QUERIES + _TRAINING_ITEMS], [_TRAINING_QUERIES])
    batches = np.array_split(np.sort(training), 16)
    _, terms, places = _joined(_described(scorer, columns, *scorer.table.get(b)) for b in batches)
    queries = Scoring(scorer, len(asking), np.arange(len(asking)), scorer.table.get(asking)[1])
    with blame(shortlister), np.errstate(over="ignore", invalid="ignore"):
        state = shortlister.train(terms, places, columns.weights(queries.encoded))
        arrays.check_numeric(state)
        return state


def _described(
    scorer: Scorer, columns: Columns, numbers: Array, statistics: Arrays
) -> tuple[Array, ...]:
    # Clipped so that their squares, which a shortlister takes, fit in float32.
    places = segment.narrowed(
        embedded(scorer.view, statistics, scorer.calibration), segment.LARGEST**0.5
    )
    return numbers, columns.split(scorer.prepare(statistics))[0].T, places


def _joined(parts: Iterator[tuple[Array, ...]]) -> tuple[Array, Array, Array]:
    numbers, terms, places = (
        np.ascontiguousarray(np.concatenate(p)) for p in zip(*parts, strict=True)
    )
    return numbers, terms, places
