"""Which indexed folder a path belongs to, and which paths a run of `index` looks at."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from semblant.errors import InputError
from semblant.indexing.scan import is_passed_over
from semblant.storage import folders
from semblant.storage.catalog import Catalog
from semblant.storage.contents import Contents
from semblant.storage.folders import Folder


@dataclass(frozen=True)
class Place:
    """A file or folder, by the key of its indexed folder and its path in there."""

    folder: int
    path: str

    def absolute(self, items: Catalog) -> str:
        root = items.roots[self.folder]
        return folders.join(root, self.path) if self.path else root


def register(contents: Contents, paths: Sequence[str | os.PathLike[str]]) -> list[Place]:
    """Make `paths` known to the collection, and say where they are. None means all that is known."""
    for folder in contents.manifest.folders:
        folder.settle(contents.items.roots[folder.key], contents.store)
    if paths:
        # Outer folders first, so that an inner one that is named too is seen to lie in them.
        order = sorted(range(len(paths)), key=lambda n: os.path.realpath(paths[n]).count(os.sep))
        places = {n: _register(contents, paths[n]) for n in order}
        return [places[n] for n in range(len(paths))]
    single = {folder.key for folder in contents.manifest.folders if not folder.whole}
    return [Place(folder.key, "") for folder in contents.manifest.folders if folder.whole] + [
        Place(item.folder, item.path)
        for item in (contents.items if single else ())
        if item.folder in single
    ]


def place_of(path: str, contents: Contents) -> Place | None:
    """Where an absolute path lies in the outermost folder that is indexed as a whole."""
    roots = contents.items.roots
    places = [
        Place(folder.key, relative)
        for folder in contents.manifest.folders
        if folder.whole and (relative := folders.below(path, roots[folder.key])) is not None
    ]
    return max(places, key=lambda place: len(place.path), default=None)


def anchored(glob: str, contents: Contents) -> str:
    """An exclusion that is a path into an indexed folder, from the top of that; else as it is."""
    place = place_of(os.path.abspath(glob), contents)
    from_outside = os.path.isabs(glob) or place_of(os.getcwd(), contents) is None
    return f"/{place.path}" if place and place.path and from_outside else glob


def offline(contents: Contents) -> set[str]:
    """The indexed folders, and the drives in them, that are gone or as empty as a mount point."""
    store = str(contents.store) if contents.store else None
    paths = (
        Place(folder.key, mount).absolute(contents.items)
        for folder in contents.manifest.folders
        for mount in ("", *folder.mounts)
    )
    return {path for path in paths if _is_vacant(path, store)}


def _is_vacant(root: str, store: str | None) -> bool:
    try:
        with os.scandir(root) as entries:
            return all(is_passed_over(entry.name) or entry.path == store for entry in entries)
    except OSError:
        return True


def _register(contents: Contents, path: str | os.PathLike[str]) -> Place:
    spellings = folders.spellings(path)
    known = next(filter(None, (place_of(spelling, contents) for spelling in spellings[::-1])), None)
    # An indexed folder that is missing is reported later, like one that was not named.
    if known and (os.path.exists(path) or not known.path):
        return known
    if not os.path.exists(path):
        raise InputError(f"there is no file or folder {os.fspath(path)}; check the path")
    real = spellings[-1]
    root, name = (real, "") if os.path.isdir(real) else os.path.split(real)
    folder = next((folder for folder in contents.manifest.folders if folder.absolute == root), None)
    if folder is None:
        folder = Folder(contents.manifest.new_key(), root, whole=False)
        folder.settle(root, contents.store)
        contents.manifest.folders.append(folder)
        contents.items.roots[folder.key] = root
    folder.whole |= not name
    return Place(folder.key, name)
