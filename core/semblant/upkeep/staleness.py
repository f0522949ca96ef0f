"""How a sound store can be behind its folders, or lack what it needs. Each function yields that."""

import os
from collections.abc import Iterator

import numpy as np

from semblant import selection
from semblant.errors import some
from semblant.indexing import roots
from semblant.registry import Registry
from semblant.reports import counted
from semblant.storage import folders
from semblant.storage.catalog import NO_FOLDER, Item
from semblant.storage.contents import Contents
from semblant.storage.folders import Folder
from semblant.storage.manifest import StoredView


def plugin(registry: Registry, contents: Contents, view: StoredView) -> Iterator[str]:
    if problem := selection.problem(contents, view, registry):
        yield problem.rpartition("; ")[0]


def coverage(contents: Contents, view: StoredView) -> Iterator[str]:
    """Only files count: `index` can do nothing for an item that has none."""
    if view.origin == "extracted" and view.count < contents.manifest.count:
        numbers, columns = contents.items.table.read(["folder"])
        held = contents.statistics(view).read()[0]
        if len(lacking := np.setdiff1d(numbers[columns["folder"] != NO_FOLDER], held)):
            yield f"it has no model of {counted(len(lacking), 'file')}"


def offline(contents: Contents, folder: Folder) -> Iterator[str]:
    away = _offline(contents, folder)
    if count := sum(item.path.startswith(away) for item in _in(contents, folder)) if away else 0:
        place = "it" if "" in away else some(away)
        yield f"{place} is missing or empty, with {counted(count, 'image')}"


def files(contents: Contents, folder: Folder) -> Iterator[str]:
    root, away = contents.items.roots[folder.key], _offline(contents, folder)
    at_hand = (item for item in _in(contents, folder) if not item.path.startswith(away))
    if changed := [item.path for item in at_hand if _has_changed(item, root)]:
        yield f"{counted(len(changed), 'file has', 'files have')} changed or gone: {some(changed)}"


def _in(contents: Contents, folder: Folder) -> Iterator[Item]:
    return (item for item in contents.items if item.folder == folder.key)


def _offline(contents: Contents, folder: Folder) -> tuple[str, ...]:
    """How the relative paths of the folder's offline files start."""
    root, paths = contents.items.roots[folder.key], roots.offline(contents)
    if root in paths:
        return ("",)
    return tuple(f"{mount}/" for mount in folder.mounts if folders.join(root, mount) in paths)


def _has_changed(item: Item, root: str) -> bool:
    try:
        status = os.stat(folders.join(root, item.path))
    except OSError:
        return True
    return (status.st_size, status.st_mtime_ns) != (item.size, item.modified)
