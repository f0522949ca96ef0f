import numpy as np

from semblant import Array, Clusterer, Objects


class FarthestFirst(Clusterer):
    """Each new centre is the item farthest from all earlier ones. Items join their nearest."""

    def partition(self, objects: Objects, k: int, seed: int) -> Array:
        # A pair that nobody saw is taken to be of middling distance.
        distances = np.nan_to_num(objects.distances, nan=float(np.nanmean(objects.distances)))
        centres = [np.random.default_rng(seed).integers(objects.count)]
        while len(centres) < k:
            centres.append(distances[centres].min(axis=0).argmax())
        return np.asarray(distances[centres].argmin(axis=0))
