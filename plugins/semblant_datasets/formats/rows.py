"""The labels and boxes in a row of a Hugging Face table, whether it is JSON, CSV or Parquet."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from semblant.utils.arguments import listed
from semblant_datasets.boxes import LabelledBox, labels_of
from semblant_datasets.samples import Header, Sample, filed, is_moved, rounded

Record = dict[str, Any]
LABELS = ("label", "labels", "class", "category", "fine_label")
CATEGORIES = ("category", "categories", "label", "labels", "category_id", "class")
_NONE = (None, "", -1)  # Hugging Face gives -1 to a picture whose label is withheld.


def first_of(names: Iterable[str], among: Iterable[str]) -> str | None:
    known = {*among}
    return next((name for name in names if name in known), None)


def annotate(sample: Sample, row: Record, classes: Mapping[int, str]) -> None:
    """Give a sample its row's labels, boxes and split. `classes` names the numbers of labels."""
    header, column = sample.header, _label_column([row])
    given = [label for label in listed(row.get(column or "")) if label not in _NONE]
    sample.labels = [classes.get(label, str(label)) for label in given]
    sample.splits = [str(row["split"])] if row.get("split") else sample.splits
    objects = _objects(row.get("objects"))
    if objects is not None and all(first_of(CATEGORIES, o) and "bbox" in o for o in objects):
        sample.boxes = [_box(own, place, header) for place, own in enumerate(objects)]
    used = {column, "split", "width", "height", "objects" if sample.boxes is not None else None}
    extras = {key for key in row if key not in used}
    extras |= {f"objects.{key}" for own in (objects or ())[:1] for key in own}
    extras -= {f"objects.{key}" for key in ("bbox", "area", "iscrowd", *CATEGORIES)}
    header.extras += sorted(extras - {*header.extras})


def _objects(given: Any) -> list[Record] | None:
    """They are a list of records, or a record of lists."""
    if isinstance(given, dict) and "bbox" in given:
        columns = {key: values for key, values in given.items() if isinstance(values, list)}
        return [dict(zip(columns, own, strict=True)) for own in zip(*columns.values(), strict=True)]
    return given if isinstance(given, list) and all(isinstance(o, dict) for o in given) else None


def _box(own: Record, place: int, header: Header) -> LabelledBox:
    category = own[first_of(CATEGORIES, own) or ""]
    label = header.classes.get(category, str(category))
    return filed(label, own["bbox"], None, place=place, crowd=own.get("iscrowd"))


@dataclass(frozen=True)
class Layout:
    """How all the rows of an export hold labels and boxes. Without codes, a label is its text."""

    label: str | None
    is_list: bool
    label_codes: Mapping[str, Any] | None
    objects: Mapping[str, Any] | None
    """An object that has only its box and its category, if there is a column of them."""
    is_by_object: bool
    box_codes: Mapping[str, Any] | None

    def row(self, sample: Sample, own: Record, split: str) -> Record:
        """The row that was imported, or an empty one, with the sample's present labels and boxes."""
        row = own | {"split": split} if "split" in own else dict(own)
        if self.label:
            labels = [_coded(label, self.label_codes) for label in sample.labels]
            none = own.get(self.label) if own.get(self.label) in _NONE else None
            row[self.label] = labels if self.is_list else next(iter(labels), none)
        if self.objects is not None and (sample.boxes is not None or "objects" not in own):
            before = _objects(own.get("objects")) or []
            objects = [self._object(box, before) for box in sample.boxes or ()]
            columns = {key: [found.get(key) for found in objects] for key in self.objects}
            row["objects"] = objects if self.is_by_object else (own.get("objects") or {}) | columns
        return row

    def _object(self, box: LabelledBox, before: list[Record]) -> Record:
        place = box.origin.get("place")
        own = dict(self.objects or {}) if place is None else dict(before[place])
        own[first_of(CATEGORIES, own) or ""] = _coded(box.label, self.box_codes)
        if is_moved(box):
            now = {"area": round(box.box[2] * box.box[3]), "iscrowd": box.crowd}
            own |= {"bbox": rounded(box.box)} | {key: now[key] for key in now if key in own}
        return own


def layout_of(samples: list[Sample], rows: list[Record]) -> Layout:
    """That of the rows that were imported, widened for the samples."""
    label, own = _label_column(rows), [sample.labels for sample in samples if sample.labels]
    given = [row.get(label or "") for row in rows]
    is_list = any(isinstance(value, list) for value in given) or any(len(o) > 1 for o in own)
    if own and not label:
        label = "labels" if is_list or any("label" in row for row in rows) else "label"
    tables = [row["objects"] for row in rows if _objects(row.get("objects")) is not None]
    objects = [found for table in tables for found in _objects(table) or ()]
    boxes = [box for sample in samples for box in sample.boxes or ()]
    blank = ["bbox", "category", *["iscrowd"] * any(box.crowd for box in boxes)]
    keys = next(filter(None, [*objects[:1], *tables[:1]]), blank)
    category = first_of(CATEGORIES, keys) or ""
    return Layout(
        label,
        is_list,
        _codes([v for value in given for v in listed(value)], [n for names in own for n in names]),
        dict.fromkeys(keys) if any(sample.boxes is not None for sample in samples) else None,
        any(isinstance(table, list) for table in tables),
        _codes([found.get(category) for found in objects], labels_of(boxes)),
    )


def _label_column(rows: list[Record]) -> str | None:
    """A column of records, such as the masks of a set for segmentation, holds no labels."""
    cells = [(key, row[key]) for row in rows for key in LABELS if key in row]
    nested = {
        key
        for key, cell in cells
        if isinstance(cell, dict) or {dict, list} & {*map(type, listed(cell))}
    }
    return first_of(LABELS, {key for key, _ in cells} - nested)


def _codes(before: list[Any], labels: list[str]) -> dict[str, Any] | None:
    """What stands for each label in a column that is not of text, unless one of them needs text."""
    codes = {
        str(value): value for value in before if value is not None and not isinstance(value, str)
    }
    if int in map(type, codes.values()):
        codes |= {label: int(label) for label in labels if label.isdecimal()}
    return codes if codes and codes.keys() >= {*labels} else None


def _coded(label: str, codes: Mapping[str, Any] | None) -> Any:
    return label if codes is None else codes[label]
