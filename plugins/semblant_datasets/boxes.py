"""Labelled boxes, which are kept as item data and so follow their picture."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from semblant import Box, CollectionSnapshot, Item, WriteSnapshot
from semblant.utils import values

NAMESPACE = "datasets"
Bounds: TypeAlias = tuple[float, float, float, float]


@dataclass(frozen=True)
class LabelledBox:
    """An object in a picture. Change one with `dataclasses.replace`, which keeps its `origin`."""

    label: str
    box: Bounds
    """x, y, width and height, in pixels of the upright picture. It may reach outside that."""
    crowd: bool = False
    """Whether it is drawn around many objects."""
    origin: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    """All that its annotation file said of it, such as its mask, for an export to write again."""

    def region(self, item: Item) -> Box | None:
        """The whole pixels of it that lie in the item's picture, as `search` takes them, if any do."""
        x, y, width, height = self.box
        left, top = max(round(x), 0), max(round(y), 0)
        right, bottom = min(round(x + width), item.width), min(round(y + height), item.height)
        return (left, top, right - left, bottom - top) if left < right and top < bottom else None


def read_boxes(
    snapshot: CollectionSnapshot, items: Iterable[Item] | None = None
) -> dict[Item, list[LabelledBox]]:
    """The boxes of these items, or of all. An item of a set that has no boxes is not among them."""
    stored = dict(snapshot.item_data(NAMESPACE).items())
    chosen = [i for i in (stored if items is None else items) if "boxes" in stored.get(i, ())]
    labels = read_labels(snapshot, chosen)
    return {item: boxes_in(stored[item], item, labels[item]) or [] for item in chosen}


def write_boxes(snapshot: WriteSnapshot, boxes: Mapping[Item, Sequence[LabelledBox]]) -> None:
    """Replace all of these items' boxes. The field `labels` follows, and keeps labels of no box."""
    data, labels = snapshot.item_data(NAMESPACE), read_labels(snapshot, [*boxes])
    stored, fields = {item: data.get(item, {}) for item in boxes}, {}
    for item, own in stored.items():
        boxed = {label_key(box.label) for box in boxes_in(own, item, labels[item]) or ()}
        others = [
            name for name in labels[item] if name not in boxed or name in own.get("labels", ())
        ]
        fields[item.id] = {"labels": [*others, *labels_of(boxes[item])]}
    data.update({item: own | as_stored(boxes[item], item) for item, own in stored.items()})
    snapshot.set_fields(fields)


def read_labels(snapshot: CollectionSnapshot, items: Sequence[Item]) -> dict[Item, list[str]]:
    """Each item's `labels`, which may be none."""
    return texts_in(snapshot, "labels", items)


def texts_in(
    snapshot: CollectionSnapshot, name: str, items: Sequence[Item]
) -> dict[Item, list[str]]:
    fields = [found] if (found := snapshot.fields.find(name)) else []
    rows = snapshot.fields.get(np.array([item.number for item in items]), fields)
    own = {item: next(iter(rows[item.number].values()), None) for item in items}
    return {i: v if isinstance(v, list) else [] if v is None else [str(v)] for i, v in own.items()}


def labels_of(boxes: Iterable[LabelledBox]) -> list[str]:
    return list(dict.fromkeys(box.label for box in boxes))


def as_stored(boxes: Iterable[LabelledBox], item: Item) -> dict[str, Any]:
    return {"size": [item.width, item.height], "boxes": [vars(box) for box in boxes]}


@functools.lru_cache(4096)
def label_key(label: str) -> str:
    """A label as a field of tags spells it."""
    return str(values.stored([label], "tags"))


def scaled(bounds: Bounds, before: Sequence[float], after: Sequence[float]) -> Bounds:
    """From one size of a picture to another."""
    (x, y, width, height), across, down = bounds, after[0] / before[0], after[1] / before[1]
    return x * across, y * down, width * across, height * down


def boxes_in(
    stored: Mapping[str, Any], item: Item, labels: Sequence[str]
) -> list[LabelledBox] | None:
    """The field `labels` wins: a label's boxes go with it, or take the one that has replaced it."""
    if "boxes" not in stored:
        return None
    size = item.width, item.height  # It may have been resized since.
    boxes = [
        LabelledBox(**own | {"box": scaled(own["box"], stored["size"], size)})
        for own in stored["boxes"]
    ]
    boxed = {*map(label_key, labels_of(boxes))} - {""}
    if not labels or not (gone := boxed - {*labels}):
        return boxes
    new = [*{*labels} - boxed - {*stored.get("labels", ())}]
    if len(new) == 1 and (len(gone) == 1 or len(labels) == 1):
        return [replace(b, label=new[0]) if label_key(b.label) in gone else b for b in boxes]
    return [box for box in boxes if label_key(box.label) not in gone]
