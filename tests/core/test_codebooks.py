"""Densities that are trained before they fit, and those that keep each sample with its place."""

from dataclasses import dataclass

import numpy as np
import pytest

import pictures
import semblant
from pictures import ids
from semblant import Ragged

VIEW = "yuv/words"


@dataclass(frozen=True)
class Words(semblant.Density):
    family, whole_criterion, finds_parts = "point", "cosine", False

    def train(self, samples, seed):
        return {"words": np.random.default_rng(seed).choice(samples.astype(float), 12)}

    def fit_trained(self, samples, trained):
        nearest = np.abs(samples.values[:, None] - trained["words"]).sum(axis=2).argmin(axis=1)
        return {"point": np.bincount(nearest, minlength=12).astype(np.float32)}

    def calibrate(self, statistics):
        return {"centre": statistics["point"].mean(axis=0)}


class Brightest(semblant.Density):
    """The places of the samples whose first feature is within 3 of the highest."""

    whole_criterion = part_criterion = "near"

    def fit_samples(self, samples):
        first = samples.values[:, 0].astype(float)
        return {"places": Ragged.of([samples.relative_positions[first >= first.max() - 3]])}


class Near(semblant.Criterion):
    def distance(self, query, model):
        return np.abs(query.model["places"].mean(axis=0) - model["places"].mean(axis=0)).sum()


class Plugin:
    @semblant.hookimpl
    def register_densities(self, densities):
        densities.add("words", Words)
        densities.add("brightest", Brightest)

    @semblant.hookimpl
    def register_criteria(self, criteria):
        criteria.add("near", Near, family="brightest")


@pytest.fixture(scope="module")
def registry():
    return semblant.Registry([Plugin()])


@pytest.mark.parametrize(
    ("name", "kind"), [("words", "density"), ("brightest", None), ("near", None)]
)
def test_they_pass_the_checks(name, kind, registry):
    semblant.testing.check(name, kind=kind, registry=registry)


def test_a_codebook_is_trained_once_and_serves_all_that_comes_later(
    empty, photos, registry, caplog
):
    empty.index(photos, views=VIEW, jobs=1)
    assert "trained for good on only 12 images" in caplog.text
    before = empty.vectors(VIEW)
    assert before.array.shape == (12, 12)
    empty.add({"again": (photos / "grass/1.png").read_bytes(), "other": pictures.scene(1)})
    empty.index(refresh=True, jobs=1)
    after = dict(zip((found := empty.vectors(VIEW)).ids, found.array.tolist(), strict=True))
    assert [after[item] for item in before.ids] == before.array.tolist()
    assert after["again"] == after["grass/1.png"]
    assert empty.upkeep.check().faults == []
    empty.split("shards", 2)
    query = pictures.picture("water", 9)
    with semblant.Shards("shards", registry=registry) as shards:
        assert ids(shards.search(query)) == ids(empty.search(query))
        assert shards.search(query)[0].id.startswith("water")


def test_a_stream_loses_none_of_the_images_that_train(empty):
    report = empty.add(((f"{n}", pictures.scene(n, (8, 8))) for n in range(260)), views=VIEW)
    assert (report.added, report.failed) == (260, [])


def test_supplied_samples_train_it_at_their_first_call(empty, registry):
    sets = list(np.random.default_rng(0).normal(size=(6, 30, 2)))
    empty.add_samples("mine", "words", list("abcde"), sets[:5])
    empty.add_samples("mine", "words", ["a-again", "f"], [sets[0], sets[5]])
    assert set(ids(empty.search(samples=sets[0], k=2))) == {"a", "a-again"}
    found = semblant.compare(sets, sets, density="words", criterion="cosine", registry=registry)
    assert found.argmin(axis=1).tolist() == list(range(6))


def test_an_exported_view_takes_its_codebook_along(empty, photos, registry):
    empty.index(photos, views=VIEW, jobs=1)
    empty.studies.add(semblant.Study.of_sorts({"s": {i: i[:5] for i in empty.ids()}}, "pilot"))
    empty.learn("pilot", "people", validate=False)
    empty.export_view("people", "people.npz")
    with semblant.open(":memory:", registry=registry) as other:
        other.add({"scene": pictures.scene(1)}, views=VIEW)
        other.import_view("people.npz")
        other.index(photos, jobs=1)
        found = other.vectors("people", within=empty.ids())
    np.testing.assert_allclose(found.array, empty.vectors("people").array, atol=1e-5)


def test_positions_reach_a_density_that_keeps_a_varying_number_of_rows(empty):
    def spot(x, y, side):
        image = np.zeros((40, 40, 3), np.uint8)
        image[y : y + side, x : x + side] = 255
        return image

    empty.add({"left": spot(2, 20, 4), "right": spot(30, 20, 8)}, views="yuv/brightest")
    assert ids(empty.search(spot(28, 18, 6))) == ["right", "left"]
    assert ids(empty.search("left", include_query=True)) == ["left", "right"]
    assert empty.upkeep.check().faults == []
