import numpy as np

from semblant import Array, Arrays, Criterion, Queries


class PointCosine(Criterion):
    """One minus the cosine between the points. A zero vector is at 1 from everything."""

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        points = models["point"].astype(float)
        lengths = np.linalg.norm(points, axis=1, keepdims=True)
        return {"unit": points / np.where(lengths > 0, lengths, 1)}

    def encode(self, queries: Queries) -> Arrays:
        return self.prepare(queries.models, queries.calibration)

    def score(self, queries: Arrays, block: Arrays) -> Array:
        return np.asarray(np.maximum(1 - queries["unit"] @ block["unit"].T, 0))
