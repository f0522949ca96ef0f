"""The format is a promise: a store that was made once keeps giving what it gave."""

import json
import lzma
import re
from pathlib import Path

import lmdb
import pytest

import semblant
from storage.format_1 import make


@pytest.fixture
def store(tmp_path):
    (tmp_path / "store").mkdir()
    (tmp_path / "store/data.mdb").write_bytes(lzma.decompress(make.DATA.read_bytes()))
    make.write_photos(tmp_path / "photos")
    return tmp_path / "store"


def test_a_store_of_format_1_gives_its_recorded_results(store, registry):
    recorded = json.loads(make.RESULTS.read_text())
    with semblant.open(store, registry=registry) as collection:
        assert (collection.info().format, collection.upkeep.check().faults) == (1, [])
        found = make.results(collection)
    for name, ranking in recorded.pop("rankings").items():
        assert list(found["rankings"][name]) == list(ranking), name
        assert found["rankings"][name] == pytest.approx(ranking, rel=1e-4), name
    assert found.items() >= recorded.items()


def test_it_has_every_density_and_can_still_grow(store, registry):
    make.picture("red", 5).save("photos/new.ppm")
    with semblant.open(store, registry=registry) as collection:
        report = collection.index(jobs=1)
        views = collection.info().views
        assert (report.added, report.unchanged, collection.upkeep.check().faults) == (1, 9, [])
    assert [view["images"] for view in views if view["origin"] != "supplied"] == [11] * 6
    densities = {match[1] for view in views if (match := re.search(r"/(\w+)", view["spec"]))}
    assert densities >= {"gaussian", "histogram", "mixture", "point", "template"}


def test_it_names_no_other_path_than_its_neutral_folder(store):
    paths = re.findall(rb'"(/[^"]*)"', (store / "data.mdb").read_bytes())
    assert set(paths) == {bytes(make.WORKSHOP / "photos")}


def test_a_newer_format_is_refused_by_name_and_left_as_it_is(store):
    with lmdb.open(str(store)) as opened, opened.begin(write=True) as transaction:
        newer = json.loads(transaction.get(b"manifest")) | {"format": 2, "novelty": True}
        transaction.put(b"manifest", json.dumps(newer).encode())
    before = Path(store, "data.mdb").read_bytes()
    with pytest.raises(semblant.StoreError, match=r"has format 2, .* up to format 1; upgrade"):
        semblant.open(store, create=True)
    assert Path(store, "data.mdb").read_bytes() == before
