"""A folder for each split, and in it one for each class, as torchvision's ImageFolder reads."""

import posixpath

from semblant import InputError
from semblant_datasets.reading import SetFiles
from semblant_datasets.samples import Header, Sample
from semblant_datasets.writing import SetFolder, safe, safe_path
from semblant_tables import splits_and_classes


def read(files: SetFiles) -> list[Sample]:
    if files.images or files.path != files.root:
        return []
    paths = {file: file.relative_to(files.root).as_posix() for file in files.pictures}
    folders = splits_and_classes(map(posixpath.dirname, paths.values()))
    header, samples = Header("folders"), []
    for file, path in paths.items() if folders else ():
        split, label = folders.get(posixpath.dirname(path), (None, ""))
        splits = [*filter(None, [split or files.split_of(files.root)])]
        samples.append(Sample(file, file.name, splits, header, [label] * bool(label), own=label))
    unread = files.all(".csv", ".json", ".jsonl", ".xml")
    unread += [file for file in files.all(".txt") if file.stem in files.by_stem]
    if samples and unread and len({sample.own for sample in samples}) < 2:
        raise InputError(
            f"{unread[0]} is in no format that can be imported; convert the set to COCO, YOLO or "
            "VOC, or use `semblant index` and `semblant fields import`"
        )
    for file in unread if samples else ():
        files.report("file of no known format", file)
    return samples


def write(folder: SetFolder) -> None:
    for split, samples in folder.by_split().items():
        for sample in folder.counting(samples):
            labels = sample.labels or sample.all_labels
            for label in labels or [""]:
                name = safe_path(label) if label == sample.own else safe(label)
                folder.place(sample, posixpath.join(split, name))
                if str(name) not in (label, "."):
                    folder.notes["A class is spelt otherwise, to name a folder"].append(sample.name)
            if len(labels) > 1:
                folder.notes["Copied to each of its classes' folders"].append(sample.name)
            if not labels:
                folder.notes["In no class's folder, having no label"].append(sample.name)
