"""Multidimensional scaling (Kruskal, 1964), by SMACOF (de Leeuw and Mair, 2009).

It lowers the stress Σ (d̂ᵢⱼ − dᵢⱼ)² over the known pairs, where d is the distance on the map and
the disparity d̂ is the given distance δ after the best transformation that `level` allows.
scikit-learn's has no unknown pairs at the metric levels, and takes δ = 0 for unknown at the ordinal.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import isotonic_regression

from semblant import Array, Between, Mapper
from semblant_plugins.mappers.classical import classical

_ROUNDS, _SETTLED, _PERFECT = 300, 1e-4, 1e-8
# A map is shaken by this share of its spread, and less often the more pairs it has.
_SHAKE, _SHAKES, _SHAKEN_PAIRS = 0.6, 20, 50_000
_PLACING_ROUNDS, _ANCHORS = 15, 200
# Ties each point weakly to where it was, so that sets with no pair between them stay apart.
_DAMPING = 1e-3
# An ordinal map is degenerate if this share of the pairs that differ lie within 1% of its size.
_COLLAPSED = 0.05

log = logging.getLogger("semblant.mds")


@dataclass(frozen=True)
class Mds(Mapper):
    """Keeps all distances as well as it can: their order, their differences or their ratios."""

    landmarks: Annotated[int, Between(3, 10_000)] = 1000
    level: Literal["auto", "ordinal", "interval", "ratio"] = "auto"
    """The default is ordinal, unless that draws each of a few clusters as one point."""

    def lay_out(self, distances: Array, seed: int) -> Array:
        i, j, delta = _known_pairs(distances)
        descend, random = self._descent(distances, i, j, delta), np.random.default_rng(seed)
        # A point is a complex number here, so that each step is one operation for both axes.
        stress, z = descend(classical(distances, seed) @ [1, 1j])
        # Descent can leave a map folded, most of all where pairs are unknown. A shake undoes that.
        for _ in range(min(_SHAKES, _SHAKEN_PAIRS // len(delta))):
            noise = random.normal(0, _SHAKE * z.std(), (len(z), 2)) @ [1, 1j]
            if (tried := descend(z + noise))[0] < stress * (1 - _SETTLED) - _PERFECT:
                stress, z = tried
        if self.level == "auto" and np.mean((abs(z[i] - z[j]) < 0.01) & (delta > 0)) > _COLLAPSED:
            log.warning("ordinal MDS shrinks clusters to points here, so this is interval MDS")
            return replace(self, level="interval").lay_out(distances, seed)
        return _as_points(z)

    def placer(self, distances: Array, points: Array) -> Callable[[Array], Array]:
        """Each item lowers its own stress with some of the landmarks, which stay where they are."""
        i, j, delta = _known_pairs(distances)
        z, start = points @ [1, 1j], super().placer(distances, points)
        fitted = self._regression(delta)(np.abs(z[i] - z[j]))
        knots = np.linspace(0, len(delta) - 1, 1000).astype(int)
        anchors = z[:_ANCHORS]

        def place(rows: Array) -> Array:
            wanted = np.interp(rows[:, :_ANCHORS], delta[knots], fitted[knots])
            own = start(rows) @ [1, 1j]
            for _ in range(_PLACING_ROUNDS):
                d = np.abs(offsets := own[:, None] - anchors) + 1e-12
                own = (anchors + offsets * np.nan_to_num(wanted / d, nan=1)).mean(axis=1)
            return _as_points(own)

        return place

    def _descent(
        self, distances: Array, i: Array, j: Array, delta: Array
    ) -> Callable[[Array], tuple[float, Array]]:
        """From a start to the nearest minimum: its stress, and its points."""
        disparities = self._regression(delta)
        v = np.where(np.isnan(distances), 0.0, -1.0)
        v[np.diag_indices(len(v))] += _DAMPING - v.sum(axis=1)
        factor = cho_factor(v, overwrite_a=True)

        def descend(z: Array) -> tuple[float, Array]:
            last = np.inf
            for _ in range(_ROUNDS):
                d = np.abs(offsets := z[i] - z[j]) + 1e-12
                fitted = disparities(d)
                fitted *= np.sqrt(len(d)) / (np.linalg.norm(fitted) or 1)
                if (stress := np.mean((fitted - d) ** 2)) > last * (1 - _SETTLED) - _PERFECT:
                    break
                # The Guttman transform, X = V⁻¹ B(X) X.
                pushes, bx = offsets * (fitted / d), _DAMPING * z
                np.add.at(bx, i, pushes)
                np.subtract.at(bx, j, pushes)
                z, last = cho_solve(factor, _as_points(bx), check_finite=False) @ [1, 1j], stress
            return float(stress), z

        return descend

    def _regression(self, delta: Array) -> Callable[[Array], Array]:
        """From the map's distances to the disparities, for pairs in the order of δ."""
        ranks = np.cumsum(np.diff(delta, prepend=delta[0]) > 0)
        excess, order = delta - delta[0], np.arange(len(delta))

        def ordinal(d: Array) -> Array:
            """Tied pairs may take any order, which is Kruskal's primary approach."""
            order[:] = order[np.argsort(ranks + d[order] / (2 * d.max() or 1), kind="stable")]
            fitted = np.empty_like(d)
            fitted[order] = isotonic_regression(d[order]).x
            return fitted

        def interval(d: Array) -> Array:
            slope = max(np.cov(excess, d, bias=True)[0, 1] / (excess.var() or 1), 0)
            least = d.mean() - slope * excess.mean()
            return least + slope * excess if least > 0 else _scaled(excess, d)

        def ratio(d: Array) -> Array:
            return _scaled(delta, d)

        return {"interval": interval, "ratio": ratio}.get(self.level, ordinal)


def _known_pairs(distances: Array) -> tuple[Array, Array, Array]:
    """Their two ends and their distances, nearest first."""
    i, j = np.nonzero(np.triu(~np.isnan(distances), 1))
    order = np.argsort(distances[i, j], kind="stable")
    return i[order], j[order], distances[i, j][order]


def _scaled(values: Array, towards: Array) -> Array:
    return np.asarray(values * (values @ towards) / (values @ values or 1))


def _as_points(z: Array) -> Array:
    return np.column_stack([z.real, z.imag])
