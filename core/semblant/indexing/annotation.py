"""Which annotators a collection uses, and storing what they give.

An annotator leaves a stamp on each item that it has seen. Items without one are its backlog.
"""

import logging
from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np

from semblant.components.annotator import Annotator
from semblant.plugins import settings, specs
from semblant.storage.fields.tables import VALUE
from semblant.storage.fields.writing import RESERVED
from semblant.storage.items import NO_FOLDER
from semblant.storage.manifest import StoredAnnotator
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, PluginError, SemblantError, choices
from semblant.utils.names import folded
from semblant.utils.values import Kind, Stored

log = logging.getLogger(__name__)


def record(snapshot: StoreSnapshot, texts: Sequence[str] = ()) -> dict[str, Annotator]:
    """Record the annotators that are new or changed, and give all that can run, by name."""
    catalogue, asked = snapshot.registry.annotators, {specs.parse(t).name: t for t in texts}
    wanted = {stored.name: stored.spec for stored in snapshot.manifest.annotators} | asked
    usable = {}
    for name in dict.fromkeys([*(entry.name for entry in catalogue), *asked]):
        try:
            if name in wanted or not catalogue.load(name).is_optional:
                annotator = catalogue.build(wanted.get(name, name))
                _record(snapshot, name, annotator)
                usable[name] = annotator
        except SemblantError as error:
            if name in asked:
                raise
            log.warning("%s", error)
    return usable


def remove(snapshot: StoreSnapshot, names: Sequence[str]) -> None:
    """Forget annotators, and all that they gave."""
    known = {stored.name: stored for stored in snapshot.manifest.annotators}
    for name in dict.fromkeys(names):
        if name not in known:
            raise InputError(f"the collection has no annotator {name!r}; {choices(name, known)}")
        _reset(snapshot, known[name], {})
        snapshot.manifest.annotators.remove(known[name])


def put(
    snapshot: StoreSnapshot,
    stored: StoredAnnotator,
    given: Mapping[int, Mapping[str, Stored]],
    stamps: Mapping[int, int],
) -> None:
    """Replace the values of some items, by number. A stamp of 0 puts one in the backlog."""
    for name, kind in stored.fields.items():
        rows = {number: given.get(number, {}).get(name) for number in stamps}
        snapshot.fields.put(snapshot.fields.of_files(name), kind, rows)
    table = snapshot.fields.stamps(stored)
    table.put(np.array([*stamps]), {VALUE: np.array([*stamps.values()], np.int64)})
    stored.is_behind |= not all(stamps.values())


def stamps(snapshot: StoreSnapshot, stored: StoredAnnotator) -> Array:
    """Every item's stamp, indexed by its number."""
    numbers, columns = snapshot.fields.stamps(stored).read([VALUE])
    dense = np.zeros(snapshot.manifest.next_number, np.int64)
    dense[numbers] = columns.get(VALUE, 0)
    return dense


def unseen(snapshot: StoreSnapshot, stored: StoredAnnotator, *, with_files: bool) -> list[str]:
    """The ids of the pictures without a stamp, among those with a file or those with none."""
    ids = []
    seen = stamps(snapshot, stored) != 0
    for numbers, columns in (block.read() for block in snapshot.items.table.blocks()):
        is_chosen = (columns["width"] > 0) & ((columns["folder"] != NO_FOLDER) == with_files)
        ids += columns["id"][is_chosen & ~seen[numbers]].tolist()
    return ids


def is_current(stored: StoredAnnotator, annotator: Annotator) -> bool:
    is_same = (stored.version, stored.fields) == (annotator.version, annotator.fields)
    return is_same and stored.spec == str(settings.written(stored.name, annotator))


def _record(snapshot: StoreSnapshot, name: str, annotator: Annotator) -> None:
    manifest = snapshot.manifest
    stored = next((held for held in manifest.annotators if held.name == name), None)
    if stored and is_current(stored, annotator):
        return
    others = (other for other in manifest.annotators if other is not stored)
    taken = {folded(field): other.name for other in others for field in other.fields}
    for field, kind in annotator.fields.items():
        if owner := taken.get(folded(field)):
            raise PluginError(
                f"the annotators {owner} and {name} both give the field {field}; uninstall one, "
                "and forget it with `semblant remove --annotator`"
            )
        if (
            not specs.NAME.fullmatch(field)
            or folded(field) in RESERVED
            or kind not in get_args(Kind)
        ):
            raise PluginError(
                f"the annotator {name} cannot give a {kind} field called {field!r}; tell its author"
            )
    if stored is None:
        manifest.annotators.append(stored := StoredAnnotator(f"annotator/{name}/stamps", name))
    _reset(snapshot, stored, annotator.fields)
    stored.spec, stored.version = str(settings.written(name, annotator)), annotator.version


def _reset(snapshot: StoreSnapshot, stored: StoredAnnotator, fields: Mapping[str, Kind]) -> None:
    """Put every item in the backlog. The values of `fields` stay until they are replaced."""
    for name, _ in stored.fields.items() - fields.items():
        snapshot.fields.of_files(name).drop()
    snapshot.fields.stamps(stored).drop()
    stored.fields = dict(fields)
    stored.is_behind = bool(snapshot.manifest.count and snapshot.manifest.folders)
