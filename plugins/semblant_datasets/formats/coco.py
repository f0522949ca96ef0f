"""COCO's JSON. An export has the files and folders that were imported, for each split."""

import json
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any

from semblant_datasets.boxes import LabelledBox
from semblant_datasets.reading import SetFiles, resolved, shared_start
from semblant_datasets.samples import Header, Sample, around, filed, is_moved, rounded
from semblant_datasets.writing import SetFolder, safe_path

Record = dict[str, Any]
_SPLIT = "<split>"
_CONVERTED = {"images", "annotations", "categories", "id", "file_name", "width", "height", "name"}
_CONVERTED |= {"image_id", "category_id", "bbox", "area", "iscrowd"}
_VOTERS = 200


def read(files: SetFiles) -> list[Sample]:
    header, samples = Header("coco", own={}), dict[Path, Sample]()
    for file in sorted(files.named(".json"), key=lambda file: "instances" not in file.name):
        with files.parsing(file):
            if re.search(rb'"(images|annotations)"\s*:\s*\[\s*[]{]', data := file.read_bytes()):
                document = json.loads(data)
                if isinstance(document, dict) and document.get("images"):
                    _read_file(files, file, document, header, samples)
    return [*samples.values()]


def _read_file(
    files: SetFiles, file: Path, document: Record, header: Header, samples: dict[Path, Sample]
) -> None:
    images, annotations = document["images"], document.get("annotations") or []
    categories = document.get("categories") or []
    classes = {str(category["id"]): str(category["name"]) for category in categories}
    known = {*header.classes.values()}
    new = [name for name in dict.fromkeys(classes.values()) if name not in known]
    header.classes |= dict(enumerate(new, len(known) + 1))
    keys = {k for own in (document, *categories, *images, *annotations) for k in own if own[k]}
    header.extras = sorted({*header.extras, *keys} - _CONVERTED)

    # LVIS has only the address of a picture.
    names = [image.get("file_name") or posixpath.basename(image["coco_url"]) for image in images]
    base, names = _located(files, file, names)
    split, key = files.split_of(file) or files.split_of(base), os.path.relpath(file, files.root)
    header.own[key] = {
        "file": _pattern(file, files.root, split),
        "images": _pattern(base, files.root, split),
        "split": split,
        "document": document | {name: [] for name in ("images", "annotations") if name in document},
    }
    by_id = {}
    for place, (image, name) in enumerate(zip(images, names, strict=True)):
        picture, number = resolved(base, name), str(image["id"])  # Some files mix 1 and "1".
        size = float(image.get("width") or 0), float(image.get("height") or 0)
        own = Sample(picture, name, [], header, [], [], size if min(size) > 0 else None, {})
        if number in by_id or key in (sample := samples.setdefault(picture, own)).own:
            raise ValueError(f"two images have the id {image['id']!r}, or the file {name!r}")
        sample.splits += [split] if split and split not in sample.splits else []
        sample.own[key], by_id[number] = [[place, image]], sample

    # The file of keypoints repeats boxes of the file of instances.
    earlier = {(s, b.label, b.box): b for s in by_id.values() for b in s.boxes or ()}
    for place, note in enumerate(annotations):
        if (owner := by_id.get(str(note["image_id"]))) is None:
            files.report("annotation of no picture", file, f"image_id {note['image_id']}")
        elif box := _box(note, classes):
            if str(note["category_id"]) not in classes:
                files.report("unknown class", owner.file, box.label)
            if (box := earlier.pop((owner, box.label, box.box), box)).origin["own"] == {}:
                owner.boxes.append(box)  # type: ignore[union-attr]
            box.origin["own"][key] = [place, note]
        else:
            owner.own[key].append([place, note])
            if "segments_info" in note:
                owner.masks[key] = str(file.with_suffix("") / safe_path(note["file_name"]))


