"""`--move`: carrying out the plan, one group at a time under the store's lock."""

import functools
import itertools
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from semblant import CollectionSnapshot, InputError, WriteSnapshot
from semblant.utils.names import folded, may_be_path, on_disk
from semblant.utils.reports import Progress
from semblant_duplicates import journal, transfer
from semblant_duplicates.files import problem_of
from semblant_duplicates.holdings import Holding
from semblant_duplicates.journal import MovedFile
from semblant_duplicates.planning import Groups, Plan
from semblant_duplicates.report import Copy, Move, Moves, Run
from semblant_duplicates.shots import Shots
from semblant_duplicates.surroundings import Surroundings, directory_entry

# Folders are listed again for each group, unless they hold more files, which would take O(n²).
_MOST_LISTED_AGAIN = 1000


def move(groups: Groups, run: Run, given: str | os.PathLike[str], progress: Progress) -> Moves:
    collection = run.opened()
    if run.edited:
        raise InputError(
            "edited versions are not safe to discard; leave out --edited to move copies"
        )
    if not run.is_indexed:
        raise InputError("--move works only on indexed files; index the folder of --against first")
    if not may_be_path(given) or os.path.isfile(given):
        raise InputError(f"{os.fspath(given)!r} is no folder to move copies to; name a folder")
    folder, groups = Path(os.path.abspath(on_disk(given))), [group for group in groups if group]
    with collection.snapshot() as snapshot:
        surroundings = Surroundings(snapshot)
        files = _lines([copy.path for group in groups for copy in group[1:] if copy.path], snapshot)
        for parent in {folder, *((folder / moved.file).parent for moved in files)}:
            surroundings.check_destination(parent)
    mover = _Mover(replace(run, pinned=surroundings.pinned), folder, {g[0].path for g in groups})
    try:
        for done, group in enumerate(groups, start=1):
            journal.under_lock(collection, functools.partial(mover.move_group, group))
            progress("Moving", done, len(groups))
    finally:
        if mover.moved:
            collection.write(mover.remove_items)
    return mover.report


class _Mover:
    def __init__(self, run: Run, folder: Path, keepers: set[Path | None]) -> None:
        self.report, self.moved = Moves([], folder), set[Path]()
        self._run, self._folder, self._keepers = run, folder, keepers
        self._journal, self._shots = folder / journal.NAME, Shots(run.reader)
        listed = journal.read(self._journal) if os.path.lexists(self._journal) else []
        self._origins = {folded(moved.file): moved.origin for moved in listed}
        self._store = journal.store_name(run.opened())

    def move_group(self, group: Sequence[Copy], snapshot: CollectionSnapshot) -> None:
        if self._shots.listed < _MOST_LISTED_AGAIN:
            self._shots = Shots(self._run.reader)
        plan = Plan([group], self._run, snapshot, self._shots, self._keepers)
        for copy, kept in itertools.islice(plan.steps(group), 1, None):
            if copy.path in self.moved:  # It went with its shot.
                continue
            if note := self._move(copy, kept, snapshot) if kept else copy.stays:
                plan.take_back(copy)
                self.report.append(Move(copy.path or Path(copy.id), None, note, copy.id))

    def remove_items(self, snapshot: WriteSnapshot) -> None:
        gone = (snapshot.items.spelt(str(p)) for p in self.moved if not os.path.lexists(p))
        snapshot.remove(snapshot.items.get(sorted(n for n in gone if n is not None)))

    def _move(self, copy: Copy, kept: Holding, snapshot: CollectionSnapshot) -> str | None:
        """Move all of a copy's files, or else none, and say why."""
        if problem := problem_of(copy.path, self._run.compared[copy.id].item.digest):
            return problem
        if problem := problem_of(kept.path, kept.item.digest):
            return f"{kept.item.id} was to be kept, but {problem}"
        paths = [Path(copy.path or ""), *filter(os.path.lexists, copy.along)]
        first, *along = self._with_free_names(_lines(paths, snapshot))
        pairs = [(Path(moved.origin), self._folder / moved.file) for moved in (first, *along)]
        targets, length = [target for _, target in pairs], None
        try:
            length = journal.append(self._journal, [replace(first, kept=str(kept.path)), *along])
            for target in targets:
                target.parent.mkdir(parents=True, exist_ok=True)
            with transfer.together(pairs[::-1]):  # A kill then leaves no sidecar alone.
                # Another store of the same folders has another lock, and may have moved it.
                os.stat(kept.path or "")
        except OSError as error:
            self.report.failed += 1
            if length and not any(map(os.path.lexists, targets)):
                os.truncate(self._journal, length)
                transfer.remove_empty(self._folder, targets)
            return transfer.explained(error, self._folder)
        for source, target in pairs:
            note = f"a copy of {kept.item.id}" if source == copy.path else f"with {copy.id}"
            self.report.append(Move(source, target, note, copy.id))
            self.moved.add(source)
        return None

    def _with_free_names(self, files: Sequence[MovedFile]) -> list[MovedFile]:
        for count in itertools.count(1):
            named = [
                replace(f, file=_numbered(f.file, count), store=self._store, mount=_mount(f.origin))
                for f in files
            ]
            if all(map(self._is_free, named)):
                break
        self._origins |= {folded(moved.file): moved.origin for moved in named}
        return named

    def _is_free(self, moved: MovedFile) -> bool:
        is_unclaimed = self._origins.get(folded(moved.file), moved.origin) == moved.origin
        return is_unclaimed and not os.path.lexists(self._folder / moved.file)


def _lines(paths: Sequence[Path], snapshot: CollectionSnapshot) -> list[MovedFile]:
    """Each file keeps its path below the outermost indexed folder, under that one's name."""
    found = []
    for path in map(str, paths):
        if around := [*snapshot.items.folders_around(path)]:
            folder, relative = next((pair for pair in around[::-1] if pair[0].whole), around[0])
            top = os.path.basename(snapshot.items.roots[folder.key]) or "pictures"
            found.append(MovedFile(f"{top}/{relative}", path, None, None, folder.key, relative))
    return found


def _numbered(file: str, count: int) -> str:
    """`a.jpg` and `a.jpg.xmp`, then `a (2).jpg` and `a (2).jpg.xmp`, and so on."""
    folder, _, name = file.rpartition("/")
    start, dot, rest = name.partition(".")
    return file if count == 1 else f"{folder}/{start} ({count}){dot}{rest}"


def _mount(path: str) -> str | None:
    return next(map(str, filter(os.path.ismount, Path(directory_entry(path)).parents)), None)
