"""Pascal VOC: an XML file for each picture. Its pixels count from 1, and a box includes its last."""

import posixpath
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from semblant import Member, shown
from semblant_datasets.boxes import LabelledBox
from semblant_datasets.reading import SetFiles, lines_of, read_limited, shared_start
from semblant_datasets.samples import Header, Sample, filed, is_moved
from semblant_datasets.writing import SetFolder, safe_path
from semblant_tables import split_in

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_MASKS = ("SegmentationClass", "SegmentationObject")
_CONVERTED = {"folder", "filename", "path", "size", "object", "name", "bndbox"}


class _Builder(ElementTree.TreeBuilder):
    def doctype(self, name: str, pubid: str | None, system: str | None) -> None:
        raise ValueError("it has a DOCTYPE, whose entities could expand without limit")


def read(files: SetFiles) -> list[Sample]:
    header, found = Header("voc"), dict[Path, Sample]()
    for file in files.named(".xml"):
        with files.parsing(file, needed=False):
            if b"<annotation" in (data := read_limited(file, 10)) or file.stem in files.by_stem:
                root = ElementTree.fromstring(data, ElementTree.XMLParser(target=_Builder()))
                if root.tag == "annotation":
                    found[file] = _sample(files, file, root, header)
    owners = {found[f].file: f for f in sorted(found, key=lambda f: _fit(found[f].file, f))}
    samples: dict[tuple[Path, str], Sample] = {}
    for file, sample in found.items():
        if (owner := owners[sample.file]) != file:
            files.report("picture listed twice", file, f"{owner.name} is taken instead")
        elif top := next((p for p in file.parents if p.name == "Annotations"), None):
            samples[top.parent, file.relative_to(top).with_suffix("").as_posix()] = sample
        else:
            samples[file.parent, file.stem] = sample
    for file in files.all(".txt") if samples else ():
        if sets := next((folder for folder in file.parents if folder.name == "ImageSets"), None):
            with files.parsing(file):
                _read_list(files, file, sets, samples, header)
    for (home, stem), sample in samples.items():
        masks = {name: home / name / f"{stem}.png" for name in _MASKS}
        sample.masks = {name: str(mask) for name, mask in masks.items() if mask.is_file()}
        header.extras += [name for name in sample.masks if name not in header.extras]
        if len(sample.splits) > 1 and "trainval" in sample.splits:
            sample.splits.remove("trainval")
            sample.own["is_in_trainval"] = True
    return [*samples.values()]


def _sample(files: SetFiles, file: Path, root: Element, header: Header) -> Sample:
    objects = root.findall("object")
    said = (e for parent in (root, *objects) for e in parent if e.text not in ("0", "Unspecified"))
    header.extras += sorted({element.tag for element in said} - _CONVERTED - {*header.extras})
    boxes = []
    for element in [element for element in objects if element.find("bndbox") is not None]:
        x, y, right, bottom = (float(_text(element, f"bndbox/{name}")) for name in _CORNERS)
        bounds = x - 1, y - 1, right - x + 1, bottom - y + 1
        boxes.append(filed(_text(element, "name"), bounds, _written(element)))
        root.remove(element)
    width, height = (float(root.findtext(f"size/{side}") or 0) for side in ("width", "height"))
    picture = _picture(files, file, safe_path(root.findtext("filename") or file.stem).name)
    splits = [*filter(None, [files.split_of(file.parent)])]
    own = {"xml": _written(root), "lists": {}}
    size = (width, height) if min(width, height) > 0 else None
    return Sample(picture, picture.name, splits, header, [], boxes, size, own)


def _picture(files: SetFiles, file: Path, name: str) -> Path:
    """By the file's own stem first, as `filename` goes stale. The nearest one that is no mask."""
    split = files.split_of(file.parent)
    for stem in (file.stem, PurePosixPath(name).stem):
        found = [
            picture
            for picture in files.by_stem.get(stem, ())
            if picture.parent.name not in _MASKS
            and (not split or files.split_of(picture.parent) in (None, split))
        ]
        if found:
            return max(found, key=lambda picture: (_fit(picture, file), picture.name == name))
    return file.parent.parent / "JPEGImages" / name


