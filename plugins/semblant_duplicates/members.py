"""The pictures among which copies are sought, and the rules of `keep` that order them."""

import contextlib
import logging
import os
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

import semblant
from semblant import Array, Arrays, CollectionSnapshot, InputError, Item, Named, Scorer
from semblant.utils import arrays, paths
from semblant.utils.digests import digest_of
from semblant.utils.errors import choices, some
from semblant.utils.names import existing
from semblant.utils.reports import Progress, counted, shown
from semblant_folders import images_in

_BATCH = 2048

log = logging.getLogger("semblant.duplicates")


@dataclass(frozen=True, eq=False, slots=True)
class Member:
    item: Item
    """A file that is no item has a negative number, and its path as its id."""
    path: Path | None
    is_against: bool
    original: Any = None
    """What reads its bytes, if it lies in an archive or at a URL."""


Rule: TypeAlias = Callable[[Member], tuple[int, ...]]
"""A sort key. The member with the least is kept, and of several the best."""

_RULES: dict[str, Rule] = {
    "best": lambda _: (),
    "largest": lambda m: (-m.item.width * m.item.height, -m.item.size),
    "smallest": lambda m: (m.item.width * m.item.height, m.item.size),
    "oldest": lambda m: (m.item.modified,),
    "newest": lambda m: (-m.item.modified,),
    "shortest": lambda m: (len(str(m.path or m.item.id)),),
}


class Members(list[Member]):
    """Items of the collection, and the files of an `against` folder that is not indexed."""

    def __init__(self, snapshot: CollectionSnapshot, scorer: Scorer | None) -> None:
        self.left_out = 0
        """How many files of `against` could not be added."""
        self._snapshot, self._scorer = snapshot, scorer
        self._unindexed: dict[bytes, Arrays] = {}

    def gather(
        self, within: Named | None, where: str | None, against: Named | None, progress: Progress
    ) -> None:
        """An item that is both `within` and `against` counts as the latter."""
        snapshot, folder = self._snapshot, _folder(against)
        ours, theirs = snapshot.items_within(within, where), list[Item]()
        is_unindexed = folder and not snapshot.in_folder(folder)
        if against is not None and not is_unindexed:
            theirs = snapshot.items_within(against, where)
        taken = {item.number for item in theirs}
        ours = [item for item in ours if item.number not in taken]
        if against is not None and not ours and not where:
            raise InputError(
                "there is no other image to compare --against with; index the other set, or name "
                "two different ones with --within and --against"
            )
        self._add_items(ours, is_against=False)
        self._add_items(theirs, is_against=True)
        if folder and is_unindexed:
            self._add_files(folder, progress)
        elif folder:
            self._warn_of_new_files(folder)

    def models(self) -> Iterator[tuple[list[bytes], Arrays]]:
        """Blocks of models with their digests: one for each content that has a model."""
        if (scorer := self._scorer) is None:
            return
        digests = {m.item.number: m.item.digest for m in self if m.item.number >= 0}
        held = scorer.table.get(np.array(sorted(digests), dtype=int), ())[0].tolist()
        distinct = {digests[number]: number for number in held}
        for found, statistics in map(scorer.table.get, _batches(sorted(distinct.values()))):
            yield [digests[number] for number in found.tolist()], scorer.models(statistics)
        if others := {d: block for d, block in self._unindexed.items() if d not in distinct}:
            yield [*others], scorer.models(arrays.concatenate([*others.values()]))

    def rule(self, keep: Named) -> Rule:
        """A rule by its name, or else the one that prefers a folder or a list of items."""
        if type(keep) is str and keep in _RULES:
            return _RULES[keep]
        places = paths.spellings(folder) if (folder := _folder(keep)) else []
        numbers = {m.item.number for m in self for p in places if paths.below(str(m.path), p)}
        with contextlib.suppress(InputError):  # It holds no item, but may hold unindexed files.
            numbers.update(item.number for item in self._snapshot.items_within(keep))
        if not numbers:
            name = os.fspath(keep) if isinstance(keep, str | os.PathLike) else "the list given"
            raise InputError(
                f"--keep {name} is no rule, and no folder or list of the images; {choices(name, _RULES)}"
            )
        if numbers.isdisjoint(member.item.number for member in self):
            raise InputError("--keep names only images that are not compared; widen --within")
        return lambda member: (member.item.number not in numbers,)

    def _add_items(self, items: Sequence[Item], *, is_against: bool) -> None:
        stored = self._snapshot.items
        digests = _vector_digests(self._snapshot, [i.number for i in items if not i.width])
        for item in items:
            file = stored.file(item)
            original = None if file else stored.original(item)
            known = replace(item, digest=digests[item.number]) if item.number in digests else item
            self.append(Member(known, file, is_against, original))

    def _add_files(self, folder: str, progress: Progress) -> None:
        reader, scorer = self._snapshot.reader, self._scorer
        extract = semblant.FeatureExtraction(reader, {0: scorer.view} if scorer else {})
        files = images_in(folder, reader.suffixes)
        for done, file in enumerate(files, start=1):
            [found] = extract([semblant.ExtractionJob(file, (0,))])
            with found.noting_problems():
                status = os.stat(file)
            if found.problems:
                log.warning("%s is left out: %s", shown(file), shown(found.problems[0]))
                self.left_out += 1
            else:
                item = Item(-done, file, found.digest, width=found.size[0], height=found.size[1])
                item = replace(item, size=status.st_size, modified=status.st_mtime_ns)
                self.append(Member(item, Path(os.path.abspath(file)), is_against=True))
                self._unindexed[item.digest] = found.statistics.get(0, {})
            progress("Reading", done, len(files))
        if self.left_out == len(files):
            raise InputError(f"no image in {folder} can be read; name another folder for --against")

    def _warn_of_new_files(self, folder: str) -> None:
        files = images_in(folder, self._snapshot.reader.suffixes, required=False)
        if new := [file for file in files if self._snapshot.items.at_path(file) is None]:
            self.left_out = len(new)
            log.warning(
                "%s of --against (%s) went unchecked, as the rest of that folder is indexed and "
                "they are not; run `semblant index`",
                *(counted(len(new), "file"), some(new)),
            )


def _folder(name: Named | None) -> str | None:
    path = existing(name) if isinstance(name, str | os.PathLike) else None
    return path if path and os.path.isdir(path) else None


def _batches(numbers: Sequence[int]) -> Iterator[Array]:
    return (np.array(numbers[start : start + _BATCH]) for start in range(0, len(numbers), _BATCH))


def _vector_digests(snapshot: CollectionSnapshot, numbers: Sequence[int]) -> dict[int, bytes]:
    """For items that never had a picture: a digest of their vectors, to find the very same."""
    digests = defaultdict[int, bytes](bytes)
    for view in (view for view in snapshot.manifest.views if view.origin == "supplied"):
        for found, block in map(snapshot.statistics(view).get, _batches(numbers)):
            for row, number in enumerate(found.tolist()):
                vector = pickle.dumps((view.key, arrays.take(block, np.array([row]))))
                digests[number] = digest_of(digests[number] + vector)
    return digests
