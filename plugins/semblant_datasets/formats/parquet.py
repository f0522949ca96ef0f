"""Parquet with pictures inside, as Hugging Face's `datasets` writes it. It is read in batches."""

from __future__ import annotations

import dataclasses
import io
import itertools
import json
from base64 import b64decode, b64encode
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from PIL import Image, UnidentifiedImageError

from semblant import InputError, require_extra
from semblant.utils.digests import digest_of
from semblant.utils.files import writing
from semblant_datasets.formats.rows import (
    CATEGORIES,
    LABELS,
    Layout,
    Record,
    annotate,
    first_of,
    layout_of,
)
from semblant_datasets.reading import SetFiles, resolved
from semblant_datasets.samples import Header, Sample
from semblant_datasets.writing import FreeNames, SetFolder, safe, safe_path

if TYPE_CHECKING:
    import pyarrow as pa

_BATCH = 32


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
            pictures = [field.name for field in schema if _is_picture(field.type)]
            if (column := first_of(["image", *pictures], pictures)) is None:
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
    return b64encode(buffer).decode()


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

    column = "image"
    schema = pa.schema({"image": pa.struct({"bytes": pa.binary(), "path": pa.string()})})
    if own := folder.header.own:
        column, schema = own["column"], pa.ipc.read_schema(pa.py_buffer(b64decode(own["schema"])))
    rest = schema.remove(schema.get_field_index(column))
    rows = {
        sample: pa.ipc.read_record_batch(b64decode(sample.own["row"]), rest).to_pylist()[0]
        for sample in folder.samples
        if sample.own and len(rest)
    }
    schema, layout = _widened(schema, column, layout_of(folder.samples, [*rows.values()]), folder)
    for split, samples in folder.by_split().items():
        path = folder.file(folder.names.take(PurePosixPath(f"data/{split or 'data'}.parquet")))
        found = (
            layout.row(sample, rows.get(sample, {}), split) | {column: _picture(sample)}
            for sample in folder.counting(samples)
        )
        with ParquetWriter(path, schema) as writer:
            while batch := [*itertools.islice(found, _BATCH)]:
                try:
                    writer.write_batch(pa.RecordBatch.from_pylist(batch, schema))
                except pa.ArrowException as error:
                    raise InputError(
                        f"a label or a box does not fit its column ({error}); "
                        "change it, or export another format"
                    ) from error


def _widened(
    schema: pa.Schema, column: str, layout: Layout, folder: SetFolder
) -> tuple[pa.Schema, Layout]:
    """With columns that hold the present labels and boxes, and with the codes of their classes."""
    import pyarrow as pa

    features, kinds = _features(schema) or {column: {"_type": "Image"}}, {}
    classes = {"names": [*folder.classes().values()], "_type": "ClassLabel"}
    if name := layout.label:
        labels = [label for sample in folder.samples for label in sample.labels]
        codes = _numbers(features.get(name), labels) or layout.label_codes
        kind = schema.field(name).type if name in schema.names else pa.null()
        is_list = bool(kind.num_fields)
        is_text = "string" in str(kind)
        if is_list != layout.is_list or (labels and not codes and not is_text):
            feature = _inner(features[name]) if _names(features.get(name)) else classes
            features[name] = [feature] if layout.is_list else feature
            codes = _numbers(feature, labels)
            kinds[name] = pa.list_(pa.int64()) if layout.is_list else pa.int64()
        layout = dataclasses.replace(layout, label_codes=codes)
    if layout.objects is not None:
        if "objects" not in schema.names:
            parts = {"bbox": pa.list_(pa.float64()), "category": pa.int64(), "iscrowd": pa.bool_()}
            noted = {"bbox": [_value("float64")], "category": classes, "iscrowd": _value("bool")}
            features["objects"] = {key: [noted[key]] for key in layout.objects}
            kinds["objects"] = pa.struct({key: pa.list_(parts[key]) for key in layout.objects})
        labels = [box.label for sample in folder.samples for box in sample.boxes or ()]
        codes = _numbers(_category(features), labels) or layout.box_codes
        layout = dataclasses.replace(layout, box_codes=codes)
    fields = {field.name: field for field in schema} | {n: pa.field(n, k) for n, k in kinds.items()}
    noted_types = {b"huggingface": json.dumps({"info": {"features": features}})}
    return pa.schema(fields.values(), (schema.metadata or {}) | noted_types), layout


def _numbers(feature: Any, labels: list[str]) -> Mapping[str, int] | None:
    """The number of each name of a ClassLabel, to which any new labels are added."""
    if names := _names(feature):
        names += sorted({*labels} - {*names})
    return {name: number for number, name in enumerate(names)} or None


def _value(kind: str) -> Record:
    return {"dtype": kind, "_type": "Value"}


def _picture(sample: Sample) -> Record:
    data = sample.file.read_bytes() if isinstance(sample.file, Path) else sample.file.read()
    return {"bytes": data, "path": sample.own["path"] if sample.own else sample.name}
