"""Squire's Distance-Learning Network (section 5.2): a self-organising map with an output map."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.spatial.distance import cdist

from semblant import Array, Arrays, Between, Judgements, Learner, SpecError
from semblant_plugins.learners import components

_MAX_NODES = 4096
_Rate = Annotated[float, Between(1e-6, 0.5)]
_Radius = Annotated[float, Between(1e-6, 1e3)]


@dataclass(frozen=True)
class Dln(Learner):
    """A grid of nodes, each with an input vector w and an output vector o.

    ε and σ fall geometrically from their first value to their second. More features than `inputs`
    are reduced to their principal components.
    """

    grid: tuple[Annotated[int, Between(2, 64)], ...] = (5, 5, 5)
    inputs: Annotated[int, Between(1, 1024)] = 16
    outputs: Annotated[int, Between(1, 64)] = 3
    steps: Annotated[int, Between(1, 1e7)] = 15_000
    epsilon: tuple[_Rate, _Rate] = (0.1, 0.01)
    sigma: tuple[_Radius, _Radius] = (1.0, 0.05)

    def __post_init__(self) -> None:
        if math.prod(self.grid) > _MAX_NODES:
            raise SpecError(
                f"a grid of {self.grid} is past the limit of {_MAX_NODES} nodes; make it smaller"
            )

    def fit(self, features: Array, judgements: Judgements, seed: int) -> Arrays:
        random = np.random.default_rng(seed)
        state: Arrays = {"mean": np.zeros(features.shape[1]), "axes": np.eye(features.shape[1])}
        if features.shape[1] > self.inputs:
            state = components.fit(features, self.inputs)
        v = components.project(state, features)
        nodes = np.array(list(np.ndindex(self.grid)), dtype=float)
        d_squared = cdist(nodes, nodes, "sqeuclidean")
        w = _spread_over(v, nodes / nodes.max(axis=0) - 0.5)
        o = random.uniform(-0.05, 0.05, (len(nodes), self.outputs))
        drawn = random.integers(len(judgements.pairs), size=self.steps)
        schedule = (np.geomspace(*ends, self.steps) for ends in (self.epsilon, self.sigma))
        for pair, epsilon, sigma in zip(drawn, *schedule, strict=True):
            towards_v = v[judgements.pairs[pair], None] - w
            winners = np.vecdot(towards_v, towards_v).argmin(axis=1)
            influence = (
                epsilon * np.exp(np.maximum(-d_squared[winners] / (2 * sigma), -50))[..., None]
            )
            w += (influence * towards_v).sum(axis=0)  # Equation 4.
            sign = 1 if math.dist(*o[winners]) > judgements.distances[pair] else -1
            o += sign * (influence * (o[winners[::-1], None] - o)).sum(axis=0)  # Equation 5.
        # A node that never wins is pushed by its neighbours and never corrected, so it flies off.
        used = np.unique(cdist(v, w).argmin(axis=1))
        o = _interpolated(w, w[used], o[used])
        # Only distances between outputs are trained, so their centroid drifts.
        return {**state, "w": w, "o": o - o.mean(axis=0)}

    def transform(self, state: Arrays, features: Array) -> Array:
        """Between the nodes' outputs, so that images on one node do not tie."""
        return _interpolated(components.project(state, features), state["w"], state["o"])

    def maps(self, state: Arrays) -> Mapping[str, Array]:
        return {
            "Input map": state["w"].reshape(*self.grid, -1),
            "Output map": state["o"].reshape(*self.grid, -1),
        }


def _spread_over(v: Array, places: Array) -> Array:
    """Input vectors that start as a flat grid along the first inputs, so the map has no twist."""
    w = np.zeros((len(places), v.shape[1]))
    shared = min(v.shape[1], places.shape[1])
    w[:, :shared] = 2 * places[:, :shared] * v.std(axis=0)[:shared]
    return np.asarray(w + v.mean(axis=0))


def _interpolated(v: Array, w: Array, o: Array) -> Array:
    """The outputs at inputs v, by inverse distance from the nodes."""
    gaps = cdist(v, w, "sqeuclidean") + 1e-12
    weights = (gaps.min(axis=1, keepdims=True) / gaps) ** 4
    return np.asarray(weights @ o / weights.sum(axis=1, keepdims=True))
