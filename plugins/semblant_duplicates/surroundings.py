"""What else depends on where files lie: the symbolic links to them, and the next `index`."""

import contextlib
import itertools
import os
from pathlib import Path

from semblant import CollectionSnapshot, InputError
from semblant.utils import parts, paths
from semblant_folders import scan_roots


class Surroundings:
    def __init__(self, snapshot: CollectionSnapshot) -> None:
        self._store = snapshot.store
        self._scan = scan = scan_roots(snapshot, snapshot.reader.suffixes)
        links = filter(os.path.islink, [*scan.files, *scan.aliases, *scan.companions])
        self.pinned = {t: f"the link {link} leads to" for link in links for t in link_chain(link)}
        """By a file's `directory_entry`, what would break if it moved, as the start of a reason."""
        _, columns = snapshot.items.table.read(("folder", "path"))
        for key, path in zip(
            *(columns[n].tolist() for n in ("folder", "path") if columns), strict=True
        ):
            if (found := parts.split(path))[1] and key in snapshot.items.roots:
                file = paths.join(snapshot.items.roots[key], found[0])
                self.pinned[directory_entry(file)] = "the collection has frames or pages of"
        whole = (f.key for f in snapshot.manifest.folders if f.whole and not f.source)
        parents = {os.path.dirname(path) for path in scan.files}
        linked = {real for parent in parents if (real := os.path.realpath(parent)) != parent}
        self._roots = [*(snapshot.items.roots[key] for key in whole), *linked]

    def default_destination(self) -> Path:
        place = Path(self._store or Path.cwd() / ".semblant")
        name = (place.parent.name if place.name == ".semblant" else place.stem) or "semblant"
        for parent in place.parents:
            with contextlib.suppress(InputError):
                self.check_destination(folder := parent / f"{name}-copies")
                return folder
        raise InputError("every folder around the store is indexed; name one to move copies to")

    def check_destination(self, folder: Path) -> None:
        spellings = paths.spellings(folder)
        if self._store and any(paths.below(s, str(self._store)) is not None for s in spellings):
            raise InputError(f"{folder} lies in the store; name another folder for --move")
        for root, spelling in itertools.product(self._roots, spellings):
            inner = paths.below(spelling, root)
            if inner is not None and not (inner and self._scan.is_left_out(inner)):
                raise InputError(
                    f"{folder} lies in the indexed folder {root}, so the next `index` would bring the "
                    "copies back; name a folder outside it, or exclude that one first"
                )


def directory_entry(path: str | Path) -> str:
    """A path with the links among its folders resolved, but not its own."""
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def link_chain(link: str | Path) -> list[str]:
    """Every directory entry that a link leads through."""
    found = [directory_entry(link)]
    while os.path.islink(last := found[-1]) and found.count(last) == 1:
        found.append(directory_entry(os.path.join(os.path.dirname(last), os.readlink(last))))
    return found[1:]
