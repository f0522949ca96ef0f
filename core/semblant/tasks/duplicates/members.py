"""The pictures among which copies are sought: items, and the files of a folder that is not indexed."""

import logging
import os
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from semblant.base import arrays
from semblant.base.arrays import Array, Arrays
from semblant.base.errors import InputError, some
from semblant.base.names import existing, unicode_forms
from semblant.base.reports import Progress, counted, shown
from semblant.images.reader import Readable
from semblant.index.modeller import Modeller
from semblant.indexing.describe import Describer, Job
from semblant.search.searcher import Searcher
from semblant.sources.scan import images_in
from semblant.storage import scope
from semblant.storage.fields.tables import VALUE
from semblant.storage.items import Item, Items
from semblant.storage.scope import Named
from semblant.storage.snapshot import Snapshot

_AT_ONCE = 2048

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, slots=True)
class Member:
    item: Item
    """A file that is no item has a negative number, and its path as its id."""
    path: Path | None
    is_against: bool = False
    inside: Readable | None = None
    """The way to its bytes if it is in an archive or at a URL."""


@dataclass
class Members:
    listed: list[Member]
    outside: dict[bytes, Arrays] = field(default_factory=dict)
    """The statistics of the files that are no items, by digest."""

    def models(self, modeller: Modeller) -> Iterator[tuple[list[bytes], Arrays]]:
        """Blocks of models with their digests: one for each content that has a model."""
        digests = {m.item.number: m.item.digest for m in self.listed if m.item.number >= 0}
        held = modeller.table.get(np.array(sorted(digests), dtype=int), ())[0].tolist()
        distinct = {digests[number]: number for number in held}
        numbers: Array = np.sort([*distinct.values()])
        for start in range(0, len(numbers), _AT_ONCE):
            found, statistics = modeller.table.get(numbers[start : start + _AT_ONCE])
            models = modeller.view.smooth(statistics, modeller.calibration)
            yield [digests[number] for number in found.tolist()], models
        if others := [digest for digest in self.outside if digest not in distinct]:
            statistics = arrays.concatenate([self.outside[digest] for digest in others])
            yield others, modeller.view.smooth(statistics, modeller.calibration)


def gather(
    searcher: Searcher,
    within: Named | None,
    where: str | None,
    against: Named | None,
    modeller: Modeller | None,
    progress: Progress,
) -> Members:
    """Those `within`, and those `against`. An item that is in both counts as the latter."""
    items = searcher.snapshot.items
    ours, theirs, outside = searcher.items_within(scope.narrowed(within, where)), [], Members([])
    if against is not None:
        folder = existing(against) if isinstance(against, str | os.PathLike) else None
        folder = folder if folder and os.path.isdir(folder) else None
        if folder and not scope.in_folder(items, folder):
            outside = _described(searcher, folder, modeller, progress)
        else:
            theirs = searcher.items_within(scope.narrowed(against, where))
            _warn_of_new_files(searcher, folder)
        taken = {item.number for item in theirs}
        if not (ours := [item for item in ours if item.number not in taken]) and not where:
            raise InputError(
                "there is no other image to compare --against with; index the other set, or name "
                "two different ones with --within and --against"
            )
    listed = [_member(item, items, False) for item in ours]
    listed += [_member(item, items, True) for item in theirs]
    return Members(listed + outside.listed, outside.outside)


def pairs(snapshot: Snapshot, listed: Sequence[Member]) -> Iterator[tuple[int, int]]:
    """The numbers of each RAW and its JPEG, both ways round. Neither can stand for the other."""
    items = {member.item.number: member.item for member in listed}
    numbers, columns = snapshot.fields.of_files("pair").get(np.array([*items]))
    for number, name in zip(numbers.tolist(), columns.get(VALUE, ()), strict=True):
        path = posixpath.join(posixpath.dirname(items[number].path), name)
        for form in unicode_forms(path):
            if (other := snapshot.items.in_folder(items[number].folder, form)) is not None:
                yield number, other


def _member(item: Item, items: Items, is_against: bool) -> Member:
    inside = None if (file := items.file(item)) else items.original(item)
    return Member(item, file, is_against, None if isinstance(inside, Path) else inside)


def _warn_of_new_files(searcher: Searcher, folder: str | None) -> None:
    files = images_in(folder, searcher.reader.suffixes, required=False) if folder else []
    if new := [file for file in files if searcher.snapshot.items.at_path(file) is None]:
        log.warning(
            "%s of --against (%s) went unchecked, as the rest of that folder is indexed and they "
            "are not; run `semblant index`",
            *(counted(len(new), "file"), some(new)),
        )


def _described(
    searcher: Searcher, folder: str, modeller: Modeller | None, progress: Progress
) -> Members:
    describer = Describer(searcher.reader, {0: modeller.view} if modeller else {})
    files, members = images_in(folder, searcher.reader.suffixes), Members([])
    for done, file in enumerate(files, start=1):
        [description] = describer([Job(file, (0,))])
        with description.noting_problems():
            status = os.stat(file)
        if description.problems:
            log.warning("%s is left out: %s", shown(file), shown(description.problems[0]))
        else:
            width, height = description.size
            item = Item(-done, file, description.digest, width=width, height=height)
            item = replace(item, size=status.st_size, modified=status.st_mtime_ns)
            members.listed.append(Member(item, Path(os.path.abspath(file)), is_against=True))
            if modeller:
                members.outside[item.digest] = description.statistics[0]
        progress("Reading", done, len(files))
    if not members.listed:
        raise InputError(f"no image in {folder} can be read; name another folder for --against")
    return members
