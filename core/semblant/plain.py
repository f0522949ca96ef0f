"""The methods on plain arrays, with no images and no collection."""

from collections.abc import Sequence

import numpy as np

from semblant import arrays
from semblant.arrays import Array
from semblant.components.criterion import Queries
from semblant.errors import InputError, blame
from semblant.registry import Registry
from semblant.views import View


def compare(
    queries: Sequence[Array],
    stored: Sequence[Array],
    *,
    density: str = "gaussian",
    criterion: str = "ml",
    registry: Registry | None = None,
) -> Array:
    """The distances `(q, n)` between sets of samples, each `(count, d)`.

    The `stored` sets stand for the collection: the calibration is made from them.
    """
    registry = registry or Registry()
    view = View.supplied(density, density, registry)
    measure = view.criterion(criterion, registry)
    asked, held = ([np.asarray(samples) for samples in sets] for sets in (queries, stored))
    shapes = {samples.shape[1:] if samples.size else () for samples in (*asked, *held)}
    if not (asked and held) or [len(shape) for shape in shapes] != [1]:
        raise InputError("give two lists of arrays, each of shape (count, d) with the same d")
    ours, theirs = (arrays.concatenate([view.fit(x) for x in sets]) for sets in (asked, held))
    calibration = view.calibrate(theirs)
    models, block = view.smooth(ours, calibration), view.smooth(theirs, calibration)
    batch = Queries(len(asked), view.density, calibration, lambda: models, asked.__getitem__)
    with blame(measure):
        return np.asarray(measure.score(measure.encode(batch), measure.prepare(block, calibration)))
