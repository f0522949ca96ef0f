import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image, ImageOps
from pycocotools.coco import COCO

from semblant import InputError
from semblant_datasets import LabelledBox

TRAIN = "annotations/instances_train2017.json"


def one_file(names, *boxes, size=(64, 48)):
    images = [
        {"id": n, "file_name": name, "width": size[0], "height": size[1]}
        for n, name in enumerate(names)
    ]
    notes = [{"id": n, "image_id": 0, "category_id": 1, "bbox": b} for n, b in enumerate(boxes)]
    return {"images": images, "annotations": notes, "categories": [{"id": 1, "name": "cat"}]}


def test_a_round_trip_loses_nothing(sets, coco):
    assert (coco.format, coco.problems) == ("coco", [])
    assert sets.fields() == {
        "train2017/a.jpg": ("train", ["person", "cat"]),
        "train2017/b.jpg": ("train", None),
        "val2017/a.jpg": ("val", ["cat"]),
    }
    assert sets.boxes()["train2017/a.jpg"][:2] == [
        ("person", 8, 6, 16, 12),
        ("cat", 32.5, 24, 8, 12.25),
    ]
    report = sets.export("out", "coco")
    assert (report.lost, report.exceptions) == ([], {})
    assert sets.files("out") == sets.files("coco")
    read = COCO(f"out/{TRAIN}")
    assert [len(read.getAnnIds(imgIds=n)) for n in (7, 3)] == [3, 0]


def test_corrections_reach_every_file_and_survive_a_second_import(sets, coco):
    new = LabelledBox("cat", (1, 2, 3, 4))
    sets.change_boxes("train2017/a.jpg", lambda old: [replace(old[0], label="doll"), new])
    sets.collection.fields.set({"val2017/a.jpg": {"labels": ["unused"], "split": "train"}})
    assert sorted(sets.take("coco").corrected) == ["train2017/a.jpg", "val2017/a.jpg"]
    sets.export("out", "coco")
    read = COCO(f"out/{TRAIN}")
    found = [
        (read.imgs[a["image_id"]]["file_name"], read.cats[a["category_id"]]["name"], a["bbox"])
        for a in read.anns.values()
    ]
    assert sorted(found) == [
        ("a.jpg", "cat", [1, 2, 3, 4]),
        ("a.jpg", "doll", [8, 6, 16, 12]),
        ("a_2.jpg", "unused", [32.5, 24, 8, 12.25]),
    ]
    assert read.anns[40]["segmentation"] == [[8, 6, 24, 6, 24, 18]]
    joints = COCO("out/annotations/person_keypoints_train2017.json")
    assert joints.cats[joints.anns[40]["category_id"]]["name"] == "doll"
    assert sets.files("out")["train2017/a_2.jpg"] == sets.files("coco")["val2017/a.jpg"]
    sets.collection.fields.remove("labels")
    sets.collection.fields.remove("split")
    assert sets.take("coco").corrected == []
    assert sets.fields()["val2017/a.jpg"] == ("val", ["cat"])


def test_roboflow_keeps_its_layout_though_its_splits_name_files_alike(sets):
    for split, box in (("train", [1, 1, 5, 5]), ("valid", [2, 2, 6, 6])):
        sets.draw(f"set/{split}/0.jpg")
        sets.write(f"set/{split}/_annotations.coco.json", one_file(["0.jpg"], box))
    sets.take("set")
    assert sets.boxes() == {
        "train/0.jpg": [("cat", 1, 1, 5, 5)],
        "valid/0.jpg": [("cat", 2, 2, 6, 6)],
    }
    sets.export("out", "coco")
    assert sets.files("out") == sets.files("set")


def test_what_is_wrong_is_reported_and_the_rest_is_imported(sets):
    sets.draw("pictures/a.jpg", "pictures/stranger.jpg")
    document = one_file(["a.jpg", "gone.jpg"], [60, 0, 9, 9], [0, 0, 64, 48], [5, 5, 0, 3])
    document["annotations"].append({"image_id": 99})
    sets.write("notes/set.json", document)
    with pytest.raises(InputError, match="--images"):
        sets.take("notes/set.json")
    assert sets.problems(sets.take("notes/set.json", images="pictures")) == [
        ("annotation of no picture", "set.json"),
        ("box outside its picture", "a.jpg"),
        ("empty box", "a.jpg"),
        ("missing file", "gone.jpg"),
        ("picture with no annotation", "stranger.jpg"),
    ]
    assert [*sets.export("out", "coco").exceptions.values()] == [["stranger.jpg"]]
    assert sorted(sets.files("out")) == ["images/a.jpg", "set.json"]


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_boxes_in_stored_pixels_are_turned_upright(sets, orientation):
    image, exif = Image.new("L", (64, 48)), Image.Exif()
    image.paste(255, (4, 8, 24, 18))
    exif[0x0112] = orientation
    Path("set").mkdir()
    image.save("set/a.png", exif=exif)
    with Image.open("set/a.png") as saved:
        left, top, right, bottom = ImageOps.exif_transpose(saved).getbbox()
    upright = [left, top, right - left, bottom - top]
    for name, box, size in (("stored", [4, 8, 20, 10], (64, 48)), ("upright", upright, (48, 64))):
        sets.write("set/a.json", one_file(["a.png"], box, size=size))
        assert sets.take("set").problems == []
        assert sets.boxes() == {"a.png": [("cat", *upright)]}
        sets.export(name, "coco")
        assert sets.files(name) == sets.files("set")


