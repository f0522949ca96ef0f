"""The format is a promise: a store that was made once keeps giving what it gave."""

import json
import lzma
import re
from pathlib import Path

import lmdb
import pytest

import semblant
from semblant.indexing import extraction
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


def manifest_of(store):
    with lmdb.open(str(store)) as opened, opened.begin() as transaction:
        return json.loads(transaction.get(b"manifest"))


def rewrite(store, manifest):
    with lmdb.open(str(store)) as opened, opened.begin(write=True) as transaction:
        transaction.put(b"manifest", json.dumps(manifest).encode())


def test_the_first_write_migrates_it_with_no_picture_at_hand(store, registry):
    with semblant.open(store, registry=registry) as collection:
        before = make.results(collection)
        assert collection.info().format == 1
        Path("photos").rename("unplugged")
        collection.records.put("another shelf", "name", 1)
        assert (collection.info().format, collection.upkeep.check().sound) == (3, True)
        Path("unplugged").rename("photos")
        assert make.results(collection) == before


def test_its_files_get_their_fields_and_previews_with_no_model_made(store, registry, monkeypatch):
    monkeypatch.setattr(extraction, "_fit", None)
    with semblant.open(store, registry=registry) as collection:
        assert collection.ids(where="format == PPM") == []
        report = collection.index(jobs=1)
        assert (report.fields_read, report.updated, report.failed) == (9, 0, [])
        read = collection.gallery.entries(collection.ids(where="format == PPM"))
        assert [entry.has_preview for entry in read] == [True] * 9
        assert collection.index(jobs=1).fields_read == 0


def test_its_judgements_follow_a_picture_that_leaves_and_returns(store, registry):
    with semblant.open(store, registry=registry) as collection:
        name = collection.studies.list()[0]["name"]
        before = collection.studies.get(name)
        file = Path("photos", before.items[0]).rename("away.ppm")
        collection.index(jobs=1)
        file.rename("photos/back.ppm")
        collection.index(jobs=1)
        assert collection.studies.get(name).items == ["back.ppm", *before.items[1:]]


def test_its_exclusions_keep_their_meaning(store, registry):
    rewrite(store, manifest_of(store) | {"excludes": ["Trip [2019]", "**/Raw/**"]})
    for folder in ("Trip 2", "Raw"):
        Path("photos", folder).mkdir()
        make.picture("red", 5).save(f"photos/{folder}/new.ppm")
    with semblant.open(store, registry=registry) as collection:
        collection.index(jobs=1, exclude="drafts")
        assert [item for item in collection.ids() if "new" in item] == ["Raw/new.ppm"]


def test_fields_from_a_later_version_are_kept(store, registry):
    def records(manifest):
        parts = (manifest[part][0] for part in ("folders", "views"))
        return [manifest, manifest["decoding"], *parts]

    later = manifest_of(store)
    for n, record in enumerate(records(later)):
        record["novelty"] = n
    rewrite(store, later)
    with semblant.open(store, registry=registry) as collection:
        collection.index(jobs=1)
        assert collection.upkeep.check().faults == []
    assert [record["novelty"] for record in records(manifest_of(store))] == [0, 1, 2, 3]


def test_a_newer_format_is_refused_by_name_and_left_as_it_is(store):
    rewrite(store, manifest_of(store) | {"format": 4})
    before = Path(store, "data.mdb").read_bytes()
    with pytest.raises(semblant.StoreError, match=r"has format 4, .* up to format 3; upgrade"):
        semblant.open(store, create=True)
    assert Path(store, "data.mdb").read_bytes() == before
