import numpy as np

from semblant import Array, Arrays, Criterion, Queries
from semblant_objects.regions import unit, whitened_means, whitened_regions

_BYTE = 127
_SCORED_AT_ONCE = 512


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
        best = []
        for start in range(0, len(block["means"]), _SCORED_AT_ONCE):
            rows = slice(start, start + _SCORED_AT_ONCE)
            # The whole picture counts as a region, so that a picture is at 0 from its copies.
            parts = np.concatenate([block["regions"][rows], block["means"][rows, None]], axis=1)
            best.append((unit(parts.astype(float)) @ queries.T).max(axis=1))
        return np.asarray(1 - np.concatenate(best).T).clip(0)


def _in_bytes(vectors: Array) -> Array:
    """Only their directions are kept."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True).clip(1e-20)
    return np.asarray(np.rint(vectors * (_BYTE / largest)), dtype=np.int8)
