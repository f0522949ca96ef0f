"""The language of filters, and that every operation takes one."""

from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pictures
import semblant
from semblant import InputError
from semblant_approximate import stage

FIELDS = {
    "a": {"price": 5, "colour": "Red", "taken": datetime(2019, 5, 31, 23, 59, 59), "sold": True},
    "b": {
        "price": 20,
        "colour": "dark red",
        "taken": datetime(2019, 6, 1),
        "keywords": ["Sea", "x"],
    },
    "x/c": {"price": 2e6, "colour": "it's", "taken": datetime(2019, 6, 30, 12), "unit cost": -1},
    "D": {"taken": datetime(2020, 1, 1), "keywords": ["seaside"], "sold": False},
}


@pytest.fixture(scope="module")
def shop(registry):
    with semblant.open(":memory:", registry=registry) as collection:
        collection.add_vectors("v", ["gone", *FIELDS], np.eye(5))
        collection.remove(["gone"])
        collection.fields.set(FIELDS)
        yield collection


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("price < 20 and colour == 'red'", "a"),
        ("price <= 20", "a b"),
        ("price>20", "x/c"),
        ("PRICE = 2MB", "x/c"),
        ("price != 5", "D b x/c"),
        ("price is missing", "D"),
        ("price is not missing and not (price < 10 or price > 30)", "b"),
        ("price == 5 or price == 20 and sold == false", "a"),
        ("price in [5, 20,]", "a b"),
        ("colour not in (red, “dark red”)", "D x/c"),
        ("colour contains RED", "a b"),
        ("colour matches 'd*'", "b"),
        ("colour == 'it''s'", "x/c"),
        ("colour >= 'e'", "a x/c"),
        ("'sea' in keywords", "b"),
        ("keywords contains sea or keywords matches *side", "D b"),
        ("'sea' not in keywords", "D a x/c"),
        ("taken >= 2019-06", "D b x/c"),
        ("taken == 2019-06", "b x/c"),
        ("taken > 2019-06", "D"),
        ("taken <= 2019", "a b x/c"),
        ("taken < 2019/6/1", "a"),
        ("taken == 'June 2019'", "b x/c"),
        ("taken in ('30 Jun 2019', 'May 31st, 2019')", "a x/c"),
        ("taken == '2019-06-30 12:00'", "x/c"),
        ("sold == True", "a"),
        ("`unit cost` < 0", "x/c"),
        ("folder == x or id == d", "x/c"),
        ("rating > 3", ""),
        ("price < $12", "a"),
        ("price <= 19,50 € or price == '$2,000,000'", "a x/c"),
        ("price in ('2.000.000,00 €', '20 EUR')", "b x/c"),
        ("price > $1,200", "x/c"),
        ("price == 500%", "a"),
        ("taken == '30-Jun-2019 12:00 PM'", "x/c"),
    ],
)
def test_what_a_filter_keeps(shop, where, kept):
    assert shop.ids(where=where) == kept.split()


@pytest.mark.parametrize(
    ("where", "said"),
    [
        ("prise < 3", "did you mean 'price'"),
        ("", "at its end"),
        ("price", "a comparison"),
        ("price <", "a value"),
        ("1 < price < 3", "cannot be read at '< 3'"),
        ("colour == dark red", "quotes around a value"),
        ("colour == 'red", "quotes at both ends"),
        ("(price < 3", "closing bracket"),
        ("price < cheap", "give a number"),
        ("price < 1,200", "give a number"),
        ("price < 1.200 €", "give a number"),
        ("taken > 2019-06-01T00:00Z", "leave out the zone"),
        ("price contains 5", "not text"),
        ("colour < 20", "no order by size"),
        ("taken > 03/04/2019", "year first"),
        ("taken > 2019-13", "year first"),
        ("__import__('os').system('x')", "cannot be read"),
        ("(" * 999, "fewer brackets"),
    ],
)
def test_a_mistake_is_named(shop, where, said):
    with pytest.raises(InputError, match=said):
        shop.ids(where=where)


