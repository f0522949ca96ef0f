"""`--move`: setting copies aside, where that loses nothing."""

import contextlib
import itertools
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from semblant.base.errors import InputError
from semblant.base.names import folded, may_be_path, on_disk
from semblant.base.reports import Progress
from semblant.indexing import identity
from semblant.sources.excludes import Excludes
from semblant.sources.scan import Scan, is_passed_over
from semblant.storage import folders
from semblant.storage.items import Item
from semblant.storage.snapshot import Snapshot
from semblant.studies import persistence, verdicts
from semblant.tasks.duplicates import files, moves, transfer
from semblant.tasks.duplicates.moves import Entry, Move, Moves
from semblant.tasks.duplicates.report import Copy, Origin
from semblant.tasks.duplicates.sidecars import Sidecars
from semblant.views import calibration


@dataclass(frozen=True)
class _File:
    item: Item
    path: Path


def move(
    groups: Sequence[Sequence[Copy]],
    origin: Origin,
    given: str | os.PathLike[str],
    progress: Progress,
) -> Moves:
    workspace = origin.opened()
    if origin.edited:
        raise InputError(
            "edited versions are not safe to discard; leave out --edited to move copies"
        )
    if origin.outside:
        raise InputError("--move works only on indexed files; index the folder of --against first")
    if not may_be_path(given) or os.path.isfile(given):
        raise InputError(f"{os.fspath(given)!r} is no folder to move copies to; name a folder")
    folder = Path(os.path.abspath(on_disk(given)))
    report = Moves([], folder)
    with workspace.read() as snapshot:
        surroundings = _Surroundings(snapshot, origin.reader.suffixes)
        surroundings.check_destination(folder)
        planned = _planned(groups, origin, snapshot, surroundings, report)
        if not planned:
            return report
        entries = _entries(planned, folder, snapshot)
        for parent in {(folder / entry.file).parent for own in entries.values() for entry in own}:
            surroundings.check_destination(parent)
    workspace.write(lambda _: None)  # A store that cannot be written is refused before any move.
    moves.append(folder / moves.LIST, [entry for own in entries.values() for entry in own])
    moved: list[Item] = []

    def forget(snapshot: Snapshot) -> None:
        current = set(snapshot.items.get([item.number for item in moved]))
        identity.remove(snapshot, [item for item in moved if item in current])
        identity.relink(snapshot, workspace.registry, everywhere=True)
        calibration.renew(snapshot, workspace.registry)

    try:
        for done, (copy, kept) in enumerate(planned.items(), start=1):
            if _carried_out(copy, kept, entries[copy], report):
                moved.append(copy.item)
            progress("Moving", done, len(planned))
    finally:
        workspace.write(forget)
    return report


def usual_folder(origin: Origin) -> Path:
    with origin.opened().read() as snapshot:
        surroundings, store = _Surroundings(snapshot, origin.reader.suffixes), snapshot.store
    place = Path(store or Path.cwd() / ".semblant")
    name = (place.parent.name if place.name == ".semblant" else place.stem) or "semblant"
    for parent in place.parents:
        with contextlib.suppress(InputError):
            surroundings.check_destination(folder := parent / f"{name}-copies")
            return folder
    raise InputError("every folder around the store is indexed; name one to move copies to")


class _Surroundings:
    """What else depends on the files: links to them, people's judgements, and the next `index`."""

    def __init__(self, snapshot: Snapshot, suffixes: frozenset[str]) -> None:
        self._store, self._excludes = snapshot.store, Excludes.of(snapshot.manifest)
        self._roots = [
            snapshot.items.roots[f.key]
            for f in snapshot.manifest.folders
            if f.whole and not f.source
        ]
        scan = Scan(suffixes, self._excludes, None)
        for root in self._roots:
            scan.add(root, "")
        scan.follow_links()
        links = filter(os.path.islink, [*scan.files, *scan.aliases])
        self._linked = {target: link for link in links for target in _targets(link)}
        # Those that a link brings into an indexed folder.
        parents = {os.path.dirname(path) for path in scan.files}
        self._roots += {real for parent in parents if (real := os.path.realpath(parent)) != parent}
        self._judged = {link.number for link in persistence.all_links(snapshot)}
        tables = map(snapshot.fields.of_users, snapshot.manifest.fields)
        self._described = {number for table in tables for number in table.read()[0].tolist()}

    def check_destination(self, folder: Path) -> None:
        spellings = folders.spellings(folder)
        if self._store and any(folders.below(s, str(self._store)) is not None for s in spellings):
            raise InputError(f"{folder} lies in the store; name another folder for --move")
        for root, spelling in itertools.product(self._roots, spellings):
            inner = folders.below(spelling, root)
            if inner is not None and not (inner and self._is_left_out(inner)):
                raise InputError(
                    f"{folder} lies in the indexed folder {root}, so the next `index` would bring the "
                    "copies back; name a folder outside it, or exclude that one first"
                )

    def _is_left_out(self, relative: str) -> bool:
        return any(map(is_passed_over, relative.split("/"))) or self._excludes.match(relative)

    def obstacle(self, copy: _File, kept: _File) -> str | None:
        if link := self._linked.get(_entry_of(copy.path)):
            return f"the link {link} leads to it"
        is_taken_over = (
            copy.item.digest == kept.item.digest and kept.item.number not in self._judged
        )
        if copy.item.number in self._judged and not is_taken_over:
            return "people have judged it in a study"
        if copy.item.number in self._described:
            return "you have given it fields"
        return None


