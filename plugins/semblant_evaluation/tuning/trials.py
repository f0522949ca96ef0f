"""A sample of items with a truth, on which weights are tried."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant_studies import Study

MAX_ITEMS = 1200
_MIN_QUERIES, _MAX_QUERIES = 5, 400
_OF_A_CLASS = 100


class Trial(ABC):
    """Queries in one group are alike, so they are held out together and count as one."""

    measure: str
    numbers: Array
    groups: Array
    queries: Array

    @abstractmethod
    def values(self, distances: Array, queries: Array) -> Array:
        """How good each query's row of distances is. Its own item is NaN there."""

    def blind(self, fold: Array) -> Array:
        """Which items no query may be compared with while the items of a mask are held out."""
        return np.zeros_like(fold)


class ByClass(Trial):
    measure = "map"

    def __init__(self, classes: Mapping[str, Sequence[int]], usable: Array, seed: int) -> None:
        random, held = np.random.default_rng(seed), set(usable.tolist())
        listed = [[n for n in classes[name] if n in held] for name in sorted(classes)]
        members = [random.permutation(own)[:_OF_A_CLASS] for own in listed if len(own) > 1]
        if len(members) < 2 or sum(map(len, members)) < _MIN_QUERIES:
            raise InputError(
                f"tuning needs two classes or more, each of two images, and {_MIN_QUERIES} images in all; "
                "put the images in subfolders, or give --labels or --study"
            )
        members = [members[n] for n in random.permutation(len(members))]
        groups = np.repeat(np.arange(len(members)), list(map(len, members)))[:MAX_ITEMS]
        self.numbers, firsts, places = np.unique(np.concatenate(members)[:MAX_ITEMS], True, True)
        belongs = np.zeros((len(self.numbers), groups.max() + 1), dtype=np.float32)
        belongs[places, groups] = 1
        self._relevant = (belongs @ belongs.T > 0) & ~np.eye(len(belongs), dtype=bool)
        self.groups = groups[firsts]
        self.queries = random.permutation(np.flatnonzero(self._relevant.any(axis=1)))[:_MAX_QUERIES]

    def values(self, distances: Array, queries: Array) -> Array:
        found = np.take_along_axis(self._relevant[queries], distances.argsort(axis=1), axis=1)
        precisions = found.cumsum(axis=1) / np.arange(1, found.shape[1] + 1)
        return np.asarray((precisions * found).sum(axis=1) / found.sum(axis=1))


class ByStudy(Trial):
    measure = "the correlation with people's distances"

    def __init__(self, study: Study, seed: int) -> None:
        random = np.random.default_rng(seed)
        study = study.among(random.permutation(len(study.items)) < MAX_ITEMS)
        self.numbers, self.groups = study.numbers, np.arange(len(study.items))
        self._people = study.distances().matrix
        np.fill_diagonal(self._people, np.nan)
        varied = np.fmax.reduce(self._people, axis=1) > np.fmin.reduce(self._people, axis=1)
        varied &= np.isfinite(self._people).sum(axis=1) > 2  # Two values always have r = ±1.
        self.queries = random.permutation(np.flatnonzero(varied))[:_MAX_QUERIES]
        if len(self.queries) < _MIN_QUERIES:
            raise InputError(f"{study.name} compares too few images to tune by; import more of it")

    def blind(self, fold: Array) -> Array:
        return fold  # A pair's judgement is in the rows of both its items.

    def values(self, distances: Array, queries: Array) -> Array:
        known = np.isfinite(distances + self._people[queries])
        counts = known.sum(axis=1, keepdims=True).clip(1)
        ours, theirs = (np.where(known, side, 0) for side in (distances, self._people[queries]))
        ours, theirs = ((x - x.sum(axis=1, keepdims=True) / counts) * known for x in (ours, theirs))
        lengths = np.sqrt(np.vecdot(ours, ours) * np.vecdot(theirs, theirs))
        return np.asarray(np.vecdot(ours, theirs) / (lengths + 1e-12))
