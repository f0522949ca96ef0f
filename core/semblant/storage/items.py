"""The items of a collection, and how to find one by number, id or path."""

import contextlib
import dataclasses
import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from semblant.components.store import Snapshot, Transaction
from semblant.images.previews import Preview
from semblant.storage import folders
from semblant.storage.folders import Folder
from semblant.storage.manifest import Manifest
from semblant.storage.sources import Member
from semblant.storage.table import BlockTable
from semblant.storage.twins import Marks
from semblant.utils import parts, paths
from semblant.utils.arrays import Array, Arrays
from semblant.utils.digests import DIGEST_SIZE, digest_of, digest_of_file
from semblant.utils.errors import InputError, SemblantError, some
from semblant.utils.names import Names, may_be_path, unicode_forms

if TYPE_CHECKING:
    from semblant.storage.workspace import Workspace

NO_FOLDER = -1
PREVIEWS = "preview/"
FINGERPRINTS = "fingerprint/"


@dataclass(frozen=True, slots=True)
class Item:
    """One picture. Its number never changes and is never given to another."""

    number: int
    id: str
    digest: bytes
    folder: int = NO_FOLDER
    path: str = ""
    size: int = 0
    modified: int = 0
    """The file's modification time, in nanoseconds."""
    width: int = 0
    height: int = 0

    @property
    def place(self) -> tuple[str, int, str]:
        return self.id, self.folder, self.path


_COLUMN_TYPES: dict[str, Any] = {
    "id": object,
    "digest": f"V{DIGEST_SIZE}",
    "folder": np.int32,
    "path": object,
    "size": np.int64,
    "modified": np.int64,
    "width": np.int32,
    "height": np.int32,
}


