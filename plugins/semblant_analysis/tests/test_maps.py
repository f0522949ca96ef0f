"""`Collection.map`, on distances whose true map is known."""

import itertools
import tracemalloc

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.isotonic import IsotonicRegression

import semblant
from semblant import InputError, PluginError, Study
from semblant_analysis.mapping import mapping, scatter


def plane(count, seed=0):
    return np.random.default_rng(seed).uniform(size=(count, 2)) * (2, 1)


def rated(truth, pairs=None, name="rated", power=1):
    pairs = pairs or itertools.combinations(range(len(truth)), 2)
    distances = cdist(truth, truth) ** power
    return Study.of(
        name, "dissimilarities", [("a", f"{i}", f"{j}", distances[i, j]) for i, j in pairs]
    )


def error_of(found, truth):
    """What is left after the best turn and scaling, as a share of the variance."""
    return procrustes(truth[[*map(int, found.ids)]], found.points)[2]


def with_vectors(collection, vectors):
    collection.add_vectors("own", [*map(str, range(len(vectors)))], vectors)
    return collection


@pytest.mark.parametrize("mapper", ["mds", "mds(level=interval)", "mds(level=ratio)"])
def test_a_plane_is_recovered_from_half_of_its_pairs(mapper, empty):
    truth, pairs = plane(30), [*itertools.combinations(range(30), 2)]
    half = [pairs[n] for n in np.random.default_rng(0).permutation(len(pairs))[:220]]
    found = empty.map(rated(truth, half), mapper=mapper)
    assert error_of(found, truth) < 0.002
    assert (found.stress < 0.02, found.warnings, found.view) == (True, [], None)


def test_only_the_order_of_the_distances_counts(empty):
    found = empty.map(rated(truth := plane(30), power=4))
    assert error_of(found, truth) < 0.002
    assert found.stress < 0.01 < 0.3 < found.metric_stress


def test_the_stress_is_kruskals_of_the_points_that_are_given(empty):
    study = rated(np.random.default_rng(0).normal(size=(20, 6)))
    found = empty.map(study)
    given, d = squareform(study.distances().matrix), pdist(found.points)
    disparities = IsotonicRegression().fit_transform(given, d)
    assert found.stress == pytest.approx(np.linalg.norm(d - disparities) / np.linalg.norm(d))
    # The points are in the distances' unit, so no other scale is closer.
    assert found.metric_stress == pytest.approx(np.linalg.norm(d - given) / np.linalg.norm(given))
    assert found.stress > 0.05


def test_clusters_are_not_drawn_as_points(empty):
    random = np.random.default_rng(0)
    features = np.hstack([3 * np.eye(3)[np.arange(18) % 3], random.normal(0, 0.4, (18, 5))])
    collapsed, found = (empty.map(rated(features), mapper=m) for m in ("mds(level=ordinal)", "mds"))
    assert np.quantile(pdist(collapsed.points), 0.2) < 0.01 < np.quantile(pdist(found.points), 0.05)
    assert (collapsed.warnings, "this is interval MDS" in found.warnings[0]) == ([], True)


@pytest.mark.slow
def test_a_kept_map_keeps_its_warnings(empty, monkeypatch):
    monkeypatch.setattr(mapping, "_KEPT_FROM", 3)
    noise = np.random.default_rng(0).normal(0, 0.05, (18, 3))
    with_vectors(empty, np.eye(3)[np.arange(18) % 3] + noise)
    first, again = empty.map(criterion="euclidean"), empty.map(criterion="euclidean")
    assert (len(first.warnings), again.warnings) == (1, first.warnings)


def test_triplets_are_obeyed(empty):
    truth = plane(12)
    distances = cdist(truth, truth)
    triplets = itertools.permutations(range(12), 3)
    records = [
        ("a", *map(str, t)) for t in triplets if distances[t[0], t[1]] < distances[t[0], t[2]]
    ]
    found = empty.map(Study.of("odd", "triplets", records))
    assert 0.9 < found.accuracy <= 1
    assert error_of(found, truth) < 0.05


def test_sets_that_nobody_compared_are_pointed_out(empty):
    pairs = [*itertools.combinations(range(4), 2), *itertools.combinations(range(4, 8), 2)]
    [warning] = empty.map(rated(plane(8), pairs)).warnings
    assert "2 sets with no known pair between them" in warning


def test_an_item_with_no_known_pair_is_left_off_and_named(empty):
    sorts = {"ann": {"a": 1, "b": 1, "c": 2, "d": 3}, "bo": {"alone": 1}}
    found = empty.map(Study.of_sorts(sorts))
    assert (found.ids, "'alone'" in found.warnings[0]) == ([*"abcd"], True)


