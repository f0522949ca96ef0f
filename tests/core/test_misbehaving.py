"""A plugin that misbehaves is named, and cannot spoil a store."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest

import semblant
from pictures import encoded, ids, picture

COLOUR = "yuv/histogram"
SAMPLES = {
    "raises": lambda samples: 1 / 0,
    "none": lambda samples: None,
    "flat": lambda samples: samples.ravel(),
    "empty": lambda samples: samples[:0],
    "nan": lambda samples: samples * np.nan,
    "text": lambda samples: samples.astype(str),
}
MODELS = {
    "raises": lambda mean: 1 / 0,
    "bare": lambda mean: mean,
    "nothing": lambda mean: {},
    "infinite": lambda mean: {"mean": mean * np.inf},
    "objects": lambda mean: {"mean": np.array([print])},
    "reserved": lambda mean: {"#": mean},
    "unnamed": lambda mean: {(1, 2): mean},
    "sparse": lambda mean: {"mean": semblant.Sparse(np.array([0, 3]), np.arange(3), mean, 2)},
}
DISTANCES = {
    "raises": lambda shape: 1 / 0,
    "nan": lambda shape: np.full(shape, np.nan),
    "shape": lambda shape: np.zeros(shape[::-1]),
}


@dataclass(frozen=True)
class BadExtractor(semblant.Extractor):
    how: str

    def extract(self, image):
        samples = image.rgb[0].astype(float)
        is_water = samples[:, 2].mean() > 150
        if self.how == "on_water":
            return samples * (np.nan if is_water else 1)
        if self.how == "narrow_on_water":
            return samples[:, : 2 if is_water else 3]
        return SAMPLES[self.how](samples)


@dataclass(frozen=True)
class BadDensity(semblant.Density):
    how: str

    def fit(self, samples):
        mean = samples.mean(axis=0)
        if self.how == "scribbles" and samples.flags.writeable:
            samples[:] = 0
        return MODELS[self.how](mean) if self.how in MODELS else {"mean": mean}

    def calibrate(self, statistics):
        return {"centre": np.array(np.nan if self.how == "calibration" else 0)}


@dataclass(frozen=True)
class BadCriterion(semblant.Criterion):
    how: str

    def score(self, queries, block):
        return DISTANCES[self.how]((1, len(block["shares"])))


class BadDecoder(semblant.Decoder):
    suffixes: ClassVar = (".bad",)

    def open(self, file):
        return np.zeros((2, 2)) if file.read(5) == b"array" else 1 / 0


@dataclass(frozen=True)
class BadLearner(semblant.Learner):
    how: str

    def fit(self, features, judgements, seed):
        return {"scale": np.array(np.nan if self.how == "state" else 1.0)}

    def transform(self, state, features):
        return SAMPLES.get(self.how, np.asarray)(features)


class BadClusterer(semblant.Clusterer):
    def partition(self, objects, k, seed):
        return np.zeros(3, dtype=int)


class BadStore(semblant.Store):
    def holds(self, folder):
        return False

    def connect(self, folder):
        return 1 / 0


class Plugin:
    @semblant.hookimpl
    def register_learners(self, learners):
        learners.add("bad", BadLearner)

    @semblant.hookimpl
    def register_clusterers(self, clusterers):
        clusterers.add("bad", BadClusterer)

    @semblant.hookimpl
    def register_stores(self, stores):
        stores.add("bad", BadStore)

    @semblant.hookimpl
    def register_extractors(self, extractors):
        extractors.add("bad", BadExtractor)

    @semblant.hookimpl
    def register_densities(self, densities):
        densities.add("bad", BadDensity)

    @semblant.hookimpl
    def register_criteria(self, criteria):
        criteria.add("bad", BadCriterion, family="histogram")

    @semblant.hookimpl
    def register_decoders(self, decoders):
        decoders.add("bad", BadDecoder)


@pytest.fixture(scope="module")
def registry():
    return semblant.Registry([Plugin()])


def ranking(collection):
    return [(hit.id, hit.distance) for hit in collection.search(picture(), views=COLOUR, k=99)]


@pytest.mark.parametrize(
    ("view", "culprit"),
    [(f"bad({how!r})/point", "BadExtractor") for how in SAMPLES]
    + [(f"yuv/bad({how!r})", "BadDensity") for how in [*MODELS, "calibration"]],
)
def test_a_view_that_never_works_is_named_and_not_kept(view, culprit, empty, photos):
    report = empty.index(photos, views=[view, COLOUR], jobs=1)
    assert (report.added, [culprit in failure.reason for failure in report.failed]) == (
        12,
        [True] * 12,
    )
    assert [view["name"] for view in empty.info().views] == [COLOUR]
    assert (empty.index(jobs=1).failed, empty.upkeep.check().faults) == ([], [])


@pytest.mark.parametrize(
    ("how", "named"), [("on_water", "BadExtractor"), ("narrow_on_water", "bad(")]
)
def test_a_view_that_fails_on_some_images_keeps_the_others(how, named, empty, photos):
    view = f"bad({how})/point"
    report = empty.index(photos, views=[view, COLOUR], jobs=1)
    assert [("water" in f.path, named in f.reason) for f in report.failed] == [(True, True)] * 4
    assert [view["images"] for view in empty.info().views] == [8, 12]
    assert ids(empty.search(picture("grass", 2), views=view, k=1)) == ["grass/2.png"]
    assert empty.upkeep.check().sound


def test_a_density_cannot_change_the_samples_of_another(empty, photos):
    empty.index(photos, views=["yuv/bad(scribbles)", COLOUR], jobs=1)
    with semblant.open(":memory:") as clean:
        clean.index(photos, views=COLOUR, jobs=1)
        assert ranking(empty) == ranking(clean)


@pytest.mark.parametrize("how", DISTANCES)
def test_a_criterion_is_named(how, empty, photos):
    empty.index(photos, views=COLOUR, jobs=1)
    before = ranking(empty)
    with pytest.raises(semblant.PluginError, match="BadCriterion failed"):
        empty.search(picture(), criterion=f"bad({how!r})")
    assert ranking(empty) == before


@pytest.mark.parametrize("how", ["state", "raises", "flat", "nan"])
def test_a_learner_is_named_and_leaves_no_view(how, empty, photos):
    empty.index(photos, views="yuv/point", jobs=1)
    study = semblant.Study.of_sorts({"one": {item: item[:5] for item in empty.ids()}})
    empty.studies.add(study)
    with pytest.raises(semblant.PluginError, match="BadLearner failed"):
        empty.learn("study", "people", learner=f"bad({how!r})")
    assert (len(empty.info().views), empty.upkeep.check().faults) == (1, [])


def test_a_clusterer_and_a_store_are_named(empty, photos, registry):
    empty.index(photos, views=COLOUR, jobs=1)
    with pytest.raises(semblant.PluginError, match="BadClusterer failed"):
        empty.cluster(2, clusterer="bad")
    with pytest.raises(semblant.PluginError, match="BadStore failed"):
        semblant.open("other", create=True, store="bad", registry=registry)


def test_a_decoder_is_named_and_the_others_still_read_their_formats(empty, photos):
    (photos / "a.bad").write_bytes(b"array")
    (photos / "b.bad").write_bytes(b"other")
    report = empty.index(photos, views=COLOUR, jobs=1)
    assert (report.added, ["BadDecoder" in f.reason for f in report.failed]) == (12, [True, True])


def test_a_decoder_or_store_that_cannot_be_loaded_is_a_warning(caplog):
    class Broken:
        @semblant.hookimpl
        def register_decoders(self, decoders):
            decoders.add("ghost", "no_such_module:Ghost")

        @semblant.hookimpl
        def register_stores(self, stores):
            stores.add("ghost", "no_such_module:Ghost")

    with semblant.open("store", create=True, registry=semblant.Registry([Broken()])) as collection:
        assert collection.add([("a", encoded(picture()))], views=COLOUR).added == 1
    assert "the decoder ghost of Broken cannot be loaded" in caplog.text
    assert "the store ghost of Broken cannot be loaded" in caplog.text
