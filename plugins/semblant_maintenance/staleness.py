"""How a sound store can be behind its folders, or lack what it needs. Each function yields that."""

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from semblant.plugins.registry import Registry
from semblant.storage import folders
from semblant.storage.items import NO_FOLDER, Item
from semblant.storage.manifest import StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.digests import digest_of_file
from semblant.utils.errors import some
from semblant.utils.reports import counted
from semblant.views import selection
from semblant_folders import is_offloaded, offline_roots


class Holding(NamedTuple):
    """An indexed folder, and what the collection holds of it."""

    root: str
    items: list[Item]
    away: tuple[str, ...]
    """How the relative paths of its offline files start."""


def holdings(snapshot: StoreSnapshot) -> Iterator[Holding]:
    items, gone = defaultdict(list), offline_roots(snapshot, _suffixes(snapshot))
    for item in snapshot.items:
        items[item.folder].append(item)
    for folder in snapshot.manifest.folders:
        root = snapshot.items.roots[folder.key]
        drives = tuple(f"{mount}/" for mount in folder.mounts if folders.join(root, mount) in gone)
        yield Holding(root, items[folder.key], ("",) if root in gone else drives)


def plugin(registry: Registry, snapshot: StoreSnapshot, view: StoredView) -> Iterator[str]:
    if problem := selection.problem(snapshot, view, registry):
        yield problem.rpartition("; ")[0]


def coverage(snapshot: StoreSnapshot, view: StoredView) -> Iterator[str]:
    """Only files count: `index` can do nothing for an item that has none."""
    if view.origin == "extracted" and view.count < snapshot.manifest.count:
        numbers, columns = snapshot.items.table.read(["folder"])
        held = snapshot.statistics(view).read()[0]
        if len(lacking := np.setdiff1d(numbers[columns["folder"] != NO_FOLDER], held)):
            yield f"it has no model of {counted(len(lacking), 'file')}"


def offline(snapshot: StoreSnapshot, holding: Holding) -> Iterator[str]:
    if count := sum(item.path.startswith(holding.away) for item in holding.items):
        place = "it" if "" in holding.away else some(holding.away)
        yield f"{place} is missing or empty, with {counted(count, 'image')}"


def files(snapshot: StoreSnapshot, holding: Holding) -> Iterator[str]:
    """Those in an archive or at a URL are left to `index`, which asks their source."""
    at_hand = [item for item in holding.items if not item.path.startswith(holding.away)]
    at_hand = [item for item in at_hand if not snapshot.items.is_member(item)]
    ctimes = snapshot.items.get_ctimes(np.array([item.number for item in at_hand])).tolist()
    known = zip(at_hand, ctimes, strict=True)
    if changed := [i.path for i, ctime in known if _has_changed(i, ctime, holding.root)]:
        yield f"{counted(len(changed), 'file has', 'files have')} changed or gone: {some(changed)}"


def _suffixes(snapshot: StoreSnapshot) -> frozenset[str]:
    return frozenset(os.path.splitext(item.path)[1].lower() for item in snapshot.items) - {""}


def _has_changed(item: Item, ctime: int, root: str) -> bool:
    path = folders.join(root, item.path)
    try:
        status = os.stat(path)
        if (status.st_size, status.st_mtime_ns) != (item.size, item.modified):
            return True
        return status.st_ctime_ns != ctime and digest_of_file(path) != item.digest
    except OSError:
        return not is_offloaded(path)
