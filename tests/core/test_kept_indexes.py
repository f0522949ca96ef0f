"""Writes keep the indexes. A search writes none, and scans what they lack."""

import shutil

import numpy as np
import pytest

import semblant
from semblant_approximate import stage
from vectors import COUNT, ITEMS, cached, filled, samples

VECTORS = np.random.default_rng(0).normal(size=(COUNT, 8))
ASKED = {"samples": samples(1000), "rerank": False}


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    monkeypatch.setattr(stage, "LARGE", 100)


@pytest.fixture
def large(empty):
    return filled(empty)


def reopened(collection, **options):
    """The hits in a process that has mapped no file yet."""
    with semblant.open(collection.path, registry=collection.registry) as again:
        return again.search(**options)


WRITES = {
    "add": lambda c: c.add_samples("gaussian", "gaussian", ["new"], [samples(1)]),
    "edit": lambda c: c.add_samples("gaussian", "gaussian", ITEMS[:1], [samples(1)]),
    "removal": lambda c: c.remove(ITEMS[5:50]),
    "calibration": lambda c: c.index(refresh=True),
    "new view": lambda c: c.add_samples("more", "gaussian", ITEMS, map(samples, range(COUNT))),
    "view removed": lambda c: c.remove(views="histogram"),
}


@pytest.mark.parametrize(
    "write", [w if w == "removal" else pytest.param(w, marks=pytest.mark.slow) for w in WRITES]
)
def test_after_any_write_a_search_finds_its_index(large, write):
    WRITES[write](large)
    before = cached(large)
    assert reopened(large, **ASKED).caveats == []
    assert cached(large) == before


def test_with_no_cache_a_search_scans_writes_nothing_and_names_the_remedy(large):
    expected = large.search(**ASKED)
    shutil.rmtree(large.path / "cache")
    found = reopened(large, **ASKED)
    assert (found, cached(large)) == (expected, set())
    assert "run `semblant index`" in found.caveats[0]


def test_only_the_blocks_that_lack_a_file_are_scanned(large, monkeypatch):
    expected, scanned = large.search(**ASKED, k=COUNT // 8), set()
    max(large.path.glob("cache/*-segment-*"), key=lambda path: path.stat().st_size).unlink()
    prepare = semblant.Scorer.prepared_block
    monkeypatch.setattr(
        semblant.Scorer, "prepared_block", lambda s, b: scanned.add(b.index) or prepare(s, b)
    )
    assert reopened(large, **ASKED, k=COUNT // 8) == expected
    assert len(scanned) == 16


@pytest.mark.slow
def test_an_unusual_search_gets_its_index_from_then_on(large):
    assert large.search(**ASKED, criterion="euclidean").caveats
    large.index(refresh=True)
    assert reopened(large, **ASKED, criterion="euclidean").caveats == []


def test_a_batch_writes_the_indexes_once_and_tells_of_it(registry):
    told = []
    with semblant.open(
        "a", create=True, registry=registry, progress=lambda *a: told.append(a)
    ) as c:
        with c.batch():
            c.add_vectors("mine", ITEMS[:600], VECTORS[:600])
            c.add_vectors("mine", ITEMS[600:], VECTORS[600:])
            assert (told, cached(c)) == ([], set())
        assert told[-1] == ("Preparing searches by mine", COUNT, COUNT)
        assert c.search(ITEMS[0]).caveats == []


def test_a_write_of_fields_looks_at_no_index(large):
    shutil.rmtree(large.path / "cache")
    with semblant.open(large.path, registry=large.registry) as again:
        again.fields.set({ITEMS[0]: {"price": 1}})
    assert not cached(large)
