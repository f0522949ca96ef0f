import functools
import json
from pathlib import Path

import pytest

import pictures
import semblant
from semblant_datasets import read_boxes, write_boxes


class Sets:
    """Makes small sets in the current folder, and imports them into a collection in memory."""

    def __init__(self, registry):
        self.registry, self.count = registry, 0

    def draw(self, *paths, **options):
        """Each is another picture, of 64 x 48."""
        for path in paths:
            self.count += 1
            pictures.save(pictures.scene(self.count, (64, 48)), Path(path), **options)

    def write(self, path, content):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else f"{json.dumps(content)}\n"
        Path(path).write_text(text, "utf-8")

    def read(self, path):
        return json.loads(Path(path).read_text())

    def files(self, folder):
        found = (file for file in Path(folder).rglob("*") if file.is_file())
        return {file.relative_to(folder).as_posix(): file.read_bytes() for file in found}

    @functools.cached_property
    def collection(self):
        return semblant.open(":memory:", registry=self.registry)

    def take(self, path, *, anew=False, **options):
        if anew:
            vars(self).pop("collection", None)
        return self.collection.import_dataset(path, views="yuv/gaussian", jobs=1, **options)

    def export(self, *arguments, **options):
        return self.collection.export_dataset(*arguments, **options)

    def fields(self):
        items = self.collection.items()
        return {item.id: (item.fields.get("split"), item.fields.get("labels")) for item in items}

    def boxes(self):
        with self.collection.snapshot() as snapshot:
            found = read_boxes(snapshot).items()
        return {i.id: [(b.label, *(round(n, 2) for n in b.box)) for b in own] for i, own in found}

    def change_boxes(self, item_id, change):
        def write(snapshot):
            item = snapshot.items.named(item_id)
            write_boxes(snapshot, {item: change(read_boxes(snapshot)[item])})

        self.collection.write(write)

    def problems(self, report):
        return sorted((row["problem"], Path(row["file"]).name) for row in report.problems)


@pytest.fixture
def sets(registry):
    return Sets(registry)


@pytest.fixture
def coco(sets):
    """Two splits with instances, and keypoints and captions for one."""
    sets.draw("coco/train2017/a.jpg", "coco/train2017/b.jpg", "coco/val2017/a.jpg")
    a = {"id": 7, "file_name": "a.jpg", "width": 64, "height": 48, "license": 2, "odd": [1]}
    b = a | {"id": 3, "file_name": "b.jpg"}
    kinds = [{"id": 1, "name": "person"}, {"id": 5, "name": "unused"}, {"id": 9, "name": "cat"}]
    person = {"id": 40, "image_id": 7, "category_id": 1, "bbox": [8, 6, 16, 12], "iscrowd": 0}
    person |= {"area": 96.5, "segmentation": [[8, 6, 24, 6, 24, 18]]}
    cat = person | {"id": 12, "category_id": 9, "bbox": [32.5, 24, 8, 12.25], "score": float("inf")}
    crowd = person | {"id": 13, "bbox": [0, 0, 1, 48], "iscrowd": 1}
    crowd["segmentation"] = {"size": [48, 64], "counts": [0, 48, 3024]}
    top = {"info": {"year": 2017}, "licenses": [{"id": 2, "name": "CC"}], "mine": "é"}
    joints = [{"id": 1, "name": "person", "keypoints": ["nose"]}]
    for name, images, annotations, more in (
        ("instances_train2017", [b, a], [person, cat, crowd], {"categories": kinds}),
        ("instances_val2017", [a], [cat], {"categories": kinds}),
        (
            "person_keypoints_train2017",
            [a],
            [person | {"keypoints": [9, 9, 2]}],
            {"categories": joints},
        ),
        ("captions_train2017", [a], [{"id": 1, "image_id": 7, "caption": "Two"}], {}),
    ):
        document = top | {"images": images, "annotations": annotations} | more
        sets.write(f"coco/annotations/{name}.json", document)
    return sets.take("coco")