def _fit(picture: Path | Member, file: Path) -> tuple[bool, int, int]:
    """How well a picture goes with an XML file: by stem, by nearness, and then by subfolder."""
    own, other = Path(str(picture)).with_suffix("").parts, file.with_suffix("").parts
    start, end = (shared_start(own[::way], other[::way]) for way in (1, -1))
    return bool(end), start, end


def _read_list(
    files: SetFiles, file: Path, sets: Path, samples: dict[tuple[Path, str], Sample], header: Header
) -> None:
    name = file.relative_to(sets).as_posix()
    is_split = file.parent.name in ("Main", "ImageSets")
    own_set = {path: sample for (home, path), sample in samples.items() if home == sets.parent}
    named = {posixpath.basename(path): sample for path, sample in own_set.items()} | own_set
    for line in lines_of(file):
        # The lists of a class have a flag after the name.
        stem = line if line in named else line.split()[0]
        if (sample := named.get(f"{file.stem}/{stem}") or named.get(stem)) is None:
            if not (is_split and split_in(file.stem) == file.stem):
                continue
            picture = _picture(files, sets / f"{stem}.xml", stem)
            own: dict[str, Any] = {"xml": None, "lists": {}}
            sample = samples[sets.parent, stem] = Sample(picture, picture.name, [], header, own=own)
        if not is_split or stem != line:
            sample.own["lists"].setdefault(name, []).append(line.removeprefix(stem))
        elif file.stem not in sample.splits:
            sample.splits.append(file.stem)


def _text(element: Element, path: str) -> str:
    if not (text := element.findtext(path, "").strip()):
        raise KeyError(path)
    return text


def _written(element: Element) -> str:
    return ElementTree.tostring(element, "unicode")


def write(folder: SetFolder) -> None:
    lists, stems = defaultdict[str, list[str]](list), dict[Sample, str]()
    for sample in folder.counting(folder.samples):
        picture = folder.place(sample, "JPEGImages", by_stem=True)
        own, stems[sample] = sample.own or {"lists": {}}, picture.stem
        if sample.boxes or own.get("xml", True):
            root = ElementTree.fromstring(own.get("xml") or "<annotation/>")
            _put(root, filename=picture.name)
            if not own.get("xml"):
                width, height = sample.size or (0, 0)
                _put(SubElement(root, "size"), width=width, height=height, depth=3)
            root.extend([*map(_object, sample.boxes or ())])
            ElementTree.indent(root, "\t")
            folder.write(f"Annotations/{picture.stem}.xml", [_written(root)])
        for name, mask in sample.masks.items():
            folder.copy(Path(mask), safe_path(f"{name}/{picture.stem}.png"))
        for name, flags in own["lists"].items():
            if sample.is_corrected and name.startswith("Main/"):
                folder.notes["Corrected, and so taken off a class's list"].append(sample.name)
            else:
                lists[str(safe_path(name))] += [picture.stem + flag for flag in flags]
    splits = folder.by_split()
    if {"train", "val"} <= splits.keys() or any("is_in_trainval" in (s.own or ()) for s in stems):
        chosen = {s for split in ("train", "val", "trainval") for s in splits.get(split, ())}
        splits["trainval"] = [sample for sample in folder.samples if sample in chosen]
    for split, samples in splits.items():
        lists[f"Main/{split}.txt"] += [stems[sample] for sample in samples if split]
    for name, lines in lists.items():
        if lines:
            folder.write(f"ImageSets/{name}", lines)


def _object(box: LabelledBox) -> Element:
    element = ElementTree.fromstring(box.origin.get("own", "<object/>"))
    _put(element, name=box.label)
    if not box.origin.get("own"):  # Evaluations ignore a difficult box, as COCO's do a crowd.
        _put(element, pose="Unspecified", truncated=0, difficult=int(box.crowd))
    if is_moved(box):
        x, y, width, height = box.box
        corners = round(x) + 1, round(y) + 1, round(x + width), round(y + height)
        _put(_child(element, "bndbox"), **dict(zip(_CORNERS, corners, strict=True)))
    return element


def _put(parent: Element, **texts: object) -> None:
    for tag, text in texts.items():
        _child(parent, tag).text = shown(str(text))


def _child(parent: Element, tag: str) -> Element:
    found = parent.find(tag)
    return SubElement(parent, tag) if found is None else found
