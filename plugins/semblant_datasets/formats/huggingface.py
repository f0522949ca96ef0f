"""Hugging Face's folder of pictures with a `metadata.jsonl`, `.csv` or `.parquet`."""

import csv
import json
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from semblant import require_extra
from semblant_datasets.formats.rows import Record, annotate, layout_of
from semblant_datasets.reading import SetFiles, lines_of, resolved
from semblant_datasets.samples import Header, Sample
from semblant_datasets.writing import SetFolder


def read(files: SetFiles) -> list[Sample]:
    header, samples = Header("huggingface"), []
    for file in files.named(".jsonl", ".csv", ".parquet"):
        with files.parsing(file):
            for row in _rows(file) if file.stem == "metadata" else ():
                if (key := _name_key(row)) is None:
                    break
                header.own, folder = file.suffix, files.images or file.parent
                picture = resolved(folder, row[key])
                split = files.split_of(file) or files.split_of(picture.parent)
                name = row[key].replace("\\", "/").removeprefix(f"{split}/")
                samples.append(Sample(picture, name, [split] if split else [], header, own=row))
                annotate(samples[-1], {k: value for k, value in row.items() if k != key}, {})
    return samples


def _rows(file: Path) -> Iterator[Record]:
    if file.suffix.lower() == ".jsonl":
        yield from map(json.loads, lines_of(file))
    elif file.suffix.lower() == ".parquet":
        require_extra("datasets")
        from pyarrow import parquet

        yield from json.loads(json.dumps(parquet.read_table(file).to_pylist(), default=str))
    else:
        yield from _csv_rows(file)


def _csv_rows(file: Path) -> Iterator[Record]:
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
    tables, splits = defaultdict[str, list[Record]](list), folder.by_split()
    for split, samples in splits.items():
        for sample in folder.counting(samples):
            own = sample.own or {"file_name": ""}
            name = {_name_key(own) or "": str(folder.place(sample, split))}
            tables[posixpath.join(split, "metadata")].append(layout.row(sample, own | name, split))
    # `datasets` infers each split's types from its JSON, and fails if one has no labels to go by.
    is_uneven = len({any(sample.all_labels for sample in own) for own in splits.values()}) > 1
    suffix = folder.header.own or (".parquet" if is_uneven else ".jsonl")
    if suffix == ".parquet":
        _write_parquet(folder, tables)
    elif suffix == ".csv" and not (layout.is_list or layout.objects):
        for path, rows in tables.items():
            with folder.file(f"{path}.csv").open("x", encoding="utf-8", newline="") as text:
                writer = csv.DictWriter(text, [*dict.fromkeys(key for row in rows for key in row)])
                writer.writeheader()
                writer.writerows(rows)
    else:
        for path, rows in tables.items():
            folder.write(f"{path}.jsonl", map(json.dumps, rows))


def _write_parquet(folder: SetFolder, tables: dict[str, list[Record]]) -> None:
    require_extra("datasets")
    from pyarrow import Table, parquet

    schema = Table.from_pylist([row for rows in tables.values() for row in rows]).schema
    for path, rows in tables.items():
        parquet.write_table(Table.from_pylist(rows, schema), folder.file(f"{path}.parquet"))
