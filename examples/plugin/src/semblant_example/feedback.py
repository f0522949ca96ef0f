import numpy as np

from semblant import Array, Examples, Feedback


class Nearest(Feedback):
    """Like any one of the liked examples. An item that is nearer to an unlike one goes back."""

    def combine(self, distances: Array, examples: Examples) -> Array:
        like = distances[examples.is_liked].min(axis=0)
        unlike = distances[~examples.is_liked].min(axis=0, initial=np.inf)
        return np.asarray(like + (like - unlike).clip(0))
