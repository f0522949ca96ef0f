"""Following indexed folders that have moved without their store."""

import os

from semblant import CollectionSnapshot
from semblant.utils import paths
from semblant.utils.errors import InputError, some
from semblant.utils.reports import Report, Row


class Relocation(list[Row], Report):
    """Where each folder was, and where it is now."""

    def rows(self) -> list[Row]:
        return list(self)


def relocate(snapshot: CollectionSnapshot, old: str, new: str) -> Relocation:
    items, roots, top = snapshot.items, snapshot.items.roots, os.path.realpath(new)
    if paths.is_url(old) or paths.is_url(new):
        raise InputError("a URL cannot be relocated; index the new place, and then remove the old")
    targets = {
        key: os.path.realpath(paths.join(top, rest))
        for spelling in paths.spellings(old)
        for key, root in roots.items()
        if (rest := paths.below(root, spelling)) is not None
    }
    if not targets:
        known = f"name one of {some(roots.values())}" if roots else "the collection has none"
        raise InputError(
            f"{old} is no indexed folder, nor above one; {known}, "
            "or run `semblant index`, which follows what moves inside them"
        )
    moves = Relocation()
    for folder in (folder for folder in snapshot.manifest.folders if folder.key in targets):
        root, target = roots[folder.key], targets[folder.key]
        # After a mistyped path, the next `index` would take every image for deleted.
        if folder.sentinels and not folder.is_at(target):
            raise InputError(
                f"{target} does not hold the images of {root}, such as {folder.sentinels[0]}, so "
                "nothing was changed; give the folder's new path, or if its files were "
                "rearranged, index that"
            )
        numbers = [items.at_path(file) for file in folder.files(target)]
        owners = {item.folder for item in items.get([n for n in numbers if n is not None])}
        if not targets.keys() >= owners | {key for key in roots if roots[key] == target}:
            raise InputError(
                f"{target} is indexed already, so its images would be there twice; "
                "take it out with `semblant remove`, then relocate"
            )
        moves.append({"old": root, "new": target})
        folder.settle(target, snapshot.store)
    return moves
