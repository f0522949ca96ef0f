"""Parquet with pictures inside, as Hugging Face's `datasets` writes it. It is read in batches."""

from __future__ import annotations

import base64
import dataclasses
import io
import itertools
import json
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from PIL import Image, UnidentifiedImageError

from semblant import InputError, require_extra
from semblant.utils.digests import digest_of
from semblant.utils.files import writing
from semblant_datasets.formats.rows import CATEGORIES, LABELS, Record, annotate, first_of, layout_of
from semblant_datasets.reading import SetFiles, resolved
from semblant_datasets.samples import Header, Sample
from semblant_datasets.writing import FreeNames, SetFolder, safe, safe_path

if TYPE_CHECKING:
    import pyarrow as pa

_BATCH = 100


def read(files: SetFiles) -> list[Sample]:
    samples, names, headers = [], FreeNames(), dict[str, Header]()
    for file in files.named(".parquet"):
        require_extra("datasets")
        import pyarrow as pa
        from pyarrow.parquet import ParquetFile

        with files.parsing(file), ParquetFile(file, buffer_size=1 << 20, pre_buffer=False) as table:
            # A row is kept by itself, so it cannot refer to a column's dictionary.
            plain = [f.with_type(_plain(f.type)) for f in table.schema_arrow]
            schema = pa.schema(plain, table.schema_arrow.metadata)
            if (column := next((f.name for f in schema if _is_picture(f.type)), None)) is None:
                continue
            features = _features(schema)
            labels = dict(enumerate(_names(features.get(first_of(LABELS, features) or ""))))
            own = {"schema": _text(schema.serialize()), "column": column}
            classes = dict(enumerate(_names(_category(features)))) or labels
            header = headers.setdefault(own["schema"], Header("parquet", classes, own))
            split, numbers = files.split_of(file), itertools.count()
            for batch in table.iter_batches(_BATCH):
                rest = batch.cast(schema).drop_columns([column])
                rows = zip(batch[column].to_pylist(), rest.to_pylist(), strict=True)
                for place, (picture, row) in enumerate(rows):
                    picture, name = picture or {}, f"{file.stem}-{next(numbers):06}"
                    path = _extracted(files, file, picture, f"{safe(split or '')}/", name, names)
                    kept = {
                        "row": _text(rest[place : place + 1].serialize()),
                        "path": picture.get("path"),
                    }
                    samples.append(
                        Sample(path, path.name, [*filter(None, [split])], header, own=kept)
                    )
                    annotate(samples[-1], row, labels)
    return samples


def _plain(kind: pa.DataType) -> pa.DataType:
    import pyarrow as pa

    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _is_picture(kind: pa.DataType) -> bool:
    return {kind.field(n).name for n in range(kind.num_fields)} == {"bytes", "path"}


def _features(schema: pa.Schema) -> Record:
    """The types of its columns, as `datasets` has noted them."""
    noted = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    return dict(noted.get("info", {}).get("features", {}))


def _inner(feature: Any) -> Record:
    """A feature, without the list around it."""
    feature = feature[0] if isinstance(feature, list) else feature or {}
    return _inner(feature["feature"]) if "feature" in feature else feature


def _category(features: Record) -> Any:
    objects = _inner(features.get("objects"))
    return objects.get(first_of(CATEGORIES, objects) or "")


def _names(feature: Any) -> list[str]:
    """Those of a ClassLabel, as the very list that the feature holds."""
    return _inner(feature).get("names", [])  # type: ignore[no-any-return]


def _text(buffer: pa.Buffer) -> str:
    return base64.b64encode(buffer).decode()


def _extracted(
    files: SetFiles, file: Path, picture: Record, folder: str, stem: str, names: FreeNames
) -> Path:
    """Write a row's picture, unless an earlier import has. No file is replaced."""
    if not (data := picture.get("bytes")):
        return resolved(files.images or file.parent, picture.get("path") or stem)
    if not (root := files.images):
        if not (store := files.store()):
            raise InputError("a collection in memory has no folder for pictures; give `images`")
        root = store / "pictures" / digest_of(str(files.root)).hex()[:8]
    name = PurePosixPath(safe_path(picture.get("path") or stem).name or stem)
    if not files.is_picture(name):
        try:
            name = PurePosixPath(
                f"{name}.{Image.open(io.BytesIO(data)).format}".replace("JPEG", "jpg")
            )
        except (UnidentifiedImageError, Image.DecompressionBombError):
            name = PurePosixPath(f"{name}.jpg")  # Indexing will say what is wrong with it.
        name = name.with_suffix(name.suffix.lower())
    paths = (root / names.take(folder.lstrip("/") / name) for _ in itertools.count())
    path = next(path for path in paths if not path.exists() or path.read_bytes() == data)
    if not path.exists():
        with writing(path):
            (draft := path.with_name(f".{path.name}")).write_bytes(data)
            draft.rename(path)
    files.extracted_to = root
    return path


