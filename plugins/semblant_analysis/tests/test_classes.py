import numpy as np
import pytest
from PIL import Image
from scipy import special, stats

import pictures
import semblant
from pictures import picture


def two_tone(dark):
    """A hundred pixels, of which `dark` are black and the rest white."""
    return Image.fromarray(np.uint8(255 * (np.arange(100) >= dark)).reshape(10, 10))


@pytest.fixture
def tones(empty):
    images = {"dark/1": 90, "dark/2": 70, "light/1": 10, "light/2": 30}
    empty.add(
        [(name, two_tone(dark)) for name, dark in images.items()],
        views="yuv/histogram(smoothing=1e-9)",
    )
    return empty


def test_the_posterior_is_equation_1_on_pooled_classes(tones):
    found = tones.classify(two_tone(60), criterion="bayes(samples=5)", priors={"light": 0.75})
    log_likelihoods = 5 * np.array([0.6 * np.log(p) + 0.4 * np.log(1 - p) for p in (0.8, 0.2)])
    assert (found.classes, found.best) == (["dark", "light"], ["dark"])
    assert found.probabilities[0] == pytest.approx(
        special.softmax(log_likelihoods + np.log([0.25, 0.75])), rel=1e-5
    )


def test_an_indexed_image_is_left_out_of_its_own_class(tones):
    found = tones.classify("dark/1", criterion="bayes(samples=1)")
    expected = special.softmax([0.9 * np.log(p) + 0.1 * np.log(1 - p) for p in (0.7, 0.2)])
    assert found.probabilities[0] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("view", ["mrsar/gaussian", "dct/mixture", "lbp/histogram"])
def test_every_density_with_a_likelihood_classifies(view, empty, photos):
    empty.index(photos, views=[view, "yuv/point"], jobs=1)
    assert empty.classify([picture(name, 9) for name in pictures.CLASSES]).best == list(
        pictures.CLASSES
    )


def test_labels_name_the_classes(tones):
    assert tones.classify(
        two_tone(95), labels={"dark/1": "night", "dark/2": "day", "light/1": "day"}
    ).best == ["night"]


def test_a_criterion_with_no_posterior_is_refused(tones):
    with pytest.raises(semblant.SpecError, match="kl gives no posterior"):
        tones.classify("dark/1", criterion="kl")


@pytest.mark.parametrize(
    ("first", "second", "p", "q"), [("dark/1", "light/2", 0.9, 0.3), ("dark", "light", 0.8, 0.2)]
)
@pytest.mark.parametrize("prior", [0.5, 0.1])
def test_the_bayes_error_of_histograms(tones, first, second, p, q, prior):
    [found] = tones.bayes_error(first, second, prior=prior)
    joint = np.array([[p, 1 - p], [q, 1 - q]]) * [[prior], [1 - prior]]
    assert found.error == pytest.approx(joint.min(axis=0).sum(), abs=1e-4)
    assert found.bound == pytest.approx(np.sqrt(joint.prod(axis=0)).sum(), abs=1e-6)


@pytest.mark.parametrize("labels", [None, {"dark/1": "dark", "dark/2": "dark", "light/1": "light"}])
def test_a_name_that_is_a_class_and_an_id_is_refused(tones, labels):
    of_class = tones.bayes_error("dark", "light", labels=labels)
    tones.add([("dark", two_tone(20))])
    with pytest.raises(semblant.InputError, match="dark/ for the class, and id:dark for the"):
        tones.bayes_error("dark", "light", labels=labels)
    [again], [of_item] = (
        tones.bayes_error(n, "light", labels=labels) for n in ("dark/", "id:dark")
    )
    assert again.error == pytest.approx(of_class[0].error, abs=1e-4)
    assert of_item.error > 0.4 > again.error


@pytest.mark.parametrize("density", ["gaussian(shrinkage=0)", "mixture(1, shrinkage=0)"])
def test_the_bayes_error_of_two_gaussians(density, empty):
    noise = np.random.default_rng(0).normal(0, 10, (40, 50)).round()
    images = [(str(level), np.uint8(level + noise)) for level in (100, 120)]
    empty.add(images, views=f"yuv/{density}")
    [found] = empty.bayes_error("100", "120")
    gap = 20 / noise.std()
    assert found.error == pytest.approx(stats.norm.cdf(-gap / 2), abs=0.003)
    assert found.bound == pytest.approx(np.exp(-(gap**2) / 8) / 2, abs=0.003)


@pytest.fixture
def many(empty):
    """Each class's colour varies so much that some of its pictures look like another's."""

    def blurred(name, seed):
        random = np.random.default_rng([seed, len(name), ord(name[0])])
        colour = np.multiply(pictures.CLASSES[name][0], 0.3) + random.normal(90, 14, 3)
        return np.uint8((colour + random.normal(0, 12, (16, 16, 3))).clip(0, 255))

    images = {f"{name}/{n}": blurred(name, n) for name in pictures.CLASSES for n in range(60)}
    empty.add(images, views="yuv/gaussian")
    return empty, [(name, blurred(name, 100 + n)) for name in pictures.CLASSES for n in range(100)]


