"""With a tiny stand-in for a network, whose patch tokens are their colours."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

import semblant
from semblant_approximate.inverted_file import InvertedFile
from semblant_objects import planning
from semblant_plugins import indexes

COLOURS = {"red": (230, 30, 30), "green": (30, 200, 30), "blue": (40, 40, 240)}
PLACES = [(8, 8), (72, 8), (8, 72), (72, 72), (40, 40)]
SIDE, THING, GRID = 112, 32, 14
REGIONS = 'colours(tokens="patches")/regions'
PIXEL_VIEWS = ["yuv/histogram", "layout/template"]
_ANCHORS = np.random.default_rng(0).uniform(0, 255, (46, 3))


def embedded(colours):
    return np.exp(-((np.reshape(colours, (-1, 1, 3)) - _ANCHORS) ** 2).sum(axis=2) / 5000)


@dataclass(frozen=True)
class Colours(semblant.Extractor):
    tokens: str = "image"

    is_slow = True

    @property
    def reads_text(self):
        return self.tokens == "image"

    def extract(self, image):
        patches = embedded(image.image.resize((GRID, GRID), Image.Resampling.BOX))
        if self.tokens == "image":
            return patches.mean(axis=0, keepdims=True)
        places = (np.indices((GRID, GRID))[::-1].reshape(2, -1).T + 0.5) / GRID
        return semblant.Samples(patches, places * image.size)

    def extract_text(self, texts):
        return embedded([COLOURS[text] for text in texts])

    def projection(self, other):
        return (lambda tokens: tokens) if other == replace(self, tokens="image") else None


@dataclass(frozen=True)
class Halves(Colours):
    """A lesser model, for which the right half of every picture is plain grey."""

    weight = Colours.weight / 2

    def extract(self, image):
        samples = super().extract(image)
        samples.values[samples.positions[:, 0] > image.size[0] / 2] = embedded((128, 128, 128))
        return samples


class Plugin:
    @semblant.hookimpl
    def register_extractors(self, extractors):
        extractors.add("colours", Colours)
        extractors.add("halves", Halves)

    @semblant.hookimpl
    def register_defaults(self, defaults):
        defaults.neural_views = ("colours/point", REGIONS)


def photo(seed, *things):
    """A mottled grey ground, and a mottled square for each colour and place."""
    random = np.random.default_rng(seed)
    image = Image.new("RGB", (SIDE, SIDE), (int(random.integers(90, 170)),) * 3)
    for colour, (x, y) in things:
        ImageDraw.Draw(image).rectangle((x, y, x + THING - 1, y + THING - 1), COLOURS[colour])
    grain = Image.fromarray(random.normal(0, 14, (28, 28)).astype(np.float32)).resize(image.size)
    return Image.fromarray(
        (np.asarray(image) + np.asarray(grain)[..., None]).clip(0, 255).astype("u1")
    )


def box(place):
    return (*PLACES[place], THING, THING)


def holds(hit):
    """Whether the centre of its box is on the square that its name tells of."""
    (x, y, width, height), (left, top) = hit.box, PLACES[int(hit.id[-5])]
    return left < x + width / 2 < left + THING and top < y + height / 2 < top + THING


def colours(hits):
    return [hit.id[:-6] for hit in hits]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("squares")
    for row, colour in enumerate(COLOURS):
        for n, place in enumerate(PLACES):
            photo(10 * row + n, (colour, place)).save(folder / f"{colour}-{n}.png")
    photo(50, ("red", PLACES[0]), ("blue", PLACES[3])).save(folder / "both-0.png")
    return folder


def opened(path, disabled=()):
    return semblant.open(
        path, create=True, registry=semblant.Registry([Plugin()], disabled=disabled)
    )


@pytest.fixture(scope="module")
def squares(folder, tmp_path_factory):
    with opened(tmp_path_factory.mktemp("store")) as collection:
        collection.index(folder, views=[*PIXEL_VIEWS, "colours/point", REGIONS], jobs=1)
        yield collection


def test_a_box_finds_and_locates_its_object_in_the_other_pictures(squares):
    hits = squares.search("green-0.png", region=box(0), locate=True, k=4)
    assert colours(hits) == ["green"] * 4
    assert all(map(holds, hits))
    assert [hit.contains for hit in hits] == [False] * 4
    assert all(0.6 < side / THING < 1.4 for hit in hits for side in hit.box[2:])


def test_a_second_models_regions_choose_between_places_and_leave_the_ranking(folder):
    def search():
        hits = collection.search(pictures["green-0.png"], region=box(0), locate=True)
        [twins] = [hit for hit in hits if hit.id == "twins"]
        return [hit.id for hit in hits], twins.box[0] + twins.box[2] / 2

    pictures = {path.name: path.read_bytes() for path in folder.iterdir()}
    # The one on the right is closer to the middle, which the prior prefers.
    pictures["twins"] = photo(60, ("green", (0, 0)), ("green", (64, 40)))
    second = 'halves(tokens="patches")/regions(bits=1)'
    with opened(":memory:") as collection:
        collection.add(pictures, views=[second, REGIONS], jobs=1)
        with_both, left = search()
        collection.remove(views=second)
        with_one, right = search()
    assert with_both == with_one
    assert left < THING < 64 < right


def test_the_same_pixels_come_first_and_are_marked(squares):
    outside = photo(13, ("green", PLACES[3]))
    first, *others = squares.search(outside, region=(56, 56, 56, 56), locate=True, k=5)
    assert (first.id, first.contains) == ("green-3.png", True)
    assert first.box == pytest.approx((56, 56, 56, 56), abs=3)
    assert colours(others) == ["green"] * 4
    assert not any(hit.contains for hit in others)


def test_several_boxes_seek_both_and_an_unlike_box_puts_its_object_back(squares):
    both = squares.search(["red-1.png", "blue-2.png"], region=[box(1), box(2)])
    assert both[0].id == "both-0.png"
    without = squares.search("red-1.png", region=box(1), unlike="blue-2.png", unlike_region=box(2))
    assert colours(without[:5]) == ["red"] * 4 + ["both"]


def test_a_hits_box_serves_as_feedback(squares):
    first = squares.search("green-0.png", region=box(0), locate=True)
    hits = squares.search(first[0].id, region=first[0].box, after=first, locate=True, k=3)
    assert colours(hits) == ["green"] * 3
    assert first[0].id not in [hit.id for hit in hits]
    assert all(map(holds, hits))


@pytest.mark.parametrize("query", [{"images": "red-1.png", "region": box(1)}, {"text": "red"}])
def test_a_pipeline_gives_the_same_hits_as_a_value_as_json_and_as_a_line(squares, query):
    hits = squares.search(**query, locate=True)
    for given in (hits.pipeline, hits.pipeline.to_json()):
        assert squares.search(**query, pipeline=given) == hits
    assert squares.search(**query, pipeline=str(hits.pipeline), locate=True) == hits


def test_a_search_that_names_its_views_or_criterion_is_by_pixels(squares):
    for option in ({"views": PIXEL_VIEWS}, {"weights": {"yuv/histogram": 2}}):
        plan = squares.plan("red-1.png", region=box(1), **option)
        assert [view.view for view in plan.views] == PIXEL_VIEWS
    assert REGIONS not in [view.view for view in squares.plan("red-1.png").views]


def test_words_find_and_locate_a_small_thing(squares):
    hits = squares.search(text="green", locate=True, k=5)
    assert colours(hits) == ["green"] * 5
    assert all(map(holds, hits))
    assert [hit.id for hit in squares.search(text="green", k=5)] == [hit.id for hit in hits]


@pytest.mark.parametrize("locate", [False, True])
def test_several_texts_seek_both_and_an_unlike_text_puts_its_thing_back(squares, locate):
    assert squares.search(text=["red", "blue"], locate=locate)[0].id == "both-0.png"
    assert (
        colours(squares.search(text="red", unlike_text="blue", locate=locate, k=5)) == ["red"] * 5
    )


def test_an_unlike_text_goes_with_a_box(squares):
    before, after = (
        colours(squares.search("red-1.png", region=box(1), unlike_text=text, k=5))
        for text in (None, "blue")
    )
    assert sorted(after) == ["both"] + ["red"] * 4
    assert after.index("both") > before.index("both")


@pytest.mark.parametrize(
    "option",
    [
        {"rerank": False},
        {"rerankers": "none"},
        {"rerankers": "diverse"},
        {"fusion": "rrf"},
        {"feedback": "gaussian-process"},
        {"exact": True},
        {"explain": True},
        {"trace": False},
    ],
)
@pytest.mark.parametrize("query", [{"images": "green-0.png", "region": box(0)}, {"text": "green"}])
def test_the_other_options_of_a_search_go_with_it(squares, query, option):
    [hit] = squares.search(**query, **option, locate=True, k=1)
    assert colours([hit]) == ["green"]
    assert holds(hit)


def test_an_older_store_answers_by_whole_vectors_and_gains_regions_once(folder, tmp_path):
    def views():
        return [view.view for view in collection.plan("red-1.png", region=box(1)).views]

    with opened(tmp_path / "old", disabled=["objects"]) as collection:
        collection.index(folder, views=[PIXEL_VIEWS[0], "colours/point"], jobs=1)
    with opened(tmp_path / "old") as collection:
        assert views() == ["colours/point"]
        assert colours(collection.search("green-0.png", region=box(0), k=4)) == ["green"] * 4
        collection.index(jobs=1)
        assert views() == [REGIONS]
        collection.remove(views=REGIONS)
        collection.index(jobs=1)
        assert views() == ["colours/point"]


def test_a_collection_that_grew_from_another_kind_gives_the_hits_of_a_new_one(folder):
    pictures = {path.name: path.read_bytes() for path in folder.iterdir()}
    found = []
    for batches in ([{"grey": photo(99)}, pictures], [{"grey": photo(99)} | pictures]):
        with opened(":memory:") as collection:
            for batch in batches:
                collection.add(batch, views=REGIONS, jobs=1)
            found.append(
                collection.search(photo(7, ("red", PLACES[2])), region=box(2), locate=True)
            )
    assert [(hit.id, hit.box) for hit in found[0]] == [(hit.id, hit.box) for hit in found[1]]
    assert set(colours(found[0][:6])) == {"red", "both"}


@pytest.mark.slow
@pytest.mark.parametrize("query", [{"images": "red-1.png", "region": box(1)}, {"text": "red"}])
def test_shards_give_the_same_hits_and_boxes(squares, query, tmp_path):
    squares.split(tmp_path / "shards", 2)
    with semblant.Shards(tmp_path / "shards", registry=squares.registry) as shards:
        found = [each.search(**query, locate=True) for each in (squares, shards)]
    assert [(hit.id, hit.box) for hit in found[0]] == [(hit.id, hit.box) for hit in found[1]]


@pytest.mark.parametrize(
    ("density", "shape", "size"),
    [("regions", (196, 768), 5000), ("regions(bits=1)", (256, 384), 1500)],
)
def test_the_regions_of_siglip_and_of_dinov2_take_few_kilobytes(registry, density, shape, size):
    tokens = np.random.default_rng(0).normal(size=shape)
    statistics = registry.densities.build(density).fit(tokens)
    assert sum(array.nbytes for array in statistics.values()) < size


@pytest.mark.parametrize(
    ("closest", "lead", "is_first"), [(5, 0.1, True), (15, 0.1, False), (15, 3, True)]
)
def test_an_unconfirmed_source_comes_first_if_it_is_a_like_object_or_stands_out(
    registry, closest, lead, is_first
):
    by_objects = semblant.SearchResult(np.arange(20), np.arange(20) / 20, np.zeros(20, int))
    by_pixels = semblant.SearchResult(np.array([closest, 1]), np.array([0, lead]), np.zeros(2, int))
    registry.promoters.build("same-pixels").promote(None, by_objects, lambda: by_pixels)
    assert by_objects.numbers[0] == (closest if is_first else 0)


@pytest.mark.slow
@pytest.mark.parametrize("has_faiss", [True, False])
def test_a_large_collection_s_regions_are_searched_in_lists(folder, monkeypatch, has_faiss):
    monkeypatch.setattr(planning, "LISTED_FROM", 1)
    monkeypatch.setattr(indexes, "FEWEST", 1)
    monkeypatch.setattr(InvertedFile, "is_available", has_faiss)
    with opened("store") as collection:
        collection.index(folder, views=[*PIXEL_VIEWS, "colours/point", REGIONS], jobs=1)
        assert any(collection.path.glob("cache/*-part-*")) == has_faiss
        for images in (["green-0.png"], ["green-0.png", "green-1.png"]):
            asked = {"images": images, "region": [box(0), box(1)][: len(images)]}
            found, exact = (collection.search(**asked, exact=exact) for exact in (False, True))
            assert (found.pipeline.first_stage, found.caveats) == ("approximate", [])
            assert [hit.id for hit in found] == [hit.id for hit in exact]
