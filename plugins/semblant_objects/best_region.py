import numpy as np

from semblant import Array, Arrays, Criterion, Queries
from semblant.utils import arrays
from semblant_objects.regions import unit, whitened_means, whitened_regions

_BYTE = 127
_SCORED_AT_ONCE = 64


class BestRegion(Criterion):
    """One minus the cosine from the query's mean token to a picture's closest region, both whitened."""

    is_index = True

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        return {
            "regions": _in_bytes(whitened_regions(models, calibration)),
            "means": _in_bytes(whitened_means(models, calibration)),
        }

    def encode(self, queries: Queries) -> Array:
        return whitened_means(queries.models, queries.calibration)

    def score(self, queries: Array, block: Arrays) -> Array:
        starts = range(0, len(block["means"]), _SCORED_AT_ONCE)
        pieces = (arrays.take(block, slice(start, start + _SCORED_AT_ONCE)) for start in starts)
        best = [_highest_cosines(_parts(piece).astype(float), queries) for piece in pieces]
        return np.asarray(1 - np.concatenate(best).T).clip(0)

    def parts(self, block: Arrays) -> Array:
        """For the lists of the first stage `approximate`."""
        return unit(_parts(block).astype(np.float32))


def _parts(block: Arrays) -> Array:
    """The whole picture counts as a region, so that a picture is at 0 from its copies."""
    return np.concatenate([block["regions"], block["means"][:, None]], axis=1)


def _highest_cosines(parts: Array, queries: Array) -> Array:
    rows = parts.reshape(-1, parts.shape[2])
    cosines = rows @ queries.T / np.sqrt(np.vecdot(rows, rows)).clip(1e-20)[:, None]
    return np.asarray(cosines.reshape(*parts.shape[:2], -1).max(axis=1))


def _in_bytes(vectors: Array) -> Array:
    """Only their directions are kept."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True).clip(1e-20)
    return np.asarray(np.rint(vectors * (_BYTE / largest)), dtype=np.int8)
