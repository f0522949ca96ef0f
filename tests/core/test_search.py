from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import pictures
import semblant
from pictures import ids, picture

COLOUR = "yuv/histogram"


def classes(hits):
    return {hit.id.partition("/")[0] for hit in hits}


@pytest.mark.parametrize(
    "view",
    [
        COLOUR,
        "mrsar/gaussian",
        "dct/mixture",
        "lbp/histogram",
        "gabor/gaussian(diagonal=True)",
        "yuv/point",
    ],
)
def test_every_kind_of_view_finds_the_class(view, empty, photos):
    empty.index(photos, views=view, jobs=1)
    assert classes(empty.search(picture("water", 9), k=4)) == {"water"}


def test_every_form_of_an_image_gives_the_same_hits(collection, tmp_path):
    image = picture("grass", 9)
    path = pictures.save(image, tmp_path / "query.png")
    forms = [path, str(path), path.read_bytes(), np.asarray(image), np.asarray(image) / 255]
    assert all(collection.search(form) == collection.search(image) for form in forms)


def test_hits(collection, photos):
    hits = collection.search(picture("grass", 1), views=COLOUR, k=100)
    assert [hit.rank for hit in hits] == list(range(1, 13))
    assert [hit.distance for hit in hits] == sorted(hit.distance for hit in hits)
    assert (hits[0].id, hits[0].path, hits[0].box) == ("grass/1.png", photos / "grass/1.png", None)
    assert hits[0].distance == pytest.approx(0, abs=1e-9)


def test_an_indexed_query_is_left_out_but_its_copy_stays(collection, photos):
    pictures.save(picture("brick", 0), photos / "copy.png")
    collection.index(jobs=1)
    for query in (photos / "brick/0.png", "photos/brick/../brick/0.png", "brick/0.png"):
        hits = ids(collection.search(query, k=100))
        assert (hits[0], len(hits), "brick/0.png" in hits) == ("copy.png", 12, False)
    assert ids(collection.search("brick/0.png", k=2, include_query=True)) == [
        "brick/0.png",
        "copy.png",
    ]


def test_ties_go_by_id(empty):
    empty.add([(name, picture()) for name in "dbeac"], views=COLOUR)
    assert ids(empty.search(picture("grass"), k=3)) == ["a", "b", "c"]


def test_a_query_edited_since_indexing_is_read_again(collection, photos):
    pictures.save(picture("water", 7), photos / "brick/0.png")
    assert classes(collection.search(photos / "brick/0.png", k=4)) == {"water"}


def test_a_region_is_all_that_counts(collection):
    both = Image.new("RGB", (1280, 48))
    both.paste(picture("brick", 9, (640, 48)), (0, 0))
    both.paste(picture("water", 9, (640, 48)), (640, 0))
    assert classes(collection.search(both, region=(0, 0, 64, 48), views=COLOUR, k=4)) == {"brick"}
    assert classes(collection.search(both, region=(900, 4, 48, 40), views=COLOUR, k=4)) == {"water"}
    each = collection.search_each(
        [both, both], region=[(0, 0, 64, 48), (900, 4, 48, 40)], views=COLOUR, k=4
    )
    assert [classes(hits) for hits in each] == [{"brick"}, {"water"}]


def test_a_region_ranks_by_the_likelihood_of_its_pixels(collection):
    image = picture("grass", 9)
    by_crop = collection.search(image.crop((8, 4, 40, 44)), views=COLOUR, criterion="ml")
    assert collection.search(image, region=(8, 4, 32, 40), views=COLOUR) == by_crop


@pytest.mark.parametrize("region", [(60, 0, 8, 8), (-1, 0, 8, 8), (0, 0, 0, 8), (8, 8, -4, -4)])
def test_a_region_outside_the_image_is_refused_with_its_size(region, collection):
    with pytest.raises(semblant.ImageError, match="64 x 48"):
        collection.search(picture(), region=region)


