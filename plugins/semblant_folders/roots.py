"""A collection's roots and exclusions, and which indexed folder a path belongs to."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from semblant import CollectionSnapshot, InputError
from semblant.utils import parts, paths
from semblant.utils.errors import choices
from semblant.utils.names import on_disk
from semblant_folders.excludes import Excludes, as_globs, with_slashes
from semblant_folders.scan import Scan, holds_image


class Place(NamedTuple):
    """A file or folder, by the key of its indexed folder and its path in there."""

    folder: int
    path: str


def add(snapshot: CollectionSnapshot, named: Sequence[str], exclude: Sequence[str]) -> list[Place]:
    """Record new roots and exclusions, and give the places that are named, or else all."""
    manifest = snapshot.manifest
    if not (named or manifest.folders or manifest.count):
        raise InputError("the collection knows no folder yet; name one: `semblant index FOLDER`")
    for folder in manifest.folders:
        folder.settle(snapshot.items.roots[folder.key], snapshot.store)
    # Outer folders first, so that an inner one that is named too is seen to lie in them.
    by_depth = sorted(named, key=lambda path: os.path.realpath(path).count(os.sep))
    places = {path: _add(snapshot, path) for path in by_depth}
    given = {text: as_globs(text) for text in (_anchored(glob, snapshot) for glob in exclude)}
    manifest.excludes = list(dict.fromkeys([*manifest.excludes, *given]))
    manifest.globs = {t: g for t, g in (manifest.globs | given).items() if t in manifest.excludes}
    if named:
        return [places[path] for path in named]
    single = {folder.key for folder in manifest.folders if not folder.whole}
    items = (item for item in (snapshot.items if single else ()) if item.folder in single)
    files = dict.fromkeys(Place(item.folder, parts.split(item.path)[0]) for item in items)
    return [Place(folder.key, "") for folder in manifest.folders if folder.whole] + [*files]


def remove_exclusions(snapshot: CollectionSnapshot, exclude: Sequence[str]) -> None:
    stored = snapshot.manifest.excludes
    for glob in dict.fromkeys(g if g in stored else _anchored(g, snapshot) for g in exclude):
        if glob not in stored:
            raise InputError(f"{glob!r} is not excluded; {choices(glob, stored)}")
        stored.remove(glob)


def place_of(path: str, snapshot: CollectionSnapshot) -> Place | None:
    """Where an absolute path lies in the outermost folder that is indexed as a whole."""
    around = snapshot.items.folders_around(path)
    places = [Place(folder.key, relative) for folder, relative in around if folder.whole]
    return max(places, key=lambda place: len(place.path), default=None)


def offline_roots(snapshot: CollectionSnapshot, suffixes: frozenset[str]) -> set[str]:
    """The indexed folders, and the drives in them, that are gone or have no image left."""
    offline = set()
    for folder in snapshot.manifest.folders:
        root = snapshot.items.roots[folder.key]
        if folder.source:
            is_there = paths.is_url(root) or os.path.exists(root)
        else:  # A file that was named by itself may have any suffix.
            is_there = holds_image(root, suffixes) or any(map(os.path.isfile, folder.files(root)))
        drives = (paths.join(root, mount) for mount in folder.mounts)
        offline |= {drive for drive in drives if not holds_image(drive, suffixes)}
        offline |= set() if is_there else {root}
    return offline


def scan_roots(snapshot: CollectionSnapshot, suffixes: frozenset[str]) -> Scan:
    """What is now in the folders on this machine that are indexed as a whole."""
    scan = Scan(suffixes, Excludes.of(snapshot), None)
    for folder in snapshot.manifest.folders:
        if folder.whole and not folder.source:
            scan.add(snapshot.items.roots[folder.key], "")
    scan.follow_links()
    return scan


def _anchored(glob: str, snapshot: CollectionSnapshot) -> str:
    """An exclusion that is a path into an indexed folder, from the top of that; else as it is."""
    path = on_disk(with_slashes(glob))
    place = place_of(os.path.abspath(path), snapshot)
    from_outside = os.path.isabs(path) or place_of(os.getcwd(), snapshot) is None
    return f"/{place.path}" if place and place.path and from_outside else glob


def _add(snapshot: CollectionSnapshot, path: str) -> Place:
    items, spellings = snapshot.items, paths.spellings(path)
    if parts.place(path) and not os.path.isdir(path):
        raise InputError(f"{path} ends as a frame's or page's id does; name its file, or rename it")
    known = [f for f in snapshot.manifest.folders if f.whole and items.roots[f.key] in spellings]
    # A known root that is missing or out of reach is reported by the scan.
    if known and (known[0].source or not os.path.exists(path)):
        place: Place | None = Place(known[0].key, "")
    elif claimed := items.sources.claim(path):
        source, root, name = claimed
        spellings = [paths.join(root, name) if name else root] if source else spellings
        around = (place_of(spelling, snapshot) for spelling in spellings[::-1])
        place = next((p for p in around if p and items.source_name(p.folder) == source), None)
    else:
        raise InputError(f"there is no file or folder {path}; check the path")
    if place is None:
        folder = items.add_folder(root, source)
        folder.whole |= not name
        place = Place(folder.key, name)
    items.sources.allow(items.roots[place.folder])
    return place
