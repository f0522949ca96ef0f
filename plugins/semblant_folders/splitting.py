"""Turning the changes of containers into changes of their parts.

While files are compared, a container's first part stands for the whole file. So a video is renamed,
excluded, deleted or offline by the same rules as a photograph.
"""

import contextlib
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

from semblant import CollectionSnapshot, FileChanges, FoundFile, Item, SemblantError
from semblant.utils import parts
from semblant.utils.digests import digest_of, digest_of_file
from semblant.utils.errors import blame
from semblant_folders.containers import Container, containers, indexed_suffixes

_NAMESPACE = "folders/containers"


@dataclass
class Record:
    """What was found in a file, so that it is not opened again until it changes."""

    status: Sequence[int] = (-1, 0, 0)
    holds_parts: bool = True
    digest: str = ""
    """It is empty until the file has been taken apart."""
    fragments: list[str] = field(default_factory=list)
    problem: str | None = None


class Splitting:
    def __init__(self, snapshot: CollectionSnapshot, changes: FileChanges, *, retry: bool) -> None:
        """With `retry`, a file that could be read only in part is read again."""
        self._snapshot, self._items, self._changes = snapshot, snapshot.items, changes
        self._sources, self._retry = containers(snapshot), retry
        self._records, self._pictures = snapshot.records(_NAMESPACE), snapshot.reader.suffixes
        self._sought = indexed_suffixes(snapshot)
        self._parts = defaultdict[tuple[int, str], list[int]](list)
        """The numbers of each container's items, by its folder and path."""
        self._updates: dict[str, Record | None] = {}
        self._new: list[tuple[Container, FoundFile]] = []

    def note(self, number: int, folder: int, file: str) -> Sequence[int] | None:
        """Take note of a part. For a file's first, give the status that the file last had."""
        self._parts[folder, file].append(number)
        return (
            None if self._parts[folder, file][1:2] else self._record_of_parts(folder, file).status
        )

    def whole(self, item: Item) -> Item:
        """A container's first part as its whole file. Any other item is as it is."""
        if (item.folder, file := parts.split(item.path)[0]) not in self._parts:
            return item
        record = self._record_of_parts(item.folder, file)
        size, modified, _ = record.status
        digest = bytes.fromhex(record.digest)
        return replace(item, path=file, digest=digest, size=size, modified=modified)

    def is_turned_off(self, file: str) -> bool:
        """Whether its parts are to go. Those of a plugin that is merely absent stay."""
        return self._is_off(file) and _suffix(file) not in self._pictures

    def is_unsought(self, item: Item) -> bool:
        """Without its plugin or extra, no scan finds a container under a new name, so it must stay."""
        return (item.folder, item.path) in self._parts and _suffix(item.path) not in self._sought

    def split(self, edited: Mapping[str, Item], skipped: Counter[str]) -> None:
        """Put parts in the place of their files. `edited` is what `FileChanges.match` was given."""
        changes, taken = self._changes, tuple(self._sources)
        leaving = {item.number for item in changes.removed} | changes.unchanged.keys()
        for item in changes.removed:
            self._updates |= {_key(item): None} if item.path.lower().endswith(taken) else {}
        changes.removed = [part for item in changes.removed for part in self._parts_of(item)]
        new, changes.new = changes.new, []
        self._split_unchanged()
        for file in new:
            old = edited.get(file.address)
            self._split_new(file, old if old and old.number not in leaving else None, skipped)
        for suffix in skipped.keys() & self._sources.keys():
            if self._is_off(suffix):
                changes.report.switches[self._sources[suffix].switch] += skipped[suffix]
            elif not (source := self._sources[suffix]).is_installed and source.needs_extra:
                changes.report.extras[suffix] = source.needs_extra
        changes.later = self._later()

    def _split_unchanged(self) -> None:
        """For the files whose content is as it was, though they may have moved."""
        changes, firsts = self._changes, {numbers[0] for numbers in self._parts.values()}
        shared = tuple(self._sources.keys() & self._pictures)
        chosen = {
            n for n, a in changes.unchanged.items() if n in firsts or a.lower().endswith(shared)
        }
        files = {item.number: file for item, file in (*changes.touched, *changes.moved)}
        items, split = [*map(self.whole, self._items.get(sorted(chosen)))], set()
        ctimes = self._items.get_ctimes([item.number for item in items]).tolist()
        pairs = len(changes.touched), len(changes.moved)
        for item, ctime in zip(items, ctimes, strict=True):
            is_split, record = item.number in firsts, self._record(item)
            status = record.status if is_split else (item.size, item.modified, ctime)
            address = changes.unchanged[item.number]
            file = files.get(item.number) or FoundFile(address, item.folder, item.path, *status)
            if _key(file) != _key(item):
                self._updates.setdefault(_key(item), None)
            if is_split or (source := self._source_to_split(file)):
                split.add(item.number)
                del changes.unchanged[item.number]
                if is_split:
                    self._follow(self._parts_of(item), record, file)
                elif source:
                    self._align([item], source, file)
        for own, count in zip((changes.touched, changes.moved), pairs, strict=True):
            own[:count] = [pair for pair in own[:count] if pair[0].number not in split]

    def _follow(self, old: Sequence[Item], record: Record, file: FoundFile) -> None:
        """Its parts go with a file, unread. Those that a stopped run left out are added."""
        source, lacking = self._source(file), dict.fromkeys(record.fragments)
        is_readable = source is not None and source.is_installed
        for item in old:
            fragment = parts.split(item.path)[1]
            if fragment in lacking and [item.size, item.modified] == [*record.status[:2]]:
                del lacking[fragment]
                self._place(item, file, fragment, is_current=True, is_readable=is_readable)
            else:
                self._place(item, file, fragment)
        self._changes.new += [_part(file, fragment) for fragment in lacking if is_readable]
        if record.problem:
            self._changes.report.fail(file.address, record.problem)
        if self._record(file) != (now := replace(record, status=_status(file))):
            self._updates[_key(file)] = now

    def _split_new(self, file: FoundFile, old: Item | None, skipped: Counter[str]) -> None:
        was_split = old is not None and (old.folder, old.path) in self._parts
        if source := self._source_to_split(file):
            if old:
                self._align(self._parts_of(old), source, file)
            else:
                self._new.append((source, file))
        elif old and was_split:
            self._join(self._parts_of(old), file)
        elif self._source(file) and _suffix(file.path) not in self._pictures:
            skipped[_suffix(file.path)] += 1
        else:
            self._changes.new.append(file)

    def _align(self, old: list[Item], source: Container, file: FoundFile) -> None:
        """Give an edited file's parts to the items that they are, and drop only what is surely gone."""
        from semblant_folders import alignment

        record, known = Record(_status(file)), {item.digest for item in old}
        manifest, digests, previews = self._snapshot.manifest, {}, {}
        # Comparing looks is costly, and matters only if there is something to pass on.
        supplied = [view for view in manifest.views if view.origin == "supplied"]
        has_data = manifest.fields or manifest.data or supplied
        for fragment, given in self._listed(source, file, record):
            with contextlib.suppress(Exception):  # It is reported when it is read for its models.
                data = given or source.read(file.address, fragment)
                digests[fragment] = digest_of(data)
                if has_data and digests[fragment] not in known:
                    previews[fragment] = alignment.preview_of(data, self._snapshot)
        same = alignment.identical(old, digests)
        rest = [item for item in old if item not in same]
        found = same | alignment.edited(rest, previews, source.likeness, self._snapshot)
        listed, taken = {*record.fragments}, {*found.values()}
        for item in old:
            own = parts.split(item.path)[1] or next(iter(record.fragments), "")
            is_in_doubt = record.problem or len(digests) < len(listed)
            if item in found:
                self._place(item, file, found[item], is_current=item in same)
            elif own not in taken and (own in listed or is_in_doubt):
                self._place(item, file, own)
            else:
                self._changes.removed.append(item)
        unchanged = {*same.values()}
        self._changes.new += [_part(file, f) for f in record.fragments if f not in unchanged]
        if record.fragments:
            self._updates[_key(file)] = record

    def _join(self, old: list[Item], file: FoundFile) -> None:
        """A file that is one picture again takes over from its first part."""
        if _suffix(file.path) not in self._pictures or not self._source(file):
            return
        try:
            self._snapshot.reader.read(file.address)
        except SemblantError as error:
            self._changes.report.fail(file.address, str(error))
        else:
            self._place(old[0], file, "")
            self._changes.removed += old[1:]
            self._changes.new.append(file)

    def _place(
        self,
        item: Item,
        file: FoundFile,
        fragment: str,
        *,
        is_current: bool = False,
        is_readable: bool = True,
    ) -> None:
        """Only a current part gets its file's status. Any other is so still known to be stale."""
        part = _part(file, fragment)
        if not is_current:
            part = part._replace(size=item.size, modified=item.modified, ctime=0)
        elif is_readable:
            self._changes.unchanged[item.number] = part.address
        if (item.folder, item.path) != (part.folder, part.path):
            self._changes.moved.append((item, part))
        elif (item.size, item.modified) != (part.size, part.modified):
            self._changes.touched.append((item, part))

    def _later(self) -> Iterator[FoundFile]:
        """Each new file is decoded only as fast as its parts are indexed, so none pile up."""
        self._save(self._updates)
        for source, file in self._new:
            record = Record(_status(file))
            for fragment, data in self._listed(source, file, record):
                yield _part(file, fragment)._replace(data=data)
            self._save({_key(file): record} if record.fragments else {})

    def _listed(
        self, source: Container, file: FoundFile, record: Record
    ) -> Iterator[tuple[str, bytes | None]]:
        """The file's parts, which are noted in `record` with any problem."""
        try:
            with blame(source):
                for fragment, data in source.parts(file.address):
                    record.fragments.append(fragment)
                    yield fragment, data
        except SemblantError as error:
            record.problem = str(error)
            self._changes.report.fail(file.address, record.problem)
        with contextlib.suppress(OSError):
            record.digest = digest_of_file(file.address).hex() if record.fragments else ""

    def _save(self, updates: Mapping[str, Record | None]) -> None:
        def write(snapshot: CollectionSnapshot) -> None:
            records = snapshot.records(_NAMESPACE)
            for key, record in updates.items():
                if record:
                    records[key] = asdict(record)
                elif key in records:
                    del records[key]

        if updates:
            self._snapshot.workspace.write_as(CollectionSnapshot, write)

    def _source_to_split(self, file: FoundFile) -> Container | None:
        """None for one picture, and for a file that the collection has not asked to take apart."""
        if (source := self._source(file)) is None:
            return None
        is_picture = _suffix(file.path) in self._pictures
        if (record := self._record(file)).status != _status(file):
            record = Record(_status(file), source.holds_parts(file.address))
            self._updates |= {_key(file): record} if is_picture else {}
        if record.holds_parts and is_picture and self._is_off(file.path):
            self._changes.report.switches[source.switch] += 1
        is_wanted = record.holds_parts and source.is_installed and not self._is_off(file.path)
        return source if is_wanted else None

    def _source(self, file: FoundFile) -> Container | None:
        """A file in an archive or at a URL is not taken apart."""
        return (
            None if self._items.source_name(file.folder) else self._sources.get(_suffix(file.path))
        )

    def _is_off(self, file: str) -> bool:
        source = self._sources.get(_suffix(file))
        return source is not None and source.switch not in self._snapshot.manifest.switches

    def _parts_of(self, item: Item) -> list[Item]:
        """In their file's order. An ordinary picture is its own only part."""
        if (numbers := self._parts.get((item.folder, item.path))) is None:
            return [item]
        return sorted(self._items.get(numbers), key=lambda part: [*parts.place(part.path).values()])

    def _record(self, file: Item | FoundFile) -> Record:
        return Record(**self._records.get(_key(file), {}))

    def _record_of_parts(self, folder: int, path: str) -> Record:
        """One that matches no file, if the parts have to be listed again."""
        record = self._record(FoundFile("", folder, path))
        is_void = not record.digest or self._is_off(path) or (self._retry and record.problem)
        return Record() if is_void else record


def _part(file: FoundFile, fragment: str) -> FoundFile:
    end = f"#{fragment}" if fragment else ""
    return file._replace(address=file.address + end, path=file.path + end)


def _status(file: FoundFile) -> list[int]:
    return [file.size, file.modified, file.ctime]


def _key(file: Item | FoundFile) -> str:
    """A digest, so that no name stays behind when its items are removed."""
    return digest_of(f"{file.folder}/{file.path}").hex()


def _suffix(path: str) -> str:
    return os.path.splitext(f"a{path}")[1].lower()
