"""A store that release a30da65 wrote keeps giving what it gave."""

import json
import lzma
import re
from pathlib import Path

import pytest

import semblant
from storage.format_2 import make


@pytest.fixture
def store(tmp_path, registry):
    (tmp_path / "store").mkdir()
    (tmp_path / "store/data.mdb").write_bytes(lzma.decompress(make.DATA.read_bytes()))
    make.write_photos(tmp_path / "photos")
    with semblant.open(tmp_path / "store", registry=registry) as collection:
        yield collection


def assert_as_recorded(collection):
    recorded, found = json.loads(make.RESULTS.read_text()), make.results(collection)
    for name, ranking in recorded.pop("rankings").items():
        assert list(found["rankings"][name]) == list(ranking), name
        assert found["rankings"][name] == pytest.approx(ranking, rel=1e-3), name
    assert found.items() >= recorded.items()


def test_it_gives_its_recorded_results_before_and_after_a_write(store):
    assert (store.info().format, store.upkeep.check().sound) == (2, True)
    assert_as_recorded(store)
    report = store.index("photos", jobs=1)
    assert (report.added, report.updated, report.removed, report.unchanged) == (0, 0, 0, 8)
    # Its metadata was read by older rules, so it is read once more.
    assert (report.fields_read, store.index("photos", jobs=1).fields_read) == (8, 0)
    assert store.upkeep.check().sound
    assert_as_recorded(store)


def test_a_picture_that_had_gone_gets_all_that_it_had_on_its_return(store):
    make.write(make.picture("blue", 2), Path("photos/back.ppm"))
    store.index("photos", jobs=1)
    assert store.fields.get("back.ppm")["price"] == 2
    assert store.search(vector=[4, 5], views="mine", criterion="euclidean")[0].id == "back.ppm"
    assert "back.ppm" in store.studies.get("pilot").items
    assert "back.ppm" in store.studies.get("triplets").items
    assert {"blue/0.ppm", "back.ppm"} in [set(pair) for pair in store.verdicts.list()]


def test_it_names_no_other_path_than_its_neutral_folder():
    paths = re.findall(rb'"(/[\w/.-]{4,})"', lzma.decompress(make.DATA.read_bytes()))
    assert set(paths) == {bytes(make.WORKSHOP / name) for name in ("photos", "more.zip")}


def test_a_damaged_study_stops_no_migration_and_can_be_removed(store):
    def spoil(transaction):
        transaction.put(next(transaction.keys("study/")), b"damaged")

    store._workspace.connection.write(spoil)
    store.records.put("any", "name", 1)
    [fault] = [fault for fault in store.upkeep.check().faults if fault.severity == "damage"]
    store.studies.remove(fault.part.removeprefix("study "))
    assert (store.info().format, len(store.studies.list()), store.upkeep.check().sound) == (
        3,
        1,
        True,
    )
