"""Squire's multilayer perceptron (section 5.1): from a pair's features to its distance."""

import warnings
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Arrays, Between, Judgements, Learner, require_extra
from semblant_plugins.learners import components

_MAX_PAIRS = 20_000
_PAIRS_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class Mlp(Learner):
    """A network on |a - b| and (a + b) / 2, so that the order of a pair cannot matter."""

    hidden: tuple[Annotated[int, Between(1, 1024)], ...] = (16, 16)
    inputs: Annotated[int, Between(1, 1024)] = 16
    penalty: Annotated[float, Between(0, 1e3)] = 0.3
    steps: Annotated[int, Between(1, 1e5)] = 300

    def fit(self, features: Array, judgements: Judgements, seed: int) -> Arrays:
        require_extra("scikit-learn")
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPRegressor

        state = dict(components.fit(features, self.inputs))
        state["axes"] *= np.sqrt(state["axes"].shape[1])
        points = components.project(state, features)
        chosen = np.random.default_rng(seed).permutation(len(judgements.pairs))[:_MAX_PAIRS]
        # Each image is paired with itself too, so that a copy comes out closest.
        first, second = (np.r_[ends, : len(points)] for ends in judgements.pairs[chosen].T)
        targets = np.r_[judgements.distances[chosen], np.zeros(len(points))]
        network = MLPRegressor(
            hidden_layer_sizes=self.hidden,
            activation="tanh",
            solver="lbfgs",
            alpha=self.penalty,
            max_iter=self.steps,
            random_state=seed,
        )
        with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
            network.fit(_paired(points[first], points[second]), targets)
        for layer, arrays in enumerate(zip(network.coefs_, network.intercepts_, strict=True)):
            state[f"weights-{layer}"], state[f"biases-{layer}"] = arrays
        return state

    def transform(self, state: Arrays, features: Array) -> Array:
        return components.project(state, features)

    def distances(self, state: Arrays, first: Array, second: Array) -> Array:
        rows, step = [], max(1, _PAIRS_AT_ONCE // len(second))
        for start in range(0, len(first), step):
            signal = _paired(first[start : start + step, None], second)
            for layer in range(len(self.hidden) + 1):
                signal = np.tanh(signal) if layer else signal
                signal = signal @ state[f"weights-{layer}"] + state[f"biases-{layer}"]
            rows.append(signal[..., 0])
        return np.concatenate(rows)


def _paired(a: Array, b: Array) -> Array:
    return np.concatenate([np.abs(a - b), (a + b) / 2], axis=-1)
