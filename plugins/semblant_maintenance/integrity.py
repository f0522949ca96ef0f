"""What must hold in every store, after any commit. Each function yields what does not."""

from collections.abc import Iterator

import numpy as np

from semblant.storage import codec
from semblant.storage.items import NO_FOLDER, lookup_keys
from semblant.storage.manifest import Manifest, StoredStudy, StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.table import BlockTable
from semblant.utils import arrays
from semblant.utils.arrays import Arrays
from semblant_studies import persistence


def manifest(snapshot: StoreSnapshot, record: Manifest) -> Iterator[str]:
    parts = record.folders, record.views, record.studies, record.fields
    keys = [entry.key for part in parts for entry in part]
    if len(set(keys)) < len(keys) or max(keys, default=-1) >= record.next_key:
        yield "the manifest gives one key to two of its folders, views, studies or fields"
    earlier: set[int] = set()
    for view in record.views:
        if not earlier.issuperset(view.sources):
            yield f"{view.name} is learned from a view that the manifest does not have"
        earlier.add(view.key)


def items(snapshot: StoreSnapshot, record: Manifest) -> Iterator[str]:
    yield from _table(snapshot.items.table, record.count)
    for table in (snapshot.items.ctimes, snapshot.items.inodes):
        yield from _table(table, len(table.read()[0]))
    for item in snapshot.items:
        if item.number >= record.next_number:
            yield f"{item.id} has a number that is yet to be given out"
        if item.folder != NO_FOLDER and item.folder not in snapshot.items.roots:
            yield f"{item.id} is in a folder that the manifest does not have"
        if item.path.startswith("/") or ".." in item.path.split("/"):
            yield f"the path of {item.id} leads out of its folder"


def lookups(snapshot: StoreSnapshot, record: Manifest) -> Iterator[str]:
    expected = 0
    for item in snapshot.items:
        for key in lookup_keys(item):
            expected += 1
            if snapshot.kv.get(key) != item.number.to_bytes(8, "little"):
                yield f"{item.id} cannot be found by its {key.partition('/')[0]}"
    found = sum(1 for prefix in ("id/", "path/") for _ in snapshot.kv.keys(prefix))
    if found != expected:
        yield "an id or a path leads to no item"


def fields(snapshot: StoreSnapshot, record: Manifest) -> Iterator[str]:
    items = snapshot.items.table.read()[0]
    for table in snapshot.fields.tables:
        yield from _table(table, len(numbers := table.read()[0]))
        if not np.isin(numbers, items).all():
            yield "a field has a value of no item"
    for field in record.fields:
        for key in snapshot.kv.keys(f"field/{field.key}/retained/"):
            _verified(snapshot, key)


def statistics(snapshot: StoreSnapshot, view: StoredView) -> Iterator[str]:
    table = snapshot.statistics(view)
    yield from _table(table, view.count)
    for block in table.blocks():
        numbers, columns = block.read()
        if (layout := arrays.layout(columns)) != view.layout:
            yield f"it holds models of {layout}, where the manifest says {view.layout}"
        yield from _finite(columns)
        if len(snapshot.items.table.get(numbers, ())[0]) < len(numbers):
            yield "it holds a model of no item"


def state(snapshot: StoreSnapshot, view: StoredView) -> Iterator[str]:
    for key in snapshot.kv.keys(f"view/{view.key}/retained/"):
        _verified(snapshot, key)
    if view.origin == "learned" or snapshot.has_state(view):
        yield from _finite(_verified(snapshot, f"view/{view.key}/state"))


def calibration(snapshot: StoreSnapshot, view: StoredView) -> Iterator[str]:
    if view.count:
        yield from _finite(_verified(snapshot, f"view/{view.key}/calibration"))


def study(snapshot: StoreSnapshot, stored: StoredStudy) -> Iterator[str]:
    _verified(snapshot, f"study/{stored.key}")
    loaded = persistence.load(snapshot, stored)
    if not len(loaded.by) == len(loaded.about) == len(loaded.values):
        yield "its judgements have columns of different lengths"
    for indexes, names in ((loaded.by, loaded.subjects), (loaded.about, loaded.items)):
        if ((indexes < 0) | (indexes >= len(names))).any():
            yield "a judgement is by a subject, or about an item, that it does not have"


def _table(table: BlockTable, count: int) -> Iterator[str]:
    found = 0
    for block in table.blocks():
        for key in block.keys:
            codec.unpack(table.kv.get(key), verify=True)
        numbers, columns = block.read()
        found += len(numbers)
        if (np.diff(numbers) <= 0).any() or (numbers // table.span != block.index).any():
            yield f"the rows of block {block.index} are out of order"
        if any(len(column) != len(numbers) for column in columns.values()):
            yield f"block {block.index} has columns of different lengths"
    if found != count:
        yield f"it has {found:,} rows, where the manifest says {count:,}"


def _verified(snapshot: StoreSnapshot, key: str) -> Arrays:
    if (value := snapshot.kv.get(key)) is None:
        raise LookupError(f"{key} is missing")
    return codec.unpack(value, verify=True)


def _finite(columns: Arrays) -> Iterator[str]:
    try:
        arrays.check_numeric(columns)
    except ValueError:
        yield "it holds NaN or infinity"
