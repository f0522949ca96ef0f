"""Which indexed folder a path belongs to, and which paths a run of `index` looks at."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from semblant.sources import excludes
from semblant.sources.scan import holds_image
from semblant.storage import folders
from semblant.storage.items import Items
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.errors import InputError
from semblant.utils.names import on_disk


@dataclass(frozen=True)
class Place:
    """A file or folder, by the key of its indexed folder and its path in there."""

    folder: int
    path: str

    def absolute(self, items: Items) -> str:
        root = items.roots[self.folder]
        return folders.join(root, self.path) if self.path else root


def register(snapshot: StoreSnapshot, paths: Sequence[str | os.PathLike[str]]) -> list[Place]:
    """Make `paths` known to the collection, and say where they are. None means all that is known."""
    for folder in snapshot.manifest.folders:
        folder.settle(snapshot.items.roots[folder.key], snapshot.store)
    if paths := [on_disk(path) for path in paths]:
        # Outer folders first, so that an inner one that is named too is seen to lie in them.
        order = sorted(range(len(paths)), key=lambda n: os.path.realpath(paths[n]).count(os.sep))
        places = {n: _register(snapshot, os.fspath(paths[n])) for n in order}
        return [places[n] for n in range(len(paths))]
    single = {folder.key for folder in snapshot.manifest.folders if not folder.whole}
    return [Place(folder.key, "") for folder in snapshot.manifest.folders if folder.whole] + [
        Place(item.folder, item.path)
        for item in (snapshot.items if single else ())
        if item.folder in single
    ]


def place_of(path: str, snapshot: StoreSnapshot) -> Place | None:
    """Where an absolute path lies in the outermost folder that is indexed as a whole."""
    around = snapshot.items.folders_around(path)
    places = [Place(folder.key, relative) for folder, relative in around if folder.whole]
    return max(places, key=lambda place: len(place.path), default=None)


def anchored(glob: str, snapshot: StoreSnapshot) -> str:
    """An exclusion that is a path into an indexed folder, from the top of that; else as it is."""
    path = on_disk(excludes.with_slashes(glob))
    place = place_of(os.path.abspath(path), snapshot)
    from_outside = os.path.isabs(path) or place_of(os.getcwd(), snapshot) is None
    return f"/{place.path}" if place and place.path and from_outside else glob


def offline(snapshot: StoreSnapshot, suffixes: frozenset[str]) -> set[str]:
    """The indexed folders, and the drives in them, that are gone or have no image left."""
    away = set()
    for folder in snapshot.manifest.folders:
        root = snapshot.items.roots[folder.key]
        if folder.source:
            away |= set() if folders.is_url(root) or os.path.exists(root) else {root}
            continue
        # A file that was named by itself may have any suffix.
        if not (holds_image(root, suffixes) or any(map(os.path.isfile, folder.files(root)))):
            away.add(root)
        drives = (folders.join(root, mount) for mount in folder.mounts)
        away.update(drive for drive in drives if not holds_image(drive, suffixes))
    return away


def _register(snapshot: StoreSnapshot, path: str) -> Place:
    items, spellings = snapshot.items, folders.spellings(path)
    known = [f for f in snapshot.manifest.folders if f.whole and items.roots[f.key] in spellings]
    # One that is missing or out of reach is reported later, like one that was not named.
    if known and (known[0].source or not os.path.exists(path)):
        place = Place(known[0].key, "")
    elif claimed := items.sources.claim(path):
        source, root, name = claimed
        spellings = [folders.join(root, name) if name else root] if source else spellings
        around = (place_of(spelling, snapshot) for spelling in spellings[::-1])
        inside = (p for p in around if p and items.source_name(p.folder) == source)
        place = next(inside, None) or _new(items, source, root, name)
    else:
        raise InputError(f"there is no file or folder {path}; check the path")
    items.sources.allow(items.roots[place.folder])
    return place


def _new(items: Items, source: str | None, root: str, name: str) -> Place:
    folder = items.add_folder(root, source)
    folder.whole |= not name
    return Place(folder.key, name)