def test_subjects_who_are_left_out_do_not_count(empty):
    one, other = dict(zip("abcd", "xxyy", strict=True)), dict(zip("abcd", "xyxy", strict=True))
    empty.studies.add(Study.of_sorts({"ann": one, "bo": other, "cy": other}, "pilot"))

    def partner():
        found = empty.map("pilot")
        return found.ids[cdist(found.points, found.points)[found.ids.index("a")].argsort()[1]]

    assert partner() == "c"
    empty.studies.leave_out("pilot", ["bo", "cy"])
    assert partner() == "b"


@pytest.mark.slow
def test_a_view_maps_a_studys_pictures_or_those_within(collection):
    ids = collection.ids()
    study = Study.of_sorts({"ann": {item: n % 2 for n, item in enumerate([*ids[2:], "word"])}})
    collection.studies.add(study)
    found = collection.map("study", views="yuv/histogram")
    nearest = cdist(found.points, found.points).argsort(axis=1)[:, 1]
    assert (found.ids, "1 item of study with no image" in found.warnings[0]) == (ids[2:], True)
    assert [found.ids[n][:5] for n in nearest] == [item[:5] for item in found.ids]
    assert collection.map(within="grass").ids == ids[4:8]
    with pytest.raises(InputError, match="3 items or more"):
        collection.map(within=ids[:2])


@pytest.mark.slow
def test_many_items_need_no_square_matrix_and_their_map_is_kept(empty, monkeypatch):
    monkeypatch.setattr(mapping, "_MEASURED", 200)
    collection, tasks = with_vectors(empty, truth := plane(6000)), set()
    options = {"criterion": "euclidean", "mapper": "mds(landmarks=100)"}
    tracemalloc.start()
    found = collection.map(**options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2
    assert (error_of(found, truth) < 0.002, found.measured, len(found.ids)) == (True, 200, 6000)
    again = collection.map(**options, progress=lambda task, *_: tasks.add(task))
    assert (np.array_equal(again.points, found.points), tasks) == (True, {"Measuring"})
    truth[:3000] = plane(3000, seed=1)
    assert error_of(with_vectors(collection, truth).map(**options), truth) < 0.002


def test_items_are_placed_as_landmarks_are_by_a_criterion_that_is_not_symmetric(empty):
    truth, random = plane(80), np.random.default_rng(0)
    samples = [4 * centre + random.normal(0, random.uniform(1, 1.3), (400, 2)) for centre in truth]
    empty.add_samples("own", "gaussian", [*map(str, range(80))], samples)
    assert error_of(empty.map(criterion="ml", mapper="mds(landmarks=30)"), truth) < 0.02


def test_a_mapper_that_gives_no_points_is_blamed():
    class Lost(semblant.Mapper):
        def lay_out(self, distances, seed):
            return np.full((len(distances), 2), np.nan)

    class Plugin:
        @semblant.hookimpl
        def register_mappers(self, mappers):
            mappers.add("lost", Lost)

    with (
        semblant.open(":memory:", registry=semblant.Registry([Plugin()])) as collection,
        pytest.raises(PluginError, match=r"Lost failed.*not a point for each"),
    ):
        collection.map(rated(plane(4)), mapper="lost")


def test_the_plot_has_every_picture_or_name_and_none_covers_another(collection):
    items = [*collection.ids(), "a $word$", "another"]
    collection.studies.add(Study.of_sorts({"ann": {item: item[0] for item in items}}))
    [axes] = collection.map("study").plot().axes
    assert sorted(text.get_text() for text in axes.texts) == [r"a \$word\$", "another"]
    boxes = [label.get_window_extent().padded(-0.5) for label in (*axes.images, *axes.texts)]
    assert len(boxes) == 14
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_pictures_that_make_room_for_each_other_keep_their_order():
    points = np.array([[-50, 0], *([x / 10, 0] for x in range(30)), [50, 0]])
    shades = [Image.new("L", (8, 8), shade) for shade in range(len(points))]
    [axes] = scatter.labelled(points, [""] * 32, lambda n, _: shades[n], "", None).axes
    lefts = {image.get_array()[0, 0, 0]: image.get_extent()[0] for image in axes.images}
    assert [lefts[n] for n in range(32)] == sorted(lefts.values())


@pytest.mark.slow
def test_a_map_and_distances_name_their_views(collection):
    for report in (collection.map(), collection.distances()):
        assert report.to_json()["views"] == ["yuv/histogram", "mrsar/gaussian"]
        assert "Views: yuv/histogram, mrsar/gaussian." in report.notes()
