from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from semblant import InputError

BOX = "0.25 0.25 0.25 0.25"
PIXELS = (8, 6, 16, 12)
XML = """<annotation verified="yes"><folder>VOC</folder><filename>a.jpg</filename>
<source><database>Mine</database></source><size><width>64</width><height>48</height></size>
<object><name>person</name><difficult>1</difficult>
<part><name>head</name><bndbox><xmin>2</xmin><ymin>2</ymin><xmax>3</xmax><ymax>3</ymax></bndbox></part>
<bndbox><xmin>9</xmin><ymin>7</ymin><xmax>24.0</xmax><ymax>18</ymax></bndbox></object></annotation>"""


def test_yolo_keeps_its_lines_its_numbers_and_its_other_settings(sets):
    sets.draw(*(f"set/images/{name}.jpg" for name in ("train/a", "train/empty", "val/none")))
    sets.write("set/labels/train/a.txt", f"3 {BOX}\n0 0.5 0.5 0.75 0.5 0.75 1.0\n")
    sets.write("set/labels/train/empty.txt", "")
    settings = (
        "train: images/train\nval: images/val\ntest:\nnames: {0: no, 3: cat}\nmy_test: {a: 1}"
    )
    sets.write("set/data.yaml", f"path: ../datasets/gone\n{settings}")
    assert sets.take("set").problems == []
    assert sets.boxes()["train/a.jpg"] == [("cat", *PIXELS), ("no", 32, 24, 16, 24)]
    sets.export("out", "yolo")
    written, original = sets.files("out"), sets.files("set")
    assert yaml.safe_load(written.pop("data.yaml")) == {
        "train": "images/train",
        "val": "images/val",
        "nc": 2,
        "names": {0: "no", 3: "cat"},
        "my_test": {"a": 1},
    }
    assert written == {name: data for name, data in original.items() if name != "data.yaml"}
    sets.export("as-coco", "coco")
    notes = sets.read("as-coco/annotations/instances_train.json")["annotations"]
    assert [note["segmentation"] for note in notes] == [[], [[32, 24, 48, 24, 48, 48]]]


@pytest.mark.parametrize(
    ("picture", "labels", "others", "split"),
    [
        (
            "valid/images",
            "valid/labels",
            {"data.yaml": "val: ../valid/images\nnames: [cat]"},
            "val",
        ),
        (
            "images",
            "labels",
            {"a.yml": "test: t.txt\nnames: [cat]", "t.txt": "./images/a.jpg"},
            "test",
        ),
        ("obj", "obj", {"obj.names": "cat", "train.txt": "data/obj/a.jpg"}, "train"),
        ("images", "labels", {"labels/classes.txt": "cat\r\n"}, None),
    ],
)
def test_yolo_is_found_in_each_of_its_layouts(sets, picture, labels, others, split):
    sets.draw(f"set/{picture}/a.jpg")
    for name, text in {f"{labels}/a.txt": f"0 {BOX}", **others}.items():
        sets.write(f"set/{name}", text)
    for folder, target in (("set", "out"), ("out", "again")):
        assert sets.take(folder, anew=True).problems == []
        assert (sets.boxes(), sets.fields()) == (
            {"a.jpg": [("cat", *PIXELS)]},
            {"a.jpg": (split, ["cat"])},
        )
        sets.export(target, "yolo")


def test_yolo_with_no_names_keeps_its_numbers(sets):
    sets.draw("set/images/train2017/a.jpg")
    sets.write("set/labels/train2017/a.txt", f"2 {BOX}\n")
    assert sets.take("set").problems == []
    sets.export("out", "yolo")
    assert Path("out/labels/train/a.txt").read_text() == f"2 {BOX}\n"
    assert yaml.safe_load(Path("out/data.yaml").read_text())["names"] == {0: "0", 1: "1", 2: "2"}


def test_yolo_reports_what_is_wrong(sets):
    sets.draw("set/images/all/a.jpg", "set/images/all/bad.jpg")
    for name, text in {"a": f"4 {BOX}", "bad": "0 nan 1 1 1", "gone": f"0 {BOX}"}.items():
        sets.write(f"set/labels/all/{name}.txt", text)
    sets.write("set/data.yaml", "train: images/all\nval: images/all\nnames: [cat]")
    assert sets.problems(sets.take("set")) == [
        ("missing file", "gone.txt"),
        ("picture in several splits", "a.jpg"),
        ("picture with no annotation", "bad.jpg"),
        ("unknown class", "a.txt"),
        ("unreadable annotation", "bad.txt"),
    ]
    sets.export("out", "yolo")
    assert sets.files("out")["labels/val/a.txt"] == sets.files("out")["labels/train/a.txt"]
    assert sets.files("out")["labels/val/a.txt"] == f"4 {BOX}\n".encode()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: &a [x, x]\nnames: [*a, *a]", "alias"),
        ("names: !!python/tuple [a]", "constructor"),
        ("names: []\n" + "#" * 10**6, "limit of 1 MB"),
    ],
    ids=["alias", "tag", "size"],
)
def test_yaml_that_is_not_plain_data_is_refused(sets, text, cause):
    sets.write("data.yaml", text)
    with pytest.raises(InputError, match=cause):
        sets.take("data.yaml")