def test_boxes_follow_a_picture_that_is_renamed_and_one_that_is_resized(sets, coco):
    Path("coco/train2017/a.jpg").rename("coco/train2017/new.jpg")
    with Image.open("coco/val2017/a.jpg") as image:
        image.resize((128, 96)).save("coco/val2017/a.jpg")
    sets.collection.index(jobs=1)
    sets.export("out", "coco")
    read = COCO(f"out/{TRAIN}")
    assert (read.imgs[7]["file_name"], len(read.imgToAnns[7])) == ("new.jpg", 3)
    [box] = COCO("out/annotations/instances_val2017.json").anns.values()
    assert (box["bbox"], box["segmentation"]) == ([65, 48, 16, 24.5], [])


def test_a_name_cannot_lead_out_of_the_export(sets, tmp_path):
    sets.draw("deep/up.jpg", "deep/far.jpg")
    sets.write(
        "deep/set/a.json", one_file(["../up.jpg", str(tmp_path / "deep/far.jpg")], [1, 1, 2, 2])
    )
    sets.take("deep/set/a.json")
    sets.collection.fields.set({"up.jpg": {"split": "../..", "labels": ["../x"]}})
    for format in ("coco", "yolo", "voc", "folders", "huggingface", "parquet"):
        before = sets.files(".")
        sets.export("to/out", format, where="id = 'up.jpg' or id = 'far.jpg'")
        assert sets.files("to/out")
        shutil.rmtree("to/out")
        assert sets.files(".") == before


@pytest.mark.parametrize(
    "text",
    ['{"images": [{"id": 1, "file', '{"images": [{"id": 1}]}', '{"images": [{}], "categories": 3}'],
)
def test_a_damaged_file_is_refused_and_leaves_no_store(sets, program, text):
    sets.draw("set/train/a.jpg")
    sets.write("set/a.json", text)
    assert "a.json" in program.error("dataset", "import", "set")
    assert not Path(".semblant").exists()


def test_fields_import_names_the_command_that_reads_it(sets, indexed):
    sets.write("instances.json", one_file(["0.png"]))
    assert "semblant dataset import" in indexed.error("fields", "import", "instances.json")


def test_a_new_class_has_one_id_in_every_split(sets, coco):
    changes = {"train2017/a.jpg": ["person", "dog"], "val2017/a.jpg": ["ant"]}
    sets.collection.fields.set({item: {"labels": labels} for item, labels in changes.items()})
    sets.export("out", "coco")
    train, val = COCO(f"out/{TRAIN}"), COCO("out/annotations/instances_val2017.json")
    assert train.cats == val.cats
    assert [read.cats[read.anns[12]["category_id"]]["name"] for read in (train, val)] == [
        "dog",
        "ant",
    ]


def test_panoptic_masks_are_copied(sets):
    sets.draw("set/val/a.jpg", "set/annotations/panoptic_val/a.png")
    notes = [{"image_id": 0, "file_name": "a.png", "segments_info": [{"id": 5, "category_id": 1}]}]
    sets.write("set/annotations/panoptic_val.json", one_file(["a.jpg"]) | {"annotations": notes})
    assert sets.take("set").problems == []
    sets.export("out", "coco")
    assert sets.files("out") == sets.files("set")


def test_paths_of_another_machine_keep_their_subfolders(sets):
    sets.draw(*(f"set/{camera}/{time}/1.jpg" for camera in "ab" for time in ("day", "night")))
    sets.write("set/b.json", one_file([r"C:\me\b\day\1.jpg", r"C:\me\b\night\1.jpg"]))
    assert sets.take("set").problems == []
    sets.export("out", "coco")
    images = sets.read("out/b.json")["images"]
    assert [image["file_name"] for image in images] == ["day/1.jpg", "night/1.jpg"]
    assert sets.files("out/b") == sets.files("set/b")


@pytest.mark.parametrize(("own", "other"), [("images", "drawn"), ("train2017", "a/train2017")])
def test_another_folder_with_the_same_names_does_not_get_the_boxes(sets, own, other):
    sets.draw(f"set/{own}/a.jpg", f"set/{other}/a.jpg")
    sets.write("set/annotations/instances.json", one_file(["a.jpg"]))
    sets.take("set")
    assert [item.path for item in sets.collection.items()] == [Path(f"set/{own}/a.jpg").resolve()]


def test_an_id_is_the_same_as_a_number_and_as_text(sets):
    sets.draw("set/a.jpg")
    note = {"id": "x", "image_id": "0", "category_id": "4", "bbox": [1, 2, 3, 4]}
    more = {"annotations": [note], "categories": [{"id": 4, "name": "cat"}]}
    sets.write("set/a.json", one_file(["a.jpg"]) | more)
    assert sets.take("set").problems == []
    assert sets.boxes() == {"a.jpg": [("cat", 1, 2, 3, 4)]}
