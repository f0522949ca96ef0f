"""Which files a run of `index` has to read, and what it needs of each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from semblant.images import previews
from semblant.indexing import annotation
from semblant.indexing.changes import FileChanges, FoundFile
from semblant.indexing.extraction import ExtractionJob, FeatureExtraction
from semblant.indexing.writer import NO_COMPANIONS, Target
from semblant.storage.items import FINGERPRINTS
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils import parts

Task: TypeAlias = tuple[Target, ExtractionJob]


@dataclass(frozen=True)
class FileTasks:
    snapshot: StoreSnapshot
    changes: FileChanges
    extraction: FeatureExtraction

    def new_files(self, files: Iterable[FoundFile]) -> Iterator[Task]:
        """It reads nothing from the store, so the snapshot may be closed by then."""
        views, annotators = [*self.extraction.views], [*self.extraction.annotators]
        return (self._task(file, views, annotators) for file in files)

    def backlog(self, addresses: Mapping[int, str]) -> list[Task]:
        """For those of some items that lack a model, an annotator's current fields or a preview."""
        views = lacking_models(self.snapshot, addresses, self.extraction)
        annotators = self._lacking_fields(addresses)
        # A fingerprint takes a preview's place while previews are turned off.
        keys = self.snapshot.kv.keys(FINGERPRINTS) if self.snapshot.manifest.previews else ()
        no_preview = {int(key.removeprefix(FINGERPRINTS)) for key in keys} & addresses.keys()
        tasks = []
        for item in self.snapshot.items.get(sorted({*views, *annotators, *no_preview})):
            file = FoundFile(addresses[item.number], item.folder, item.path)
            target, job = self._task(file, views[item.number], annotators[item.number])
            tasks.append((replace(target, file=None, item=item), job))
        return tasks

    def _lacking_fields(self, addresses: Mapping[int, str]) -> dict[int, list[str]]:
        lacking, numbers = defaultdict(list), np.fromiter(addresses, np.int64)
        for stored in self.snapshot.manifest.annotators:
            if annotator := self.extraction.annotators.get(stored.name):
                now: Any = NO_COMPANIONS
                if annotator.uses_companions and self.changes.companions:
                    now = [self._companions(address)[0] for address in addresses.values()]
                is_stale = annotation.stamps(self.snapshot, stored)[numbers] != now
                for number in numbers[is_stale].tolist():
                    lacking[number].append(stored.name)
        return lacking

    def _companions(self, address: str) -> tuple[int, list[str]]:
        return self.changes.companions.get(parts.split(address)[0], (NO_COMPANIONS, []))

    def _task(self, file: FoundFile, views: Sequence[int], annotators: Sequence[str]) -> Task:
        stamp, names = self._companions(file.address)
        readable, above = self.snapshot.items.readable, file.path[: file.path.rfind("/") + 1]
        companions = {name: readable(file.folder, above + name) for name in names}
        image, file = file.data or readable(file.folder, file.path), file._replace(data=None)
        # A frame or a page is slow to get again, so searches verify it by a larger preview.
        side = previews.SIDE * (2 if parts.place(file.path) else 1)
        job = ExtractionJob(image, views, annotators, companions, side)
        return Target(file.address, file, has_views=bool(views), stamp=stamp), job


def lacking_models(
    snapshot: StoreSnapshot, numbers: Iterable[int], extraction: FeatureExtraction
) -> dict[int, list[int]]:
    """By number, the keys of the views in which an item has no model yet."""
    lacking = defaultdict(list)
    for stored in snapshot.manifest.views:
        if stored.key in extraction.views and stored.count < snapshot.manifest.count:
            for number in np.setdiff1d([*numbers], snapshot.statistics(stored).read()[0]).tolist():
                lacking[number].append(stored.key)
    return lacking
