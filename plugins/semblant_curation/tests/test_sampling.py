"""A sample must cover the clusters, however unequal they are."""

import numpy as np
import pytest

import semblant


def clusters(collection, sizes, spread=0.02):
    """An id is its cluster's number, and its own."""
    random, homes = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    vectors = random.normal(size=(len(sizes), 32))[homes]
    vectors += random.normal(0, spread, vectors.shape)
    ids = [f"{home}/{n}" for n, home in enumerate(homes)]
    collection.add_vectors("mine", ids, vectors)
    collection.fields.set({item: {"home": int(item.split("/")[0])} for item in ids})
    return collection


def homes(sample):
    return sorted(item.fields["home"] for item in sample)


def test_each_cluster_gets_a_pick_and_a_seed_repeats_them(empty):
    first = clusters(empty, [200, 30, 5, 5]).sample(4)
    assert homes(first) == [0, 1, 2, 3]
    assert first == empty.sample(4) != empty.sample(4, seed=1)


def test_a_sample_keeps_within_a_filter_and_away_from_a_set(empty):
    clusters(empty, [40] * 5)
    assert homes(empty.sample(2, where="home >= 3")) == [3, 4]
    assert homes(empty.sample(3, far_from=["0/0", "1/40"])) == [2, 3, 4]
    assert homes(empty.sample(2, far_from_where="home < 2", where="home != 4")) == [2, 3]
    assert homes(empty.sample(40, far_from_where="home > 0")) == [0] * 40
    with pytest.raises(semblant.InputError, match="41 items cannot be chosen from 40"):
        empty.sample(41, where="home = 0")


def test_many_picks_are_distinct_and_shun_a_heap_of_copies(empty):
    clusters(empty, [600] + [1] * 200, spread=0)
    assert len({*homes(empty.sample(180))}) >= 175
    assert len({item.id for item in empty.sample(500, where="home = 0")}) == 500


def test_the_command_prints_as_list_does(indexed):
    chosen, listed = indexed.json("sample", 3), indexed.json("list")
    assert [row["id"][:5] for row in chosen] == ["brick", "grass", "water"]
    assert all(row in listed for row in chosen)


def test_a_notebook_draws_a_sample(collection):
    assert collection.sample(3)._repr_html_().count("<img") == 3
