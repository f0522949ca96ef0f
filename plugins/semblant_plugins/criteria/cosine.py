import numpy as np

from semblant import Array, Arrays, LinearCriterion, Queries


class PointCosine(LinearCriterion):
    """One minus the cosine between the points. A zero vector is at 1 from everything."""

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        return {"cosine": _unit(models["point"])}

    def encode(self, queries: Queries) -> Arrays:
        return {"cosine": -_unit(queries.models["point"]), "constant": np.ones(len(queries))}


def _unit(points: Array) -> Array:
    lengths = np.linalg.norm(points.astype(float), axis=1, keepdims=True)
    return np.asarray(points / np.where(lengths > 0, lengths, 1))