def test_voc_keeps_its_parts_lists_and_masks(sets):
    sets.draw("set/JPEGImages/a.jpg", "set/JPEGImages/b.jpg", "set/SegmentationClass/a.png")
    sets.write("set/Annotations/a.xml", XML)
    lists = {"train": "a", "trainval": "a", "test": "b", "person_train": "a  1"}
    for name, text in {**{f"Main/{k}": v for k, v in lists.items()}, "Layout/val": "a 1"}.items():
        sets.write(f"set/ImageSets/{name}.txt", f"{text}\n")
    assert sets.take("set").problems == []
    assert sets.fields() == {"a.jpg": ("train", ["person"]), "b.jpg": ("test", None)}
    assert sets.boxes() == {"a.jpg": [("person", *PIXELS)]}
    sets.export("out", "voc")
    written, original = sets.files("out"), sets.files("set")
    trees = [files.pop("Annotations/a.xml") for files in (written, original)]
    assert len({ElementTree.canonicalize(tree, strip_text=True) for tree in trees}) == 1
    assert written == original
    sets.change_boxes("a.jpg", lambda old: [replace(old[0], label="<cat>", box=(0, 0, 64, 48))])
    sets.export("changed", "voc")
    found = ElementTree.parse("changed/Annotations/a.xml").find("object")
    assert [corner.text for corner in found.find("bndbox")] == ["1", "1", "64", "48"]
    assert (found.findtext("name"), found.findtext("part/name")) == ("<cat>", "head")
    assert not Path("changed/ImageSets/Main/person_train.txt").exists()


def test_xml_with_entities_is_reported_and_not_read(sets):
    sets.draw("set/train/a.jpg", "set/train/b.jpg")
    sets.write("set/train/a.xml", XML)
    sets.write("set/train/b.xml", '<!DOCTYPE annotation [<!ENTITY a "cat">]>' + XML)
    report = sets.take("set")
    assert "DOCTYPE" in report.problems[0]["detail"]
    assert sets.fields() == {"a.jpg": ("train", ["person"]), "b.jpg": (None, None)}


@pytest.mark.parametrize(
    "lists", [{"train": "day/a", "val": "night/a"}, {"day": "a", "night": "a"}]
)
def test_voc_files_of_one_name_in_two_subfolders_are_both_read(sets, lists):
    for name in ("day", "night"):
        sets.draw(f"set/JPEGImages/{name}/a.jpg")
        sets.write(f"set/Annotations/{name}/a.xml", XML.replace("person", name))
    for split, line in lists.items():
        sets.write(f"set/ImageSets/Main/{split}.txt", line)
    assert sets.take("set").problems == []
    first, second = lists
    assert sets.fields() == {"day/a.jpg": (first, ["day"]), "night/a.jpg": (second, ["night"])}


def test_a_stale_filename_does_not_take_a_picture_from_its_own_file(sets):
    sets.draw("set/a.jpg")
    sets.write("set/a.xml", XML)
    for name in ("0", "z"):
        sets.write(f"set/{name}.xml", XML.replace("person", "ghost"))
    assert [file for _, file in sets.problems(sets.take("set"))] == ["0.xml", "z.xml"]
    assert sets.boxes() == {"a.jpg": [("person", *PIXELS)]}


@pytest.mark.parametrize("settings", ["copy/pets/data.yaml", "copy/pets.yaml"])
def test_a_copy_of_a_yolo_set_is_read_and_not_the_original_that_it_names(sets, settings):
    for home, number in (("pets", 0), ("copy/pets", 1)):
        sets.draw(f"{home}/images/train/a.jpg")
        sets.write(f"{home}/labels/train/a.txt", f"{number} {BOX}")
    sets.write(settings, f"path: {Path('pets').resolve()}\ntrain: images/train\nnames: [old, new]")
    sets.take("copy")
    assert sets.boxes() == {"a.jpg": [("new", *PIXELS)]}


def test_cvats_splits_get_the_keys_that_ultralytics_reads(sets):
    splits = {"train": "images/Train", "val": "images/Validation", "test": "images/Test"}
    sets.draw(*(f"set/{folder}/a.jpg" for folder in splits.values()))
    settings = {Path(folder).name: folder for folder in splits.values()}
    sets.write("set/data.yaml", settings | {"names": ["cat"]})
    sets.take("set")
    sets.export("out", "yolo")
    assert yaml.safe_load(Path("out/data.yaml").read_text()) == splits | {"nc": 1, "names": ["cat"]}
