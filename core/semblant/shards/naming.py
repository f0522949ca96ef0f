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
from semblant.names import Names
from semblant.ranking.examples import Id
from semblant.ranking.reading import Reading
from semblant.scope import Within, in_folder, numbers_within
from semblant.shards.excerpt import Excerpt
from semblant.shards.holders import Holders, run_on_all
from semblant.shards.rows import Rows
from semblant.storage import folders
from semblant.storage.catalog import Catalog
from semblant.tables import read_text

Scope: TypeAlias = Callable[[Reading], Array | None]
"""Gives the numbers that `within` leaves in a shard, so that a folder's never cross the wire."""


def include_examples(holders: Holders, excerpt: Excerpt, images: Sequence[ImageLike]) -> None:
    """Bring in every item that one of `images` may stand for."""
    ids, paths = [], []
    for image in images:
        if isinstance(image, Id) or (isinstance(image, str) and "\0" in image):
            ids.append(str(image))
        elif isinstance(image, str | os.PathLike):
            name = os.fspath(image)
            for file in images_in(name, excerpt.reader.suffixes) if os.path.isdir(name) else [name]:
                ids.append(os.fspath(file))
                paths += folders.spellings(file)
    if ids:
        excerpt.include(run_on_all(holders, partial(_examples, ids, paths)))


def scope(holders: Holders, excerpt: Excerpt, within: Within | None) -> Scope:
    if isinstance(within, str | os.PathLike) and not os.path.isfile(within):
        # As in one store, it is the start of ids only if no item lies in such a folder on disk.
        on_disk = partial(_on_disk, folders.spellings(within))
        for chosen in (on_disk, partial(_by_name, os.fspath(within))):
            if any(run_on_all(holders, partial(_has_any, chosen))):
                return chosen
    elif isinstance(within, str | os.PathLike):
        lines = [line.strip() for line in read_text(within).splitlines()]
        _include_listed(holders, excerpt, list(filter(None, lines)))
    elif within is not None:
        within = list(map(os.fspath, within))
        _include_listed(holders, excerpt, within)
    # All that could match are here now, so the choice, its warnings and its errors are one store's.
    return partial(_given, numbers_within(excerpt.contents.items, within))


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
    found = [n for spelling in spellings for n in in_folder(shard.contents.items, spelling)]
    return np.unique(np.array(found, dtype=np.int64))


def _by_name(start: str, shard: Reading) -> Array:
    rootless = Catalog(shard.contents.snapshot, shard.contents.manifest, None)
    rootless.roots = {}
    return np.array(in_folder(rootless, start), dtype=np.int64)


def _has_any(chosen: Callable[[Reading], Array], shard: Reading) -> bool:
    return len(chosen(shard)) > 0


def _given(numbers: Array | None, shard: Reading) -> Array | None:
    return numbers
