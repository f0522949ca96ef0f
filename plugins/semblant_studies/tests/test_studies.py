"""Studies in the store: adding to them, and following their images."""

import numpy as np
import pytest

import pictures
from semblant import InputError, Study, TableError

SORT = {"brick/0.png": "a", "grass/0.png": "b", "water/0.png": "b"}


def add(collection, sorts, **options):
    return collection.studies.add(Study.of_sorts(sorts, "pilot"), **options)


def test_an_import_says_what_it_read_and_never_doubles(collection):
    first = add(collection, {"ann": SORT | {"aunt": "a"}})
    assert (first.subjects, first.items, first.added, first.no_image) == (1, 4, 4, ["aunt"])
    renamed = {item: f"group {group}" for item, group in SORT.items()}
    assert add(collection, {"ANN": renamed, "bo": SORT}).added == 3
    [listed] = collection.studies.list()
    assert (listed["subjects"], listed["judgements"], listed["no_image"]) == (2, 7, 1)


def test_a_different_sort_by_the_same_subject_needs_replace(collection):
    add(collection, {"ann": SORT})
    other = SORT | {"grass/0.png": "a"}
    with pytest.raises(TableError, match="--replace"):
        add(collection, {"bo": SORT, "ann": other})
    assert collection.studies.get("pilot").subjects == ["ann"]
    add(collection, {"ann": other}, replace=True)
    assert collection.studies.get("pilot").partitions.tolist() == [[0, 0, 1]]


def test_judgements_follow_a_file_that_is_moved_and_then_edited(collection, photos):
    add(collection, {"ann": SORT})
    (photos / "brick/0.png").rename(photos / "water/wall.png")
    collection.index(jobs=1)
    pictures.save(pictures.picture("brick", 0).convert("L"), photos / "water/wall.png")
    assert collection.index(jobs=1).updated == 1
    assert ("ann", "water/wall.png", "a") in collection.studies.get("pilot").records()


def test_judgements_attach_to_an_image_that_is_indexed_later(empty, photos):
    assert len(add(empty, {"ann": {"Brick/0": "a", "grass/1.png": "b"}}).no_image) == 2
    empty.index(photos, views="yuv/histogram", jobs=1)
    assert empty.studies.get("pilot").items == ["brick/0.png", "grass/1.png"]


def test_judgements_outlive_an_image_and_find_it_under_another_name(collection, photos, tmp_path):
    add(collection, {"ann": SORT})
    (photos / "brick/0.png").rename(tmp_path / "away.png")
    collection.index(jobs=1)
    assert collection.studies.list()[0]["no_image"] == 1
    (tmp_path / "away.png").rename(photos / "back.png")
    collection.index(jobs=1)
    assert ("ann", "back.png", "a") in collection.studies.get("pilot").records()


def test_subjects_can_be_chosen_left_out_and_removed(by_class):
    assert by_class.studies.get("pilot", only=["S1"]).subjects == ["s1"]
    assert by_class.studies.get("pilot", without=["s1", "s2"]).subjects == ["s0", "s3"]
    with pytest.raises(InputError, match="no subject 's9'"):
        by_class.studies.get("pilot", without=["s9"])
    by_class.studies.remove("pilot", subjects=["s0"])
    assert by_class.studies.get("pilot").subjects == ["s1", "s2", "s3"]
    by_class.studies.remove("pilot")
    with pytest.raises(InputError, match="sorts import"):
        by_class.studies.get("pilot")


def test_an_anonymous_study_keeps_the_sorts_and_drops_names_and_order():
    sorts = {"Ann Lee": {"x": "mum", "y": "mum", "z": "me"}, "Bo": {"x": "1", "y": "2", "z": "2"}}
    study = Study.of_sorts(sorts)
    text = study.anonymous().to_csv()
    assert not any(word in text for word in ("Ann", "Bo", "mum"))
    assert text == Study.of_sorts(dict(reversed(sorts.items()))).anonymous().to_csv()
    assert (study.anonymous().distances().matrix == study.distances().matrix).all()


def test_the_frequency_distance_is_the_share_who_separated_among_those_who_saw():
    sorts = {
        "a": {"w": 1, "x": 1, "y": 2},
        "b": {"w": 1, "x": 2, "y": 3},
        "c": {"w": 1, "x": 1},
        "d": {"y": 1, "z": 1},
    }
    nan = np.nan
    expected = [[0, 1 / 3, 1, nan], [1 / 3, 0, 1, nan], [1, 1, 0, 0], [nan, nan, 0, 0]]
    np.testing.assert_allclose(Study.of_sorts(sorts).distances().matrix, expected)
    assert len(Study.of_sorts(sorts).judgements().pairs) == 4
