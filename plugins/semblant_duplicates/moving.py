"""`--move`: carrying out the plan, one group at a time under the store's lock."""

import functools
import itertools
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from semblant.indexing import identity
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.errors import InputError
from semblant.utils.names import folded, may_be_path, on_disk
from semblant.utils.reports import Progress
from semblant.views import calibration
from semblant_duplicates import files, moves, planning, transfer
from semblant_duplicates.members import Member
from semblant_duplicates.moves import Entry, Move, Moves
from semblant_duplicates.planning import Planner
from semblant_duplicates.report import Copy, Origin
from semblant_duplicates.shots import Shots
from semblant_duplicates.surroundings import Surroundings

# Folders are listed again for each group, unless that would make the time grow as its square.
_QUICKLY_LISTED = 1000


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
    folder, groups = Path(os.path.abspath(on_disk(given))), [group for group in groups if group]
    with workspace.read() as snapshot:
        surroundings = Surroundings(snapshot, origin.reader.suffixes)
        places = (_place(copy.path, snapshot) for group in groups for copy in group[1:])
        for parent in {folder, *((folder / place[0]).parent for place in places if place)}:
            surroundings.check_destination(parent)
    mover = _Mover(replace(origin, links=surroundings.links), folder, planning.firsts(groups))
    try:
        for done, group in enumerate(groups, start=1):
            moves.under_lock(workspace, functools.partial(mover.settle, group))
            progress("Moving", done, len(groups))
    finally:
        if mover.moved:
            workspace.write(mover.forget)
    return mover.report


class _Mover:
    def __init__(self, origin: Origin, folder: Path, keeping: set[Path | None]) -> None:
        self.report, self.moved = Moves([], folder), set[Path]()
        self._origin, self._folder, self._keeping = origin, folder, keeping
        self._list, self._shots = folder / moves.LIST, Shots(origin.reader)
        listed = moves.read(self._list) if os.path.lexists(self._list) else []
        self._owners = {folded(entry.file): entry.origin for entry in listed}
        self._store = moves.name_store(origin.opened())

    def settle(self, group: Sequence[Copy], snapshot: StoreSnapshot) -> None:
        if self._shots.listed < _QUICKLY_LISTED:
            self._shots = Shots(self._origin.reader)
        planner = Planner([group], self._origin, snapshot, self._shots, self._keeping)
        for copy, member, kept in itertools.islice(planner.steps(group), 1, None):
            if copy.path in self.moved:  # It went with its shot.
                continue
            note = copy.stays
            if member and kept and copy.path and not (note := _change_in(member, kept)):
                paths = [copy.path, *filter(os.path.lexists, copy.along)]
                note = self._moved(self._entries(paths, kept, snapshot), copy, kept)
            if note:
                planner.take_back(copy)
                self.report.append(Move(copy.path or Path(copy.id), None, note, copy.id))

    def forget(self, snapshot: StoreSnapshot) -> None:
        registry = self._origin.opened().registry
        gone = (snapshot.items.spelt(str(p)) for p in self.moved if not os.path.lexists(p))
        identity.remove(snapshot, snapshot.items.get(sorted(n for n in gone if n is not None)))
        identity.relink(snapshot, registry, everywhere=True)
        calibration.renew(snapshot, registry)

    def _entries(self, paths: list[Path], kept: Member, snapshot: StoreSnapshot) -> list[Entry]:
        """The files keep their subfolders, and get names that are free and still alike."""
        places = {path: place for path in paths if (place := _place(path, snapshot))}
        for count in itertools.count(1):
            entries = [
                Entry(_numbered(file, count), str(path), None, self._store, key, relative)
                for path, (file, key, relative) in places.items()
            ]
            if all(map(self._is_free, entries)):
                break
        self._owners |= {folded(entry.file): entry.origin for entry in entries}
        return [replace(entries[0], kept=str(kept.path)), *entries[1:]]

    def _is_free(self, entry: Entry) -> bool:
        is_unclaimed = self._owners.get(folded(entry.file), entry.origin) == entry.origin
        return is_unclaimed and not os.path.lexists(self._folder / entry.file)

    def _moved(self, entries: list[Entry], copy: Copy, kept: Member) -> str | None:
        """Move all of a copy's files, or else none, and say why."""
        length = moves.append(self._list, entries)
        pairs = [(Path(entry.origin), self._folder / entry.file) for entry in entries]
        try:
            for _, target in pairs:
                target.parent.mkdir(parents=True, exist_ok=True)
            with transfer.together(pairs[::-1]):  # A kill then leaves no sidecar alone.
                # Another store of the same folders has another lock.
                os.stat(kept.path or "")
        except OSError as error:
            self.report.failed += 1
            targets = [target for _, target in pairs]
            if not any(map(os.path.lexists, targets)):
                os.truncate(self._list, length)
                transfer.remove_empty(self._folder, targets)
            return f"{error.strerror}: {error.filename or pairs[0][1]}"
        for source, target in pairs:
            note = f"a copy of {kept.item.id}" if source == copy.path else f"with {copy.id}"
            self.report.append(Move(source, target, note, copy.id))
            self.moved.add(source)
        return None


def _place(path: Path | None, snapshot: StoreSnapshot) -> tuple[Path, int, str] | None:
    """Its path among the moved files, and its indexed folder's key with its path in there."""
    around = [*snapshot.items.folders_around(str(path))] if path else []
    if not around:
        return None
    folder, relative = next((pair for pair in around[::-1] if pair[0].whole), around[0])
    top = os.path.basename(snapshot.items.roots[folder.key]) or "pictures"
    return Path(top, relative), folder.key, relative


def _numbered(file: Path, count: int) -> str:
    """`a.jpg` and `a.jpg.xmp`, then `a (2).jpg` and `a (2).jpg.xmp`, and so on."""
    start, dot, rest = file.name.partition(".")
    return (file if count == 1 else file.with_name(f"{start} ({count}){dot}{rest}")).as_posix()


def _change_in(member: Member, kept: Member) -> str | None:
    if problem := files.problem_of(member.path, member.item.digest):
        return problem
    if problem := files.problem_of(kept.path, kept.item.digest):
        return f"{kept.item.id} was to be kept, but {problem}"
    return None
