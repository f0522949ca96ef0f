"""How a collection's files have changed, as a scan reports it, and the work that follows."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from semblant.indexing import identity
from semblant.indexing.report import IndexReport
from semblant.storage import twins
from semblant.storage.items import Item
from semblant.storage.retained import Retained
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.twins import Marks
from semblant.utils.digests import digest_of, digest_of_file
from semblant.utils.errors import SemblantError, StoreError


class FoundFile(NamedTuple):
    """A file that a scan has found. `path` is relative to the indexed folder with the key `folder`."""

    address: str
    folder: int
    path: str
    size: int = 0
    modified: int = 0
    ctime: int = 0
    inode: int = 0
    data: bytes | None = None
    """Its content, if the scan has that at hand."""

    def digest(self, snapshot: StoreSnapshot) -> bytes | None:
        """None if it cannot be read."""
        with contextlib.suppress(OSError, SemblantError):
            file = snapshot.items.readable(self.folder, self.path)
            return digest_of_file(file) if isinstance(file, str) else digest_of(file.read())
        return None


@dataclass
class FileChanges:
    """What the hook `scan_files` gives."""

    report: IndexReport = field(default_factory=IndexReport)
    """With what the scan skipped, missed or could not read. The run fills in the rest."""
    new: list[FoundFile] = field(default_factory=list)
    """The files whose content is new or edited."""
    later: Iterable[FoundFile] = ()
    """More that are new, and are found only as they are indexed. It may write to the store."""
    unchanged: dict[int, str] = field(default_factory=dict)
    """By number, the address of each item whose content is as it was, even if it has moved."""
    touched: list[tuple[Item, FoundFile]] = field(default_factory=list)
    moved: list[tuple[Item, FoundFile]] = field(default_factory=list)
    removed: list[Item] = field(default_factory=list)
    mounts: list[tuple[int, str]] = field(default_factory=list)
    """The subfolders newly seen on another drive, each after its indexed folder's key."""
    companions: dict[str, tuple[int, list[str]]] = field(default_factory=dict)
    """By a picture's address: a number that changes with its companions, and their file names."""

    def found_later(self) -> Iterator[FoundFile]:
        for file in self.later:
            self.new.append(file._replace(data=None))
            yield file

    def match(
        self,
        snapshot: StoreSnapshot,
        files: Mapping[str, FoundFile],
        edited: Mapping[str, Item],
        gone: Collection[Item],
    ) -> None:
        """Sort `files` into touched, moved and new, by their content. All keys are addresses.

        `edited` has the items at those addresses, and `gone` those that have left their own.
        """
        departed = [*gone, *edited.values()]
        marks, sizes = snapshot.items.marks(departed), {item.size for item in departed}
        old: defaultdict[bytes | None, dict[Item | int, Marks]] = defaultdict(dict)
        new: defaultdict[bytes | None, dict[str, Marks]] = defaultdict(dict)
        for item in departed:
            old[item.digest][item] = marks[item.number]
        for address, file in files.items():
            if file.size in sizes:
                new[file.digest(snapshot)][address] = Marks(address, file.modified, file.inode)
        # An identical file that returns must not be taken for one that has just left.
        for history in Retained(snapshot).absent() if new else ():
            old[history.digests[-1]][history.number] = history.marks(is_strict=True)
        taken, unmatched = set(), dict(files)
        for digest, copies in new.items():
            for known, address in twins.paired(old[digest], copies).items():
                taken.add(address)
                if isinstance(known, Item):
                    kind = self.touched if edited.get(address) is known else self.moved
                    kind.append((known, unmatched.pop(address)))
                    self.unchanged[known.number] = address
        self.new += unmatched.values()
        left = {a: item for a, item in edited.items() if item.number not in self.unchanged}
        taken |= _overwritten(snapshot, files, left)
        self.removed += [item for address, item in left.items() if address in taken]

    def apply(self, snapshot: StoreSnapshot) -> None:
        """Store the changes that need no decoding."""
        items = snapshot.items
        # Another writer may have changed an item since the scan.
        planned = [*self.removed, *(item for item, _ in (*self.touched, *self.moved))]
        current = set(items.get([item.number for item in planned]))
        identity.remove(snapshot, [item for item in self.removed if item in current])
        touched = [(item, file) for item, file in self.touched if item in current]
        changed = [now for item, file in touched if (now := located(item, file)) != item]
        moves = [(item, file) for item, file in self.moved if item in current]
        for item, _ in moves:
            items.withdraw(item)
        for item, file in moves:
            if (other := number_at(snapshot, file)) is not None:
                identity.remove(snapshot, items.get([other]))
            changed.append(located(replace(item, id=items.free_id(file.folder, file.path)), file))
            items.enter(changed[-1])
        items.put(changed)
        put_marks(snapshot, {item.number: file for item, file in (*touched, *moves)})
        for folder in snapshot.manifest.folders:
            found = (path for key, path in self.mounts if key == folder.key)
            folder.mounts = sorted({*folder.mounts, *found})


def located(item: Item, file: FoundFile) -> Item:
    return replace(item, folder=file.folder, path=file.path, size=file.size, modified=file.modified)


def number_at(snapshot: StoreSnapshot, file: FoundFile) -> int | None:
    if file.folder not in snapshot.items.roots:
        raise StoreError("another run has removed a folder that this one reads; run it again")
    return snapshot.items.in_folder(file.folder, file.path)


def put_marks(snapshot: StoreSnapshot, files: Mapping[int, FoundFile]) -> None:
    snapshot.items.put_ctimes({number: file.ctime for number, file in files.items()})
    snapshot.items.put_inodes({number: file.inode for number, file in files.items()})


def _overwritten(
    snapshot: StoreSnapshot, files: Mapping[str, FoundFile], edited: Mapping[str, Item]
) -> set[str]:
    """The addresses that now hold another known picture, which must not count as an edit."""
    if not (edited and identity.has_user_data(snapshot)):
        return set()
    digests = {a: digest for a in edited if (digest := files[a].digest(snapshot))}
    owners = identity.owners(snapshot, {*digests.values(), *(i.digest for i in edited.values())})
    # A picture may go back to what it was, or be edited as its identical copy was.
    return {
        address
        for address, digest in digests.items()
        if digest in owners and owners[digest].isdisjoint(owners.get(edited[address].digest, ()))
    }
