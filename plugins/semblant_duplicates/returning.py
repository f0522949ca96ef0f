"""`--put-back`: returning the files of a list to where they were."""

import errno
import functools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from semblant.storage import folders, scope
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils.arguments import PathLike, names_of
from semblant.utils.digests import digest_of_file
from semblant.utils.errors import InputError, some
from semblant.utils.names import on_disk
from semblant.utils.reports import Progress
from semblant_duplicates import moves, transfer
from semblant_duplicates.moves import Entry, Move, Moves
from semblant_folders import offline_roots


def put_back(
    workspace: Workspace,
    given: PathLike,
    only: PathLike | Iterable[PathLike] | None,
    progress: Progress,
) -> tuple[Moves, list[str]]:
    """Also give the pictures that are back, for the collection to index."""
    path = Path(os.path.abspath(on_disk(given)))
    path = path if path.is_file() or path.name == moves.LIST else path / moves.LIST
    report, store = Moves([], path.parent, is_back=True), moves.name_store(workspace)
    is_emptied = path.parent.is_dir() and not any(path.parent.iterdir())
    copies = _chosen([] if is_emptied else moves.read(path), path.parent, only)
    with workspace.read() as snapshot:
        suffixes = workspace.reader(snapshot.manifest.decoding).suffixes
        homes = {entry: _home(entry, store, snapshot) for copy in copies for entry in copy}
        away = _away(snapshot, suffixes, {*homes.values()})
        ours = {e for e, home in homes.items() if any(snapshot.items.folders_around(str(home)))}
    try:
        for done, copy in enumerate(copies, start=1):
            pairs = [(path.parent / entry.file, homes[entry]) for entry in copy]
            moves.under_lock(workspace, functools.partial(_return, pairs, away, report))
            progress("Putting back", done, len(copies))
    finally:
        moves.under_lock(workspace, lambda _: _tidy(path, homes))
    pictures = (
        homes[e] for e in homes if e in ours and (e.kept or homes[e].suffix.lower() in suffixes)
    )
    return report, [str(picture) for picture in pictures if picture.is_file()]


def _chosen(
    entries: Sequence[Entry], folder: Path, only: PathLike | Iterable[PathLike] | None
) -> list[list[Entry]]:
    """Each copy with what went along. `only` names files as they lie in the folder."""
    copies: list[list[Entry]] = []
    for entry in entries:
        if entry.kept or not copies:
            copies.append([])
        copies[-1].append(entry)
    if only is None:
        return copies
    names = {os.path.abspath(on_disk(name)) for name in names_of(only)}
    if unknown := sorted(names - {str(folder / entry.file) for entry in entries}):
        raise InputError(f"{some(unknown)} was not moved to {folder}; name files as they lie there")
    return [copy for copy in copies if any(str(folder / entry.file) in names for entry in copy)]


def _home(entry: Entry, store: str, snapshot: StoreSnapshot) -> Path:
    """The store that moved a file knows where its folder is now."""
    if entry.store == store and entry.folder in snapshot.items.roots:
        return Path(snapshot.items.roots[entry.folder], entry.path)
    return Path(entry.origin)


def _away(snapshot: StoreSnapshot, suffixes: frozenset[str], homes: set[Path]) -> list[str]:
    """The folders and drives that lack their pictures. One file there would make them seem emptied."""
    items = snapshot.items
    return [
        place
        for place in offline_roots(snapshot, suffixes)
        if not homes.issuperset(map(items.file, items.get(scope.under(items, [place]))))
    ]


def _return(
    pairs: Sequence[tuple[Path, Path]], away: Sequence[str], report: Moves, _: StoreSnapshot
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
            _check_home(pair[1], away)
        with transfer.together(due):
            report.extend(Move(source, target, "") for source, target in due)
    except OSError as error:
        note = f"{error.strerror}: {error.filename or due[0][1]}"
        report.extend(Move(source, None, note) for source, _ in due)
        report.failed += len(due)


def _check_home(target: Path, away: Sequence[str]) -> None:
    if not target.parent.is_dir() or any(folders.below(str(target), place) for place in away):
        cause = "its folder is missing; bring it back, make it again, or run `semblant relocate`"
        raise OSError(errno.ENOENT, cause, str(target.parent))
    if os.path.lexists(target):
        raise OSError(errno.EEXIST, "another file has its name", str(target))


def _are_alike(path: Path, other: Path) -> bool:
    try:
        return other.is_file() and digest_of_file(path) == digest_of_file(other)
    except OSError:
        return False


def _tidy(path: Path, tried: Iterable[Entry]) -> None:
    """Strike off what has left the folder, and remove the subfolders that it leaves empty."""
    if gone := {entry for entry in tried if not os.path.lexists(path.parent / entry.file)}:
        moves.strike_off(path, gone)
        transfer.remove_empty(path.parent, (path.parent / entry.file for entry in gone))
