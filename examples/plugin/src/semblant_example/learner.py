import numpy as np
from scipy.optimize import nnls

from semblant import Array, Arrays, Judgements, Learner


class Weights(Learner):
    """A weight for each feature, by least squares on the squared distances."""

    def fit(self, features: Array, judgements: Judgements, seed: int) -> Arrays:
        first, second = features[judgements.pairs.T]
        trust = np.sqrt(judgements.weights)
        weights, _ = nnls(trust[:, None] * (first - second) ** 2, trust * judgements.distances**2)
        return {"weights": weights}

    def transform(self, state: Arrays, features: Array) -> Array:
        return np.asarray(features * np.sqrt(state["weights"]))
