"""Verifying a store: its own data, then each plugin's, then how far it is behind its folders."""

import dataclasses
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from semblant import Collection, CollectionSnapshot, Fault, Item, StoredView
from semblant.utils import parts, paths
from semblant.utils.digests import digest_of_file
from semblant.utils.errors import SpecError, StoreError, blame, some
from semblant.utils.reports import Progress, Report, Row, counted
from semblant_folders import is_offloaded, offline_roots

_RESTORE = "restore a backup, or index into a new store and import the studies there"
_INDEX = "run `semblant index`"
_FOLLOW = "bring it back, follow it with `semblant relocate`, or drop it with `semblant remove`"
_REMAKE = {
    "extracted": "add it again with `semblant index --view`",
    "supplied": "add its vectors again",
    "learned": "learn or import it again",
}


@dataclass(frozen=True)
class Checkup(Report):
    images: int
    faults: list[Fault]

    @property
    def sound(self) -> bool:
        """Whether the store is free of damage. It may still have warnings."""
        return all(fault.severity != "damage" for fault in self.faults)

    def columns(self) -> list[str]:
        return [field.name for field in dataclasses.fields(Fault)]

    def rows(self) -> list[Row]:
        return [dataclasses.asdict(fault) for fault in self.faults]

    def to_json(self) -> Any:
        return {"sound": self.sound, "images": self.images, "faults": self.rows()}

    def notes(self) -> list[str]:
        return [f"The store is sound, with {counted(self.images, 'image')}."] if self.sound else []


def check(collection: Collection, progress: Progress) -> Checkup:
    damage = collection.damage(progress)
    with collection.snapshot() as snapshot:
        return Checkup(len(snapshot), [*_faults(snapshot, damage)])


def _faults(
    snapshot: CollectionSnapshot, damage: Sequence[tuple[str, str, str]]
) -> Iterator[Fault]:
    views, unreadable = {view.name: view for view in snapshot.manifest.views}, []
    for kind, name, problem in damage:
        if kind in ("files", "items"):
            yield Fault("damage", name, problem, _RESTORE)
            return  # Reading on through broken pages could kill the process.
        if kind == "cache":
            remedy = f"delete {name}, or leave it to searches to rebuild what they need"
            yield Fault("warning", "search cache", problem, remedy)
        elif kind in ("view", "calibration") and name in views:  # It may just have been removed.
            remake = _remake(snapshot, views.pop(name))
            remedy = remake if kind == "view" else "run `semblant index --refresh`"
            yield Fault("damage", f"view {name}", problem, remedy)
        else:
            unreadable.append((kind, Fault("damage", name, problem, "restore a backup")))
    yield from (told := [*_of_plugins(snapshot)])
    # The plugin that owns a set of arrays knows a better remedy, if it is there.
    is_explained = any(fault.severity == "damage" for fault in told)
    yield from (fault for kind, fault in unreadable if not (kind == "arrays" and is_explained))
    for view in views.values():
        yield from _of_view(snapshot, view)
    yield from sorted(_of_folders(snapshot), key=lambda fault: fault.remedy != _FOLLOW)


def _of_plugins(snapshot: CollectionSnapshot) -> Iterator[Fault]:
    for owner, find_faults in snapshot.registry.implementations("find_faults"):
        try:
            with blame(f"find_faults of {owner}"):
                yield from find_faults(snapshot=snapshot)
        except StoreError as error:
            yield Fault("damage", owner, str(error).partition("; run ")[0], "restore a backup")


def _remake(snapshot: CollectionSnapshot, view: StoredView) -> str:
    steps = f"remove it with `semblant remove --view`, then {_REMAKE[view.origin]}"
    if learned := ", ".join(v.name for v in snapshot.manifest.views if view.key in v.sources):
        return f"save {learned} with `semblant views export` and remove that too; {steps}"
    return steps


def _of_view(snapshot: CollectionSnapshot, view: StoredView) -> Iterator[Fault]:
    part = f"view {view.name}"
    try:
        snapshot.view(view)
    except (SpecError, StoreError) as error:
        remedy = f"install its plugin, or {_remake(snapshot, view)}"
        yield Fault("warning", part, str(error).rpartition("; ")[0], remedy)
    if view.origin == "extracted" and view.count < len(snapshot):
        # Only files count: `index` can do nothing for an item that has none.
        files = [item.number for item in snapshot.items if item.path]
        if lacking := len(np.setdiff1d(files, snapshot.statistics(view).read()[0])):
            yield Fault("warning", part, f"it has no model of {counted(lacking, 'file')}", _INDEX)


def _of_folders(snapshot: CollectionSnapshot) -> Iterator[Fault]:
    held, suffixes = defaultdict(list), set()
    for item in snapshot.items:
        held[item.folder].append(item)
        suffixes.add(os.path.splitext(parts.split(item.path)[0])[1].lower())
    offline = offline_roots(snapshot, frozenset(suffixes - {""}))
    for folder in snapshot.manifest.folders:
        root, items = snapshot.items.roots[folder.key], held[folder.key]
        drives = tuple(f"{mount}/" for mount in folder.mounts if paths.join(root, mount) in offline)
        at_hand = [i for i in items if root not in offline and not i.path.startswith(drives)]
        if away := len(items) - len(at_hand):
            place = "it" if root in offline else some(drives)
            problem = f"{place} is missing or empty, with {counted(away, 'image')}"
            yield Fault("warning", f"folder {root}", problem, _FOLLOW)
        # Those in an archive or at a URL are left to `index`, which asks their source.
        if changed := [] if folder.source else [*dict.fromkeys(_changed(snapshot, root, at_hand))]:
            problem = f"{counted(len(changed), 'file has', 'files have')} changed or gone"
            yield Fault("warning", f"folder {root}", f"{problem}: {some(changed)}", _INDEX)


def _changed(snapshot: CollectionSnapshot, root: str, items: list[Item]) -> Iterator[str]:
    ctimes = snapshot.items.get_ctimes([item.number for item in items]).tolist()
    for item, ctime in zip(items, ctimes, strict=True):
        file, fragment = parts.split(item.path)
        path = paths.join(root, file)
        try:
            status = os.stat(path)
            has_changed = (status.st_size, status.st_mtime_ns) != (item.size, item.modified) or (
                not fragment and status.st_ctime_ns != ctime and digest_of_file(path) != item.digest
            )
        except OSError:
            has_changed = not is_offloaded(path)
        if has_changed:
            yield file
