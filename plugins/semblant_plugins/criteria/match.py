"""Whether, and where, the query lies within a stored image."""

import math

import numpy as np

from semblant import Array, Arrays, Criterion, Queries
from semblant_plugins import alignment
from semblant_plugins.extractors import layout

_NATS = 100
_AT_ONCE = 64


class TemplateMatch(Criterion):
    """exp(-E / 100), where E is the evidence, in nats, for the best box at any scale."""

    lowest = 0.0
    shortlist = 32
    certain = math.exp(-50 / _NATS)

    def encode(self, queries: Queries) -> list[tuple[Array, float]]:
        """From the query's own finer grid, or from its template if it has no pixels at hand."""
        encoded = []
        for n in range(len(queries)):
            if queries.has_samples(n):
                aspect, _, grey = layout.taken_apart(queries.samples(n)[0])
            else:
                aspect, grey = queries.models["aspect"][n], queries.models["grey"][n]
            encoded.append((grey.astype(np.float32), aspect))
        return encoded

    def score(self, queries: list[tuple[Array, float]], block: Arrays) -> Array:
        evidence = np.array([_aligned(query, block)[0] for query in queries])
        return np.asarray(np.exp(-evidence.clip(0) / _NATS))

    def locate(self, queries: list[tuple[Array, float]], block: Arrays) -> Array:
        return np.array([_aligned(query, block)[1] / block["grey"].shape[1] for query in queries])


def _aligned(query: tuple[Array, float], block: Arrays) -> tuple[Array, Array]:
    pieces = (slice(n, n + _AT_ONCE) for n in range(0, len(block["grey"]), _AT_ONCE))
    found = [
        alignment.align(*query, block["grey"][rows].astype(np.float32), block["aspect"][rows])
        for rows in pieces
    ]
    evidence, boxes = map(np.concatenate, zip(*found, strict=True))
    return evidence, boxes
