"""Taking items, folders, views and exclusions out of a collection. No image file is touched."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from semblant import scope, selection
from semblant.errors import InputError, choices
from semblant.indexing import calibration, roots
from semblant.registry import Registry
from semblant.reports import Report, Row
from semblant.storage import folders
from semblant.storage.contents import Contents


@dataclass(frozen=True)
class Removal(Report):
    removed: int
    """How many items went."""
    views: list[str]

    def rows(self) -> list[Row]:
        return [{"removed": self.removed, "views": self.views}]

    def to_json(self) -> Any:
        return self.rows()[0]


def remove(
    contents: Contents,
    registry: Registry,
    names: Sequence[str | os.PathLike[str]],
    views: Sequence[str],
    excludes: Sequence[str],
) -> Removal:
    manifest = contents.manifest
    numbers = sorted({number for name in names for number in _numbers(contents, name)})
    contents.remove_items(contents.items.get(numbers))
    gone = {view.key: view for view in (selection.require(v, manifest, registry) for v in views)}
    for view in gone.values():
        contents.remove_view(view)
    stored = (
        glob if glob in manifest.excludes else roots.anchored(glob, contents) for glob in excludes
    )
    for glob in dict.fromkeys(stored):
        if glob not in manifest.excludes:
            raise InputError(f"{glob!r} is not excluded; {choices(glob, manifest.excludes)}")
        manifest.excludes.remove(glob)
    calibration.renew(contents, registry)
    return Removal(len(numbers), [view.name for view in gone.values()])


def _numbers(contents: Contents, name: str | os.PathLike[str]) -> list[int]:
    items = contents.items
    if not os.fspath(name):  # As a path it would mean this folder, and all that is below it.
        raise InputError("an empty name was given, so nothing was removed; give an id or a path")
    for find in (items.at_path, items.with_id):
        if (number := find(os.fspath(name))) is not None:
            return [number]
    numbers = scope.in_folder(items, name)
    # An indexed folder goes with its items, or the next `index` would bring them back.
    kept = [
        folder
        for folder in contents.manifest.folders
        if all(
            folders.below(items.roots[folder.key], path) is None for path in folders.spellings(name)
        )
    ]
    if not numbers and len(kept) == len(contents.manifest.folders):
        raise InputError(
            f"{os.fspath(name)} is no item or folder of the collection, so nothing was removed; "
            "give an id, an indexed file or an indexed folder"
        )
    contents.manifest.folders = kept
    return numbers
