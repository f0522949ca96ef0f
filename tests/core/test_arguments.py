"""Every argument is used, or refused in one line."""

import errno
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import semblant

QUERY = "brick/0.png"
NAN = float("nan")
LABELS = {QUERY: "a", "brick/1.png": "a", "grass/0.png": "b", "grass/1.png": "b"}
REFUSED = {
    "mapping of views": lambda c: c.search(QUERY, views={"yuv/histogram": 9}),
    "mapping of measures": lambda c: c.evaluate(measures={"map": 2}),
    "mapping of views mean": lambda c: c.remove(views={"yuv/histogram": 0}),
    "each of the views": lambda c: c.search(QUERY, views=[["yuv/histogram"]]),
    "cannot name a view": lambda c: c.vectors(["yuv/histogram"]),
    "the criterion is one": lambda c: c.search(QUERY, criterion=["ml", "kl"]),
    "the criterion is one string": lambda c: semblant.compare([], [], criterion=["ml"]),
    "the clusterer is one": lambda c: c.cluster(2, clusterer=["pair-group"]),
    "the learner is one": lambda c: c.learn("pilot", "new", learner=["metric"]),
    "the study is one": lambda c: c.evaluate_study(["pilot"]),
    "the text is one": lambda c: c.search(text=[["a", "b"]]),
    "k is 2.5": lambda c: c.search(QUERY, k=2.5),
    "k is -1": lambda c: c.classify(QUERY, k=-1),
    "k is 0": lambda c: c.evaluate_study("pilot", k=0),
    "processes are too many": lambda c: c.index(jobs=10**30),
    "the seed is -1": lambda c: c.evaluate(seed=-1),
    "greatest distance is nan": lambda c: c.search(QUERY, max_distance=NAN),
    r"nan, 3\) is no region": lambda c: c.search(QUERY, region=(0, 0, NAN, 3)),
    r"inf, 3\) is no region": lambda c: c.search(QUERY, region=(0, 0, np.inf, 3)),
    "is no region": lambda c: c.search(QUERY, region=5),
    "cannot name an item": lambda c: c.remove([3]),
    "is no id with an image": lambda c: c.add(["a.png"]),
    "labels only name the classes": lambda c: c.search(QUERY, labels=LABELS),
    "neither of the two is a class": lambda c: c.bayes_error("grass", "water", labels=LABELS),
    "none of these criteria takes": lambda c: c.evaluate(criteria="ml", priors={"grass": 0.5}),
    "two priors": lambda c: c.classify(QUERY, priors={"grass": 0.5, "Grass": 0.1}),
    "a reset learns nothing": lambda c: c.tune(reset=True, study="pilot"),
    "take the place of jobs": lambda c: c.index(scheduler="nowhere", jobs=2),
}


def test_what_cannot_be_used_is_refused(by_class):
    for message, call in REFUSED.items():
        with pytest.raises(semblant.InputError, match=f"{message}.*; "):
            call(by_class)
    assert len(by_class.info().views) == 2


@pytest.mark.parametrize(
    "options", [{"measures": "nonsense"}, {"k": 2}, {"clusterer": "factor-analysis"}]
)
def test_ratings_are_not_clustered(collection, options):
    a, b, c = collection.ids()[:3]
    rated = [("s", a, b, 1), ("s", a, c, 2), ("s", b, c, 3)]
    collection.studies.add(semblant.Study.of("rated", "similarities", rated))
    assert collection.evaluate_study("rated").systems
    with pytest.raises(semblant.InputError, match="nothing is clustered"):
        collection.evaluate_study("rated", **options)


def test_a_count_past_all_the_items_means_all(collection):
    assert collection.search(QUERY, k=10**30) == collection.search(QUERY, k=11)
    assert collection.evaluate(sample=10**30).rows() == collection.evaluate().rows()
    assert len(collection.classify(QUERY, k=10**30).rows()) == 3


def test_any_seed_suits_any_component(collection):
    assert len(collection.cluster(3, clusterer="factor-analysis", seed=10**30).members()) == 3


def test_regions_may_be_arrays(collection):
    expected = collection.search(QUERY, region=(2, 2, 30, 30))
    for region in (np.array([2, 2, 30, 30]), np.array([[2.2, 2, 30, 30]])):
        assert collection.search(QUERY, region=region) == expected


def test_an_open_file_is_an_image(collection, photos):
    just_saved, path = io.BytesIO(), photos / QUERY
    Image.open(path).save(just_saved, "PNG")
    expected = collection.search(path.read_bytes())
    assert collection.search(just_saved) == collection.search([just_saved]) == expected
    with path.open("rb") as file:
        assert collection.search_each(file) == [expected]
    with pytest.raises(semblant.ImageError, match="closed file"):
        collection.search(file)
    with pytest.raises(semblant.ImageError, match="mode 'rb'"):
        collection.search(io.StringIO(str(path)))


def test_images_are_added_from_a_mapping(empty, photos):
    with (photos / QUERY).open("rb") as file:
        report = empty.add({"ab": photos / "grass/0.png", "cd": file}, views="yuv/histogram")
    assert (report.added, empty.search(photos / QUERY)[0].id) == (2, "cd")


def test_groups_are_copied_where_links_need_a_privilege(collection, monkeypatch, caplog):
    def refuse(*_):
        raise OSError(errno.EINVAL, "A required privilege is not held by the client")

    monkeypatch.setattr(Path, "symlink_to", refuse)
    assert collection.cluster(3).lay_out("groups") == 12
    assert [file.is_symlink() for file in Path("groups").glob("*/*")] == [False] * 12
    assert caplog.text.count("so the pictures are copied") == 1
