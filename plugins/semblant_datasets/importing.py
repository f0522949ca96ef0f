"""`Collection.import_dataset`: index a set's pictures, and give them their annotations."""

import json
import math
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PIL import ExifTags

import semblant
from semblant import Collection, CollectionSnapshot, InputError, Item, Registry, WriteSnapshot
from semblant.utils.arguments import PathLike, Specs
from semblant.utils.errors import some
from semblant.utils.names import existing
from semblant.utils.reports import Progress, Report, Row, counted, quiet
from semblant_datasets.boxes import NAMESPACE, as_stored, boxes_in, read_labels, texts_in
from semblant_datasets.formats import FORMATS, format_named
from semblant_datasets.origins import Origin, digest_of_labels, header_record
from semblant_datasets.reading import SetFiles
from semblant_datasets.samples import Sample, summary


@dataclass(frozen=True)
class DatasetImport(Report):
    """What `import_dataset` did."""

    format: str
    splits: list[Row]
    """How many pictures, classes and boxes each has."""
    problems: list[Row]
    """Each with its kind, its file and any detail."""
    corrected: list[str]
    """The items that have kept corrections which were made since an earlier import."""
    extracted_to: str | None

    def rows(self) -> list[Row]:
        return self.splits

    def to_json(self) -> Any:
        return vars(self)

    def notes(self) -> list[str]:
        files = defaultdict(list)
        for row in self.problems:
            files[row["problem"]].append(f"{row['file']}: {row['detail']}".removesuffix(": "))
        notes = [f"Imported as {self.format}."]
        notes += [f"The pictures are in {self.extracted_to}."] * bool(self.extracted_to)
        notes += [
            f"{kind.capitalize()} ({len(own):,}): {some(own)}." for kind, own in files.items()
        ]
        if self.corrected:
            notes.append(
                f"Your corrections of {counted(len(self.corrected), 'picture')} were kept. To "
                "discard them, remove the fields labels and split, and import again."
            )
        return notes


def import_dataset(
    collection: Collection,
    path: PathLike,
    *,
    images: PathLike | None = None,
    views: Specs = (),
    neural: bool = False,
    jobs: int | None = None,
    progress: Progress = quiet,
) -> DatasetImport:
    """Index a training set, from its folder or its annotation file, with its splits, labels and boxes.

    `images` is where its pictures are, or for Parquet where they go. The rest is as for `index`.
    """
    options = {"views": views, "neural": neural, "jobs": jobs, "progress": progress}
    return import_into(lambda: collection, collection.registry, path, images, options)


def import_into(
    opened: Callable[[], Collection],
    registry: Registry,
    path: PathLike,
    images: PathLike | None,
    options: dict[str, Any],
) -> DatasetImport:
    """The collection is opened late, so that a mistake leaves no new store behind."""
    if (found := existing(path)) is None:
        raise InputError(f"there is no file or folder {path}; check the path")
    with semblant.open(":memory:", registry=registry) as blank, blank.snapshot() as snapshot:
        suffixes = snapshot.reader.suffixes
    pictures = None if images is None else Path(images).resolve()
    source = Path(found).parent.resolve() / Path(found).name  # A file may be a link to a blob.
    source = source.resolve() if source.is_dir() else source
    files = SetFiles(source, pictures, suffixes, lambda: opened().path)
    samples = _read(files)
    if not (present := [sample for sample in samples if os.path.isfile(str(sample.file))]):
        raise InputError(
            f"none of the pictures is there, such as {samples[0].file}; give their folder with --images"
        )
    collection, folders = opened(), _folders(files, present)
    failed = {f.path: f.reason for f in collection.index(folders, **options).failed}
    with collection.snapshot() as snapshot:
        found_items = _matched(snapshot, files, samples, failed)
        origins = {item: _origin(snapshot, files, item, s) for item, s in found_items.items()}
        inside = {number for folder in folders for number in snapshot.in_folder(folder)}
        for item in snapshot.items.get(sorted(inside - {item.number for item in found_items})):
            files.report("picture with no annotation", snapshot.items.address(item))
    corrected, replaced = collection.write(lambda snapshot: _store(snapshot, found_items, origins))
    for item_id in replaced:
        files.report("earlier annotation replaced", item_id)
    format, table = samples[0].header.format, summary(found_items.values())
    extracted_to = str(files.extracted_to) if files.extracted_to else None
    return DatasetImport(format, table, files.problems, corrected, extracted_to)


def _read(files: SetFiles) -> list[Sample]:
    for name in FORMATS:
        if samples := format_named(name).read(files):
            return samples
        if files.problems:
            problem, file, detail = files.problems[0].values()
            raise InputError(f"nothing can be imported ({problem} {file}: {detail}); mend that")
    raise InputError(
        f"{files.path} is no training set; give the folder or the annotation file of one in "
        f"{', '.join(FORMATS)}, with --images only if it has annotation files"
    )


def _folders(files: SetFiles, samples: Sequence[Sample]) -> list[Path]:
    """Those to index: one that holds them all, unless that would bring in masks or strangers."""
    if samples[0].header.format == "folders":
        return [files.root]
    parents = sorted({Path(str(sample.file)).parent for sample in samples})
    common, tops = Path(os.path.commonpath(parents)), (files.root, files.images, files.extracted_to)
    is_own = any(top and common.is_relative_to(top) for top in tops)
    return [common] if is_own and not any(sample.masks for sample in samples) else parents