def test_posteriors_are_right_about_as_often_as_they_say(many):
    collection, unseen = many
    truth, images = zip(*unseen, strict=True)

    def overconfidence(**options):
        found = collection.classify(images, **options)
        return found.probabilities.max(axis=1).mean() - np.mean(np.equal(found.best, truth)), found

    (gap, found), (fixed_gap, fixed) = (
        overconfidence(),
        overconfidence(criterion="bayes(samples=50)"),
    )
    assert abs(gap) < 0.05 < fixed_gap
    assert (found.probabilities.max() < 0.999, found.fits.mean() > 0.95) == (True, True)
    assert (fixed.fits, "not calibrated" in fixed.notes()[0]) == (None, True)


def test_it_says_when_no_class_fits(many):
    found = many[0].classify([np.random.default_rng(0).integers(256, size=(16, 16, 3)), "brick/0"])
    assert [row["fits"] for row in found.rows()] == [False] * 3 + [True] * 3
    assert found.notes()[0].startswith("No class fits 'image-1'")


def test_a_swapped_label_is_doubted(empty, tmp_path):
    empty.index(pictures.fill(tmp_path / "photos", each=8), views="yuv/histogram", jobs=1)
    assert empty.doubts() == []
    labels = {item: item.partition("/")[0] for item in empty.ids()} | {"brick/3.png": "water"}
    [doubt] = found = empty.doubts(labels=labels)
    assert (doubt.id, doubt.label, doubt.suggestion) == ("brick/3.png", "water", "brick")
    assert doubt.posterior < 0.1
    assert found.sheet().width > 300


def test_junk_is_least_likely_even_if_it_comes_in_pairs(empty):
    junk = {f"blank{n}": Image.new("L", (64, 48), n) for n in (0, 1)}
    junk["noise"] = np.random.default_rng(0).integers(256, size=(48, 64, 3))
    images = {f"{n}": pictures.scene(n, (64, 48)) for n in range(40)}
    empty.add(images | junk, views=semblant.DEFAULT_VIEWS[:4])
    found = empty.outliers(k=4)
    assert set(pictures.ids(found[:3])) == junk.keys()
    assert found[2].isolation > 2 * found[3].isolation


def test_the_bayes_error_takes_no_filter(program):
    refused = program("distances", "a", "b", "--bayes-error", "--where", "width > 1", status=2)
    assert "does not go with --bayes-error" in refused.output


@pytest.fixture
def embedded(empty):
    """Pictures that say nothing of their classes, and vectors that do."""
    random, ids = np.random.default_rng(0), [f"{'abc'[n % 3]}/{n}" for n in range(90)]
    empty.add({item: two_tone(random.integers(100)) for item in ids}, views="yuv/histogram")
    vectors = np.eye(3, 16)[np.arange(90) % 3] + random.normal(0, 0.15, (90, 16))
    empty.add_vectors("mine", ids, vectors)
    return empty


@pytest.mark.parametrize("views", [(), "mine"])
def test_a_users_vectors_classify_and_doubt(views, embedded):
    used = ["mine"] if views else ["yuv/histogram", "mine"]
    found = embedded.classify(ids := embedded.ids()[::5], views=views)
    assert (found.best, found.views) == ([item[0] for item in ids], used)
    assert embedded.doubts(views=views) == []
    labels = {item: item[0] for item in embedded.ids()} | {"a/3": "b"}
    doubted = embedded.doubts(labels=labels, views=views)
    assert [(row["id"], row["suggestion"], row["views"]) for row in doubted.rows()] == [
        ("a/3", "a", used)
    ]
    assert found.notes()[-1] == doubted.notes()[-1] == f"Views: {', '.join(used)}."


def test_vectors_are_left_out_if_the_query_or_many_items_lack_them(embedded):
    embedded.add_vectors("few", ["a/0", "b/1"], np.eye(2))
    assert embedded.classify("a/0").views == ["yuv/histogram", "mine"]
    assert embedded.classify(two_tone(5)).views == ["yuv/histogram"]


def test_an_item_with_vectors_does_not_vouch_for_its_own_label(empty):
    ids = [f"{n % 2}/{n}" for n in range(60)]
    empty.add_vectors("noise", ids, np.random.default_rng(0).normal(size=(60, 200)))
    found = empty.classify(ids)
    assert np.mean(np.equal(found.best, [item[0] for item in ids])) < 0.7
    assert empty.doubts() == []


def test_outliers_and_priors_use_vectors(embedded):
    embedded.add_vectors("mine", ["a/3"], -np.ones((1, 16)))
    assert embedded.outliers().views == ["yuv/histogram", "mine"]
    assert embedded.outliers(k=1, views="mine")[0].id == "a/3"
    plain, swayed = (
        embedded.search("a/0", views="mine", priors={"b": prior}, k=1) for prior in (0.3, 1)
    )
    assert (plain[0].id[0], swayed[0].id[0]) == ("a", "b")


def test_a_picture_with_several_labels_is_not_doubted(embedded):
    embedded.fields.set({item: {"kinds": [item[0]]} for item in embedded.ids()})
    for labels, doubted in ((["b"], ["a/3"]), (["b", "a"], []), (["b", "c"], [])):
        embedded.fields.set({"a/3": {"kinds": labels}})
        assert [doubt.id for doubt in embedded.doubts(labels="kinds", views="mine")] == doubted
