"""Views of features that the caller computed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from semblant import Collection, View, check_name, check_storable
from semblant.utils import arrays
from semblant.utils.arguments import as_rows, as_samples
from semblant.utils.arrays import Array, Arrays, Sparse
from semblant.utils.errors import InputError, PluginError, some
from semblant.utils.names import checked_id

_TRIED = 64


def add_vectors(collection: Collection, view: str, ids: Sequence[str], vectors: Array) -> None:
    """Put your own features, a row for each id, into the view of vectors called `view`."""
    density = collection.registry.defaults.vector_density or ""
    add_statistics(collection, view, density, ids, {"point": as_rows(vectors)})


def add_samples(
    collection: Collection, view: str, density: str, ids: Sequence[str], samples: Iterable[Array]
) -> None:
    """Fit `density` to your own samples, an array `(n, d)` for each id, in the view `view`.

    A density that needs training gets it from the view's first samples.
    """
    own, samples = View.supplied(view, density, collection.registry), map(as_samples, samples)
    if own.needs_training:
        with collection.snapshot() as snapshot:
            held = (v for v in snapshot.manifest.views if (v.name, v.spec) == (view, own.spec))
            own = next(map(snapshot.view, held), own)
    if own.needs_training:
        samples = list(samples)
        own = own.train(samples, len(samples) or 1)
    blocks = list(map(own.fit, samples))
    if len({str(arrays.layout(block)) for block in blocks}) != 1:
        raise InputError("give one array of samples or more, all with the same number of columns")
    _supply(collection, own, ids, arrays.concatenate(blocks))


def add_statistics(
    collection: Collection, view: str, density: str, ids: Sequence[str], statistics: Arrays
) -> None:
    """As `add_samples`, with what `density` would fit: named arrays with a row for each id."""
    own = View.supplied(view, density, collection.registry)
    _supply(collection, own, ids, _as_statistics(own, statistics))


def _supply(collection: Collection, view: View, ids: Sequence[str], block: Arrays) -> None:
    check_name(view.name)
    ids = [checked_id(item_id) for item_id in ids]
    if len(ids) != arrays.length(block):
        raise InputError(f"there are {len(ids)} ids and {arrays.length(block)} rows; give one each")
    if len(set(ids)) < len(ids):
        twice = [item_id for item_id, count in Counter(ids).items() if count > 1]
        raise InputError(f"the ids {some(twice)} are given twice; give each once")
    if ids:
        collection.write(lambda snapshot: snapshot.supply(view, ids, block))


def _as_statistics(view: View, given: Arrays) -> Arrays:
    """A block that the caller fitted, in the types that the density itself gives."""
    model = view.fit(np.zeros((1, 1)))
    if given.keys() != model.keys():
        raise InputError(
            f"the statistics are {some(given, 9)}; {view.spec} stores {some(model, 9)}"
        )
    block = {name: _like(model[name], given[name]) for name in model}
    try:
        arrays.check_numeric(block)
        check_storable(block)
        if len(set(map(len, block.values()))) > 1:
            raise ValueError("they differ in length")
        sample = arrays.take(block, slice(_TRIED))
        view.smooth(sample, view.calibrate(sample))
    except (ValueError, TypeError, PluginError) as error:
        cause = error.__cause__ or error
        raise InputError(
            f"these are no statistics of {view.spec} ({cause}); give a row for each item"
        ) from error
    return block


def _like(model: Array | Sparse, given: Array | Sparse) -> Array | Sparse:
    if not isinstance(model, Sparse):
        return np.asarray(given, dtype=model.dtype)
    rows = given if isinstance(given, Sparse) else Sparse.of(np.asarray(given))
    cells = rows.cells.astype(np.min_scalar_type(rows.width - 1))
    return replace(rows, cells=cells, values=rows.values.astype(model.values.dtype))
