"""Labelled boxes, which are kept as item data and so follow their picture."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from semblant import Box, CollectionSnapshot, Item, WriteSnapshot
from semblant.utils import values
from semblant.utils.names import folded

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
    return {item: _relabelled(_loaded(stored[item], item), labels[item]) for item in chosen}


def write_boxes(snapshot: WriteSnapshot, boxes: Mapping[Item, Sequence[LabelledBox]]) -> None:
    """Replace all of these items' boxes. The field `labels` follows them."""
    data = snapshot.item_data(NAMESPACE)
    data.update({item: data.get(item, {}) | as_stored(own, item) for item, own in boxes.items()})
    snapshot.set_fields({item.id: {"labels": labels_of(own)} for item, own in boxes.items()})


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


def label_key(label: str) -> str:
    """What a label has in common with its spelling in a field of tags."""
    return folded(str(values.stored(label, "tags")))


def _loaded(stored: Mapping[str, Any], item: Item) -> list[LabelledBox]:
    """Scaled, if the picture has been resized since."""
    across, down = stored["size"]
    x_scale, y_scale = item.width / across, item.height / down
    return [
        LabelledBox(**own | {"box": (x * x_scale, y * y_scale, w * x_scale, h * y_scale)})
        for own in stored["boxes"]
        for x, y, w, h in [own["box"]]
    ]


def _relabelled(boxes: list[LabelledBox], labels: Sequence[str]) -> list[LabelledBox]:
    """The field `labels` wins: a label's boxes go with it, or take the one that has replaced it."""
    if not labels or labels == labels_of(boxes):
        return boxes
    now, before = {label_key(label): label for label in labels}, {label_key(b.label) for b in boxes}
    gone, new = before - now.keys(), [label for key, label in now.items() if key not in before]
    if len(new) == 1 and (len(gone) == 1 or len(now) == 1):
        return [replace(b, label=new[0]) if label_key(b.label) in gone else b for b in boxes]
    return [box for box in boxes if label_key(box.label) not in gone]
