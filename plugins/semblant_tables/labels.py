"""Which classes items belong to: their folders, a field, or what a table says."""

import logging
import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, TypeVar

from semblant import CollectionSnapshot, Item, Labels, Value
from semblant.utils.cells import MISSING
from semblant.utils.errors import InputError, TableError, choices, some
from semblant.utils.names import Names, existing, folded, with_stray_marks
from semblant.utils.values import is_missing
from semblant_tables import ITEM_HEADINGS, Table, headings, read_table
from semblant_tables.splits import splits_and_classes

K = TypeVar("K")

_LABEL_HEADINGS = headings("label", "class", "category", "group", "tag")
_ITEM_HEADINGS = (*headings(*ITEM_HEADINGS), "id", "name")

log = logging.getLogger("semblant.tables")


class Membership(NamedTuple):
    labels: list[str]
    split: str | None


def classes_of_items(snapshot: CollectionSnapshot, labels: Labels | None) -> dict[str, list[int]]:
    """The item numbers in each class."""
    if labels is not None:
        return classes_of_field(snapshot, labels) or read_classes(labels, snapshot.items.names())
    classes = defaultdict(list)
    for item, own in labels_and_splits(snapshot).items():
        for label in own.labels:
            classes[label].append(item.number)
    return dict(classes)


def labels_and_splits(snapshot: CollectionSnapshot) -> dict[Item, Membership]:
    """Every item's fields `labels` and `split`, or where it lacks them, what its folders say.

    In a training set that was imported, only the fields count: its folders are no classes.
    """
    items, tables = [*snapshot.items], snapshot.fields
    fields = {name: field for name in ("labels", "split") if (field := tables.find(name))}
    rows = tables.get(snapshot.items.table.read()[0], [*fields.values()])
    labelled = {item.folder for item in items if any(rows[item.number].values())}
    imported = labelled if snapshot.namespaces("datasets") else set()
    paths = {item: item.path or item.id for item in items if item.folder not in imported}
    folders, found = splits_and_classes(map(posixpath.dirname, paths.values())), {}
    for item in items:
        own = {name: _labels_of(rows[item.number][field.name]) for name, field in fields.items()}
        split, label = None, ""
        if path := paths.get(item):
            flat = None, folder_label(path, None if "/" in path else snapshot.items.address(item))
            split, label = folders.get(posixpath.dirname(path), flat)
        labels = own.get("labels") or [label] * bool(label)
        found[item] = Membership(labels, next(iter(own.get("split", ())), split))
    return found


def classes_of_field(snapshot: CollectionSnapshot, labels: Labels) -> dict[str, list[int]] | None:
    """A class for each value or tag. None unless `labels` is the name of a field, and of no file."""
    if isinstance(labels, Mapping):
        return None
    name, tables = os.fspath(labels), snapshot.fields
    if (file := existing(name)) and not os.path.isdir(file):
        if tables.find(name):
            log.warning("%s is taken as a table, though a field has that name too", name)
        return None
    if not (field := tables.find(name)):
        if os.path.splitext(name)[1] or os.path.dirname(name):
            return None
        raise InputError(f"{name} is no file or field; {choices(name, (f.name for f in tables))}")
    spellings: dict[str, str] = {}
    classes = defaultdict(list)
    for number, own in tables.get(snapshot.items.table.read()[0], [field]).items():
        tags = _labels_of(own[field.name])
        for label in dict.fromkeys(spellings.setdefault(folded(tag), tag) for tag in tags):
            classes[label].append(number)
    if not classes:
        raise InputError(f"no item has a {field.name}; set it, or name other labels")
    return dict(classes)


def _labels_of(value: Value | None) -> list[str]:
    if isinstance(value, datetime):
        return [value.isoformat().removesuffix("T00:00:00")]
    return value if isinstance(value, list) else [] if value in (None, "") else [str(value)]


def folder_label(relative: str, file: str | Path | None) -> str:
    """The subfolder that a file lies in, or else the name of its indexed folder."""
    return posixpath.dirname(relative) or (Path(file).parent.name if file else "")


def read_classes(labels: Labels, names: Names[K]) -> dict[str, list[K]]:
    """The members of each class. An item may be in several, one on each row."""
    if isinstance(labels, Mapping):
        texts = {name: "" if is_missing(label) else str(label) for name, label in labels.items()}
        pairs = [(name, names.find(name), text) for name, text in texts.items()]
    else:
        pairs = list(_pairs(read_table(labels, [*_ITEM_HEADINGS, *_LABEL_HEADINGS]), names))
    spellings: dict[str, str] = {}
    classes: defaultdict[str, dict[K, None]] = defaultdict(dict)
    for _, key, label in pairs:
        if key is not None and label:
            classes[spellings.setdefault(folded(label), label)][key] = None
    unknown = [name for name, key, _ in pairs if key is None]
    if not classes:
        raise InputError(
            f"the labels name no image of the collection ({some(unknown) or 'there are none'}); "
            "use the ids that `semblant search` prints"
        )
    if suspect := [label for label in classes if label.casefold() in MISSING]:
        log.warning("%s is taken as a class; leave the cell empty for none", some(suspect))
    if twins := with_stray_marks(spellings.values()):
        log.warning("%s is a class of its own, by its last mark; delete any stray one", some(twins))
    if unknown:
        log.warning("labels for %s match no image, and are left out", some(unknown))
    return {label: list(members) for label, members in classes.items()}


def _pairs(table: Table, names: Names[K]) -> Iterator[tuple[str, K | None, str]]:
    columns = [n for n in range(len(table.header)) if not table.is_index(n)]
    label = table.column(["label"])
    if label is None:
        label = table.column(_LABEL_HEADINGS, "call the classes' one 'label'")
    headed = table.columns(_ITEM_HEADINGS)
    # The items' column is the one that names the most images, and then the one that is headed so.
    item = max(
        (n for n in [*headed, *range(len(table.header))] if n != label),
        key=lambda n: (
            (n in columns or n in headed)
            and 1 + sum(bool(names.matches(line.cells[n])) for line in table.lines[:200])
        ),
    )
    has_header = not names.matches(table.header[item]) or (item in headed and label is not None)
    if label is None or not has_header:
        if len(rest := [n for n in columns if n != item]) != 1:
            raise TableError(
                f"{table.name} has the columns {some(table.header, 8)}; call the classes' one 'label'"
            )
        if has_header and item not in headed:
            table.pass_over(table.lines[:1], f"{table.header[item]!r}, as the header")
        label = rest[0]
    lines = table.records([item], [label], has_header, optional=True)
    table.pass_over([line for line in lines if not line.cells[label]], "no class")
    table.warn()
    for line in lines:
        yield line.cells[item], table.find(line, item, names), str(line.cells[label])
