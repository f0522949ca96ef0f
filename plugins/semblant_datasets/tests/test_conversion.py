import os
import shutil
from pathlib import Path

import pytest
from pycocotools.coco import COCO

from semblant import Id, InputError
from semblant_datasets import FORMATS
from semblant_tables import classes_of_items


def by_content(sets, found):
    files = {item.id: item.path.read_bytes() for item in sets.collection.items()}
    return {files[item_id]: value for item_id, value in found.items()}


@pytest.mark.parametrize("format", ["yolo", "voc", "huggingface", "parquet"])
def test_boxes_survive_each_format_and_come_back_as_coco(sets, coco, format):
    sets.change_boxes("train2017/a.jpg", lambda old: old[:1])
    sets.change_boxes("val2017/a.jpg", lambda old: [])
    before = by_content(sets, sets.boxes()), by_content(sets, sets.fields())
    assert {"segmentation", "keypoints", "caption", "licenses"} < {*sets.export("out", format).lost}
    report = sets.take("out", anew=True, images="pictures" if format == "parquet" else None)
    assert (report.format, report.problems) == (format, [])
    assert (by_content(sets, sets.boxes()), by_content(sets, sets.fields())) == before
    sets.export("back", "coco")
    read = COCO("back/annotations/instances_train.json")
    [note] = read.anns.values()
    assert (read.cats[note["category_id"]]["name"], note["bbox"]) == ("person", [8, 6, 16, 12])
    assert Path("back/train", read.imgs[note["image_id"]]["file_name"]).is_file()


@pytest.mark.parametrize("format", ["folders", "huggingface", "parquet"])
def test_identical_files_keep_their_own_class_and_split(sets, format):
    sets.draw("set/train/bus/1.jpg", "set/train/train/1.jpg", "set/valid/bus/2.jpg")
    shutil.copy("set/train/train/1.jpg", "set/valid/bus/1.jpg")
    expected = [("train", ["bus"]), ("train", ["train"]), ("valid", ["bus"]), ("valid", ["bus"])]
    sets.take("set")
    sets.export("out", format)
    assert format != "folders" or sets.files("out") == sets.files("set")
    sets.take("out", anew=True, images="pictures" if format == "parquet" else None)
    assert sorted(sets.fields().values()) == expected


def test_links_to_one_file_are_written_to_each_of_their_splits(sets):
    sets.draw("set/train/bus/1.jpg", "set/val/bus/2.jpg")
    os.link("set/train/bus/1.jpg", "set/val/bus/1.jpg")
    assert ("picture in several splits", "1.jpg") in sets.problems(sets.take("set"))
    sets.export("out", "folders")
    assert sets.files("out") == sets.files("set")


def test_a_crowd_is_no_ordinary_box(sets, coco):
    assert ["a.jpg"] in sets.export("out", "yolo").exceptions.values()
    assert len(Path("out/labels/train/a.txt").read_text().splitlines()) == 2
    sets.export("voc", "voc")
    assert Path("voc/Annotations/a.xml").read_text().count("<difficult>1<") == 1


@pytest.mark.parametrize("format", FORMATS)
def test_a_plain_index_is_exported_with_equal_names_apart(collection, sets, format):
    collection.fields.set({"brick/0.png": {"left_out": True}})
    report = collection.export_dataset("out", format, within=[Id(i) for i in collection.ids()[:6]])
    assert report.splits == [{"split": None, "pictures": 5, "classes": 2, "boxes": 0}]
    sets.take("out", images="pictures" if format == "parquet" else None)
    assert len({item.path.read_bytes() for item in sets.collection.items()}) == 5


def test_nothing_is_overwritten_and_a_failure_leaves_nothing(sets, coco):
    before = sets.files(".")

    def vanish(task, done, total):
        Path("coco/val2017/a.jpg").unlink(missing_ok=True)

    with pytest.raises(InputError, match="exists already"):
        sets.export(".", "coco")
    for inside in ("coco", "coco/cleaned", "coco/train2017/more/cleaned"):
        with pytest.raises(InputError, match="in an indexed folder"):
            sets.export(inside, "coco")
    with pytest.raises(InputError, match="no picture to export"):
        sets.export("out", "coco", where="width > 99")
    with pytest.raises(InputError, match="cannot write out"):
        sets.export("out", "yolo", progress=vanish)
    del before["coco/val2017/a.jpg"]
    assert (sets.files("."), os.listdir()) == (before, ["coco"])
    assert ["val2017/a.jpg"] in sets.export("out", "coco").exceptions.values()
    assert sets.export("coco/.never-indexed", "coco").splits


def test_an_imported_set_has_its_labels_as_its_default_classes(sets, coco):
    with sets.collection.snapshot() as snapshot:
        assert sorted(classes_of_items(snapshot, None)) == ["cat", "person"]


def test_an_import_keeps_the_users_labels_and_says_which_of_its_own_it_replaces(sets):
    sets.draw("set/train/bus/1.jpg", "set/val/bus/2.jpg")
    sets.collection.index("set", views="yuv/gaussian", jobs=1)
    sets.collection.fields.set({"train/bus/1.jpg": {"labels": ["car"], "split": "test"}})
    assert sets.take("set").corrected == ["train/bus/1.jpg"]
    Path("set/val/bus").rename("set/val/van")
    assert sets.problems(sets.take("set")) == [("earlier annotation replaced", "2.jpg")]
    assert sets.fields() == {
        "train/bus/1.jpg": ("test", ["car"]),
        "val/van/2.jpg": ("val", ["van"]),
    }


@pytest.mark.parametrize("file", ["annotations.xml", "train/_annotations.csv", "train/a.txt"])
def test_annotations_of_an_unknown_format_are_not_passed_over(sets, file):
    sets.draw("set/train/a.jpg")
    sets.write(f"set/{file}", "<annotations/>")
    with pytest.raises(InputError, match="in no format that can be imported"):
        sets.take("set")
    sets.draw("set/train/bus/b.jpg", "set/train/van/c.jpg")
    assert sets.problems(sets.take("set")) == [("file of no known format", Path(file).name)]
