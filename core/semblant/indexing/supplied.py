"""Views of features that the caller computed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from semblant.indexing import annotation, identity
from semblant.indexing.indexer import checked_id
from semblant.plugins import specs
from semblant.storage import codec
from semblant.storage.items import Item
from semblant.storage.manifest import StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils import arrays
from semblant.utils.arguments import as_samples
from semblant.utils.arrays import Array, Arrays, Sparse
from semblant.utils.digests import digest_of
from semblant.utils.errors import InputError, PluginError, some
from semblant.views import calibration, filling, selection
from semblant.views.view import View

_TRIED = 64


def add_samples(
    workspace: Workspace, view: View, ids: Sequence[str], sets: Iterable[Array]
) -> None:
    """A density that needs training gets it from the view's first samples."""
    samples: Iterable[Array] = map(as_samples, sets)
    if view.needs_training:
        with workspace.read() as snapshot:
            held = (
                v for v in snapshot.manifest.views if (v.name, v.spec) == (view.name, view.spec)
            )
            if stored := next(held, None):
                view = selection.build(snapshot, stored, workspace.registry)
    if view.needs_training:
        samples = list(samples)
        view = view.train(samples, len(samples) or 1)
    blocks = list(map(view.fit, samples))
    if len({str(arrays.layout(block)) for block in blocks}) != 1:
        raise InputError("give one array of samples or more, all with the same number of columns")
    add_statistics(workspace, view, ids, arrays.concatenate(blocks))


def as_statistics(view: View, given: Arrays) -> Arrays:
    """A block that the caller fitted, in the types that the density itself gives."""
    model = view.fit(np.zeros((1, 1)))
    if given.keys() != model.keys():
        raise InputError(
            f"the statistics are {some(given, 9)}; {view.spec} stores {some(model, 9)}"
        )
    block = {name: _like(model[name], given[name]) for name in model}
    try:
        arrays.check_numeric(block)
        codec.check_storable(block)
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


def add_statistics(workspace: Workspace, view: View, ids: Sequence[str], block: Arrays) -> None:
    """Give each id its row of `block`, in one transaction. An unknown id becomes a new item."""
    specs.check_name(view.name)
    ids = [checked_id(item_id) for item_id in ids]
    if len(ids) != arrays.length(block):
        raise InputError(f"there are {len(ids)} ids and {arrays.length(block)} rows; give one each")
    if len(set(ids)) < len(ids):
        twice = [item_id for item_id, count in Counter(ids).items() if count > 1]
        raise InputError(f"the ids {some(twice)} are given twice; give each once")

    def change(snapshot: StoreSnapshot) -> None:
        annotation.record(snapshot)  # So that filters know their fields.
        stored = _stored_view(snapshot, view, block)
        numbers, new = [], []
        for item_id in ids:
            if (number := snapshot.items.with_callers_id(item_id)) is None:
                number = snapshot.items.new_number()
                new.append(Item(number, item_id, digest_of(item_id)))
                snapshot.items.enter(new[-1])
            numbers.append(number)
        if len(set(numbers)) < len(numbers):
            raise InputError("two ids are one file's name in two Unicode forms; give it once")
        snapshot.items.put(new)
        snapshot.put_statistics(stored, np.array(numbers), block)
        filling.follow(snapshot, workspace.registry, np.array(numbers))
        identity.relink(snapshot, workspace.registry)
        calibration.renew(snapshot, workspace.registry)

    if ids:
        workspace.write(change)


def _stored_view(snapshot: StoreSnapshot, view: View, block: Arrays) -> StoredView:
    manifest = snapshot.manifest
    stored = next((held for held in manifest.views if held.name == view.name), None)
    if stored is None:
        stored = StoredView(manifest.new_key(), view.name, view.spec, view.versions, "supplied")
        manifest.views.append(stored)
        if view.trained is not None:
            snapshot.put_state(stored, view.trained)
    elif (stored.origin, stored.spec, stored.layout) != (
        "supplied",
        view.spec,
        arrays.layout(block),
    ):
        raise InputError(
            f"the view {view.name} holds {stored.spec} as {stored.layout}, not {view.spec} as "
            f"{arrays.layout(block)}; give features like the others, or use another name"
        )
    elif view.trained is not None and not snapshot.has_state(stored, view.trained):
        raise InputError(
            f"another program has trained {view.name} meanwhile; add the samples again"
        )
    stored.hidden = False
    return stored
