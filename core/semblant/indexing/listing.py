"""Asking each place's source what is there."""

import os
from collections.abc import Mapping, Set
from dataclasses import dataclass

from semblant.indexing.roots import Place
from semblant.sources.scan import Failure, File, Scan, is_absent
from semblant.storage import folders
from semblant.storage.items import Items
from semblant.storage.sources import reported
from semblant.utils.errors import SemblantError


def fill(scan: Scan, items: Items, places: Mapping[str, Place], offline: Set[str]) -> set[str]:
    """List the places, by their addresses. Give the roots that turn out to have no picture left."""
    emptied = set()
    for address, place in places.items():
        root, name = items.roots[place.folder], items.source_name(place.folder)
        if root in offline and not os.path.isfile(address):
            scan.unreadable += [] if is_absent(address) else scan.faults_in(address, place.path)
            continue
        listing = PlaceListing(scan, root, place.path)
        try:
            source = items.sources.of(name, root)
            with reported(source):
                source.list(root, place.path, listing)
        except SemblantError as error:
            scan.unreadable.append(Failure(address, str(error)))
        else:
            emptied |= {root} if name and not (place.path or listing.has_picture) else set()
    scan.follow_links()
    return emptied


@dataclass
class PlaceListing:
    """`semblant.Listing`, for one place."""

    scan: Scan
    root: str
    start: str
    has_picture: bool = False

    def add(self, path: str, size: int, modified: int, tag: int = 0) -> None:
        if not {"", ".", ".."}.isdisjoint(path.split("/")):
            raise ValueError(f"it listed {path!r}, which is no plain path from the root")
        address, file = folders.join(self.root, path), File(int(size), int(modified), int(tag))
        if not self.start or f"{path}/".startswith(f"{self.start}/"):
            self.scan.add_listed(address, path, file, is_named=path == self.start)
            self.has_picture |= address in self.scan.files
        elif path.lower().startswith(os.path.splitext(self.start)[0].lower() + "."):
            self.scan.companions[address] = file

    def walk(self) -> None:
        if not is_absent(path := folders.join(self.root, self.start) if self.start else self.root):
            self.scan.add(path, self.start)
