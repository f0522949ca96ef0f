"""Views of features that the caller computed."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from semblant import arrays, specs
from semblant.arrays import Array, Arrays
from semblant.errors import InputError, some
from semblant.indexing import calibration
from semblant.indexing.indexer import checked_id
from semblant.learning import filling
from semblant.storage.catalog import Item, digest_of
from semblant.storage.contents import Contents
from semblant.storage.manifest import StoredView
from semblant.studies import keeping
from semblant.views import View
from semblant.workspace import Workspace


def as_points(vectors: Array) -> Arrays:
    """Vectors `(n, d)` as a block of the `point` density."""
    try:
        with np.errstate(over="ignore"):
            points = np.asarray(vectors, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"the vectors are not numbers ({error}); give an array") from error
    if points.ndim != 2 or not points.shape[1]:
        raise InputError(f"the vectors have shape {points.shape}; give one row of numbers for each")
    if not np.isfinite(points).all():
        first = np.flatnonzero(~np.isfinite(points).all(axis=1))[0]
        raise InputError(f"vector {first} holds NaN, infinity or a number past float32; mend it")
    return {"point": points}


def add_statistics(workspace: Workspace, view: View, ids: Sequence[str], block: Arrays) -> None:
    """Give each id its row of `block`, in one transaction. An unknown id becomes a new item."""
    specs.check_name(view.name)
    ids = [checked_id(item_id) for item_id in ids]
    if len(ids) != arrays.length(block):
        raise InputError(f"there are {len(ids)} ids and {arrays.length(block)} rows; give one each")
    if len(set(ids)) < len(ids):
        twice = [item_id for item_id, count in Counter(ids).items() if count > 1]
        raise InputError(f"the ids {some(twice)} are given twice; give each once")

    def change(contents: Contents) -> None:
        stored = _stored_view(contents, view, block)
        numbers, new = [], []
        for item_id in ids:
            if (number := contents.items.with_id(item_id)) is None:
                number = contents.items.new_number()
                new.append(Item(number, item_id, digest_of(item_id)))
                contents.items.enter(new[-1])
            numbers.append(number)
        contents.items.put(new)
        contents.put_statistics(stored, np.array(numbers), block)
        filling.follow(contents, workspace.registry, np.array(numbers))
        calibration.renew(contents, workspace.registry)
        keeping.attach(contents)

    if ids:
        workspace.write(change)


def _stored_view(contents: Contents, view: View, block: Arrays) -> StoredView:
    manifest = contents.manifest
    stored = next((held for held in manifest.views if held.name == view.name), None)
    if stored is None:
        stored = StoredView(manifest.new_key(), view.name, view.spec, view.versions, "supplied")
        manifest.views.append(stored)
    elif (stored.origin, stored.spec, stored.layout) != (
        "supplied",
        view.spec,
        arrays.layout(block),
    ):
        raise InputError(
            f"the view {view.name} holds {stored.spec} as {stored.layout}, not {view.spec} as "
            f"{arrays.layout(block)}; give features like the others, or use another name"
        )
    stored.hidden = False
    return stored
