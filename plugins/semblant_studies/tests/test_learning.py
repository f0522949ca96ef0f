import numpy as np
import pytest

import pictures
import semblant
from semblant import InputError, Study


@pytest.mark.slow
def test_a_learned_view_follows_people_on_images_that_nobody_sorted(hidden):
    learned = hidden.learn("first", "people")
    held_out = next(row for row in learned.figures if row["on"] == "held-out images")
    assert learned.helped
    assert held_out["r_before"] < 0.3 < 0.8 < held_out["r_after"]
    assert {"training", "held-out subjects"} < {row["on"] for row in learned.figures}
    assert hidden.cluster(study="second", views="mine").kappa < 0.3
    assert hidden.cluster(study="second", views="people").kappa > 0.9
    assert {hit.id[:5] for hit in hidden.search("brick/117", views="people")} == {"brick"}
    assert hidden.search("brick/117") == hidden.search("brick/117", views="mine")


def test_learning_that_does_not_help_is_a_warning(empty, caplog):
    classes, random = np.arange(30) % 3, np.random.default_rng(0)
    items = [f"i{n}" for n in range(30)]
    empty.add_vectors("mine", items, np.eye(3)[classes] + random.normal(0, 0.01, (30, 3)))
    empty.studies.add(Study.of_sorts({"ann": dict(zip(items, classes, strict=True))}, "pilot"))
    assert empty.learn("pilot", "people", learner="dln(steps=3)").helped is False
    assert "learning did not help" in caplog.text


@pytest.mark.parametrize("learner", ["metric", "mlp", "dln(steps=500)"])
def test_later_images_get_the_view_that_an_outside_query_has(by_class, photos, tmp_path, learner):
    by_class.learn("pilot", "people", learner=learner, validate=False)
    outside = pictures.save(pictures.picture("water", 50), tmp_path / "new.png")
    before = by_class.search(outside, views="people")
    assert before[0].id.startswith("water/")
    outside.rename(photos / "new.png")
    by_class.index(jobs=1)
    after = by_class.search("new.png", views="people")
    assert [hit.distance for hit in after] == pytest.approx(
        [hit.distance for hit in before], abs=1e-5
    )


def test_the_same_seed_gives_the_same_view(by_class):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        by_class.learn("pilot", name, learner="dln(steps=500)", seed=seed, validate=False)
    a, b, c = (by_class.distances(views=name).matrix for name in "abc")
    assert (a == b).all()
    assert (a != c).any()


def test_a_learned_view_outlives_its_study_and_its_sources(by_class, photos):
    by_class.learn("pilot", "people", validate=False)
    before = by_class.search("brick/0.png", views="people", k=3)
    by_class.studies.remove("pilot")
    by_class.remove(views="mrsar/gaussian")
    pictures.save(pictures.picture("water", 50), photos / "water/new.png")
    by_class.index(jobs=1, refresh=True)
    assert by_class.search("brick/0.png", views="people", k=3) == before
    assert {v["name"]: v["images"] for v in by_class.info().views} == {
        "yuv/histogram": 13,
        "people": 13,
    }


def test_an_exported_view_gives_the_same_distances_in_another_collection(
    by_class, photos, tmp_path
):
    by_class.learn("pilot", "people", validate=False)
    by_class.export_view("people", tmp_path / "people.npz")
    with semblant.open(":memory:") as other:
        other.index(photos / "grass", views="yuv/histogram", jobs=1)
        assert other.import_view(tmp_path / "people.npz", "theirs").lacking == 4
        other.index(jobs=1)
        expected = by_class.distances(views="people", within="grass").matrix
        np.testing.assert_allclose(other.distances(views="theirs").matrix, expected, atol=1e-6)
        with pytest.raises(InputError, match="no exported view"):
            other.import_view(photos / "grass/0.png")


def test_a_view_is_not_overwritten_unasked(by_class):
    by_class.learn("pilot", "people", validate=False)
    with pytest.raises(InputError, match="--replace"):
        by_class.learn("pilot", "people")
    personal = by_class.studies.get("pilot", only=["s3"])
    assert by_class.learn(personal, "people", replace=True, validate=False).subjects == 1


def test_a_view_is_learned_from_ratings(hidden):
    items = hidden.ids()[::2]
    records = [("all", a, b, float(a[0] == b[0])) for a in items for b in items if a < b]
    hidden.studies.add(Study.of("rated", "similarities", records))
    hidden.learn("rated", "people", validate=False)
    assert hidden.cluster(study="second", views="people").kappa > 0.9


def test_a_view_explains_which_source_and_which_axis_it_follows(empty):
    random, items = np.random.default_rng(0), [f"i{n:02}" for n in range(30)]
    empty.add_vectors("noise", items, random.normal(size=(30, 3)))
    empty.add_vectors("size", items, np.c_[np.arange(30.0), random.normal(size=30)])
    records = [("all", a, b, abs(int(a[1:]) - int(b[1:]))) for a in items for b in items if a < b]
    empty.studies.add(Study.of("rated", "dissimilarities", records))
    empty.learn("rated", "people", learner="metric(strength=0.1)", validate=False)
    empty.add_vectors("noise", ["unjudged"], np.zeros((1, 3)))
    empty.add_vectors("size", ["unjudged"], np.array([[500.0, 0]]))
    found = empty.explain_view("people", k=8)
    assert found.shares["size"] == pytest.approx(1 - found.shares["noise"])
    assert found.shares["size"] > 0.9
    ends = sorted(sorted(found.axes[0][end]) for end in ("low", "high"))
    assert ends == [items[:8], items[-8:]]
    with pytest.raises(InputError, match="was not learned"):
        empty.explain_view("size")
