import numpy as np
import pytest

import semblant
from semblant import InputError, Study
from semblant_analysis.clustering import grouping


def folders_of(clustering):
    return sorted(
        sorted({item.split("/")[0] for item in items}) for items in clustering.members().values()
    )


@pytest.mark.parametrize("views", [(), "yuv/histogram", "mrsar/gaussian"])
def test_a_view_is_clustered_into_its_classes(collection, views):
    found = collection.cluster(3, views=views)
    assert folders_of(found) == [["brick"], ["grass"], ["water"]]
    assert found.kappa is None


def test_a_consensus_has_the_names_that_people_gave(by_class):
    found = by_class.cluster(study="pilot", consensus=True)
    assert all(found.names[group] == item.split("/")[0] for item, group in found.groups.items())
    assert 1 > found.kappa > found.people


def test_within_narrows_the_items(by_class):
    assert set(by_class.cluster(2, within="grass").groups) == set(by_class.ids("grass"))


def test_more_groups_than_items_is_refused(collection):
    with pytest.raises(InputError, match="from 1 to 12"):
        collection.cluster(13)


def test_a_large_collection_needs_no_square_matrix(empty, monkeypatch):
    monkeypatch.setattr(grouping, "MAX_SQUARE", 100)
    monkeypatch.setattr(grouping, "_SAMPLE", 60)
    classes = np.arange(600) % 3
    vectors = np.eye(3)[classes] + np.random.default_rng(0).normal(0, 0.1, (600, 3))
    empty.add_vectors("mine", [f"{c}/{n}" for n, c in enumerate(classes)], vectors)
    found = empty.cluster(3)
    assert (folders_of(found), found.tree) == ([["0"], ["1"], ["2"]], None)


@pytest.mark.parametrize("copy", [False, True])
def test_groups_are_laid_out_inside_a_new_folder_whatever_their_names(
    collection, photos, tmp_path, copy
):
    names = {"brick": "../../escape", "grass": "/etc/x", "water": "a\\b\n"}
    sort = {item: names[item.split("/")[0]] for item in collection.ids()}
    collection.studies.add(Study.of_sorts({"ann": sort}, "pilot"))
    before = {file: file.read_bytes() for file in photos.rglob("*.png")}
    found = collection.cluster(study="pilot", consensus=True)
    assert found.lay_out(tmp_path / "out", copy=copy) == 12
    laid = list((tmp_path / "out").glob("*/*.png"))
    assert sorted(file.read_bytes() for file in laid) == sorted(before.values())
    assert all(file.is_symlink() != copy for file in laid)
    assert before == {file: file.read_bytes() for file in photos.rglob("*.png")}
    with pytest.raises(InputError, match="not empty"):
        found.lay_out(photos)


def test_views_are_ranked_by_their_agreement_with_a_study(by_class):
    noise = np.random.default_rng(0).normal(size=(12, 5))
    by_class.add_vectors("noise", by_class.ids(), noise)
    best, worst = by_class.evaluate_study("pilot", views=["noise", "yuv/histogram"]).rows()
    assert (best["view"], worst["view"]) == ("yuv/histogram", "noise")
    people = semblant.agreement(by_class.studies.get("pilot")).mean
    assert best["share"] == pytest.approx(best["kappa"] / people)
    assert best["kappa"] == pytest.approx(
        by_class.cluster(study="pilot", views="yuv/histogram").kappa
    )
