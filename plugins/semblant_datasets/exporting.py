"""`Collection.export_dataset`: write items as a training set, with their present labels and split."""

import json
import math
import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from semblant import Collection, CollectionSnapshot, InputError, Item, Named
from semblant.utils.arguments import PathLike
from semblant.utils.errors import choices, some
from semblant.utils.files import whole_folder
from semblant.utils.reports import Progress, Report, Row, quiet
from semblant_datasets.boxes import (
    NAMESPACE,
    LabelledBox,
    boxes_in,
    label_key,
    labels_of,
    read_labels,
    texts_in,
)
from semblant_datasets.formats import FORMATS, FormatName, format_named
from semblant_datasets.origins import Origin, digest_of_labels, header_of
from semblant_datasets.samples import Header, Sample, summary
from semblant_datasets.writing import SetFolder
from semblant_folders import is_ignored
from semblant_tables import labels_and_splits

_OF_BOXES = ("coco", "yolo", "voc")


@dataclass(frozen=True)
class DatasetExport(Report):
    """What `export_dataset` did."""

    folder: str
    format: str
    splits: list[Row]
    """How many pictures, classes and boxes each has."""
    lost: list[str]
    """What the annotations had, and this format cannot hold."""
    exceptions: dict[str, list[str]]
    """The pictures that were left out or written otherwise than they were, by the reason."""

    def rows(self) -> list[Row]:
        return self.splits

    def to_json(self) -> Any:
        return vars(self)

    def notes(self) -> list[str]:
        lost = (
            f"The conversion to {self.format} cannot hold, and leaves out: {', '.join(self.lost)}."
        )
        return [
            f"Written to {self.folder} as {self.format}.",
            *[lost] * bool(self.lost),
            *(f"{why} ({len(names):,}): {some(names)}." for why, names in self.exceptions.items()),
        ]


def export_dataset(
    collection: Collection,
    folder: PathLike,
    format: FormatName,
    *,
    within: Named | None = None,
    where: str | None = None,
    progress: Progress = quiet,
) -> DatasetExport:
    """Write the items and their annotations into a new or empty folder: all of the set, or nothing."""
    if format not in FORMATS:
        raise InputError(f"there is no format {format!r}; {choices(str(format), FORMATS)}")
    target = Path(folder).resolve()
    with collection.snapshot() as snapshot:
        around = snapshot.items.folders_around(str(target))
        if any(own.whole and not any(map(is_ignored, Path(path).parts)) for own, path in around):
            raise InputError(
                f"{folder} is in an indexed folder, which would then hold its pictures twice; "
                "export to a folder outside it"
            )
        export = _Export(snapshot, format)
        samples = [*export.samples(snapshot.items_within(within, where))]
    if not samples:
        reason = next(iter(export.notes), "None passes the filter").lower()
        raise InputError(f"there is no picture to export ({reason}); choose others")
    with whole_folder(target) as draft:
        written = SetFolder(draft, samples, progress)
        try:
            format_named(format).write(written)
        except (OSError, UnicodeError) as error:
            raise InputError(
                f"cannot write {folder} ({error}); mend that, and export again"
            ) from error
    notes = {why: [*dict.fromkeys(own)] for why, own in (export.notes | written.notes).items()}
    return DatasetExport(str(folder), format, summary(samples), sorted(export.lost), notes)


class _Export:
    def __init__(self, snapshot: CollectionSnapshot, format: str) -> None:
        self._snapshot, self._format = snapshot, format
        self._headers = {n: header_of(text) for n, text in snapshot.records(NAMESPACE).items()}
        self._blank, self._first = Header(""), dict[str, Any]()
        self.notes: defaultdict[str, list[str]] = defaultdict(list)
        self.lost: set[str] = set()

    def samples(self, items: list[Item]) -> Iterator[Sample]:
        snapshot = self._snapshot
        stored, usual = dict(snapshot.item_data(NAMESPACE).items()), labels_and_splits(snapshot)
        labels, left_out = read_labels(snapshot, items), texts_in(snapshot, "left_out", items)
        is_imported = any(item in stored for item in items)
        # As they were imported, since the order of a table's rows is often a chosen shuffle.
        for item in sorted(items, key=lambda item: stored.get(item, {}).get("place", math.inf)):
            own, split = stored.get(item, {}), usual[item].split
            if left_out[item] == ["True"]:
                self.notes["Left out by the field left_out"].append(item.id)
            elif is_imported and not own and not usual[item].labels:
                # Training would take it to show none of the classes.
                self.notes["Left out, as no annotation lists it"].append(item.id)
            elif (file := snapshot.items.original(item)) is None:
                self.notes["Left out, as its file is missing or has changed"].append(item.id)
            else:
                sample = Sample(file, file.name, [split] if split else [], self._blank)
                yield self._annotated(
                    sample, item, own, labels[item] if own else usual[item].labels
                )

    def _annotated(
        self, sample: Sample, item: Item, own: dict[str, Any], labels: list[str]
    ) -> Sample:
        boxes = boxes_in(own, item, labels)
        spelt = {label_key(label): label for label in own.get("labels", ())}
        boxed = {*map(label_key, labels_of(boxes or ()))} - spelt.keys()
        sample.labels = [spelt.get(label, label) for label in labels if label not in boxed]
        sample.boxes = boxes and [_converted(box, item) for box in boxes]
        sample.size = item.width, item.height
        if len(boxes or ()) < len(own.get("boxes", ())):
            self.notes["Boxes are left out, as `labels` no longer has theirs"].append(item.id)
        if sample.labels and self._format in _OF_BOXES:
            self.lost.add("labels of whole pictures")
        if boxes and self._format == "folders":
            self.lost.add("boxes")
        if "origin" not in own:
            return sample
        origin = Origin(**own["origin"])
        sample.header = header = self._headers[origin.header]
        sample.splits = origin.splits if origin.splits[:1] == sample.splits else sample.splits
        if not self._is_own(header, origin, item, boxes):
            self.lost |= {*header.extras} - ({"segments"} if self._format == "coco" else set())
            return sample
        sample.name = posixpath.join(posixpath.dirname(origin.name.replace("\\", "/")), sample.name)
        sample.own, sample.size = json.loads(origin.own), (origin.size[0], origin.size[1])
        sample.boxes = boxes and [origin.filed(box, item) for box in boxes]
        sample.is_corrected = sample.splits != origin.splits
        sample.is_corrected |= digest_of_labels(labels, boxes or (), item) != origin.digest
        masks = origin.masks_beside(sample.file) if isinstance(sample.file, Path) else {}
        sample.masks = {name: mask for name, mask in masks.items() if os.path.isfile(mask)}
        if len(sample.masks) < len(origin.masks):
            self.notes["The file of a mask is missing"].append(item.id)
        return sample

    def _is_own(
        self, header: Header, origin: Origin, item: Item, boxes: list[LabelledBox] | None
    ) -> bool:
        """Whether its annotation can be written as it was read."""
        if header.format != self._format:
            return False
        if boxes and header.format != "yolo" and origin.pixels != [item.width, item.height]:
            self.notes["Resized since the import, so only its boxes are written"].append(item.id)
            return False
        # All the rows of a table have the same columns.
        return header.format != "parquet" or self._first.setdefault("own", header.own) == header.own


def _converted(box: LabelledBox, item: Item) -> LabelledBox:
    """Of what its file said, only an outline has a meaning in another format."""
    outline, size = box.origin.get("outline", ()), (item.width, item.height)
    return replace(box, origin={"outline": [n * size[i % 2] for i, n in enumerate(outline)]})