def _box(note: Record, classes: dict[str, str]) -> LabelledBox | None:
    outlines = note.get("segmentation") if isinstance(note.get("segmentation"), list) else None
    bounds = note.get("bbox") or (outlines and around(n for line in outlines for n in line))
    if not bounds or "category_id" not in note:
        return None
    label = classes.get(str(note["category_id"]), str(note["category_id"]))
    return filed(label, bounds, {}, crowd=note.get("iscrowd") in (1, "1"))


def _located(files: SetFiles, file: Path, names: list[str]) -> tuple[Path, list[str]]:
    """The pictures' folder, and their paths in it. `file_name` may start on another machine."""
    if base := _folder_of(files, file, names):
        return base, names
    paths = [name.replace("\\", "/").split("/") for name in names]
    shared = paths[0][: shared_start(*(path[:-1] for path in paths))]
    for start in range(1, len(shared) + 1):
        if base := _folder_of(files, file, ["/".join(path[start:]) for path in paths]):
            return base.joinpath(*shared[start:]), ["/".join(p[len(shared) :]) for p in paths]
    if base := _folder_of(files, file, last := [path[-1] for path in paths]):
        return base, last
    return files.images or file.parent, names


def _folder_of(files: SetFiles, file: Path, names: list[str]) -> Path | None:
    """The folder that has the most of these paths."""
    here, split, votes = files.images or file.parent, files.split_of(file), Counter[Path]()
    for name in names[:: max(1, len(names) // _VOTERS)]:
        path = resolved(Path(), name)
        for picture in files.by_stem.get(path.stem, ()):
            if picture.parts[-len(path.parts) :] == path.parts and not path.is_absolute():
                votes[picture.parents[len(path.parts) - 1]] += 1
        if resolved(here, name).is_file():
            votes[here] += 1

    def rank(folder: Path) -> tuple[int, ...]:
        """Splits often number their files alike, and previews and copies of the set do too."""
        ties = shared_start(folder.parts, file.parts), -len(folder.parts), folder.name == "images"
        return files.split_of(folder) == split, votes[folder], *ties

    return max(votes, key=rank, default=None)


def _pattern(path: Path, root: Path, split: str | None) -> str:
    """A path in the set, with a mark where it names its split."""
    name = path.relative_to(root).as_posix() if path.is_relative_to(root) else "images"
    return re.sub(rf"(?<![a-zA-Z]){split}(?![a-z])", _SPLIT, name) if split else name


def write(folder: SetFolder) -> None:
    blank: Record = {"info": {}, "licenses": [], "images": [], "annotations": []}
    blank["categories"] = [{"id": n, "name": name} for n, name in folder.classes(1).items()]
    new = {"file": "annotations/instances.json", "images": "images", "split": None}
    usual = next(iter((folder.header.own or {}).values()), new | {"document": blank})
    declared = {*folder.header.classes.values()}
    # A new class has one id in every split, and is listed even where it has no box.
    added = [name for name in folder.classes().values() if name not in declared]
    for split, samples in folder.by_split().items():
        targets: dict[str, _File] = {}
        for sample in folder.counting(samples):
            parts = {key: sample.header.own[key] for key in sample.own or ()} or {"": usual}
            # A picture that has changed its split joins the file of its new one.
            paths = {key: _paths(part, split) for key, part in parts.items()}
            for key in sorted(parts, key=lambda key: parts[key]["split"] != split):
                name, images = paths[key]
                if name not in targets:
                    kin = (p for p in (sample.header.own if key else {}).values())
                    kin = (p for p in kin if p["split"] == split and _paths(p, split)[0] == name)
                    targets[name] = _File(next(kin, parts[key]), images, added)
                targets[name].add(folder, sample, key, name)
        for name, target in targets.items():
            folder.write(folder.names.take(PurePosixPath(name)), [json.dumps(target.finished())])


def _paths(part: Record, split: str) -> tuple[str, str]:
    """Those of the annotations and of the pictures."""
    name, images = part["file"], part["images"]
    if split and _SPLIT not in name:
        name, images = f"annotations/{PurePosixPath(name).stem}_{_SPLIT}.json", _SPLIT
    name, images = (str(safe_path(p.replace(_SPLIT, split or "all"))) for p in (name, images))
    return name, images


class _File:
    def __init__(self, part: Record, images: str, added: list[str]) -> None:
        self._part, self._folder = part, images
        self._categories = [*(part["document"].get("categories") or ())]
        self._names = {str(own["id"]): str(own["name"]) for own in self._categories}
        self._ids = {str(own["name"]): own["id"] for own in self._categories}
        for label in added if self._categories else ():
            self._id_of(label)
        self._images: dict[Sample, tuple[float, Record]] = {}
        self._notes: list[tuple[float, Record, Sample]] = []

    def add(self, folder: SetFolder, sample: Sample, key: str, name: str) -> None:
        if sample in self._images:
            return
        width, height = sample.size or (0, 0)
        blank: Record = {"id": None, "file_name": "", "width": width, "height": height}
        (place, image), *notes = sample.own[key] if key else [(0, blank)]
        # What belongs in this file comes first, and so keeps its id.
        offset = 0 if key and sample.header.own[key] == self._part else float("inf")
        path = str(folder.place(sample, self._folder))
        is_named = "file_name" in image or path != posixpath.basename(image["coco_url"])
        self._images[sample] = place + offset, image | {"file_name": path} if is_named else image
        for box in sample.boxes or ():
            if key in (own := box.origin.get("own", {})):
                notes.append((own[key][0], self._note(box, own[key][1])))
            elif not own and key == next(iter(sample.own or [""])):
                outline = [round(n, 2) for n in box.origin.get("outline", ())]
                blank = {"id": None, "image_id": None, "segmentation": [outline] * bool(outline)}
                notes.append((float("inf"), self._note(box, blank)))
        for place, note in notes:
            if "segments_info" in note and key in sample.masks:
                masks = name.removesuffix(".json")
                mask = folder.names.take(masks / safe_path(Path(sample.masks[key]).name))
                folder.copy(Path(sample.masks[key]), mask)
                note = note | {"file_name": mask.name}
            self._notes.append((place + offset, note, sample))

    def _note(self, box: LabelledBox, own: Record) -> Record:
        note, number = dict(own), own.get("category_id")
        if number is None or self._names.get(str(number), str(number)) != box.label:
            note["category_id"] = self._id_of(box.label)
        if is_moved(box):
            note |= {"bbox": rounded(box.box), "area": round(box.box[2] * box.box[3], 3)}
        if is_moved(box) or box.crowd != (own.get("iscrowd") in (1, "1")):
            note["iscrowd"] = int(box.crowd)
        return note

    def _id_of(self, label: str) -> Any:
        if label not in self._ids:
            self._ids[label] = number = _next_id(own["id"] for own in self._categories)
            self._names[str(number)] = label
            self._categories.append({"id": number, "name": label})
        return self._ids[label]

    def finished(self) -> Record:
        samples = sorted(self._images, key=lambda sample: self._images[sample][0])
        images = dict(zip(samples, _numbered([self._images[s][1] for s in samples]), strict=True))
        self._notes.sort(key=lambda entry: entry[0])
        notes = _numbered([note | {"image_id": images[s]["id"]} for _, note, s in self._notes])
        lists = {"images": [*images.values()], "annotations": notes, "categories": self._categories}
        document: Record = self._part["document"]
        return document | {name: records for name, records in lists.items() if records}


def _numbered(records: list[Record]) -> list[Record]:
    """With a new id for each that awaits one, or repeats another's."""
    free, seen = _next_id(record.get("id") for record in records), set()
    for place, record in enumerate(records):
        if "id" in record and (record["id"] is None or record["id"] in seen):
            records[place], free = record | {"id": free}, free + 1
        seen.add(record.get("id"))
    return records


def _next_id(ids: Iterable[object]) -> int:
    return 1 + max((number for number in ids if isinstance(number, int)), default=0)