class ItemTable:
    def __init__(self, kv: Snapshot, manifest: Manifest, workspace: "Workspace") -> None:
        self.sources = workspace.sources
        self.table = BlockTable(kv, "items", manifest.span)
        self.ctimes = BlockTable(kv, "ctimes", manifest.span)
        """Each file's `st_ctime_ns`, or its source's tag: it tells two of one size and date apart."""
        self.inodes = BlockTable(kv, "inodes", manifest.span)
        """They tell identical files apart after a move."""
        self.before: dict[int, Item | None] = {}
        """The items that this transaction has written, as they were. None is for a new one."""
        self._kv = kv
        self._manifest = manifest
        self._store, self._registry = workspace.path, workspace.registry

    @cached_property
    def roots(self) -> dict[int, str]:
        """Where each indexed folder is now, by its key."""
        return {folder.key: folder.locate(self._store) for folder in self._manifest.folders}

    @cached_property
    def _folders(self) -> dict[int, Folder]:
        return {folder.key: folder for folder in self._manifest.folders}

    @cached_property
    def _folders_at(self) -> defaultdict[str, list[Folder]]:
        found = defaultdict(list)
        for key, folder in self._folders.items():
            found[self.roots[key]].append(folder)
        return found

    def add_folder(self, root: str, source: str | None) -> Folder:
        """The indexed folder at `root`, which is made if there is none."""
        if not (known := [f for f in self._folders_at[root] if f.source == source]):
            known = [folder := Folder(self._manifest.new_key(), root, whole=False, source=source)]
            folder.settle(root, self._store)
            self._manifest.folders.append(folder)
            self.roots[folder.key], self._folders[folder.key] = root, folder
            self._folders_at[root].append(folder)
        return known[0]

    def folders_around(self, path: str) -> Iterator[tuple[Folder, str]]:
        """The indexed folders that hold an absolute path, innermost first, and its path in each."""
        source = None
        for root in paths.with_parents(path):
            for folder in self._folders_at.get(root, ()):
                # An archive is a file of the folder around it, but its members are not.
                if source in (None, folder.source) and not (folder.source and root == path):
                    source = folder.source
                    yield folder, paths.below(path, root) or ""

    def __iter__(self) -> Iterator[Item]:
        for block in self.table.blocks():
            yield from _items(*block.read())

    def get(self, numbers: Sequence[int] | Array) -> list[Item]:
        """The items that `numbers` still have, in that order."""
        return _items(*self.table.get(np.asarray(numbers)))

    def named(self, name: str | os.PathLike[str]) -> Item:
        """The item with this id or path."""
        name = os.fspath(name)
        found = {self.with_id(name), self.at_path(name) if may_be_path(name) else None}
        numbers = [number for number in found if number is not None]
        if len(numbers) > 1:
            raise InputError(f"{name} is one item's id and another's path; give a full path")
        if not numbers:
            raise InputError(f"{name} is no item of the collection; give an id or an indexed file")
        return self.get(numbers)[0]

    def file(self, item: Item) -> Path | None:
        """The item's absolute path, if it is an ordinary file."""
        is_file = item.folder != NO_FOLDER and not self.is_member(item)
        return Path(self.roots[item.folder], item.path) if is_file else None

    def address(self, item: Item) -> str | None:
        """Its path, which may go on inside an archive, or its URL."""
        return None if item.folder == NO_FOLDER else paths.join(self.roots[item.folder], item.path)

    def is_member(self, item: Item) -> bool:
        """Whether only a source can read it."""
        is_part = bool(parts.split(item.path)[1])
        return item.folder != NO_FOLDER and (is_part or self.source_name(item.folder) is not None)

    def source_name(self, folder: int) -> str | None:
        return self._folders[folder].source

    def readable(self, folder: int, path: str, digest: bytes | None = None) -> str | Member:
        """The way to a file's bytes. It raises an error if its source cannot be used."""
        root, name = self.roots[folder], self.source_name(folder)
        if name is None:
            file, fragment = parts.split(address := paths.join(root, path))
            return (self.sources.part(file, fragment) if fragment else None) or address
        return Member(self.sources.of(name, root), root, path, digest)

    def original(self, item: Item) -> Path | Member | None:
        """The item's own bytes, as far as is known without asking its source."""
        if not self.is_member(item):
            return self.unchanged_file(item)
        with contextlib.suppress(OSError, SemblantError):
            if isinstance(member := self.readable(item.folder, item.path, item.digest), Member):
                status = None if paths.is_url(member.root) else os.stat(member.root)
                # A decoder need not give the same bytes twice, so a part goes by its file's status.
                if status is None or member.digest:
                    return member
                if (status.st_size, status.st_mtime_ns) == (item.size, item.modified):
                    return member
        return None

    def preview(self, item: Item) -> Preview | None:
        data = self._kv.get(_preview_key(item.number))
        return None if data is None else Preview.of(data, (item.width, item.height))

    def has_preview(self, number: int) -> bool:
        return self._kv.get(_preview_key(number)) is not None

    def thumbnail(self, item: Item) -> Preview | Path | Member | None:
        """The quickest way to a small picture of it."""
        return self.preview(item) or self.original(item)

    def put_preview(self, number: int, data: bytes | None) -> None:
        """Where previews are not kept, its fingerprint is."""
        transaction, key = cast(Transaction, self._kv), _preview_key(number)
        transaction.delete(key)
        transaction.delete(f"{FINGERPRINTS}{number}")
        if data and self._manifest.previews:
            transaction.put(key, data)
        elif data:
            fingerprint = self._registry.provider("fingerprint_preview", "previews")
            transaction.put(f"{FINGERPRINTS}{number}", fingerprint(preview=data))

    def drop_previews(self) -> None:
        for key in list(self._kv.keys(PREVIEWS)):
            self.put_preview(int(key.removeprefix(PREVIEWS)), bytes(self._kv.get(key) or b""))

    def is_edit(self, item: Item, preview: bytes) -> bool | None:
        """Whether a preview shows the item's picture, however changed. None if that cannot be told."""
        known = self._kv.get(f"{FINGERPRINTS}{item.number}")
        is_edit: Callable[..., bool | None] = self._registry.provider("is_edit", "previews")
        hashed = None if known is None else bytes(known)
        return is_edit(preview=preview, old_preview=self.preview(item), old_fingerprint=hashed)

    def marks(self, items: Sequence[Item]) -> dict[int, Marks]:
        numbers, columns = self.inodes.get(np.array([item.number for item in items]))
        inodes = dict(
            zip(numbers.tolist(), np.asarray(columns.get("inode", ())).tolist(), strict=True)
        )
        return {
            i.number: Marks(self.address(i) or i.id, i.modified, inodes.get(i.number, 0))
            for i in items
        }

    def names(self) -> Names[int]:
        """To find items as people and tables name them."""
        return Names((item.number, item.id, self.address(item)) for item in self)

    def unchanged_file(self, item: Item) -> Path | None:
        """The item's file, if it is there and still has the content that was indexed."""
        if (file := self.file(item)) is None:
            return None
        try:
            status = file.stat()
            if status.st_size != item.size:
                return None
            # A copy or a restore gives a file new times, and leaves its content.
            ctime = self.get_ctimes(np.array([item.number]))[0]
            is_untouched = status.st_mtime_ns == item.modified and ctime in (0, status.st_ctime_ns)
            return file if is_untouched or digest_of_file(file) == item.digest else None
        except OSError:
            return None

    def with_id(self, item_id: str, *, exact: bool = False) -> int | None:
        """The item with this id or else, unless `exact`, with it in another Unicode form."""
        forms = [item_id] if exact else unicode_forms(item_id)
        return _first(self._look_up(_id_key(form)) for form in forms)

    def with_callers_id(self, item_id: str) -> int | None:
        """The item that new data for `item_id` goes to. Only a file's name may differ in form."""
        number = self.with_id(item_id, exact=True)
        if number is None and (other := self.with_id(item_id)) is not None:
            return next((i.number for i in self.get([other]) if i.folder != NO_FOLDER), None)
        return number

    def require_ids(self, ids: Sequence[Any]) -> dict[str, int]:
        """The number of each id that a caller gave."""
        found = {i: self.with_callers_id(i) if isinstance(i, str) else None for i in ids}
        if unknown := [item_id for item_id, number in found.items() if number is None]:
            raise InputError(f"no item has the id {some(unknown)}; add it first, or check it")
        return cast(dict[str, int], found)

    def with_digests(self, digests: Collection[bytes], first: int = 0) -> dict[bytes, list[Item]]:
        """The items with each content, among those from the number `first` on."""
        if not digests:
            return {}
        # Half of a digest is a number, which NumPy compares quickly.
        halves = np.frombuffer(b"".join(digests), np.uint64)[::2]
        found: dict[bytes, list[Item]] = {}
        for block in self.table.blocks():
            if block.index >= first // self.table.span:
                numbers, columns = block.read(["digest"])
                alike = np.isin(columns["digest"].view(np.uint64)[::2], halves)
                for item in self.get(numbers[alike & (numbers >= first)]):
                    found.setdefault(item.digest, []).append(item)
        return {digest: items for digest, items in found.items() if digest in digests}

    def in_folder(self, folder: int, path: str) -> int | None:
        return self._look_up(_path_key(folder, path))

    def at_path(self, path: str | os.PathLike[str]) -> int | None:
        spellings = paths.spellings(path)
        if not os.path.lexists(spellings[0]):
            spellings = [form for known in spellings for form in unicode_forms(known)]
        elif not spellings[0].isascii():
            # Where each form is a file of its own, another form is another file.
            forms = (form for known in spellings for form in unicode_forms(known))
            spellings += [f for f in forms if os.path.exists(f) and _is_same(f, spellings[0])]
        return _first(map(self.spelt, spellings))

    def spelt(self, path: str) -> int | None:
        """The item with just this absolute path, whichever indexed folder brought it in."""
        return _first(self.in_folder(f.key, relative) for f, relative in self.folders_around(path))

    def free_id(self, folder: int, path: str) -> str:
        """An id for a file: its relative path, with its folder's name in front if that is taken."""
        longer = f"{os.path.basename(self.roots[folder])}/{path}"
        ids = itertools.chain([path, longer], (f"{longer}#{count}" for count in itertools.count(2)))
        return next(item_id for item_id in ids if self.with_id(item_id, exact=True) is None)

    def new_number(self) -> int:
        self._manifest.next_number += 1
        return self._manifest.next_number - 1

    def enter(self, item: Item) -> None:
        """Make `item` findable by its id and path. `put` must follow in the same transaction."""
        for key in lookup_keys(item):
            cast(Transaction, self._kv).put(key, item.number.to_bytes(8, "little"))

    def withdraw(self, item: Item) -> None:
        for key in lookup_keys(item):
            cast(Transaction, self._kv).delete(key)
        if (folder := self._folders.get(item.folder)) and item.path in folder.sentinels:
            folder.sentinels.remove(item.path)

    def put(self, items: Iterable[Item]) -> None:
        """Write the rows of items that have been entered."""
        latest = {item.number: item for item in items}
        old = {item.number: item for item in self.get([*latest])}
        self.before = dict.fromkeys(latest) | old | self.before
        self._manifest.has_new_names |= any(old[n].place != latest[n].place for n in old)
        columns = {
            name: np.array([getattr(item, name) for item in latest.values()], dtype=kind)
            for name, kind in _COLUMN_TYPES.items()
        }
        self._manifest.count += self.table.put(np.array([*latest]), columns)
        self._offer_sentinels(columns, self._folders)

    def put_ctimes(self, ctimes: dict[int, int]) -> None:
        self.ctimes.put(np.array([*ctimes]), {"ctime": np.array([*ctimes.values()], np.int64)})

    def put_inodes(self, inodes: dict[int, int]) -> None:
        known = {number: inode for number, inode in inodes.items() if inode}
        self.inodes.put(np.array([*known]), {"inode": np.array([*known.values()], np.uint64)})

    def get_ctimes(self, numbers: Sequence[int] | Array) -> Array:
        """0 where none is known."""
        held, columns = self.ctimes.get(np.asarray(numbers))
        ctimes = np.zeros(len(numbers), np.int64)
        ctimes[np.isin(numbers, held)] = columns.get("ctime", 0)
        return ctimes

    def delete(self, items: Sequence[Item]) -> None:
        for item in items:
            self.before.setdefault(item.number, item)
            self.withdraw(item)
            self.put_preview(item.number, None)
        numbers = np.array([item.number for item in items])
        self._manifest.count -= self.table.delete(numbers)
        self.ctimes.delete(numbers)
        self.inodes.delete(numbers)
        touched = {item.folder for item in items} & self._folders.keys()
        short = {k for k in touched if len(self._folders[k].sentinels) < folders.SENTINELS // 2}
        for block in self.table.blocks() if short else ():
            self._offer_sentinels(block.read(("folder", "path"))[1], short)

    def _offer_sentinels(self, columns: Arrays, keys: Collection[int]) -> None:
        for key in np.unique(columns["folder"]).tolist():
            if key in keys:
                self._folders[key].consider(columns["path"][columns["folder"] == key])

    def _look_up(self, key: str) -> int | None:
        value = self._kv.get(key)
        return None if value is None else int.from_bytes(value, "little")


def _first(numbers: Iterable[int | None]) -> int | None:
    return next((number for number in numbers if number is not None), None)


def _is_same(path: str, other: str) -> bool:
    return os.path.exists(other) and os.path.samefile(path, other)


def lookup_keys(item: Item) -> list[str]:
    by_path = [] if item.folder == NO_FOLDER else [_path_key(item.folder, item.path)]
    return [_id_key(item.id), *by_path]


# Ids and paths can be longer than any key, so they are looked up by their digests.
def _id_key(item_id: str) -> str:
    return f"id/{digest_of(item_id).hex()}"


def _path_key(folder: int, path: str) -> str:
    return f"path/{digest_of(f'{folder}/{path}').hex()}"


def _preview_key(number: int) -> str:
    return f"{PREVIEWS}{number:010}"


def _items(numbers: Array, columns: Arrays) -> list[Item]:
    if not len(numbers):
        return []
    rest = [columns[field.name].tolist() for field in dataclasses.fields(Item)[1:]]
    return list(itertools.starmap(Item, zip(numbers.tolist(), *rest, strict=True)))
