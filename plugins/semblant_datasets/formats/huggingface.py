"""Hugging Face's folder of pictures with a `metadata.jsonl` or `metadata.csv`."""

import csv
import json
import posixpath
from collections.abc import Iterator
from pathlib import Path

from semblant_datasets.formats.rows import Record, annotate, layout_of
from semblant_datasets.reading import SetFiles, lines_of, resolved
from semblant_datasets.samples import Header, Sample
from semblant_datasets.writing import SetFolder


def read(files: SetFiles) -> list[Sample]:
    header, samples = Header("huggingface"), []
    for file in files.named(".jsonl", ".csv"):
        with files.parsing(file):
            for row in _rows(file) if file.stem == "metadata" or file == files.path else ():
                if (key := _name_key(row)) is None:
                    break
                header.own, folder = file.suffix, files.images or file.parent
                picture = resolved(folder, row[key])
                split = files.split_of(file) or files.split_of(picture.parent)
                name = row[key].removeprefix(f"{split}/")
                samples.append(Sample(picture, name, [split] if split else [], header, own=row))
                annotate(samples[-1], {k: value for k, value in row.items() if k != key}, {})
    return samples


def _rows(file: Path) -> Iterator[Record]:
    if file.suffix.lower() == ".jsonl":
        yield from map(json.loads, lines_of(file))
        return
    with file.open(encoding="utf-8-sig", newline="") as text:
        for number, row in enumerate(csv.DictReader(text), start=2):
            if None in row:
                raise ValueError(f"row {number} has more cells than the header")
            yield row


def _name_key(row: Record) -> str | None:
    keys = ("file_name", *(key for key in row if key.endswith("_file_name")))
    return next((key for key in keys if key in row), None)


def write(folder: SetFolder) -> None:
    layout = layout_of(folder.samples, [sample.own for sample in folder.samples if sample.own])
    for split, samples in folder.by_split().items():
        rows = []
        for sample in folder.counting(samples):
            own = sample.own or {"file_name": ""}
            name = {_name_key(own) or "": str(folder.place(sample, split))}
            rows.append(layout.row(sample, own | name, split))
        if folder.header.own != ".csv" or layout.is_list or layout.objects:
            folder.write(posixpath.join(split, "metadata.jsonl"), map(json.dumps, rows))
            continue
        path = folder.file(posixpath.join(split, "metadata.csv"))
        with path.open("x", encoding="utf-8", newline="") as text:
            writer = csv.DictWriter(text, [*dict.fromkeys(key for row in rows for key in row)])
            writer.writeheader()
            writer.writerows(rows)
