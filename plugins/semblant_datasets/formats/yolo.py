"""YOLO: a text file for each picture, with a line for each box in fractions of the picture's size."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any, TypeVar

from semblant import require_extra
from semblant_datasets.boxes import LabelledBox
from semblant_datasets.reading import SetFiles, lines_of, read_limited, resolved
from semblant_datasets.samples import Header, Sample, around, filed, is_moved
from semblant_datasets.writing import SetFolder
from semblant_tables import split_in

P = TypeVar("P", bound=PurePath)
_CLASS_LISTS = ("classes.txt", "_darknet.labels")
_CONVERTED = ("path", "names", "nc")
_MAX_UNNAMED = 100_000


def read(files: SetFiles) -> list[Sample]:
    header, settings, home = Header("yolo", own=""), dict[str, Any](), files.root
    for file in sorted(
        files.named(".yaml", ".yml"), key=lambda f: (len(f.parts), f.stem != "data")
    ):
        with files.parsing(file):
            if b"names" in (data := read_limited(file, 1)) and "names" in (found := _parsed(data)):
                settings, home, header.own = found, file.parent, data.decode("utf-8-sig")
                header.classes = _numbered(found["names"], home)
                listed = [*_listed(files, settings, home)]
                break
    else:
        if not (listed := _without_yaml(files, header)):
            return []
    splits = {split for split, _, _ in listed}
    header.extras = [k for k in settings if k not in (*_CONVERTED, *splits, split_in(k))]
    samples, label_files = dict[Path, Sample](), dict[Path, Path]()
    for split, picture, name in listed:
        if picture not in label_files:
            label_files[picture] = labels = _labels_of(files, picture, home)
            with files.parsing(labels, needed=False):
                lines = lines_of(labels) if (is_there := labels.is_file()) else []
                boxes = [_box(files, labels, line, header, settings) for line in lines]
                samples[picture] = Sample(picture, name, [], header, [], boxes, (1, 1), is_there)
        if split and picture in samples and split not in samples[picture].splits:
            samples[picture].splits.append(split)
    if not header.classes:
        used = (int(label) for sample in samples.values() for label in sample.all_labels)
        header.classes = {n: str(n) for n in range(min(max(used, default=-1) + 1, _MAX_UNNAMED))}
    folders = {file.parent for file in label_files.values() if "labels" in file.parts}
    claimed = {*label_files.values(), *map(_in_labels, files.pictures)}
    for file in files.all(".txt"):
        if file.parent in folders and file not in claimed and file.name not in _CLASS_LISTS:
            files.report("missing file", file, "it has no picture")
    return [*samples.values()]


def _parsed(data: bytes) -> Any:
    """With every value as text, or the classes "no" and "on" would be booleans."""
    require_extra("datasets")
    import yaml

    try:
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(data)):
            raise ValueError("it has an alias, which could expand without limit")
        yaml.safe_load(data)  # An export will read it so.
        return yaml.load(data, yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        raise ValueError(error) from error


def _numbered(names: Any, home: Path) -> dict[int, str]:
    names = lines_of(home / names) if isinstance(names, str) else names
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {int(number): str(name) for number, name in pairs}


def _listed(
    files: SetFiles, settings: dict[str, Any], home: Path
) -> Iterator[tuple[str | None, Path, str]]:
    """Each picture of each split, with its name."""
    stated = resolved(home, settings.get("path", ""))
    bases = [stated, home, home / stated.name]
    bases.sort(key=lambda base: not base.is_relative_to(files.path))  # A copy names its original.
    splits = {
        key: [given] if isinstance(given, str) else given
        for key, given in settings.items()
        if (split_in(key) == key or given == f"images/{key}") and given not in ("", "null", "~")
    }
    if files.images or not splits or splits == {"train": ["images"]}:
        yield from ((files.split_of(p.parent), p, p.name) for p in files.pictures)
        return
    for split, name in ((split, name) for split, names in splits.items() for name in names):
        # Roboflow writes "../train/images" for a folder beside the file, and paths go stale.
        parts = resolved(Path(), name).parts
        tried = [resolved(base, name) for base in bases]
        tails = [home.joinpath(*parts[n:]) for n in range(1, len(parts))]
        tried = [*tails[:1], *tried] if parts[:1] == ("..",) else [*tried, *tails]
        if (place := next(filter(os.path.exists, tried), None)) is None:
            files.report("missing file", tried[0], f"the split {split}")
        elif place.is_dir():
            yield from ((split, p, p.relative_to(place).as_posix()) for p in files.below(place))
        else:
            yield from ((split, p, p.name) for p in _in_list(place, bases))


def _in_list(file: Path, bases: list[Path]) -> Iterator[Path]:
    """A line starts from where training was run, which may be anywhere above the set."""
    for line in lines_of(file):
        parts = resolved(Path(), line).parts
        tried = (b.joinpath(*parts[n:]) for n in range(len(parts)) for b in (file.parent, *bases))
        yield resolved(next(filter(os.path.isfile, tried), file.parent / line), "")


def _without_yaml(files: SetFiles, header: Header) -> list[tuple[str | None, Path, str]]:
    texts = files.all(".txt", ".names", ".labels")
    names = next((f for f in texts if f.name in _CLASS_LISTS or f.suffix == ".names"), None)
    is_asked = files.path.is_dir() or files.path in texts
    labelled = (file for file in texts if is_asked and file.stem in files.by_stem)
    if not any(names or "labels" in file.relative_to(files.root).parts for file in labelled):
        return []
    if names:
        with files.parsing(names):
            header.classes = _numbered(names.name, names.parent)
    listed: list[tuple[str | None, Path, str]] = []
    for file in (f for f in texts if f.parent == files.root and split_in(f.stem) == f.stem):
        with files.parsing(file):
            listed += [(file.stem, p, p.name) for p in _in_list(file, [])]
    known = {picture for _, picture, _ in listed}
    return listed + [
        (files.split_of(p.parent), p, p.name) for p in files.pictures if p not in known
    ]


def _labels_of(files: SetFiles, picture: Path, home: Path) -> Path:
    """In `labels` in place of `images`, or else beside the picture, as Darknet has it."""
    tried = [_in_labels(picture), picture.with_suffix(".txt")]
    if files.images and picture.is_relative_to(files.images):
        name = picture.relative_to(files.images).with_suffix(".txt")
        tried = [home / "labels" / name, home / "labels" / files.images.name / name, home / name]
    return next(filter(os.path.isfile, tried), tried[0])


def _in_labels(picture: P) -> P:
    path = "/labels/".join(f"/{picture.as_posix()}".rsplit("/images/", 1))
    return type(picture)(path[1:]).with_suffix(".txt")


def _box(
    files: SetFiles, file: Path, line: str, header: Header, settings: dict[str, Any]
) -> LabelledBox:
    first, *numbers = map(float, line.split())
    if header.classes and first not in header.classes:
        files.report("unknown class", file, f"{first:g}")
    label = header.classes.get(int(first), str(int(first)))
    is_outline = len(numbers) > 5 and not len(numbers) % 2 and "kpt_shape" not in settings
    extra = "segments" if is_outline else "keypoints or scores" * (len(numbers) > 4)
    header.extras += [extra] if extra and extra not in header.extras else []
    if is_outline:
        return filed(label, around(numbers), line, outline=numbers)
    x, y, width, height = numbers[:4]
    return filed(label, (x - width / 2, y - height / 2, width, height), line)


def write(folder: SetFolder) -> None:
    require_extra("datasets")
    import yaml

    classes, splits = folder.classes(), folder.by_split()
    numbers = {name: number for number, name in reversed(classes.items())}
    for split, samples in splits.items():
        images = f"images/{split}".rstrip("/")
        for sample in folder.counting(samples):
            path = images / folder.place(sample, images, by_stem=True)
            lines = [_line(folder, sample, box, classes, numbers) for box in sample.boxes or ()]
            if lines or sample.own is not False:
                folder.write(_in_labels(path), filter(None, lines))
    own = yaml.safe_load(folder.header.own or "") or {}
    places = {split or "train": f"images/{split}".rstrip("/") for split in splits}
    # Ultralytics knows only these keys, and needs `train` and `val` even if they are empty.
    for key in ("train", "val", "test"):
        if key not in places and (other := [s for s in places if s.lower().startswith(key)]):
            places[key] = places.pop(other[0])
    is_list = isinstance(own.get("names"), list)
    settings: dict[str, Any] = {"train": None, "val": None} | places | {"nc": len(classes)}
    settings |= {"names": [*classes.values()] if is_list else classes}
    settings |= {key: own[key] for key in folder.header.extras if key in own}
    folder.write("data.yaml", [yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)[:-1]])


def _line(
    folder: SetFolder,
    sample: Sample,
    box: LabelledBox,
    classes: dict[int, str],
    numbers: dict[str, int],
) -> str:
    number, *rest = box.origin.get("own", "-1").split()
    if classes.get(int(float(number))) != box.label:
        number = numbers.get(box.label, number)
    if not is_moved(box):
        return " ".join([str(number), *rest])
    # Ultralytics skips a picture that has a box outside it.
    (x, y, width, height), (across, down) = box.box, sample.size or (1, 1)
    left, right = max(x / across, 0), min((x + width) / across, 1)
    top, bottom = max(y / down, 0), min((y + height) / down, 1)
    if box.crowd or left >= right or top >= bottom:
        folder.notes["A crowd's box, or an empty one, is left out"].append(sample.name)
        return ""
    if min(x / across, y / down, 1 - (x + width) / across, 1 - (y + height) / down) < -1e-4:
        folder.notes["A box is cut at the picture's edge"].append(sample.name)
    values = [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
    if "segments" in folder.header.extras:  # Boxes and outlines cannot be mixed.
        values, rest = [left, top, right, top, right, bottom, left, bottom], []
    return " ".join([str(number), *(f"{value:.6f}" for value in values), *rest[4:]])
