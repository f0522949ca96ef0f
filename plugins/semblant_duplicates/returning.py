"""`Collection.put_back`: returning moved files to where they were."""

import errno
import functools
import logging
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import semblant
from semblant import CollectionSnapshot, InputError, PluginError
from semblant.utils import paths
from semblant.utils.arguments import PathLike, names_of
from semblant.utils.digests import digest_of_file
from semblant.utils.errors import some
from semblant.utils.names import on_disk
from semblant.utils.reports import Progress, quiet
from semblant_duplicates import journal, transfer
from semblant_duplicates.journal import MovedFile
from semblant_duplicates.report import Move, Moves
from semblant_folders import images_in, offline_roots

log = logging.getLogger("semblant.duplicates")


def put_back(
    collection: semblant.Collection,
    folder: PathLike,
    *,
    only: PathLike | Iterable[PathLike] | None = None,
    progress: Progress = quiet,
) -> Moves:
    """Return the files that `Duplicates.move` put in `folder`, or `only` these, and index them."""
    path = Path(os.path.abspath(on_disk(folder)))
    path = path if path.is_file() or path.name == journal.NAME else path / journal.NAME
    aside, store = path.parent, journal.store_name(collection)
    is_emptied = aside.is_dir() and not any(aside.iterdir())
    copies = _chosen([] if is_emptied else journal.read(path), aside, only)
    with collection.snapshot() as snapshot:
        homes = {moved: _home(moved, store, snapshot) for copy in copies for moved in copy}
        offline = _offline(snapshot, homes)
        pictures = [
            home
            for moved, home in homes.items()
            if (moved.kept or home.suffix.lower() in snapshot.reader.suffixes)
            and any(snapshot.items.folders_around(str(home)))
        ]
    report = Moves([], aside, is_back=True)
    try:
        for done, copy in enumerate(copies, start=1):
            pairs = [(aside / moved.file, homes[moved]) for moved in copy]
            journal.under_lock(collection, functools.partial(_return, pairs, offline, report))
            progress("Putting back", done, len(copies))
    finally:
        journal.under_lock(collection, lambda _: _tidy(path, homes))
    try:
        if pictures := [picture for picture in pictures if picture.is_file()]:
            collection.index(pictures, jobs=1, progress=progress)
    except PluginError as error:
        log.warning("the files are back, but not indexed yet: %s", error)
    return report


def _chosen(
    files: Sequence[MovedFile], aside: Path, only: PathLike | Iterable[PathLike] | None
) -> list[list[MovedFile]]:
    """Each copy with what went along. `only` names files as they lie in the folder."""
    copies: list[list[MovedFile]] = []
    for moved in files:
        if moved.kept or not copies:
            copies.append([])
        copies[-1].append(moved)
    if only is None:
        return copies
    names = {os.path.abspath(on_disk(name)) for name in names_of(only)}
    if unknown := sorted(names - {str(aside / moved.file) for moved in files}):
        raise InputError(f"{some(unknown)} was not moved to {aside}; name files as they lie there")
    return [copy for copy in copies if any(str(aside / moved.file) in names for moved in copy)]


def _home(moved: MovedFile, store: str, snapshot: CollectionSnapshot) -> Path:
    """The store that moved a file knows where its folder is now."""
    if moved.store == store and moved.folder in snapshot.items.roots:
        return Path(snapshot.items.roots[moved.folder], moved.path)
    return Path(moved.origin)


def _offline(snapshot: CollectionSnapshot, homes: Mapping[MovedFile, Path]) -> set[str]:
    """The folders whose drives are away. One file there would make `index` drop all their items."""
    items, suffixes, returning = snapshot.items, snapshot.reader.suffixes, {*homes.values()}
    missing = {
        place
        for place in offline_roots(snapshot, suffixes)
        if not returning.issuperset(map(items.file, items.get(snapshot.in_folder(place))))
    }
    # A drive whose every item was moved misses none, and is known by its empty mount point.
    lost = {moved.mount for moved in homes if moved.mount and not os.path.ismount(moved.mount)}
    return missing | {place for place in lost if not images_in(place, suffixes, required=False)}


def _return(
    pairs: Sequence[tuple[Path, Path]], offline: Collection[str], report: Moves, _: object
) -> None:
    """All of a copy's files or none, as a sidecar must not come to describe another picture."""
    due = []
    for source, target in pairs:
        transfer.clear_up(source, target)
        if not os.path.lexists(source):
            if not os.path.lexists(target):
                report.append(Move(source, None, "it is no longer in the folder"))
                report.failed += 1
        elif _are_alike(source, target):
            report.append(Move(source, None, f"the same file is there already: {target}"))
        else:
            due.append((source, target))
    try:
        for pair in due:
            _check_home(pair[1], offline)
        with transfer.together(due):
            report.extend(Move(source, target, "") for source, target in due)
    except OSError as error:
        note = transfer.explained(error, due[0][1])
        report.extend(Move(source, None, note) for source, _ in due)
        report.failed += len(due)


def _check_home(target: Path, offline: Collection[str]) -> None:
    is_offline = any(paths.below(s, place) for s in paths.spellings(target) for place in offline)
    if is_offline or not target.parent.is_dir():
        cause = "its folder is missing; bring it back, make it again, or run `semblant relocate`"
        raise OSError(errno.ENOENT, cause, str(target.parent))
    if os.path.lexists(target):
        raise OSError(errno.EEXIST, "another file has its name", str(target))


def _are_alike(path: Path, other: Path) -> bool:
    try:
        return other.is_file() and digest_of_file(path) == digest_of_file(other)
    except OSError:
        return False


def _tidy(path: Path, tried: Iterable[MovedFile]) -> None:
    """Strike off what has left the folder, and remove the subfolders that it leaves empty."""
    if gone := {moved for moved in tried if not os.path.lexists(path.parent / moved.file)}:
        journal.strike_off(path, gone)
        transfer.remove_empty(path.parent, (path.parent / moved.file for moved in gone))
