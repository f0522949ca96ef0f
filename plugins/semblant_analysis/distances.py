"""The distances between all pairs of some pictures."""

import numpy as np

from semblant import Collection, Images, Named
from semblant.utils.arguments import Specs, listed, texts_of
from semblant.utils.reports import Progress, quiet
from semblant_analysis.views import names
from semblant_studies import Distances


def distances(
    collection: Collection,
    images: Images = (),
    *,
    views: Specs = (),
    criterion: str | None = None,
    within: Named | None = None,
    where: str | None = None,
    progress: Progress = quiet,
) -> Distances:
    """The distances between all pairs of `images`, or else of the items."""
    with collection.snapshot() as snapshot:
        metric = snapshot.metric(texts_of(views, "views"), criterion)
        examples = snapshot.examples(listed(images))
        if within is not None or where is not None or not examples:
            examples += snapshot.examples_of(snapshot.items_within(within, where))
        Distances.check_size(len(examples))
        to_all, matrix = metric.towards(examples), np.empty((len(examples), len(examples)))
        for start in range(0, len(examples), snapshot.batch_size):
            batch = examples[start : start + snapshot.batch_size]
            matrix[start : start + len(batch)] = to_all(batch)
            for example in batch:
                example.release()
            progress("Comparing", start + len(batch), len(examples))
    return Distances([example.name for example in examples], matrix, names(metric))
