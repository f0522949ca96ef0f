"""Finding the items that a user names, in whichever shards they are.

Paths are resolved here, and never by a worker, whose current folder and links are its own.
"""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from semblant.arrays import Array
from semblant.images.reader import ImageLike
from semblant.indexing.scan import images_in
from semblant.names import Names, existing, may_be_path
from semblant.ranking.reading import Reading
from semblant.scope import Within, folder_or_names, named, required, starting, under
from semblant.shards.excerpt import Excerpt
from semblant.shards.holders import Holders, run_on_all
from semblant.shards.rows import Rows
from semblant.storage import folders

Scope: TypeAlias = Callable[[Reading], Array | None]
"""Gives the numbers that `within` leaves in a shard, so that a folder's never cross the wire."""


def include_examples(holders: Holders, excerpt: Excerpt, images: Sequence[ImageLike]) -> None:
    """Bring in every item that one of `images` may stand for."""
    ids, paths = [], []
    for name in (os.fspath(image) for image in images if isinstance(image, str | os.PathLike)):
        found, suffixes = existing(name), excerpt.reader.suffixes
        files = images_in(found, suffixes) if found and os.path.isdir(found) else []
        for each in [name, *files]:
            ids.append(each)
            paths += folders.spellings(each) if may_be_path(each) else []
    if ids:
        excerpt.include(run_on_all(holders, partial(_examples, ids, paths)))


def scope(holders: Holders, excerpt: Excerpt, within: Within | None) -> Scope:
    if within is None:
        return partial(_given, None)
    chosen = folder_or_names(within)
    if isinstance(chosen, str):
        # As in one store, it is the start of ids only if no item lies in such a folder on disk.
        for inside in (partial(_on_disk, folders.spellings(chosen)), partial(_by_name, chosen)):
            if any(run_on_all(holders, partial(_has_any, inside))):
                return inside
        chosen = []
    _include_listed(holders, excerpt, chosen)
    # All that could match are here now, so the choice, its warnings and its errors are one store's.
    return partial(_given, required(named(excerpt.contents.items, chosen), within))


def _include_listed(holders: Holders, excerpt: Excerpt, names: list[str]) -> None:
    excerpt.include(run_on_all(holders, partial(_with_ids, names)))
    if unknown := [name for name in names if excerpt.contents.items.with_id(name) is None]:
        excerpt.include(run_on_all(holders, partial(_best_matches, unknown)))


def _examples(ids: list[str], paths: list[str], shard: Reading) -> Rows:
    items = shard.contents.items
    found = [*map(items.with_id, ids), *map(items.spelt, paths)]
    return Rows.of(shard.contents, [number for number in found if number is not None])


def _with_ids(ids: list[str], shard: Reading) -> Rows:
    found = map(shard.contents.items.with_id, ids)
    return Rows.of(shard.contents, [number for number in found if number is not None], views=())


def _best_matches(names: list[str], shard: Reading) -> Rows:
    known = Names.of_items(shard.contents.items)
    return Rows.of(shard.contents, [n for name in names for n in known.matches(name)], views=())


def _on_disk(spellings: list[str], shard: Reading) -> Array:
    return np.array(under(shard.contents.items, spellings), dtype=np.int64)


def _by_name(start: str, shard: Reading) -> Array:
    return np.array(starting(shard.contents.items, start), dtype=np.int64)


def _has_any(chosen: Callable[[Reading], Array], shard: Reading) -> bool:
    return len(chosen(shard)) > 0


def _given(numbers: Array | None, shard: Reading) -> Array | None:
    return numbers
