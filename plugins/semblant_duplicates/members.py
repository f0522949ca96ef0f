"""The pictures among which copies are sought: items, and the files of a folder that is not indexed."""

import logging
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

import numpy as np

from semblant import ExtractionJob, FeatureExtraction
from semblant.images.reader import Readable
from semblant.scoring.view_models import ViewModels
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage import codec, scope
from semblant.storage.items import Item, Items
from semblant.storage.scope import Named
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays
from semblant.utils.digests import digest_of
from semblant.utils.errors import InputError, some
from semblant.utils.names import existing, folded
from semblant.utils.reports import Progress, counted, shown
from semblant_folders import images_in

_AT_ONCE = 2048

log = logging.getLogger("semblant.duplicates")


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
    left_out: int = 0
    """How many files of `against` are not listed."""

    def models(self, view_models: ViewModels) -> Iterator[tuple[list[bytes], Arrays]]:
        """Blocks of models with their digests: one for each content that has a model."""
        digests = {m.item.number: m.item.digest for m in self.listed if m.item.number >= 0}
        held = view_models.table.get(np.array(sorted(digests), dtype=int), ())[0].tolist()
        distinct = {digests[number]: number for number in held}
        numbers: Array = np.sort([*distinct.values()])
        for start in range(0, len(numbers), _AT_ONCE):
            found, statistics = view_models.table.get(numbers[start : start + _AT_ONCE])
            models = view_models.view.smooth(statistics, view_models.calibration)
            yield [digests[number] for number in found.tolist()], models
        if others := [digest for digest in self.outside if digest not in distinct]:
            statistics = arrays.concatenate([self.outside[digest] for digest in others])
            yield others, view_models.view.smooth(statistics, view_models.calibration)


def gather(
    snapshot: CollectionSnapshot,
    within: Named | None,
    where: str | None,
    against: Named | None,
    view_models: ViewModels | None,
    progress: Progress,
) -> Members:
    """Those `within`, and those `against`. An item that is in both counts as the latter."""
    items = snapshot.items
    ours, theirs, outside = snapshot.items_within(scope.narrowed(within, where)), [], Members([])
    if against is not None:
        folder = existing(against) if isinstance(against, str | os.PathLike) else None
        folder = folder if folder and os.path.isdir(folder) else None
        if folder and not scope.in_folder(items, folder):
            outside = _described(snapshot, folder, view_models, progress)
        else:
            theirs = snapshot.items_within(scope.narrowed(against, where))
            outside.left_out = _count_new_files(snapshot, folder)
        taken = {item.number for item in theirs}
        if not (ours := [item for item in ours if item.number not in taken]) and not where:
            raise InputError(
                "there is no other image to compare --against with; index the other set, or name "
                "two different ones with --within and --against"
            )
    listed = [_member(item, items, False) for item in _known_by_vectors(ours, snapshot)]
    listed += [_member(item, items, True) for item in _known_by_vectors(theirs, snapshot)]
    return replace(outside, listed=listed + outside.listed)


def of_one_shot(listed: Sequence[Member], raw: Collection[str]) -> Iterator[tuple[int, int]]:
    """Each RAW with the pictures of its name, in any folder, both ways round and with their twins.

    In two sets, such a pair is still a leak.
    """
    namesakes = defaultdict[tuple[str, bool], tuple[set[bytes], set[bytes]]](lambda: (set(), set()))
    twins = defaultdict[tuple[bytes, bool], list[int]](list)
    for member in listed:
        stem, suffix = os.path.splitext(PurePath(member.item.path).name)
        namesakes[folded(stem), member.is_against][suffix.lower() in raw].add(member.item.digest)
        twins[member.item.digest, member.is_against].append(member.item.number)
    for (_, side), kinds in namesakes.items():
        first, second = ([n for digest in own for n in twins[digest, side]] for own in kinds)
        yield from (pair for a in first for b in second for pair in ((a, b), (b, a)))


def _known_by_vectors(items: Sequence[Item], snapshot: StoreSnapshot) -> Iterator[Item]:
    """An item that never had a picture gets the digest of its vectors, to find the very same."""
    views = [view for view in snapshot.manifest.views if view.origin == "supplied"]
    for start in range(0, len(items), _AT_ONCE):
        some_items, rows = items[start : start + _AT_ONCE], defaultdict[int, bytes](bytes)
        wanted = np.array([item.number for item in some_items if not item.width], dtype=int)
        for view in views:
            numbers, block = snapshot.statistics(view).get(wanted)
            for n, number in enumerate(numbers.tolist()):
                rows[number] += b"%d" % view.key + codec.pack(arrays.take(block, slice(n, n + 1)))
        for item in some_items:
            yield (
                replace(item, digest=digest_of(rows[item.number])) if item.number in rows else item
            )


def _member(item: Item, items: Items, is_against: bool) -> Member:
    inside = None if (file := items.file(item)) else items.original(item)
    return Member(item, file, is_against, None if isinstance(inside, Path) else inside)


def _count_new_files(snapshot: CollectionSnapshot, folder: str | None) -> int:
    files = images_in(folder, snapshot.reader.suffixes, required=False) if folder else []
    if new := [file for file in files if snapshot.items.at_path(file) is None]:
        log.warning(
            "%s of --against (%s) went unchecked, as the rest of that folder is indexed and they "
            "are not; run `semblant index`",
            *(counted(len(new), "file"), some(new)),
        )
    return len(new)


def _described(
    snapshot: CollectionSnapshot, folder: str, view_models: ViewModels | None, progress: Progress
) -> Members:
    describer = FeatureExtraction(snapshot.reader, {0: view_models.view} if view_models else {})
    files, members = images_in(folder, snapshot.reader.suffixes), Members([])
    for done, file in enumerate(files, start=1):
        [description] = describer([ExtractionJob(file, (0,))])
        with description.noting_problems():
            status = os.stat(file)
        if description.problems:
            log.warning("%s is left out: %s", shown(file), shown(description.problems[0]))
            members.left_out += 1
        else:
            width, height = description.size
            item = Item(-done, file, description.digest, width=width, height=height)
            item = replace(item, size=status.st_size, modified=status.st_mtime_ns)
            members.listed.append(Member(item, Path(os.path.abspath(file)), is_against=True))
            if view_models:
                members.outside[item.digest] = description.statistics[0]
        progress("Reading", done, len(files))
    if not members.listed:
        raise InputError(f"no image in {folder} can be read; name another folder for --against")
    return members
