import pytest

import pictures
from semblant_tables import splits_and_classes


@pytest.mark.parametrize(
    "expected",
    [
        {"train/bus": ("train", "bus"), "valid/bus": ("valid", "bus"), "test": ("test", "")},
        {"train/train": ("train", "train"), "train/car": ("train", "car")},
        {"a/Train/bus": ("Train", "a/bus"), "a/holdout/bus": ("holdout", "a/bus")},
        {"bus/train": ("train", "bus"), "bus/test": ("test", "bus"), "car/val": ("val", "car")},
        {"seg_train/seg_train/sea": ("seg_train", "sea"), "test_set/sea": ("test_set", "sea")},
    ],
)
def test_the_folder_of_a_split_is_no_part_of_a_class(expected):
    assert splits_and_classes(expected) == expected


@pytest.mark.parametrize(
    "folders",
    [
        ["train", "car"],
        ["bullet train", "test tube", "cat", "dog", "bus"],
        ["train station", "train interior"],
        ["train/steam", "car/saloon"],
        ["valley", "contest"],
    ],
)
def test_a_class_may_have_the_name_of_a_split(folders):
    assert splits_and_classes(folders) == {folder: (None, folder) for folder in folders}


def test_a_plain_index_by_split_and_class_has_the_right_classes(empty, tmp_path):
    for seed, split in enumerate(["train"] * 4 + ["val"] * 2):
        for name in pictures.CLASSES:
            pictures.save(pictures.picture(name, seed), tmp_path / f"set/{split}/{name}/{seed}.png")
    empty.index("set", views="yuv/histogram", jobs=1)
    classes = {f"{split}/{name}": name for split in ("train", "val") for name in pictures.CLASSES}
    truth = {item: classes[item.rpartition("/")[0]] for item in empty.ids()}
    assert empty.doubts().rows() == []
    assert empty.evaluate().rows() == empty.evaluate(labels=truth).rows()
    query = [pictures.picture("grass", 9)]
    assert empty.classify(query).rows() == empty.classify(query, labels=truth).rows()
    empty.fields.set({"val/brick/5.png": {"labels": ["water"]}})
    assert "val/brick/5.png" in empty.doubts().to_csv()
