"""What is kept of a picture's annotation, so that an export in its own format can write it again."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from semblant import CollectionSnapshot, Item
from semblant.utils.digests import digest_of
from semblant_datasets.boxes import NAMESPACE, Bounds, LabelledBox, label_key, scaled
from semblant_datasets.samples import Header


@dataclass(frozen=True)
class Origin:
    header: str
    """The name of its header's record."""
    name: str
    splits: list[str]
    own: str
    """As JSON text, since files hold NaN, which a store refuses."""
    masks: dict[str, str]
    """Relative to the picture's folder, so that the set can be moved."""
    size: Sequence[float]
    """The width and height that the annotation's boxes are in units of."""
    orientation: int
    """The EXIF orientation that the annotation has ignored, or 1."""
    pixels: Sequence[int]
    """The picture's upright size when it was imported."""
    digest: str = ""
    """Of the labels and boxes, to tell whether they have been corrected since."""

    def upright(self, box: LabelledBox, item: Item) -> LabelledBox:
        """A box of the annotation, in the picture's pixels."""
        bounds, (width, height) = _turned(box.box, self.size, self.orientation), self.size
        size = (width, height) if self.orientation == 1 else (height, width)
        origin = {**box.origin, "own": json.dumps(box.origin["own"])}
        return replace(box, box=scaled(bounds, size, (item.width, item.height)), origin=origin)

    def filed(self, box: LabelledBox, item: Item) -> LabelledBox:
        """The reverse of `upright`."""
        size = self.size if self.orientation == 1 else self.size[::-1]
        bounds = scaled(box.box, (item.width, item.height), size)
        bounds = _turned(bounds, size, {6: 8, 8: 6}.get(self.orientation, self.orientation))
        origin = box.origin and {**box.origin, "own": json.loads(box.origin["own"])}
        return replace(box, box=bounds, origin=origin)

    def masks_beside(self, file: Path) -> dict[str, str]:
        return {name: os.path.normpath(file.parent / mask) for name, mask in self.masks.items()}


def listed_splits(snapshot: CollectionSnapshot) -> dict[Item, list[str]]:
    """All the splits that each item was imported in. The field `split` got only the first."""
    stored = snapshot.item_data(NAMESPACE).items()
    return {item: own["origin"]["splits"] for item, own in stored if "origin" in own}


def digest_of_labels(labels: Sequence[str], boxes: Sequence[LabelledBox], item: Item) -> str:
    size = item.width, item.height
    shapes = [(b.label, b.crowd, [f"{n:.4f}" for n in scaled(b.box, size, (1, 1))]) for b in boxes]
    return digest_of(json.dumps([sorted({*map(label_key, labels)} - {""}), shapes])).hex()


def header_record(header: Header) -> tuple[str, str]:
    """Its name and its text."""
    text = json.dumps(vars(header))
    return digest_of(text).hex(), text


def header_of(text: str) -> Header:
    own: Mapping[str, Any] = json.loads(text)
    return Header(**{**own, "classes": {int(n): name for n, name in own["classes"].items()}})


def _turned(bounds: Bounds, size: Sequence[float], orientation: int) -> Bounds:
    """From the stored pixels to the upright ones, for the orientations that swap the two sides."""
    x, y, width, height = bounds
    if orientation == 1:
        return bounds
    left = size[1] - y - height if orientation in (6, 7) else y
    top = size[0] - x - width if orientation in (7, 8) else x
    return left, top, height, width
