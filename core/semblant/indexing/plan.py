"""Comparing the folders with the items: what is new, edited, moved, gone or unchanged."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from semblant.indexing import identity, listing, roots
from semblant.indexing.roots import Place
from semblant.sources.excludes import Excludes
from semblant.sources.scan import Failure, File, Scan, is_absent, is_offloaded
from semblant.storage import folders, twins
from semblant.storage.items import NO_FOLDER, Item
from semblant.storage.retained import Retained
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.twins import Marks
from semblant.utils.digests import digest_of, digest_of_file
from semblant.utils.errors import SemblantError


@dataclass(frozen=True)
class Arrival:
    """A file to be decoded."""

    path: str
    place: Place
    file: File
    stamp: int = 0
    """Of its companions, as `Companions.stamp` gives it."""
    inode: int = 0

    @classmethod
    def of(cls, path: str, place: Place, file: File) -> "Arrival":
        return cls(path, place, file, inode=(_identity(path) or (0, 0))[1] % 2**64)


@dataclass
class Plan:
    arrivals: list[Arrival] = field(default_factory=list)
    unchanged: dict[int, str] = field(default_factory=dict)
    """The path of each item, by its number, whose content is as it was; moved ones too."""
    touched: list[tuple[Item, Arrival]] = field(default_factory=list)
    """Items whose file has new times and the same content."""
    moved: list[tuple[Item, Arrival]] = field(default_factory=list)
    removed: list[Item] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    offloaded: list[str] = field(default_factory=list)
    mounts: list[Place] = field(default_factory=list)
    failed: list[Failure] = field(default_factory=list)


class Planner:
    def __init__(
        self,
        snapshot: StoreSnapshot,
        places: Sequence[Place],
        suffixes: frozenset[str],
        *,
        rehash: bool,
    ) -> None:
        """With `rehash`, no file is taken for unchanged by its size and times."""
        self._rehash = rehash
        self._snapshot = snapshot
        self._store = str(snapshot.store) if snapshot.store else None
        self._excludes = Excludes.of(snapshot.manifest)
        self._places = {place.absolute(snapshot.items): place for place in places}
        self._offline = roots.offline(snapshot, suffixes)
        self.scan = Scan(suffixes, self._excludes, self._store)
        self._plan = Plan()

    def plan(self) -> Plan:
        self._offline |= listing.fill(self.scan, self._snapshot.items, self._places, self._offline)
        self._plan.failed += self.scan.unreadable
        self._plan.mounts = [self._place(path) for path in self.scan.mounts]
        found = dict(self.scan.files)
        edited, unseen = self._compare(found)
        new = {path: File(*file) for path, file in found.items()}
        self._strike_second_paths(new, unseen)
        self._sort_out(new, edited, unseen)
        return self._plan

    def _compare(
        self, new: dict[str, tuple[int, int, int]]
    ) -> tuple[dict[str, Item], dict[str, Item]]:
        """Remove known files from `new`. Give the items whose file differs, and those not found."""
        prefixes = {key: folders.join(root, "") for key, root in self._snapshot.items.roots.items()}
        separators = {key: prefix[-1] for key, prefix in prefixes.items()}
        unchanged, differing, unseen, excluded = self._plan.unchanged, {}, {}, []
        for block in self._snapshot.items.table.blocks():
            numbers, columns = block.read(("folder", "path", "size", "modified"))
            values = (columns[name].tolist() for name in ("folder", "path", "size", "modified"))
            is_excluding = bool(self._excludes)
            ctimes = self._snapshot.items.get_ctimes(numbers).tolist()
            for number, folder, relative, size, modified, ctime in zip(
                numbers.tolist(), *values, ctimes, strict=True
            ):
                if folder == NO_FOLDER:
                    continue
                path = prefixes[folder] + relative.replace("/", separators[folder])
                if is_excluding and self._excludes.match(relative):
                    excluded.append(number)
                    continue
                found_as = self.scan.aliases.get(path, path)
                new.pop(found_as, None)
                if (file := self.scan.files.get(found_as)) is None:
                    unseen[number] = path
                elif file == (size, modified, ctime) and not self._rehash:
                    unchanged[number] = path
                else:
                    differing[number] = path
        get = self._snapshot.items.get
        self._plan.removed += get(excluded)
        return (
            {differing[item.number]: item for item in get(list(differing))},
            {unseen[item.number]: item for item in get(list(unseen))},
        )

    def _strike_second_paths(self, new: dict[str, File], unseen: dict[str, Item]) -> None:
        """A new path may lead to the file of an item that this run did not come across."""
        if not (new and unseen):
            return
        alike = {(file.size, file.modified) for file in new.values()}
        known = {_identity(p) for p, i in unseen.items() if (i.size, i.modified) in alike} - {None}
        for path in list(new):
            if (known and _identity(path) in known) or os.path.realpath(path) in unseen:
                del new[path]

    def _sort_out(
        self, new: dict[str, File], edited: dict[str, Item], unseen: dict[str, Item]
    ) -> None:
        arrivals = {path: Arrival.of(path, self._place(path), file) for path, file in new.items()}
        for path, item in edited.items():
            file = File(*self.scan.files[self.scan.aliases.get(path, path)])
            arrivals[path] = Arrival.of(path, Place(item.folder, item.path), file)
        self._plan.offloaded = [
            p for p, i in unseen.items() if self._is_sought(p, i) and is_offloaded(p)
        ]
        for path in self._plan.offloaded:
            del unseen[path]
        taken = self._follow_moves(arrivals, edited, unseen)
        left = {p: i for p, i in (edited | unseen).items() if i.number not in self._plan.unchanged}
        taken |= self._replaced({path: item for path, item in left.items() if path in edited})
        self._plan.removed += [item for path, item in left.items() if path in taken]
        self._settle_unseen({path: item for path, item in left.items() if path in unseen})

    def _follow_moves(
        self, arrivals: dict[str, Arrival], edited: dict[str, Item], unseen: dict[str, Item]
    ) -> set[str]:
        """Look for content that may have left its path among the arrivals of the same size.

        Give the paths that a known file has taken.
        """
        sizes = {arrival.file.size for arrival in arrivals.values()}
        gone = {p: i for p, i in unseen.items() if i.size in sizes and self._has_left(p, i)}
        departed = [*gone.values(), *edited.values()]
        marks, sizes = self._snapshot.items.marks(departed), {item.size for item in departed}
        old: defaultdict[bytes | None, dict[Item | int, Marks]] = defaultdict(dict)
        new: defaultdict[bytes | None, dict[str, Marks]] = defaultdict(dict)
        for item in departed:
            old[item.digest][item] = marks[item.number]
        for path, at in arrivals.items():
            if at.file.size in sizes:
                new[self._digest(at.place)][path] = Marks(path, at.file.modified, at.inode)
        # A twin that returns must not be taken for one that has just left.
        for history in Retained(self._snapshot).absent() if new else ():
            old[history.digests[-1]][history.number] = history.marks(is_strict=True)
        taken = set()
        for digest, copies in new.items():
            for known, path in twins.paired(old[digest], copies).items():
                taken.add(path)
                if isinstance(known, Item):
                    kind = self._plan.touched if edited.get(path) is known else self._plan.moved
                    kind.append((known, arrivals.pop(path)))
                    self._plan.unchanged[known.number] = path
        self._plan.arrivals += arrivals.values()
        return taken

    def _replaced(self, edited: dict[str, Item]) -> set[str]:
        """The paths overwritten with another known picture, which must not count as edits."""
        if not (edited and identity.has_user_data(self._snapshot)):
            return set()
        digests = {p: d for p, i in edited.items() if (d := self._digest(Place(i.folder, i.path)))}
        owners = identity.owners(
            self._snapshot, {*digests.values(), *(i.digest for i in edited.values())}
        )
        # A picture may go back to what it was, or be edited as its twin was.
        return {
            p
            for p, d in digests.items()
            if d in owners and owners[d].isdisjoint(owners[edited[p].digest])
        }

    def _has_left(self, path: str, item: Item) -> bool:
        """Whether an item that was not found may have moved. Only a source's whole list shows that."""
        if self._snapshot.items.source_name(item.folder) is None:
            return _is_gone(path)
        above = set(folders.with_parents(path))
        is_listed = self._is_sought(path, item) and above.isdisjoint(
            f.path for f in self.scan.unreadable
        )
        return is_listed or not above.isdisjoint(self._offline)

    def _digest(self, place: Place) -> bytes | None:
        """None if it cannot be read. It then goes on to be decoded, which reports the cause."""
        with contextlib.suppress(OSError, SemblantError):
            file = self._snapshot.items.readable(place.folder, place.path)
            return digest_of_file(file) if isinstance(file, str) else digest_of(file.read())
        return None

    def _is_sought(self, path: str, item: Item) -> bool:
        """A scan of a folder does not look into the archives in it."""
        source = self._snapshot.items.source_name
        places = filter(None, map(self._places.get, folders.with_parents(path)))
        return any(source(place.folder) == source(item.folder) for place in places)

    def _settle_unseen(self, unseen: dict[str, Item]) -> None:
        """Remove the items whose file is surely gone. An unreadable place proves nothing."""
        unreadable = {failure.path for failure in self.scan.unreadable}
        missing, members = set(), defaultdict(list)
        for path, item in unseen.items():
            if not self._is_sought(path, item):
                continue
            above = set(folders.with_parents(path))
            if offline := above & self._offline:
                missing.add(min(offline, key=len))
            elif not above.isdisjoint(unreadable):
                continue
            elif self._snapshot.items.is_member(item):
                members[item.folder].append(item)
            elif _is_gone(path):
                self._plan.removed.append(item)
        for folder, items in members.items():
            self._plan.removed += items if self._is_whole(folder) else []
        self._plan.missing = sorted(missing)

    def _is_whole(self, folder: int) -> bool:
        """An archive's list is believed only if all of it can be read, as a name may be damaged too."""
        root = self._snapshot.items.roots[folder]
        for path in () if folders.is_url(root) else self.scan.files:
            if (inner := folders.below(path, root)) and self._digest(Place(folder, inner)) is None:
                reason = f"{inner} in it cannot be read, so no item is dropped; copy it again"
                self._plan.failed.append(Failure(root, reason))
                return False
        return True

    def _place(self, path: str) -> Place:
        return roots.place_of(path, self._snapshot) or self._places[path]


def _is_gone(path: str) -> bool:
    return os.path.isdir(path) or is_absent(path)


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else None
