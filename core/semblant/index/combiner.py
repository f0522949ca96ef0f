"""A feedback plugin with one query's examples, and the checked way to call it."""

from dataclasses import dataclass

import numpy as np

from semblant.base.arrays import Array, shaped
from semblant.base.errors import blame
from semblant.components.feedback import Examples, Feedback
from semblant.index.examples import SearchQuery
from semblant.index.metric import Metric


@dataclass(frozen=True)
class Combiner:
    feedback: Feedback
    examples: Examples

    @classmethod
    def of(cls, feedback: Feedback, query: SearchQuery, metric: Metric) -> "Combiner":
        given = query.examples
        is_liked = np.arange(len(given)) < len(query.like)
        is_part = np.array([example.is_part for example in given])
        far = metric.fuser.fusion.far if metric.fuser else None
        return cls(feedback, Examples(is_liked, is_part, far, lambda: metric.between(given)))

    def __call__(self, distances: Array) -> Array:
        """From each example's distances `(e, n)` to the query's."""
        if len(distances) == 1:
            return np.asarray(distances[0])
        with blame(self.feedback):
            return shaped(self.feedback.combine(distances, self.examples), distances.shape[1:])
