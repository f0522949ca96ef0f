"""Following indexed folders that have moved without their store."""

import os

from semblant.storage import folders
from semblant.storage.folders import Folder
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.errors import InputError, some
from semblant.utils.reports import Report, Row


class Relocation(list[Row], Report):
    """Where each folder was, and where it is now."""

    def rows(self) -> list[Row]:
        return list(self)


def relocate(
    snapshot: StoreSnapshot, old: str | os.PathLike[str], new: str | os.PathLike[str]
) -> Relocation:
    roots, top = snapshot.items.roots, os.path.realpath(new)
    if folders.is_url(os.fspath(old)) or folders.is_url(os.fspath(new)):
        raise InputError("a URL cannot be relocated; index the new place, and then remove the old")
    targets = {
        key: os.path.realpath(folders.join(top, rest))
        for spelling in folders.spellings(old)
        for key, root in roots.items()
        if (rest := folders.below(root, spelling)) is not None
    }
    if not targets:
        known = f"name one of {some(roots.values())}" if roots else "the collection has none"
        raise InputError(
            f"{os.fspath(old)} is no indexed folder, nor above one; {known}, "
            "or run `semblant index`, which follows what moves inside them"
        )
    moves = Relocation()
    for folder in snapshot.manifest.folders:
        if (target := targets.get(folder.key)) is not None:
            _check_found(folder, roots[folder.key], target)
            _check_unclaimed(snapshot, folder, target, targets)
            moves.append({"old": roots[folder.key], "new": target})
            folder.settle(target, snapshot.store)
    return moves


def _check_found(folder: Folder, root: str, target: str) -> None:
    """After a mistyped path, the next `index` would take every image for deleted."""
    if folder.sentinels and not folder.is_at(target):
        raise InputError(
            f"{target} does not hold the images of {root}, such as {folder.sentinels[0]}, so nothing "
            "was changed; give the folder's new path, or if its files were rearranged, index that"
        )


def _check_unclaimed(
    snapshot: StoreSnapshot, folder: Folder, target: str, moving: dict[int, str]
) -> None:
    numbers = [snapshot.items.at_path(folders.join(target, name)) for name in folder.sentinels]
    owners = {item.folder for item in snapshot.items.get([n for n in numbers if n is not None])}
    owners |= {key for key, root in snapshot.items.roots.items() if root == target}
    if not owners <= moving.keys():
        raise InputError(
            f"{target} is indexed already, so its images would be there twice; "
            "take it out with `semblant remove`, then relocate"
        )