WORDS = "price colour taken keywords sold and or not in is missing contains matches == < ( ) [ ] , ' ` 5"


@given(
    st.lists(st.sampled_from([*WORDS.split(), "'a'", "2019", "9999", "0000", "1e999"]), max_size=7)
)
def test_any_text_is_a_filter_or_a_clear_error(shop, words):
    try:
        kept = shop.ids(where=" ".join(words))
    except InputError as error:
        assert "; " in str(error)  # noqa: PT017
    else:
        assert sorted(kept + shop.ids(where=f"not ({' '.join(words)})")) == shop.ids()


OPERATIONS = {
    "search": lambda c, **o: pictures.ids(c.search("brick/0.png", **o)),
    "distances": lambda c, **o: c.distances(**o).rows(),
    "vectors": lambda c, **o: c.vectors("mrsar/gaussian", **o).ids,
    "evaluate": lambda c, **o: c.evaluate(**o).rows(),
    "cluster": lambda c, **o: c.cluster(2, **o).groups,
    "duplicates": lambda c, **o: c.duplicates(**o).rows(),
    "outliers": lambda c, **o: c.outliers(**o).rows(),
    "items": lambda c, **o: c.items(**o).rows(),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_filter_is_as_the_list_of_what_it_keeps(collection, photos, name):
    pictures.save(pictures.picture("water", 0), photos / "water/copy.png")
    collection.index(jobs=1)
    run, kept = OPERATIONS[name], [i for i in collection.ids() if not i.startswith("water")]
    assert (
        run(collection, where="folder != water") == run(collection, within=kept) != run(collection)
    )
    if name in ("evaluate", "cluster", "vectors"):
        with pytest.raises(InputError, match="; "):
            run(collection, where="rating > 3")
    else:
        assert len(run(collection, where="rating > 3")) == 0


def test_a_filter_sees_a_change_at_once(collection):
    for price in (1, 2):
        collection.fields.set({"brick/0.png": {"price": price}})
        assert collection.ids(where="price == 1") == ["brick/0.png"] * (price == 1)
    collection.remove("brick/1.png")
    assert "brick/1.png" not in collection.ids(where="price is missing")


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.002, 0.02, 0.3, pytest.param(0.9, marks=pytest.mark.slow)])
@pytest.mark.parametrize("exact", [True, False])
def test_a_large_search_filters_before_it_cuts(empty, monkeypatch, share, exact):
    monkeypatch.setattr(stage, "LARGE", 100)
    monkeypatch.setattr(stage, "VERY_LARGE", 1000)
    monkeypatch.setattr(stage, "FEWEST", 500)
    random = np.random.default_rng(0)
    vectors, luck = random.normal(size=(6000, 4)), random.random(6000)
    empty.add_vectors("v", ids := [str(n) for n in range(6000)], vectors)
    empty.fields.set({i: {"luck": own} for i, own in zip(ids, luck, strict=True)})
    queries, kept = random.normal(size=(20, 4)), np.flatnonzero(luck < share)
    request = {"vectors": queries, "criterion": "euclidean", "exact": exact}
    empty.search_each(**request)
    empty.prepare()
    found = empty.search_each(**request, where=f"luck < {share}")
    truth = kept[((queries[:, None] - vectors[kept]) ** 2).sum(axis=2).argsort()[:, :10]]
    numbers = np.array([[int(hit.id) for hit in hits] for hits in found])
    assert np.isin(numbers, kept).all()
    assert np.mean([*map(np.isin, truth, numbers)]) >= (1 if exact else 0.93)


def test_codes_in_another_table_are_not_compared_as_dates():
    columns = {"code": ["1002-1", "1002-01"], "seen": ["2019-06-30", "2019-07-01"]}
    assert semblant.rows_where("code == '1002-1'", columns.get).tolist() == [True, False]
    assert semblant.rows_where("code == '2011-1'", lambda _: ["2011-1", "2011-01"]).sum() == 1
    assert semblant.rows_where("seen == 2019-06", columns.get).tolist() == [True, False]
