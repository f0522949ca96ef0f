"""`check`, `backup` and `relocate`."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import pictures
import semblant
from pictures import picture, save, scene
from semblant.storage import codec
from semblant.utils.digests import digest_of
from semblant_maintenance import backup

COLOUR = "yuv/histogram"


def fill(empty, photos):
    """Two views, a view of vectors, a study, a learned view, a record and a verdict."""
    empty.index(photos, views=[COLOUR, "dct/gaussian"], jobs=1)
    empty.add_vectors("mine", empty.ids(), np.random.default_rng(0).random((12, 3)))
    sort = {item: item[:5] for item in empty.ids()}
    empty.studies.add(semblant.Study.of_sorts({"one": sort, "two": sort}, "pilot"))
    empty.learn("pilot", "people", views="dct/gaussian", learner="metric(rank=2, strength=1)")
    empty.records.put("shelf", "name", [1])
    empty.verdicts.add(["brick/0.png", "brick/1.png"])
    return empty


@pytest.fixture
def studied(empty, photos):
    return fill(empty, photos)


@pytest.fixture(scope="module")
def original(tmp_path_factory, registry):
    folder = tmp_path_factory.mktemp("original")
    with semblant.open(folder / "store", create=True, registry=registry) as collection:
        return fill(collection, pictures.fill(folder / "photos")).path


@pytest.fixture
def copied(original, registry):
    """As `studied`, for a test that changes no picture."""
    with semblant.open(shutil.copytree(original, "copied"), registry=registry) as collection:
        yield collection


def values(collection):
    with collection._workspace.read() as contents:
        return {key: bytes(contents.kv.get(key)) for key in contents.kv.keys("")}


def spoil(collection, prefix, change):
    """Change the first value under `prefix`, in which a view may be named in braces."""
    with collection._workspace.read() as contents:
        named = contents.manifest.views
        prefix = prefix.format_map({entry.name: entry.key for entry in named})
    key, value = next(pair for pair in values(collection).items() if pair[0].startswith(prefix))
    changed = change(value)
    collection._workspace.connection.write(
        lambda t: t.delete(key) if changed is None else t.put(key, changed)
    )


def lose(value):
    return None


def halve(value):
    return value[: len(value) // 2]


def flip_a_bit(value):
    first = 4 + int.from_bytes(value[:4], "little")
    last = max(json.loads(value[4:first]).values(), key=lambda entry: entry.get("offset", 0))
    at = first + last["offset"]
    return value[:at] + bytes([value[at] ^ 1]) + value[at + 1 :]


def with_column(name, change):
    return lambda value: codec.pack(
        {n: change(array) if n == name else array for n, array in codec.unpack(value).items()}
    )


def with_fields(**fields):
    return lambda value: json.dumps(json.loads(value) | fields).encode()


def faults(collection):
    return [(fault.severity, fault.part) for fault in collection.upkeep.check().faults]


def ranking(collection, **options):
    return [(hit.id, hit.distance) for hit in collection.search(picture(seed=9), k=99, **options)]


def test_a_sound_store_has_no_fault_and_is_not_changed(studied):
    studied._workspace.connection.write(
        lambda t: [t.put(key, b"?") for key in ("future/1", "view/0/cache", "view/1/cache/1")]
    )
    before = values(studied)
    checkup = studied.upkeep.check()
    assert checkup.to_json() == {"sound": True, "images": 12, "faults": []}
    assert values(studied) == before


@pytest.mark.parametrize(
    ("prefix", "change", "part", "problem"),
    [
        ("items/", lose, "items", "0 rows, where the manifest says 12"),
        ("items/", flip_a_bit, "items", "checksum"),
        ("items/", with_column("path", lambda paths: "../" + paths), "items", "leads out"),
        ("items/", with_column("folder", lambda keys: keys + 50), "items", "does not have"),
        ("id/", lose, "items", "cannot be found by its id"),
        ("path/", lambda _: bytes(7) + b"\1", "items", "cannot be found by its path"),
        ("manifest", with_fields(next_number=3), "items", "yet to be given out"),
        ("manifest", with_fields(next_key=1), "items", "one key to two"),
        ("view/{mine}/rows", halve, "view mine", "cannot be read"),
        ("view/{mine}/rows", with_column("point", lambda p: p * np.nan), "view mine", "NaN"),
        ("view/{mine}/rows", with_column("point", lambda p: p[:, :2]), "view mine", "float32[2]"),
        ("view/{mine}/rows", with_column("point", lambda p: p[:5]), "view mine", "lengths"),
        ("view/{mine}/rows", with_column("#", lambda n: n + 1), "view mine", "of no item"),
        ("view/{mine}/rows", with_column("#", lambda n: n[::-1]), "view mine", "out of order"),
        ("view/{people}/state", lose, "view people", "missing"),
        ("view/{people}/state", flip_a_bit, "view people", "checksum"),
        ("arrays/", flip_a_bit, "study pilot", "checksum"),
        ("arrays/", with_column("by", lambda by: by + 1), "study pilot", "does not have"),
        (f"record/{digest_of('shelf').hex()}", halve, "record/", "cannot be read"),
        (f"record/{digest_of('duplicates/verdicts').hex()}", halve, "record/", "cannot be read"),
        ("data/", flip_a_bit, "items", "checksum"),
    ],
)
def test_each_kind_of_damage_is_found(prefix, change, part, problem, copied):
    spoil(copied, prefix, change)
    checkup = copied.upkeep.check()
    [fault] = checkup.faults
    assert (checkup.sound, fault.severity, fault.part[: len(part)]) == (False, "damage", part)
    assert problem in fault.problem


def test_damage_to_an_absent_plugin_s_arrays_is_found(copied):
    spoil(copied, "arrays/", flip_a_bit)
    with semblant.open(copied.path, registry=semblant.Registry(disabled=["studies"])) as without:
        [fault] = without.upkeep.check().faults
    assert (fault.severity, "checksum" in fault.problem) == ("damage", True)


def test_the_remedies_work(studied):
    before, study = ranking(studied, views=[COLOUR, "people"]), studied.studies.get("pilot")
    spoil(studied, "view/{yuv/histogram}/calibration", halve)
    spoil(studied, "view/{dct/gaussian}/rows", halve)
    spoil(studied, "arrays/", halve)
    remedies = {fault.part: fault.remedy for fault in studied.upkeep.check().faults}
    assert "--refresh" in remedies["view yuv/histogram"]
    assert "save people with `semblant views export`" in remedies["view dct/gaussian"]
    assert "semblant sorts remove" in remedies["study pilot"]

    studied.studies.remove("pilot")
    studied.studies.add(study)
    studied.export_view("people", "people.npz")
    studied.remove(views=["people", "dct/gaussian"])
    studied.index(views="dct/gaussian", refresh=True, jobs=1)
    studied.import_view("people.npz")
    assert (faults(studied), ranking(studied, views=[COLOUR, "people"])) == ([], before)


def test_a_store_that_is_behind_is_sound_with_warnings(studied, photos):
    (photos / "brick/0.png").unlink()
    studied.index(save(scene(1), Path("scans/1.png")), jobs=1)
    Path("scans").rename("away")
    studied.index(Path("photos/water"), views="lbp/histogram", exclude="nothing", jobs=1)
    save(scene(2), photos / "brick/1.png")
    checkup = studied.upkeep.check()
    assert checkup.sound
    assert [(fault.problem, fault.remedy[:20]) for fault in checkup.faults] == [
        ("it has no model of 1 file", "run `semblant index`"),
        ("it is missing or empty, with 1 image", "bring it back, follo"),
        ("1 file has changed or gone: 'brick/1.png'", "run `semblant index`"),
    ]


def test_a_view_whose_plugin_is_gone_is_a_warning(studied):
    spoil(studied, "manifest", lambda value: value.replace(b'"spec": "yuv', b'"spec": "gone'))
    [fault] = studied.upkeep.check().faults
    assert (fault.severity, fault.part) == ("warning", "view yuv/histogram")
    assert "'gone'" in fault.problem


def test_a_backup_holds_every_value(studied, registry, monkeypatch):
    monkeypatch.setattr(backup, "_BATCH_KEYS", 5)
    studied._workspace.connection.write(lambda t: t.put("future/1", b"?"))
    made = studied.upkeep.backup("copy")
    assert (made.store, made.images) == (Path("copy").resolve(), 12)
    with semblant.open("copy", registry=registry) as copy:
        assert (values(copy), faults(copy)) == (values(studied), [])


def test_a_backup_is_of_one_moment(studied, registry, monkeypatch):
    monkeypatch.setattr(backup, "_BATCH_KEYS", 5)
    before = ranking(studied, views=COLOUR)
    studied.upkeep.backup("copy", progress=lambda *_: studied.remove(studied.ids()[:1]))
    with semblant.open("copy", registry=registry) as copy:
        assert (ranking(copy, views=COLOUR), faults(copy)) == (before, [])
    assert len(studied) < 8


def test_a_backup_finds_a_folder_that_had_moved_with_the_store(tmp_path, registry):
    with semblant.open("first/store", create=True, registry=registry) as collection:
        collection.index(pictures.fill(tmp_path / "first/photos"), views=COLOUR, jobs=1)
    shutil.move("first", "second")
    with semblant.open("second/store", registry=registry) as collection:
        collection.upkeep.backup("far/away/copy")
    with semblant.open("far/away/copy", registry=registry) as copy:
        assert copy.index(jobs=1).unchanged == 12


def test_a_collection_in_memory_can_be_saved(registry):
    Path("saved").mkdir()
    with semblant.open(":memory:", registry=registry) as collection:
        collection.add([("a", picture())], views=COLOUR)
        assert faults(collection) == []
        collection.upkeep.backup("saved")
    with semblant.open("saved", registry=registry) as saved:
        assert saved.ids() == ["a"]


@pytest.mark.parametrize(
    "target", ["photos", "photos/brick/0.png", "photos/brick/0.png/x", "store", "store/copy"]
)
def test_a_backup_overwrites_nothing(target, collection, tmp_path):
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(semblant.InputError, match=r"; (name a|choose another)"):
        collection.upkeep.backup(target)
    assert sorted(tmp_path.rglob("*")) == before


def test_an_interrupted_backup_leaves_nothing(collection):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        collection.upkeep.backup("backups/copy", progress=interrupt)
    assert os.listdir("backups") == []


def test_relocate_follows_a_drive_and_reads_no_image(empty, tmp_path, monkeypatch):
    folders = [pictures.fill(tmp_path / "old" / name, each=1) for name in ("a", "deep/b")]
    empty.index([*folders, save(scene(1), tmp_path / "older/1.png")], views=COLOUR, jobs=1)
    ids = empty.ids()
    shutil.move("old", "new")
    monkeypatch.setattr("hashlib.file_digest", None)
    moves = empty.upkeep.relocate("old", "new")
    assert [move["new"] for move in moves] == [str(tmp_path / "new" / n) for n in ("a", "deep/b")]
    assert (empty.index(jobs=1).unchanged, empty.ids(), faults(empty)) == (7, ids, [])


def test_relocate_to_a_copy_with_new_times_decodes_nothing(collection, photos, tmp_path):
    shutil.copytree(photos, "copy", copy_function=shutil.copy)
    collection.upkeep.relocate(photos, "copy")
    assert collection.index(jobs=1).unchanged == 12
    assert collection.search("brick/0.png")[0].path.is_relative_to(tmp_path / "copy")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mistyped", "copy", "no indexed folder"),
        ("photos/brick", "copy/brick", "no indexed folder"),
        ("photos", "mistyped", "does not hold the images"),
        ("photos", "copy/brick", "does not hold the images"),
        ("photos", "copy", "indexed already"),
    ],
)
def test_a_wrong_relocation_changes_nothing(old, new, message, empty, photos):
    empty.index([photos, shutil.copytree(photos, "copy")], views=COLOUR, jobs=1)
    before = values(empty)
    with pytest.raises(semblant.InputError, match=message):
        empty.upkeep.relocate(old, new)
    assert values(empty) == before