def write(folder: SetFolder) -> None:
    require_extra("datasets")
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    own = folder.header.own or {"column": "image"}
    column, picture = own["column"], pa.struct({"bytes": pa.binary(), "path": pa.string()})
    schema = pa.schema({column: picture})
    if "schema" in own:
        schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(own["schema"])))
    rest = schema.remove(schema.get_field_index(column))
    rows = {
        s: pa.ipc.read_record_batch(base64.b64decode(s.own["row"]), rest).to_pylist()[0]
        for s in folder.samples
        if s.own and len(rest)
    }
    layout = layout_of(folder.samples, [*rows.values()])
    features = _features(schema) or {column: {"_type": "Image"}}
    if layout.label:
        labels = [label for sample in folder.samples for label in sample.labels]
        feature = features.get(layout.label)
        if layout.label not in schema.names:
            feature = {"names": [*folder.classes().values()], "_type": "ClassLabel"}
        numbers = _numbers(feature, labels) or layout.label_numbers
        kind = pa.int64() if numbers else pa.string()
        if layout.is_list != _is_list(schema, layout.label) or layout.label not in schema.names:
            features[layout.label] = [_inner(feature)] if layout.is_list else feature
            schema = _with(schema, layout.label, pa.list_(kind) if layout.is_list else kind)
        layout = dataclasses.replace(layout, label_numbers=numbers)
    if layout.objects is not None:
        if "objects" not in schema.names:
            category = {"names": [*folder.classes().values()], "_type": "ClassLabel"}
            kinds = {"bbox": pa.list_(pa.float64()), "category": pa.int64(), "iscrowd": pa.bool_()}
            noted = {"bbox": [_value("float64")], "category": category, "iscrowd": _value("bool")}
            features["objects"] = {key: [noted[key]] for key in layout.objects}
            objects = pa.struct({key: pa.list_(kinds[key]) for key in layout.objects})
            schema = _with(schema, "objects", objects)
        labels = [box.label for sample in folder.samples for box in sample.boxes or ()]
        numbers = _numbers(_category(features), labels) or layout.box_numbers
        layout = dataclasses.replace(layout, box_numbers=numbers)
    noted_types = json.dumps({"info": {"features": features}})
    schema = schema.with_metadata({**(schema.metadata or {}), b"huggingface": noted_types})
    for split, samples in folder.by_split().items():
        path = folder.file(folder.names.take(PurePosixPath(f"data/{split or 'data'}.parquet")))
        found = (
            layout.row(s, rows.get(s, {}), split) | {column: _picture(s)}
            for s in folder.counting(samples)
        )
        with ParquetWriter(path, schema) as writer:
            for batch in _batches(found):
                try:
                    writer.write_batch(pa.RecordBatch.from_pylist(batch, schema))
                except pa.ArrowException as error:
                    raise InputError(
                        f"a label or a box does not fit its column ({error}); "
                        "change it, or export another format"
                    ) from error


def _numbers(feature: Any, labels: list[str]) -> Mapping[str, int] | None:
    """The number of each name of a ClassLabel, to which any new labels are added."""
    if names := _names(feature):
        names += sorted({*labels} - {*names})
    return {name: number for number, name in enumerate(names)} or None


def _is_list(schema: pa.Schema, name: str) -> bool:
    return name in schema.names and bool(schema.field(name).type.num_fields)


def _with(schema: pa.Schema, name: str, kind: pa.DataType) -> pa.Schema:
    import pyarrow as pa

    place, field = schema.get_field_index(name), pa.field(name, kind)
    return schema.append(field) if place < 0 else schema.set(place, field)


def _value(kind: str) -> Record:
    return {"dtype": kind, "_type": "Value"}


def _picture(sample: Sample) -> Record:
    data = sample.file.read_bytes() if isinstance(sample.file, Path) else sample.file.read()
    return {"bytes": data, "path": sample.own["path"] if sample.own else sample.name}


def _batches(rows: Iterator[Record]) -> Iterator[list[Record]]:
    while batch := [*itertools.islice(rows, _BATCH)]:
        yield batch