def test_each_image_can_be_its_own_query(collection, photos):
    rankings = collection.search_each(photos / "grass", k=3)
    assert [hits.query for hits in rankings] == [f"grass/{n}.png" for n in range(4)]
    assert [ids(hits) for hits in rankings] == [
        ids(collection.search(hits.query, k=3)) for hits in rankings
    ]


def test_examples_of_one_query_add_their_log_likelihoods(collection):
    examples, options = (
        [picture("grass", 8), picture("water", 9)],
        {"views": COLOUR, "criterion": "ml", "k": 12},
    )
    apart = [
        {hit.id: hit.distance for hit in hits}
        for hits in collection.search_each(examples, **options)
    ]
    for hit in collection.search(examples, **options):
        assert hit.distance == pytest.approx((apart[0][hit.id] + apart[1][hit.id]) / 2)


def test_within(collection, photos, tmp_path):
    (tmp_path / "list.txt").write_text(
        f"water/0.png\n\n{photos}/water/1.png\r\nwater\\2\nWATER/3.PNG\n"
    )
    for within in (
        "water",
        photos / "water",
        "photos/water/",
        "list.txt",
        [f"water/{n}" for n in range(4)],
    ):
        hits = collection.search("brick/0.png", within=within)
        assert (classes(hits), len(hits)) == ({"water"}, 4)
    with pytest.raises(semblant.InputError, match="no image of the collection is within wat;"):
        collection.search("brick/0.png", within="wat")


class TestPriors:
    def distances(self, collection, **options):
        hits = collection.search(picture("grass", 9), views=COLOUR, k=12, **options)
        return {hit.id: hit.distance for hit in hits}

    def test_bayes_is_ml_less_the_log_prior_over_n(self, collection):
        ml = self.distances(collection, criterion="ml")
        priors = {"water": 0.4, "brick/1.png": 0.25}
        bayes = self.distances(collection, criterion="bayes(samples=4)", priors=priors)
        for name, prior in {"water/2.png": 0.1, "brick/1.png": 0.25, "grass/0.png": 0.05}.items():
            assert bayes[name] == pytest.approx(ml[name] - np.log(prior) / 4)

    def test_without_priors_bayes_ranks_as_ml(self, collection):
        assert list(self.distances(collection, criterion="bayes")) == list(
            self.distances(collection, criterion="ml")
        )

    def test_a_table_of_weights_that_names_every_class(self, collection, tmp_path):
        (tmp_path / "priors.csv").write_text("class;prior\nGrass;0\nbrick;1,5\nwater;0\n")
        assert sorted(self.distances(collection, priors="priors.csv")) == [
            f"brick/{n}.png" for n in range(4)
        ]

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"priors": {"water": 5}}, "leave nothing for the 8"),
            ({"priors": {"water": -1}}, "negative"),
            ({"priors": {"watr": 0.5}}, "did you mean 'water'"),
            ({"priors": {"water": 0.5}, "criterion": "ml"}, "ml takes no priors"),
        ],
    )
    def test_bad_priors(self, collection, options, message):
        with pytest.raises(semblant.InputError, match=message):
            self.distances(collection, **options)


class TestChoosingViews:
    def test_a_short_spec_selects_the_one_view_that_it_matches(self, empty, photos):
        empty.index(photos, views="yuv/histogram(bins=4)", jobs=1)
        assert empty.search("brick/0.png", views=COLOUR) == empty.search("brick/0.png")
        empty.index(views="yuv/histogram(bins=6)", jobs=1)
        with pytest.raises(
            semblant.SpecError, match=r"yuv/histogram\(bins=4\) or yuv/histogram\(bins=6\)"
        ):
            empty.search("brick/0.png", views=COLOUR)

    def test_a_view_that_is_not_there(self, collection):
        with pytest.raises(
            semblant.InputError, match="add it with `semblant index --view 'lbp/histogram'`"
        ):
            collection.search("brick/0.png", views="lbp/histogram")

    def test_a_pairing_is_refused_before_the_image_is_read(self, collection):
        with pytest.raises(
            semblant.SpecError, match=r"chi2 does not work on mrsar/gaussian; use bayes, bhat"
        ):
            collection.search(b"no image", criterion="chi2")


