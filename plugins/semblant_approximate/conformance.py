"""The rules for a shortlister."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from semblant.testing import (
    Trial,
    read_only,
    require,
    require_repeatable,
    require_same,
    require_shape,
    rule,
    stored,
)
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant_approximate import Shortlister

_ITEMS, _QUERIES, _COUNT = 4000, 50, 10
_PARTS = slice(0, 1), slice(1, 3), slice(3, _ITEMS)
_LEAST_RECALL = 0.6


def check(trial: Trial[Shortlister]) -> None:
    shortlister, random = trial.component, np.random.default_rng(0)
    if not shortlister.is_available:
        raise InputError(f"{shortlister!r} says that it is not available; install what it needs")
    centres = 3 * random.normal(size=(20, 15))
    places, taught, asked = (
        read_only((random.choice(centres, n) + random.normal(size=(n, 15))).astype(np.float32))
        for n in (_ITEMS, _QUERIES, _QUERIES)
    )
    # Not the rows' own, which would hide a shortlister that forgets them.
    numbers, terms, weights = read_only(3 * np.arange(_ITEMS) + 5), _terms(places), _weights(asked)
    with rule("`train` gives a state", "return named arrays"):
        state = stored(shortlister.train(terms, places, _weights(taught)))
    require_repeatable(lambda: shortlister.train(terms, places, _weights(taught)))

    def opened(scratch: str, parts: Sequence[slice]) -> Callable[..., Array]:
        files = [Path(scratch, f"{rows.start}-{rows.stop}") for rows in parts]
        for rows, file in zip(parts, files, strict=True):
            shortlister.write(state, numbers[rows], terms[rows], places[rows], file)
        return shortlister.open(state, files)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        with rule("it gives `count` of the numbers written, each once", "return (q, count)"):
            search = opened(scratch, [slice(0, _ITEMS)])
            found = _checked(search, weights, numbers)
        with rule("it finds most of the lowest dot products", "seek the lowest, and read more"):
            best = numbers[(weights @ terms.T).argsort(axis=1)[:, :_COUNT]]
            recall = (best[..., None] == found[:, None]).any(axis=2).mean()
            require(recall >= _LEAST_RECALL, f"it found {recall:.0%}")
        with rule("results do not depend on block size", "search all the parts as one"):
            require_same(_checked(opened(scratch, _PARTS), weights, numbers), found)
            require_same(_checked(search, weights[:1], numbers), found[:1])
        with rule("-1 fills a shortlist that is short of items", "pad it"):
            _checked(opened(scratch, [slice(0, 2)]), weights, numbers[:2])


def _checked(search: Callable[..., Array], weights: Array, numbers: Array) -> Array:
    """Each shortlist in order of number, as core ranks it again."""
    found = np.sort(search(weights, _COUNT))
    require_shape(found, (len(weights), _COUNT))
    require(np.isin(found, [-1, *numbers]).all(), "it gave a number that no item has")
    require(((np.diff(found) > 0) | (found[:, 1:] < 0)).all(), "it gave a number twice")
    return found


def _terms(points: Array) -> Array:
    """With `_weights`, the squared Euclidean distance, less the query's constant."""
    return read_only(np.column_stack([points, np.vecdot(points, points)]))


def _weights(points: Array) -> Array:
    return read_only(np.column_stack([-2 * points, np.ones_like(points[:, 0])]))
