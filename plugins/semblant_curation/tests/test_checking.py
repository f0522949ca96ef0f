"""`check_dataset`, its fields, and verdicts on its findings."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter

import pictures
import semblant

ODD = "train/water/<b>&$x.png"
PLANTED = [
    ("leak", "val/brick/leak.png"),
    ("copy", "train/water/1b.png"),
    ("label", ODD),
    ("blurred", "train/grass/blurred.png"),
    ("dark", "train/grass/dark.png"),
    ("blank", "train/grass/blank.png"),
    ("tiny", "train/grass/tiny.png"),
]


def named(findings):
    return [(finding.fault, finding.id) for finding in findings]


def test_each_planted_fault_is_found_by_name_and_can_be_filtered_on(faulty, program):
    found = faulty.check_dataset()
    assert named(found) == PLANTED
    assert found.caveats[0].startswith("Edited leaks were not all checked")
    for fault, item in PLANTED:
        assert faulty.ids(where=f"faults contains '{fault}'") == [item]
    assert faulty.ids(where="copy_of = 'train/brick/1.png'") == ["val/brick/leak.png"]
    assert faulty.ids(where="suggested_label = 'brick'") == [ODD]
    assert faulty.ids(where="brightness < 0.2 and sharpness > 0.4") == ["train/grass/dark.png"]
    assert named(found.to_pandas().itertuples()) == PLANTED

    last = "dataset", "check", "--last", "--store", faulty.path
    assert program.json(*last, "--html", "out/page.html") == found.to_json()
    page = Path("out/page.html").read_text()
    assert page.count('src="data:image/jpeg') == page.count("src=") == len(PLANTED) + 2
    assert "&lt;b&gt;&amp;$x.png" in page
    assert "<b>" not in page

    Path("photo.jpg").write_bytes(b"a picture")
    with pytest.raises(semblant.InputError, match="is no page"):
        found.save("photo.jpg")
    assert Path("photo.jpg").read_bytes() == b"a picture"


@pytest.mark.slow
def test_stale_findings_go_and_a_users_fields_stay(faulty):
    faulty.fields.set({"train/brick/2.png": {"faults": ["mine"], "brightness": 0}})
    assert "Your field faults hides" in faulty.check_dataset().caveats[0]
    with Image.open(dark := "set/train/grass/dark.png") as image:
        image.point(lambda value: 4 * value).save(dark)
    os.remove("set/train/brick/1.png")
    os.rename("set/train/grass/tiny.png", "set/train/grass/small.png")
    faulty.index(jobs=1)
    assert "faults" not in faulty.fields.get("train/grass/dark.png")
    left = [*PLANTED[1:4], PLANTED[5], ("tiny", "train/grass/small.png")]
    assert named(faulty.findings()) == left
    os.remove("set/train/water/1.png")
    faulty.index(jobs=1)
    again = named(faulty.check_dataset())
    assert [pair for pair in again if pair[0] != "outlier"] == left[1:]
    expected = {"train/brick/2.png", *(item for _, item in again)}
    assert {*faulty.ids(where="faults is not missing")} == expected
    assert faulty.fields.get("train/brick/2.png")["faults"] == ["mine"]


def test_verdicts_outlast_a_new_report_and_can_be_taken_back(faulty):
    leak, _, label, blurred, *_ = faulty.check_dataset()
    faulty.decide(leak, "leave out")
    faulty.decide(label, "relabel", "grass")
    faulty.decide(label, "relabel")
    faulty.decide(blurred, "accept")
    again = faulty.check_dataset()
    assert [f.verdict for f in again] == ["leave out", None, "relabel", "accept", None, None, None]
    assert faulty.ids(where="left_out = true") == [leak.id]
    assert faulty.fields.get(ODD)["labels"] == ["brick"]
    assert {ODD, blurred.id}.isdisjoint(faulty.ids(where="faults is not missing"))
    with pytest.raises(semblant.InputError, match="doubts no label"):
        faulty.decide(leak, "relabel", "grass")

    for finding in again:
        faulty.decide(finding, None)
    assert faulty.ids(where="left_out = true or labels is not missing") == []
    assert faulty.ids(where="faults is not missing") == sorted(item for _, item in PLANTED)


@pytest.mark.slow
def test_deleting_a_copy_that_was_left_out_does_not_leave_out_its_original(faulty):
    faulty.decide(faulty.check_dataset()[0], "leave out")
    os.remove("set/val/brick/leak.png")
    faulty.index(jobs=1)
    assert faulty.ids(where="left_out = true") == []


@pytest.mark.slow
def test_a_leak_that_was_turned_and_framed_is_found(empty):
    for seed in range(4):
        pictures.save(pictures.poster(seed), Path(f"set/{'train' if seed else 'test'}/{seed}.png"))
    edit = pictures.poster(1).rotate(25, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    pictures.save(edit, Path("set/test/edit.png"))
    empty.index("set", jobs=1)
    [leak] = [finding for finding in empty.check_dataset() if finding.other]
    assert (leak.fault, leak.id, leak.other) == ("leak", "test/edit.png", "train/1.png")
    assert not any(finding.other for finding in empty.check_dataset(edited=False))


@pytest.mark.slow
def test_one_file_that_is_listed_in_two_splits_is_a_leak(empty):
    pytest.importorskip("yaml")
    for n in range(3):
        pictures.save(pictures.poster(n), Path(f"set/images/{n}.png"))
    Path("set/val.txt").write_text("images/0.png\nimages/1.png")
    Path("set/data.yaml").write_text("train: images\nval: val.txt\nnames: [a]")
    empty.import_dataset("set", views="yuv/histogram", jobs=1)
    found = empty.check_dataset(edited=False)
    assert named(found) == [("leak", "0.png"), ("leak", "1.png")]
    assert found[0].why == "listed in train and val"
    assert not any("no second split" in caveat for caveat in found.caveats)
    assert empty.ids(where="faults contains 'leak'") == ["0.png", "1.png"]
    assert len(empty.ids(where="faults not in (copy, blank, blurred)")) == 3
    assert "listed in train and val" in found._repr_html_()

    empty.fields.set({"1.png": {"split": "val"}})
    assert named(empty.check_dataset(edited=False)) == [("leak", "0.png")]


@pytest.mark.slow
def test_a_set_that_is_all_small_and_dark_has_no_such_fault(empty):
    for seed in range(6):
        image = pictures.scene(seed, (32, 32)).point(lambda value: value // 3)
        pictures.save(image, Path(f"set/{seed}.png"))
    empty.index("set", views="yuv/histogram", annotators="quality", jobs=1)
    assert {finding.fault for finding in empty.check_dataset()} <= {"outlier"}


def test_a_set_with_no_classes_or_splits_says_what_was_not_checked(empty):
    empty.add({f"{n}.png": pictures.scene(n) for n in range(4)}, views="yuv/histogram")
    assert empty.check_dataset().caveats[-2:] == [
        "Labels were not checked, as there is no second class.",
        "Leaks were not checked, as there is no second split.",
    ]


def test_an_outlier_is_found_among_vectors_alone(empty):
    vectors = np.random.default_rng(0).normal(1, 0.2, (40, 16))
    vectors[7, :8] *= -1
    empty.add_vectors("mine", [f"{n}" for n in range(40)], vectors)
    with pytest.raises(semblant.InputError, match="not been checked"):
        empty.findings()
    assert named(empty.check_dataset()) == [("outlier", "7")]


def test_sharpness_follows_the_blur_and_not_the_light_or_the_size(empty):
    poster = pictures.poster(0, (384, 288))
    images = {f"{radius}": poster.filter(ImageFilter.GaussianBlur(radius)) for radius in (0, 1, 3)}
    images["dim"], images["large"] = poster.point(lambda v: v // 2), poster.resize((768, 576))
    images["dot"], images["strip"] = Image.new("L", (1, 1)), poster.resize((2000, 2))
    empty.add(images, views="yuv/histogram", annotators="quality")
    sharpness = {name: empty.fields.get(name)["sharpness"] for name in images}
    assert sharpness["0"] > sharpness["1"] > 0.36 > sharpness["3"] > sharpness["dot"] == 0
    assert [sharpness["dim"], sharpness["large"]] == pytest.approx([sharpness["0"]] * 2, abs=0.1)


@pytest.mark.slow
def test_a_check_does_not_change_which_copy_is_kept_or_moved(faulty):
    before = faulty.duplicates().rows()
    faulty.check_dataset()
    assert faulty.duplicates().rows() == before


@pytest.mark.slow
def test_an_export_follows_the_verdicts(faulty):
    leak, _, label, *_ = faulty.check_dataset()
    faulty.decide(leak, "leave out")
    faulty.decide(label, "relabel")
    faulty.export_dataset("out", "folders")
    exported = {file.relative_to("out").as_posix() for file in Path("out").rglob("*.png")}
    assert exported == {*faulty.ids(), "train/brick/%3Cb%3E&$x.png"} - {leak.id, ODD}