def _matched(
    snapshot: CollectionSnapshot, files: SetFiles, samples: list[Sample], failed: dict[str, str]
) -> dict[Item, Sample]:
    numbers = {sample: snapshot.items.at_path(str(sample.file)) for sample in samples}
    present = [sample for sample in samples if os.path.isfile(str(sample.file))]
    # Links to one file are one item.
    by_inode = {_inode(s): numbers[s] for s in present if numbers[s] is not None}
    found: dict[int, Sample] = {}
    for sample in sorted({*samples} - {*present}, key=lambda sample: str(sample.file)):
        files.report("missing file", sample.file)
    for sample in present:
        if (number := by_inode.get(_inode(sample))) is None:
            files.report("picture not indexed", sample.file, failed.get(str(sample.file), ""))
        elif (first := found.setdefault(number, sample)) is not sample:
            files.report("picture listed twice", sample.file, "only its first boxes are kept")
            first.splits = [*dict.fromkeys(first.splits + sample.splits)]
            first.labels = [*dict.fromkeys(first.labels + sample.labels)]
    return {item: found[item.number] for item in snapshot.items.get([*found])}


def _inode(sample: Sample) -> tuple[int, int | str]:
    status = os.stat(str(sample.file))
    return status.st_dev, status.st_ino or str(sample.file)


def _origin(snapshot: CollectionSnapshot, files: SetFiles, item: Item, sample: Sample) -> Origin:
    """It also puts the sample's boxes into the picture's pixels."""
    file, pixels = Path(str(sample.file)), (item.width, item.height)
    size, orientation = sample.size or pixels, 1
    if size not in (pixels, (1, 1)):
        # COCO and VOC have no rule on EXIF, and tools differ. The size that is stated tells.
        if size == pixels[::-1]:
            with snapshot.reader.opened(file) as (_, image):
                orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        if orientation not in (5, 6, 7, 8):
            files.report("other size than stated", file, f"{size[0]:g} x {size[1]:g}")
            is_resized = math.isclose(size[0] / size[1], pixels[0] / pixels[1], rel_tol=0.02)
            size, orientation = size if is_resized else pixels, 1
    masks = {name: os.path.relpath(mask, file.parent) for name, mask in sample.masks.items()}
    own = json.dumps(sample.own)
    origin = Origin("", sample.name, sample.splits, own, masks, size, orientation, pixels)
    sample.boxes = sample.boxes and [origin.upright(box, item) for box in sample.boxes]
    for box in sample.boxes or ():
        x, y, width, height = box.box
        # Tools count from 0 or from 1, so a pixel is no fault.
        is_outside = max(-x, -y, x + width - item.width, y + height - item.height) > 1.01
        if is_outside or min(width, height) <= 0:
            problem = "box outside its picture" if is_outside else "empty box"
            files.report(problem, file, f"{box.label} at {x:g},{y:g},{width:g},{height:g}")
    if len(sample.splits) > 1:
        files.report("picture in several splits", file, ", ".join(sample.splits))
    return origin


def _store(
    snapshot: WriteSnapshot, samples: dict[Item, Sample], origins: dict[Item, Origin]
) -> tuple[list[str], list[str]]:
    """Give the ids of the items that keep corrections, and of those whose annotations are replaced."""
    for name, kind in (("labels", "tags"), ("split", "text")):
        if (field := snapshot.fields.find(name)) and field.kind != kind:
            raise InputError(f"{name} is a field of the type {field.kind}; remove that field first")
    headers = {header: header_record(header) for header in {s.header for s in samples.values()}}
    snapshot.records(NAMESPACE).update(headers.values())
    data, is_labelled = snapshot.item_data(NAMESPACE), bool(snapshot.fields.find("labels"))
    before, labels = dict(data.items()), read_labels(snapshot, [*samples])
    splits, fields = texts_in(snapshot, "split", [*samples]), defaultdict[str, Row](dict)
    stored, corrected, replaced = {}, set(), []
    for place, (item, sample) in enumerate(samples.items()):
        old = before.get(item, {}).get("origin", {})
        if splits[item] in ([], sample.splits[:1], old.get("splits", [])[:1]):
            fields[item.id]["split"] = next(iter(sample.splits), None)
        else:
            corrected.add(item.id)
        boxes = boxes_in(before.get(item, {}), item, labels[item]) or ()
        held = digest_of_labels(labels[item], boxes, item)
        digest = digest_of_labels(sample.all_labels, sample.boxes or (), item)
        if old and is_labelled and held not in (digest, old["digest"]):
            corrected.add(item.id)
            continue
        if labels[item] and held != digest and not old and not sample.boxes:
            corrected.add(item.id)
        else:
            replaced += [item.id] if labels[item] and held != digest else []
            fields[item.id]["labels"] = sample.all_labels
        origin = replace(origins[item], header=headers[sample.header][0], digest=digest)
        stored[item] = {"origin": vars(origin), "labels": sample.labels, "place": place}
        stored[item] |= {} if sample.boxes is None else as_stored(sample.boxes, item)
    data.update(stored)
    snapshot.set_fields(fields)
    return sorted(corrected), replaced