def _entry_of(path: str | Path) -> str:
    """A path with the links among its folders resolved, but not its own."""
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def _targets(link: str) -> list[str]:
    """Every name that a link leads through."""
    found = [_entry_of(link)]
    while os.path.islink(found[-1]) and found.count(found[-1]) == 1:
        found.append(_entry_of(os.path.join(os.path.dirname(found[-1]), os.readlink(found[-1]))))
    return found[1:]


def _file_of(copy: Copy, origin: Origin, snapshot: Snapshot) -> _File | None:
    """A confirmed copy's file. One that was moved and put back has become another item."""
    if not ((item := origin.items.get(copy.id)) and copy.path and copy.confirmed):
        return None
    number = snapshot.items.at_path(copy.path)
    present = snapshot.items.get([] if number is None else [number])
    return _File(next((now for now in present if now.digest == item.digest), item), copy.path)


def _planned(
    groups: Sequence[Sequence[Copy]],
    origin: Origin,
    snapshot: Snapshot,
    surroundings: _Surroundings,
    report: Moves,
) -> dict[_File, _File]:
    """Each file to move, with the one that is kept for it. The others go into the report."""
    known = {copy: _file_of(copy, origin, snapshot) for copy in itertools.chain(*groups)}
    apart = verdicts.kept_apart(snapshot, (file.item for file in known.values() if file))
    planned = {}
    for group in filter(None, groups):
        kept = known[group[0]]
        for copy in group[1:]:
            if kept is None or (file := known[copy]) is None:
                note = f"unconfirmed: {copy.problem or 'the first of its group was not compared'}"
            elif kept.item.number in apart.get(file.item.number, ()):
                note = f"you have said that it is not the same as {kept.item.id}"
            elif not (note := surroundings.obstacle(file, kept) or ""):
                planned[file] = kept
                continue
            report.append(Move(copy.path or Path(copy.id), None, note))
    return planned


def _entries(
    planned: dict[_File, _File], folder: Path, snapshot: Snapshot
) -> dict[_File, list[Entry]]:
    """For each file, its entry and its sidecars'. They keep their subfolders, and get free names."""
    listed = moves.read(folder / moves.LIST) if os.path.lexists(folder / moves.LIST) else []
    owners = {folded(entry.file): entry.origin for entry in listed}
    sidecars, taken, entries = Sidecars({copy.path for copy in planned}), set[Path](), {}

    def is_free(name: str, path: Path) -> bool:
        is_unclaimed = owners.get(folded(name), str(path)) == str(path)
        return is_unclaimed and not os.path.lexists(folder / name)

    for copy, kept in planned.items():
        paths = [copy.path, *(path for path in sidecars.of(copy.path) if path not in taken)]
        taken.update(paths)
        top = os.path.basename(snapshot.items.roots.get(copy.item.folder, "")) or "pictures"
        parent = Path(top, copy.item.path).parent
        names = next(
            names
            for names in _namings(parent, copy.path.stem, paths)
            if all(map(is_free, names, paths))
        )
        owners |= {folded(name): str(path) for name, path in zip(names, paths, strict=True)}
        entries[copy] = [
            Entry(name, str(path), str(kept.path) if path == copy.path else None)
            for name, path in zip(names, paths, strict=True)
        ]
    return entries


def _namings(parent: Path, stem: str, paths: Sequence[Path]) -> Iterable[list[str]]:
    """`a.jpg` and `a.xmp`, then `a (2).jpg` and `a (2).xmp`, and so on."""
    for count in itertools.count(1):
        start = stem if count == 1 else f"{stem} ({count})"
        yield [(parent / (start + path.name[len(stem) :])).as_posix() for path in paths]


def _carried_out(copy: _File, kept: _File, entries: Sequence[Entry], report: Moves) -> bool:
    """Move a picture and its sidecars, if both files are still as they were compared."""
    if note := _last_objection(copy, kept):
        report.append(Move(copy.path, None, note))
        return False
    for place, entry in enumerate(entries):
        source, target = Path(entry.origin), report.folder / entry.file
        try:
            transfer.transfer(source, target)
        except OSError as error:
            report.append(Move(source, None, f"{error.strerror}: {error.filename or target}"))
            report.failed += 1
            return place > 0
        note = f"a sidecar of {copy.item.id}" if place else f"a copy of {kept.item.id}"
        report.append(Move(source, target, note))
    return True


def _last_objection(copy: _File, kept: _File) -> str | None:
    if problem := files.problem_of(copy.path, copy.item.digest):
        return problem
    if problem := files.problem_of(kept.path, kept.item.digest):
        return f"{kept.item.id} was to be kept, but {problem}"
    if _entry_of(copy.path) in (_entry_of(kept.path), *_targets(str(kept.path))):
        return f"it is the very file that {kept.item.id} leads to"
    if kept.path.is_symlink() and not copy.path.is_symlink():
        return f"{kept.item.id} was to be kept, but is only a link"
    return None
