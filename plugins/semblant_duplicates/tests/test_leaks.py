"""No figure passes for a held-out one if the view has seen what it is about."""

import numpy as np
import pytest

import semblant
from semblant_evaluation.tuning import trials


def held_out(report):
    return [row["on"] for row in report.figures if row["on"] != "training"]


def trained(collection, study, views):
    return {
        row["view"]: row["trained"] for row in collection.evaluate_study(study, views=views).systems
    }


@pytest.fixture
def taught(hidden):
    hidden.learn("first", "one", views="mine", validate=False)
    return hidden


def test_a_view_that_knows_the_study_gives_no_held_out_figures(taught, caplog):
    report = taught.learn("first", "two", views=["mine", "one"])
    assert (held_out(report), report.helped) == ([], None)
    assert "'one' already learned from these images" in caplog.text
    assert "Nothing was held out" in report.notes()[-1]


def test_other_images_can_be_held_out_but_what_a_source_knew_is_inherited(taught):
    assert "held-out images" in held_out(taught.learn("second", "two", views="one"))
    assert trained(taught, "second", ["one", "two"]) == {"one": False, "two": True}
    assert trained(taught, "first", ["mine", "two"]) == {"mine": False, "two": True}
    assert held_out(taught.learn("first", "three", views="two")) == []


def test_a_study_is_known_by_its_images_under_any_name(taught):
    taught.studies.add(semblant.Study.of("copy", "sorts", taught.studies.get("first").records()))
    taught.export_view("one", "one.npz")
    taught.import_view("one.npz", "imported")
    assert trained(taught, "copy", ["one", "imported"]) == {"one": True, "imported": True}


@pytest.fixture
def lopsided(hidden):
    """With a second view, which shows the classes clearly."""
    ids = hidden.ids()
    classes = np.unique([item.split("/")[0] for item in ids], return_inverse=True)[1]
    noise = np.random.default_rng(1).normal(size=(len(ids), 3))
    hidden.add_vectors("clear", ids, np.eye(3)[classes] + 0.1 * noise)
    return hidden


def test_weights_that_a_study_chose_count_as_trained_on_it(lopsided):
    found = lopsided.tune(study="first")
    assert found.weights != found.defaults
    assert trained(lopsided, "first", ()) == {"default": True, "mine": False, "clear": False}
    assert not trained(lopsided, "second", ())["default"]
    lopsided.tune(reset=True)
    assert not trained(lopsided, "first", ())["default"]


def test_tuning_learns_from_no_pair_that_it_is_tested_on(lopsided, monkeypatch):
    values, seen = trials.ByStudy.values, []

    def spy(self, distances, queries):
        seen.append(({*queries % 2}, {*np.flatnonzero(np.isfinite(distances).any(axis=0)) % 2}))
        return values(self, distances, queries)

    monkeypatch.setattr(trials.ByStudy, "values", spy)
    lopsided.tune(study="first")
    # The first call scores the default weights, and the second starts the first fold's search.
    assert seen[1] == ({1}, {1})
