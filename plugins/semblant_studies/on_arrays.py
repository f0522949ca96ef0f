"""The methods on plain arrays, with no images and no collection."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from semblant import Judgements, Learner, Partitions, Queries, Registry, View
from semblant.utils import arrays
from semblant.utils.arguments import SEEDS, check_text, check_whole
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import InputError, blame
from semblant_studies import measures
from semblant_studies.study import Study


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
    check_text(density, "the density")
    check_text(criterion, "the criterion")
    registry = registry or Registry()
    view = View.supplied(density, density, registry)
    measure = view.criterion(criterion, registry)
    asked, held = ([np.asarray(samples) for samples in sets] for sets in (queries, stored))
    shapes = {samples.shape[1:] if samples.size else () for samples in (*asked, *held)}
    if not (asked and held) or [len(shape) for shape in shapes] != [1]:
        raise InputError("give two lists of arrays, each of shape (count, d) with the same d")
    view = view.train(held, len(held)) if view.needs_training else view
    ours, theirs = (arrays.concatenate([view.fit(x) for x in sets]) for sets in (asked, held))
    calibration = view.calibrate(theirs)
    models, block = view.smooth(ours, calibration), view.smooth(theirs, calibration)
    batch = Queries(len(asked), view.density, calibration, lambda: models, asked.__getitem__)
    with blame(measure):
        return np.asarray(measure.score(measure.encode(batch), measure.prepare(block, calibration)))


def kappa(
    first: ArrayLike, second: ArrayLike, *, measure: str = "kappa", registry: Registry | None = None
) -> float:
    """How far two partitions agree, on the items that both hold; NaN if that is undefined.

    Each has a group for every item: a name or a number, or None, NaN or -1 for one left unsorted.
    """
    check_text(measure, "the measure")
    evaluator = measures.evaluator(measure, registry or Registry())
    ours, theirs = _numbered(first), _numbered(second)
    if len(ours) != len(theirs):
        raise InputError(f"the partitions have {len(ours)} and {len(theirs)} items; give the same")
    return float(Partitions.of(ours, theirs).measured(evaluator)[0])


@dataclass(frozen=True, eq=False)
class LearnedDistance:
    """What `learn` gives. It takes any features like those that it was learned from."""

    learner: Learner
    state: Arrays = field(repr=False)
    scaling: Arrays = field(repr=False)

    def transform(self, features: ArrayLike) -> Array:
        """A point for each row, as a learned view would store it."""
        rows = _rows(features)
        if rows.shape[1] != (length := len(self.scaling["centre"])):
            raise InputError(f"these rows have {rows.shape[1]} features; give {length}, as before")
        return self.learner.points(self.state, _scaled(rows, self.scaling))

    def distances(self, first: ArrayLike, second: ArrayLike) -> Array:
        """From each row of `first` to each of `second`, as `(q, n)`."""
        ours, theirs = (self.transform(rows).astype(float) for rows in (first, second))
        with blame(self.learner):
            return np.asarray(self.learner.distances(self.state, ours, theirs))


def learn(
    features: ArrayLike,
    judgements: Judgements | Sequence[ArrayLike] | Array,
    *,
    learner: str = "metric",
    seed: int = 0,
    registry: Registry | None = None,
) -> LearnedDistance:
    """Learn a distance between rows of features `(n, d)` that follows people's.

    Give `Judgements` about the rows, or sorts: for each subject a partition, as `kappa` takes it.
    """
    check_text(learner, "the learner")
    check_whole(seed, "the seed", 0)
    built, rows = (registry or Registry()).learners.build(learner), _rows(features)
    if not isinstance(judgements, Judgements):
        judgements = _of_sorts(judgements, len(rows))
    if len(judgements.pairs) < 3:
        raise InputError("fewer than 3 pairs of rows are compared; give more judgements")
    if not 0 <= judgements.pairs.min() <= judgements.pairs.max() < len(rows):
        raise InputError(f"a pair names a row that is not there; use 0 to {len(rows) - 1}")
    # As in a collection: centred, with a mean square length of 1.
    scaling = {"centre": rows.mean(axis=0), "scale": np.sqrt(rows.var(axis=0).sum()) or 1.0}
    with blame(built):
        state = built.fit(_scaled(rows, scaling), judgements, seed % SEEDS)
        arrays.check_numeric(state)
    return LearnedDistance(built, state, scaling)


def _scaled(rows: Array, scaling: Arrays) -> Array:
    return np.asarray((rows - scaling["centre"]) / scaling["scale"])


def _rows(features: ArrayLike) -> Array:
    try:
        rows = np.asarray(features, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"the features are not numbers ({error}); give an array") from error
    if rows.ndim != 2 or not rows.size:
        raise InputError(f"the features have shape {rows.shape}; give a row of them for each item")
    if not np.isfinite(rows).all():
        raise InputError("the features hold NaN or infinity; mend or drop those rows")
    return rows


def _numbered(partition: ArrayLike) -> Array:
    groups = np.asarray(partition, dtype=object)
    if groups.ndim != 1 or not groups.size:
        raise InputError(f"a partition has shape {groups.shape}; give a list of each item's group")
    numbers: dict[object, int] = {}
    return np.array(
        [-1 if g in (None, -1) or g != g else numbers.setdefault(g, len(numbers)) for g in groups]
    )


def _of_sorts(sorts: Sequence[ArrayLike] | Array, count: int) -> Judgements:
    partitions = [_numbered(sort) for sort in sorts]
    if {len(partition) for partition in partitions} != {count} or np.max(partitions) < 0:
        raise InputError(f"the sorts do not fit {count} rows; give each subject a group for each")
    records = (
        (str(subject), str(row), str(partition[row]))
        for subject, partition in enumerate(partitions)
        for row in np.flatnonzero(partition >= 0)
    )
    study = Study.of("the sorts", "sorts", records)
    found, rows = study.judgements(), np.array(study.items, dtype=int)
    return Judgements(rows[found.pairs], found.distances, found.weights)
