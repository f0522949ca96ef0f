import shutil

import pytest
from PIL import Image, ImageFilter

import pictures
from semblant import InputError


def scene(seed):
    return pictures.scene(seed, (240, 160)).filter(ImageFilter.UnsharpMask(6, 200))


def groups(collection, **options):
    return [sorted(copy.id for copy in group) for group in collection.duplicates(**options)]


@pytest.fixture
def folder(tmp_path):
    for seed in range(20):
        pictures.save(scene(seed), tmp_path / "in" / f"{seed}.png", compress_level=1)
    return tmp_path / "in"


@pytest.fixture
def copied(empty, folder):
    shutil.copy(folder / "0.png", folder / "exact.png")
    pictures.save(scene(0).reduce(2), folder / "sub/half.jpg")
    empty.index(folder, views="layout/template", jobs=1)
    return empty


def test_every_kind_of_copy_is_grouped_and_look_alikes_are_not(empty, folder):
    red, green, blue = scene(6).split()
    for name, image in {
        "1-half": scene(1).reduce(2),
        "2-again": scene(2),
        "3-turned": scene(3).transpose(Image.Transpose.ROTATE_90),
        "4-mirrored": scene(4).transpose(Image.Transpose.FLIP_LEFT_RIGHT),
        "5-cropped": scene(5).crop((16, 5, 232, 149)),
        "recoloured": Image.merge("RGB", (blue, green, red)),
        "blend": Image.blend(scene(7), scene(30), 0.3),
        "flat": Image.new("RGB", (240, 160), "white"),
        "flat too": Image.new("RGB", (240, 160), "black"),
    }.items():
        pictures.save(image, folder / f"{name}.jpg", quality=40 if "again" in name else 90)
    empty.index(folder, views="layout/template", jobs=1)
    assert sorted([name[0] for name in group] for group in groups(empty)) == [
        [n, n] for n in "12345"
    ]


def test_a_group_starts_with_its_largest_and_marks_exact_copies(copied, folder):
    [group] = copied.duplicates()
    assert [(c.id, c.exact) for c in group] == [
        ("0.png", True),
        ("exact.png", True),
        ("sub/half.jpg", False),
    ]
    assert groups(copied, within=["0.png", "1.png", "sub/half.jpg"]) == [["0.png", "sub/half.jpg"]]
    assert copied.duplicates().sheet().width > 500


def test_a_verdict_holds_through_a_third_copy_a_move_and_a_new_collection(copied, folder, tmp_path):
    copied.verdicts.add(("exact.png", folder / "sub/half.jpg"))
    (folder / "sub/half.jpg").rename(folder / "moved.jpg")
    copied.index(jobs=1)
    assert groups(copied) == [["0.png", "exact.png"]]
    (tmp_path / "verdicts.csv").write_text(copied.verdicts.list().to_csv())
    copied.verdicts.remove(("moved.jpg", "exact.png"))
    assert groups(copied) == [["0.png", "exact.png", "moved.jpg"]]
    copied.verdicts.read(tmp_path / "verdicts.csv")
    assert copied.verdicts.list() == [("exact.png", "moved.jpg")]
    with pytest.raises(InputError, match="no item"):
        copied.verdicts.add(("0.png", "nothing.png"))


def test_without_templates_only_exact_copies_are_found(collection, photos, caplog):
    shutil.copy(photos / "brick/0.png", photos / "copy.png")
    collection.index(jobs=1)
    assert groups(collection) == [["brick/0.png", "copy.png"]]
    assert "layout/template" in caplog.text