class TestVectors:
    def test_the_nearest_vectors_across_blocks(self, empty):
        vectors = np.random.default_rng(0).normal(1000, 1, (9000, 8)).astype(np.float32)
        empty.add_vectors("mine", [f"v{n}" for n in range(9000)], vectors)
        hits = empty.search(vector=vectors[5000], criterion="euclidean", k=20)
        expected = ((vectors.astype(float) - vectors[5000]) ** 2).sum(axis=1)
        assert ids(hits) == [f"v{n}" for n in expected.argsort()[:20]]
        assert [hit.distance for hit in hits] == pytest.approx(np.sort(expected)[:20], abs=1e-9)
        assert ids(empty.search("v5000", criterion="euclidean", k=19)) == ids(hits)[1:]

    def test_vectors_attach_to_indexed_images(self, collection):
        collection.add_vectors("mine", ["brick/0.png", "water/0.png"], np.eye(2))
        [hit] = collection.search("brick/0.png", views="mine")
        assert (len(collection), hit.id, hit.distance) == (12, "water/0.png", 1)
        assert len(collection.search("brick/0.png", views=["mine", COLOUR], k=20)) == 11
        with pytest.raises(semblant.InputError, match="has no model in mine"):
            collection.search(picture(), views="mine")

    @pytest.mark.parametrize(
        ("names", "vectors", "message"),
        [
            (["a"], [[np.nan, 0]], "vector 0 holds NaN"),
            (["a", "b"], [[1, 0]], "2 ids and 1 rows"),
            (["a", "a"], np.eye(2), "given twice"),
            (["a"], [[1, 0, 0]], r"holds point.*float32\[2\]"),
            ([7], [[1, 0]], "cannot be an id"),
        ],
    )
    def test_bad_vectors_change_nothing(self, empty, names, vectors, message):
        empty.add_vectors("mine", ["first"], np.ones((1, 2)))
        with pytest.raises(semblant.InputError, match=message):
            empty.add_vectors("mine", names, vectors)
        assert empty.ids() == ["first"]


def test_an_item_with_no_file_is_its_own_stand_in_for_a_mixture(empty):
    empty.add(
        [(f"{name}/{n}", picture(name, n)) for name in pictures.CLASSES for n in range(3)],
        views="dct/mixture",
    )
    assert sorted(ids(empty.search("water/0", criterion="ml", k=2))) == ["water/1", "water/2"]


def test_distances_are_those_of_search(collection):
    found = collection.distances(views=COLOUR, criterion="kl")
    hits = collection.search(found.ids[2], views=COLOUR, criterion="kl", k=12, include_query=True)
    assert dict(zip(found.ids, found.matrix[2], strict=True)) == pytest.approx(
        {hit.id: hit.distance for hit in hits}
    )
    assert found.matrix[2, 9] != pytest.approx(found.matrix[9, 2])
    outside = collection.distances(
        [picture("brick", 2), found.ids[9]], views=COLOUR, criterion="kl"
    )
    assert outside.matrix == pytest.approx(found.matrix[np.ix_([2, 9], [2, 9])])


def test_threads_search_while_another_adds(collection):
    with ThreadPoolExecutor(4) as pool:
        adding = pool.submit(
            lambda: [collection.add([(f"brick/{n}", picture("brick", n))]) for n in range(20, 30)]
        )
        found = list(pool.map(lambda _: classes(collection.search("water/0.png", k=3)), range(30)))
    assert (len(adding.result()), len(collection), found) == (10, 22, [{"water"}] * 30)


def test_a_sheet_shows_the_query_its_region_and_its_hits(collection, tmp_path):
    collection.search(picture("water", 9), region=(8, 8, 32, 32), k=4).sheet(
        tmp_path / "new" / "sheet.png"
    )
    sheet = np.asarray(Image.open(tmp_path / "new" / "sheet.png"))
    assert [sheet[96, x : x + 40].mean(axis=0).argmax() for x in range(60, 900, 180)] == [2] * 5
    assert (sheet[:, :190] == (255, 45, 85)).all(axis=2).sum() > 300
