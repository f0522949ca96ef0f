"""Comparing the files that sources list with the items: which are new, changed or gone."""

import io
import logging
import os
from collections import defaultdict
from collections.abc import Sequence

from semblant import CollectionSnapshot, FileChanges, FoundFile, Item, SemblantError, shown
from semblant.utils import parts, paths
from semblant_folders import roots
from semblant_folders.companions import companions_of
from semblant_folders.containers import containers, indexed_suffixes
from semblant_folders.excludes import Excludes
from semblant_folders.scan import Scan, SourceListing, is_absent, is_offloaded
from semblant_folders.splitting import Splitting

log = logging.getLogger("semblant.folders")
_SHARED_SUFFIXES = {
    ".raw",
    ".bay",
    ".cap",
    ".dcs",
    ".dsc",
    ".ia",
    ".mdc",
    ".ori",
    ".ptx",
    ".rdc",
    ".sti",
}


class Comparison:
    def __init__(self, snapshot: CollectionSnapshot, places: Sequence[tuple[int, str]]) -> None:
        self._snapshot, self._items = snapshot, snapshot.items
        self._suffixes = indexed_suffixes(snapshot)
        self._store = str(snapshot.store) if snapshot.store else None
        self._excludes = Excludes.of(snapshot)
        known = snapshot.items.roots
        self._places = {paths.join(known[k], p) if p else known[k]: (k, p) for k, p in places}
        self._offline = roots.offline_roots(snapshot, self._suffixes)
        self._scan = Scan(self._suffixes, self._excludes, self._store)
        self._changes = FileChanges()

    def changes(self, *, rehash: bool) -> FileChanges:
        """With `rehash`, no file is taken for unchanged by its size and times."""
        snapshot, scan, changes = self._snapshot, self._scan, self._changes
        report, splitting = changes.report, Splitting(snapshot, changes, retry=rehash)
        self._list_places()
        new, edited, unseen = self._compare(splitting, rehash)
        new = [path for path in new if not self._skip_if_foreign(path)]
        files = {
            path: self._found(path, *self._place(path)) for path in self._distinct(new, unseen)
        }
        files |= {path: self._found(path, item.folder, item.path) for path, item in edited.items()}
        report.offloaded = [
            p for p, i in unseen.items() if self._was_sought(p, i) and is_offloaded(p)
        ]
        for path in report.offloaded:
            del unseen[path]
        sizes = {file.size for file in files.values()}
        gone = [i for p, i in unseen.items() if i.size in sizes and self._may_have_moved(p, i)]
        changes.match(snapshot, files, edited, gone)
        lost = {p: i for p, i in unseen.items() if i.number not in changes.unchanged}
        self._remove_deleted(lost, splitting)

        known = {(f.key, mount) for f in snapshot.manifest.folders for mount in f.mounts}
        changes.mounts = [place for place in map(self._place, scan.mounts) if place not in known]
        changes.companions = companions_of(scan, snapshot.reader.decoders)
        report.skipped, report.extras = scan.skipped, snapshot.reader.extras_for(scan.skipped)
        splitting.split(edited, scan.skipped)
        return changes

    def _list_places(self) -> None:
        """Ask each place's source what is there."""
        scan, emptied = self._scan, set()
        for address, (folder, start) in self._places.items():
            root, name = self._items.roots[folder], self._items.source_name(folder)
            if root in self._offline and not os.path.isfile(address):
                if not is_absent(address):  # It may only seem empty because it cannot be read.
                    trial = Scan(self._suffixes, self._excludes, self._store)
                    trial.add(address, start)
                    scan.unreadable |= trial.unreadable
                    for suffix in trial.skipped.keys() & containers(self._snapshot).keys():
                        scan.skipped[suffix] += trial.skipped[suffix]  # It may hold only videos.
                continue
            try:
                self._items.sources.list(
                    name, root, start, listing := SourceListing(scan, root, start)
                )
            except SemblantError as error:
                scan.unreadable[address] = str(error)
            else:
                if name and not (start or listing.has_picture):
                    emptied.add(root)
        scan.follow_links()
        self._offline |= emptied
        for address, reason in scan.unreadable.items():
            self._changes.report.fail(address, reason)

    def _compare(
        self, splitting: Splitting, rehash: bool
    ) -> tuple[list[str], dict[str, Item], dict[str, Item]]:
        """The files that are no item's, the items whose file differs, and those not found."""
        prefixes = {key: paths.join(root, "") for key, root in self._items.roots.items()}
        new, differing, unseen, excluded = dict(self._scan.files), {}, {}, []
        unchanged, is_excluding = self._changes.unchanged, bool(self._excludes)
        for block in self._items.table.blocks():
            numbers, columns = block.read(names := ("folder", "path", "size", "modified"))
            values = (columns[name].tolist() for name in names)
            ctimes = self._items.get_ctimes(numbers).tolist()
            for number, folder, relative, size, modified, ctime in zip(
                numbers.tolist(), *values, ctimes, strict=True
            ):
                if (prefix := prefixes.get(folder)) is None:  # The item has no file.
                    continue
                if "#" in relative and (file := parts.split(relative)[0]) != relative:
                    if (last := splitting.note(number, folder, file)) is None:
                        continue
                    relative, (size, modified, ctime) = file, last
                    if splitting.is_turned_off(file):
                        excluded.append(number)
                        continue
                if is_excluding and self._excludes.match(relative):
                    excluded.append(number)
                    continue
                path = prefix + relative.replace("/", prefix[-1])
                new.pop(found_as := self._scan.aliases.get(path, path), None)
                if (status := self._scan.files.get(found_as)) is None:
                    unseen[number] = path
                elif status == (size, modified, ctime) and not rehash:
                    unchanged[number] = path
                else:
                    differing[number] = path
        self._changes.removed += map(splitting.whole, self._items.get(excluded))
        return (
            [*new],
            {differing[i.number]: splitting.whole(i) for i in self._items.get([*differing])},
            {unseen[i.number]: splitting.whole(i) for i in self._items.get([*unseen])},
        )

    def _skip_if_foreign(self, path: str) -> bool:
        """Other programs use some of the suffixes of camera RAW, so there the content decides."""
        suffix = os.path.splitext(path)[1].lower()
        if suffix not in _SHARED_SUFFIXES or path in self._places:
            return False
        try:
            own = self._items.readable(*self._place(path))
            with open(own, "rb") if isinstance(own, str) else io.BytesIO(own.read()) as file:
                for decoder in (d for d in self._snapshot.reader.decoders if suffix in d.suffixes):
                    file.seek(0)
                    if decoder.open(file) is not None:
                        return False
        except Exception:  # It is reported when it is read for its pixels.
            return False
        del self._scan.files[path]
        self._scan.skipped[suffix] += 1
        return True

    def _distinct(self, new: list[str], unseen: dict[str, Item]) -> list[str]:
        """Without the paths that are links to the file of an item which this scan did not reach."""
        if not (new and unseen):
            return new
        alike = {self._scan.files[path][:2] for path in new}
        known = {_inode(p) for p, i in unseen.items() if (i.size, i.modified) in alike} - {None}
        return [
            p
            for p in new
            if not (known and _inode(p) in known) and os.path.realpath(p) not in unseen
        ]

    def _may_have_moved(self, path: str, item: Item) -> bool:
        """In an archive or at a URL, only a complete listing shows that a file has left."""
        if not self._items.is_member(item):
            return _is_gone(path)
        above = set(paths.with_parents(path))
        is_listed = self._was_sought(path, item) and self._scan.unreadable.keys().isdisjoint(above)
        return is_listed or not above.isdisjoint(self._offline)

    def _was_sought(self, path: str, item: Item) -> bool:
        """A scan of a folder does not look into the archives in it."""
        source = self._items.source_name
        places = filter(None, map(self._places.get, paths.with_parents(path)))
        return any(source(folder) == source(item.folder) for folder, _ in places)

    def _remove_deleted(self, unseen: dict[str, Item], splitting: Splitting) -> None:
        """Remove the items whose file is surely gone. An unreadable place proves nothing."""
        missing, members = set(), defaultdict(list)
        for path, item in unseen.items():
            if not self._was_sought(path, item):
                continue
            above = set(paths.with_parents(path))
            if offline := above & self._offline:
                missing.add(min(offline, key=len))
            elif not self._scan.unreadable.keys().isdisjoint(above):
                continue
            elif self._items.is_member(item):
                members[item.folder].append(item)
            elif _is_gone(path) and not splitting.is_unsought(item):
                self._changes.removed.append(item)
        for folder, items in members.items():
            self._changes.removed += items if self._is_intact(folder) else []
        self._changes.report.missing = sorted(missing)
        for root in sorted(missing):
            log.warning(
                "%s is missing or has no image left, so its items are kept as they were; bring it "
                "back, follow it with `semblant relocate`, or drop it with `semblant remove`",
                shown(root),
            )

    def _is_intact(self, folder: int) -> bool:
        """An archive's listing is trusted only if all of it can be read, as a name may be damaged."""
        root = self._items.roots[folder]
        for path, (size, *_) in () if paths.is_url(root) else self._scan.files.items():
            inner = paths.below(path, root)
            try:
                if (
                    inner
                    and size
                    and not isinstance(file := self._items.readable(folder, inner), str)
                ):
                    file.read()
            except SemblantError as error:
                self._changes.report.fail(root, f"no item is dropped, because of {inner}: {error}")
                return False
        return True

    def _found(self, path: str, folder: int, relative: str) -> FoundFile:
        status = self._scan.files[self._scan.aliases.get(path, path)]
        return FoundFile(path, folder, relative, *status, (_inode(path) or (0, 0))[1] % 2**64)

    def _place(self, path: str) -> tuple[int, str]:
        return roots.place_of(path, self._snapshot) or self._places[path]


def _is_gone(path: str) -> bool:
    return os.path.isdir(path) or is_absent(path)


def _inode(path: str) -> tuple[int, int] | None:
    """With its device."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else None
