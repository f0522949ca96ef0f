"""The distances between all pairs of some pictures."""

from collections.abc import Sequence

import numpy as np

from semblant.scoring.examples import Example
from semblant.scoring.metric import QUERY_BATCH, Metric
from semblant.utils.distances import Distances, check_side
from semblant.utils.reports import Progress


def distances(metric: Metric, examples: Sequence[Example], progress: Progress) -> Distances:
    check_side(len(examples))
    to_all = metric.towards(examples)
    matrix = np.empty((len(examples), len(examples)))
    for start in range(0, len(examples), QUERY_BATCH):
        batch = examples[start : start + QUERY_BATCH]
        matrix[start : start + len(batch)] = to_all(batch)
        for example in batch:
            example.release()
        progress("Comparing", start + len(batch), len(examples))
    return Distances([example.name for example in examples], matrix)
