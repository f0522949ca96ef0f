"""What else depends on where files lie: the links to them, and the next `index`."""

import contextlib
import itertools
import os
from pathlib import Path

from semblant.storage import folders
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.errors import InputError
from semblant_folders import scan_roots


class Surroundings:
    def __init__(self, snapshot: StoreSnapshot, suffixes: frozenset[str]) -> None:
        self._store = snapshot.store
        self._roots = [
            snapshot.items.roots[f.key]
            for f in snapshot.manifest.folders
            if f.whole and not f.source
        ]
        self._scan = scan = scan_roots(snapshot, suffixes)
        links = filter(os.path.islink, [*scan.files, *scan.aliases, *scan.companions])
        self.links = {target: link for link in links for target in targets(link)}
        """By the `entry_of` a file, a link in an indexed folder that leads to it."""
        # Those that a link brings into an indexed folder.
        parents = {os.path.dirname(path) for path in scan.files}
        self._roots += {real for parent in parents if (real := os.path.realpath(parent)) != parent}

    def usual_folder(self) -> Path:
        place = Path(self._store or Path.cwd() / ".semblant")
        name = (place.parent.name if place.name == ".semblant" else place.stem) or "semblant"
        for parent in place.parents:
            with contextlib.suppress(InputError):
                self.check_destination(folder := parent / f"{name}-copies")
                return folder
        raise InputError("every folder around the store is indexed; name one to move copies to")

    def check_destination(self, folder: Path) -> None:
        spellings = folders.spellings(folder)
        if self._store and any(folders.below(s, str(self._store)) is not None for s in spellings):
            raise InputError(f"{folder} lies in the store; name another folder for --move")
        for root, spelling in itertools.product(self._roots, spellings):
            inner = folders.below(spelling, root)
            if inner is not None and not (inner and self._scan.is_left_out(inner)):
                raise InputError(
                    f"{folder} lies in the indexed folder {root}, so the next `index` would bring the "
                    "copies back; name a folder outside it, or exclude that one first"
                )


def entry_of(path: str | Path) -> str:
    """A path with the links among its folders resolved, but not its own."""
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def targets(link: str | Path) -> list[str]:
    """Every name that a link leads through."""
    found = [entry_of(link)]
    while os.path.islink(found[-1]) and found.count(found[-1]) == 1:
        found.append(entry_of(os.path.join(os.path.dirname(found[-1]), os.readlink(found[-1]))))
    return found[1:]
