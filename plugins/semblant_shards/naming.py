"""Finding the items that a user names, in whichever shards they are.

Paths are resolved here, and never by a worker, whose current folder and links are its own.
"""

import os
from collections.abc import Sequence
from functools import partial

import numpy as np

from semblant.images.reader import ImageLike
from semblant.scoring.examples import unprefixed
from semblant.scoring.index import Selector, selected
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage import folders
from semblant.storage.fields import filtering
from semblant.storage.fields.expression import Expression
from semblant.storage.scope import (
    Filtered,
    Within,
    filtered,
    folder_or_names,
    named,
    required,
    starting,
    under,
)
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.arrays import Array
from semblant.utils.names import existing, may_be_path
from semblant_folders import images_in
from semblant_shards.overlay import Overlay
from semblant_shards.replicas import Replicas, run_on_all
from semblant_shards.rows import Rows


def include_examples(replicas: Replicas, overlay: Overlay, images: Sequence[ImageLike]) -> None:
    """Bring in every item that one of `images` may stand for."""
    ids: list[str] = []
    paths: list[str] = []
    for name in (os.fspath(image) for image in images if isinstance(image, str | os.PathLike)):
        found, suffixes = existing(name), overlay.reader.suffixes
        files = images_in(found, suffixes) if found and os.path.isdir(found) else []
        for each in [name, *files]:
            ids += dict.fromkeys([each, unprefixed(each)])
            paths += folders.spellings(each) if may_be_path(each) else []
    if ids:
        overlay.include(run_on_all(replicas, partial(_examples, ids, paths)))


def selector(replicas: Replicas, overlay: Overlay, within: Within | None) -> Selector:
    """Each shard lists a folder for itself, so that its items' numbers are never sent."""
    if within is None:
        return None
    if isinstance(within, Filtered):
        filtering.kept(overlay, within.where)  # A mistake in it is then reported from here.
        return partial(_filtered, selector(replicas, overlay, within.within), within.where)
    chosen = folder_or_names(within, overlay.registry)
    if isinstance(chosen, str):
        # As in one store, it is the start of ids only if no item lies in such a folder on disk.
        for inside in (partial(_on_disk, folders.spellings(chosen)), partial(_by_name, chosen)):
            if any(run_on_all(replicas, partial(_has_any, inside))):
                return inside
        chosen = []
    _include_listed(replicas, overlay, chosen)
    # All that could match are here now, so the choice, its warnings and its errors are one store's.
    return required(named(overlay.items, chosen), within)


def _include_listed(replicas: Replicas, overlay: Overlay, names: list[str]) -> None:
    overlay.include(run_on_all(replicas, partial(_with_ids, names)))
    if unknown := [name for name in names if overlay.items.with_id(name) is None]:
        overlay.include(run_on_all(replicas, partial(_best_matches, unknown)))


def _examples(ids: list[str], paths: list[str], shard: CollectionSnapshot) -> Rows:
    items = shard.items
    found = [*map(items.with_id, ids), *map(items.spelt, paths)]
    return Rows.of(shard, [number for number in found if number is not None])


def _with_ids(ids: list[str], shard: CollectionSnapshot) -> Rows:
    found = map(shard.items.with_id, ids)
    return Rows.of(shard, [number for number in found if number is not None], views=())


def _best_matches(names: list[str], shard: CollectionSnapshot) -> Rows:
    known = shard.items.names()
    return Rows.of(shard, [n for name in names for n in known.matches(name)], views=())


def _filtered(within: Selector, where: Expression, snapshot: StoreSnapshot) -> Array:
    return filtered(snapshot, selected(within, snapshot), where)


def _on_disk(spellings: list[str], snapshot: StoreSnapshot) -> Array:
    return np.array(under(snapshot.items, spellings), dtype=np.int64)


def _by_name(start: str, snapshot: StoreSnapshot) -> Array:
    return np.array(starting(snapshot.items, start), dtype=np.int64)


def _has_any(selector: Selector, shard: CollectionSnapshot) -> bool:
    return (numbers := selected(selector, shard)) is None or len(numbers) > 0
