"""What must hold in every store, after any commit. A key of no known form is left alone."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from semblant.components.store import Verifiable
from semblant.storage import codec
from semblant.storage.cache import Cache
from semblant.storage.items import NO_FOLDER, lookup_keys
from semblant.storage.manifest import StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.table import BlockTable
from semblant.storage.workspace import Workspace
from semblant.utils import arrays
from semblant.utils.arrays import Arrays
from semblant.utils.errors import StoreError
from semblant.utils.reports import Progress, counted


class Damage(NamedTuple):
    kind: Literal["files", "items", "view", "calibration", "value", "arrays", "cache"]
    name: str
    """Of the view, key or folder."""
    problem: str


def damage(workspace: Workspace, progress: Progress) -> Iterator[Damage]:
    """The first problem of each part. It stops at the files or the items, as all rests on them."""
    if files := workspace.files.damaged():
        workspace.cache = Cache()  # It may have them mapped.
        problem = f"{counted(len(files), 'file')} cannot be read or failed the checksum"
        yield Damage("cache", str(files[0].parent), problem)
    # Outside any snapshot: this takes the writers' turn, and may have to resize the map.
    if isinstance(workspace.connection, Verifiable) and (broken := workspace.connection.verify()):
        yield Damage("files", "files", broken[0])
        return
    with workspace.read() as snapshot:
        yield from _in_values(snapshot, progress)


def _in_values(snapshot: StoreSnapshot, progress: Progress) -> Iterator[Damage]:
    views = snapshot.manifest.views
    if found := _first(chain(_manifest(snapshot), _items(snapshot), _users_tables(snapshot))):
        yield Damage("items", "items", found)
        return
    for done, view in enumerate(views, start=1):
        if found := _first(_view(snapshot, view)):
            yield Damage("view", view.name, found)
        elif view.count and (found := _first(_finite(snapshot, f"view/{view.key}/calibration"))):
            yield Damage("calibration", view.name, found)
        progress("Checking", done, len(views))
    snapshot = snapshot.migrated
    for key in chain(*map(snapshot.kv.keys, ("record/", "history/", "arrays/"))):
        if found := _first(_value(snapshot, key)):
            yield Damage("arrays" if key.startswith("arrays/") else "value", key, found)


def _first(problems: Iterable[str]) -> str | None:
    try:
        return next(iter(problems), None)
    except MemoryError:
        raise
    except Exception as error:  # Damaged values raise every kind of error.
        cause = error.__cause__ if isinstance(error, StoreError) and error.__cause__ else error
        return f"it cannot be read ({cause!r})"


def _manifest(snapshot: StoreSnapshot) -> Iterator[str]:
    manifest = snapshot.manifest
    keys = [record.key for record in manifest.records]
    if len(set(keys)) < len(keys) or max(keys, default=-1) >= manifest.next_key:
        yield "the manifest gives one key to two of its parts"
    earlier: set[int] = set()
    for view in manifest.views:
        if not earlier.issuperset(view.sources):
            yield f"{view.name} is learned from a view that the manifest does not have"
        earlier.add(view.key)


def _items(snapshot: StoreSnapshot) -> Iterator[str]:
    yield from _table(snapshot.items.table, snapshot.manifest.count)
    lookups = sum(1 for prefix in ("id/", "path/") for _ in snapshot.kv.keys(prefix))
    for item in snapshot.items:
        if item.number >= snapshot.manifest.next_number:
            yield f"{item.id} has a number that is yet to be given out"
        if item.folder != NO_FOLDER and item.folder not in snapshot.items.roots:
            yield f"{item.id} is in a folder that the manifest does not have"
        if item.path.startswith("/") or ".." in item.path.split("/"):
            yield f"the path of {item.id} leads out of its folder"
        for key in lookup_keys(item):
            lookups -= 1
            if snapshot.kv.get(key) != item.number.to_bytes(8, "little"):
                yield f"{item.id} cannot be found by its {key.partition('/')[0]}"
    if lookups:
        yield "an id or a path leads to no item"


def _users_tables(snapshot: StoreSnapshot) -> Iterator[str]:
    snapshot = snapshot.migrated
    items, manifest = snapshot.items, snapshot.manifest
    data, numbers = map(snapshot.data_table, manifest.data), items.table.read()[0]
    for table in (
        items.ctimes,
        items.inodes,
        *snapshot.fields.tables,
        *data,
    ):
        yield from _table(table)
        if not np.isin(table.read()[0], numbers).all():
            yield f"{table.name} has a value of no item"
        if table.name.endswith("/rows"):
            yield from _retained(snapshot, table)


def _view(snapshot: StoreSnapshot, view: StoredView) -> Iterator[str]:
    yield from _table(table := snapshot.statistics(view), view.count)
    for block in table.blocks():
        numbers, columns = block.read()
        if (layout := arrays.layout(columns)) != view.layout:
            yield f"it holds models of {layout}, where the manifest says {view.layout}"
        yield from _numeric(columns)
        if len(snapshot.items.table.get(numbers, ())[0]) < len(numbers):
            yield "it holds a model of no item"
    yield from _retained(snapshot, table)
    if view.origin == "learned" or snapshot.has_state(view):
        yield from _finite(snapshot, f"view/{view.key}/state")


def _table(table: BlockTable, count: int | None = None) -> Iterator[str]:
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
    if count not in (None, found):
        yield f"it has {found:,} rows, where the manifest says {count:,}"


def _retained(snapshot: StoreSnapshot, table: BlockTable) -> Iterator[str]:
    for key in snapshot.kv.keys(f"{table.name.removesuffix('rows')}retained/"):
        yield from _value(snapshot, key)


def _value(snapshot: StoreSnapshot, key: str) -> Iterator[str]:
    if (value := snapshot.kv.get(key)) is None:
        yield f"{key} is missing"
    elif key.startswith(("record/", "history/")):
        codec.from_json(value)
    else:
        codec.unpack(value, verify=True)


def _finite(snapshot: StoreSnapshot, key: str) -> Iterator[str]:
    yield from _value(snapshot, key)
    yield from _numeric(codec.unpack(snapshot.kv.get(key)))


def _numeric(columns: Arrays) -> Iterator[str]:
    try:
        arrays.check_numeric(columns)
    except ValueError:
        yield "it holds NaN or infinity"
