"""Users' fields stay with their own picture: among twins, through edits, and while it is away."""

import functools
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image, ImageEnhance, ImageOps

import semblant
from pictures import encoded, poster, save


def index(collection, *paths, **options):
    return collection.index(paths, views="yuv/point", jobs=1, **options)


def own(collection):
    """After a run of `index`, the fields that the user gave each item that has any."""
    index(collection)
    assert collection.upkeep.check().faults == []
    names = [row["field"] for row in collection.fields.list() if row["from"] == "you"]
    found = {
        item.id: {name: value for name, value in item.fields.items() if value is not None}
        for item in collection.items(fields=names)
    }
    return {item: fields for item, fields in found.items() if fields}


@functools.cache
def png(seed):
    return encoded(poster(seed))


def put(name, seed=0):
    path = Path("p", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(png(seed))
    os.utime(path, (1, 1))


@pytest.fixture
def twins(empty):
    put("a.png"), put("b.png"), put("other.png", 1)
    index(empty, "p")
    return empty


@pytest.mark.parametrize("runs", [1, 2])
@pytest.mark.parametrize(
    "moves",
    [
        {"small/main.png": "z/small/main.png", "large/main.png": "a/large/main.png"},
        {"small/main.png": "small/a.png", "large/main.png": "large/b.png"},
        {"x/small/img/1.png": "y/small/new/1.png", "x/large/img/1.png": "a/large/new/1.png"},
        {"sku-1.png": "a 1.png", "sku-2.png": "a 2.png", "sku-3.png": "0/sku-3.png"},
    ],
)
def test_twins_that_are_copied_elsewhere_are_told_apart_by_their_paths(empty, moves, runs):
    for name in moves:
        put(name)
    put("other.png", 1)
    index(empty, "p")
    empty.fields.set({name: {"was": name} for name in moves})
    for number, old in enumerate(moves):
        os.rename(f"p/{old}", f"away-{number}")
    if runs == 2:
        assert own(empty) == {}
    for new in moves.values():
        put(new)
    assert own(empty) == {new: {"was": old} for old, new in moves.items()}


def test_a_twin_that_returns_alone_mixes_in_no_field_of_the_other(twins):
    twins.fields.set({"a.png": {"price": 1, "consent": True}, "b.png": {"price": 2}})
    # Not deleted, or the new file could get the other's inode, along with the same date.
    os.rename("p/a.png", "away-a"), os.rename("p/b.png", "away-b")
    index(twins)
    put("b.png")
    assert own(twins) == {"b.png": {"price": 2}}
    assert twins.fields.waiting() == [{"id": "a.png", "price": 1, "consent": True}]


def test_a_copy_stands_in_only_until_the_file_itself_returns(twins):
    twins.fields.set({"a.png": {"price": 1, "note": "x", "consent": True}})
    twins.studies.add(semblant.Study.of_sorts({"ann": {"a.png": 1, "other.png": 2}}, "study"))
    os.rename("p/a.png", "away")
    assert own(twins) == {"b.png": {"price": 1, "note": "x", "consent": True}}
    assert twins.studies.get("study").items == ["b.png", "other.png"]
    twins.fields.set({"b.png": {"price": 2, "consent": None}})
    put("third.png")
    assert own(twins) == {"b.png": {"price": 2, "note": "x"}}
    os.rename("away", "p/back.png")
    assert own(twins) == {"back.png": {"price": 1, "note": "x"}, "b.png": {"price": 2}}
    assert twins.studies.get("study").items == ["back.png", "other.png"]


@pytest.mark.parametrize("twin_leaves_first", [True, False])
def test_a_cleared_value_does_not_come_back_from_a_twin(twins, twin_leaves_first):
    twins.fields.set({name: {"consent": True} for name in ("a.png", "b.png")})
    if twin_leaves_first:
        os.remove("p/b.png")
        index(twins)
    twins.fields.set({"a.png": {"consent": None}})
    Path("p/b.png").unlink(missing_ok=True)
    assert own(twins) == {}
    os.rename("p/a.png", "away")
    index(twins)
    os.rename("away", "p/back.png")
    assert own(twins) == {}


def test_an_original_that_turns_up_beside_its_edit_has_the_present_values(twins):
    twins.fields.set({"other.png": {"consent": True, "price": 1}})
    ImageOps.mirror(poster(1)).save("p/other.png")
    index(twins)
    twins.fields.set({"other.png": {"consent": None, "price": 2}})
    put("original.png", 1)
    assert own(twins) == {"other.png": {"price": 2}, "original.png": {"price": 2}}


def test_twins_that_get_the_same_edit_one_after_the_other_keep_their_own(twins):
    twins.fields.set(given := {"a.png": {"price": 1}, "b.png": {"price": 2}})
    for name in given:
        poster(0).convert("L").save(f"p/{name}")
        assert own(twins) == given


EDITS = {
    "brighter": lambda image: ImageEnhance.Brightness(image).enhance(1.4),
    "smaller": lambda image: image.reduce(2),
    "turned": lambda image: image.rotate(90, expand=True),
    "cropped": lambda image: image.crop((40, 30, 200, 160)),
    "tilted": lambda image: image.rotate(7),
}


@pytest.mark.parametrize(
    ("edit", "previews"), [*((edit, True) for edit in EDITS), ("brighter", False)]
)
def test_an_edit_keeps_its_fields(twins, edit, previews):
    index(twins, previews=previews)
    twins.fields.set({"other.png": {"consent": True}})
    EDITS[edit](poster(1)).save("p/other.png")
    assert (index(twins).updated, own(twins)) == (1, {"other.png": {"consent": True}})


@pytest.mark.parametrize("previews", [True, False])
def test_another_picture_that_is_written_over_a_file_inherits_nothing(twins, previews):
    index(twins, previews=previews)
    twins.fields.set({"other.png": {"consent": True}})
    twins.studies.add(semblant.Study.of_sorts({"ann": {"a.png": 1, "other.png": 2}}, "study"))
    put("other.png", 2)
    report = index(twins)
    assert (report.added, report.removed, report.updated) == (1, 1, 0)
    assert (report.replaced, report.waiting, own(twins)) == (["other.png"], 1, {})
    assert twins.studies.get("study").items == ["a.png", "other.png (no image)"]
    put("restored.png", 1)
    assert own(twins) == {"restored.png": {"consent": True}}
    assert twins.studies.get("study").items == ["a.png", "restored.png"]


def test_where_nothing_shows_an_edit_the_original_takes_its_fields_back(empty):
    save(Image.new("RGB", (8, 8), "red"), Path("p/flat.png"))
    index(empty, "p")
    empty.fields.set({"flat.png": {"consent": True}})
    shutil.copy("p/flat.png", "away")
    save(Image.new("RGB", (8, 8), "blue"), Path("p/flat.png"))
    assert own(empty) == {"flat.png": {"consent": True}}
    os.rename("away", "p/back.png")
    assert own(empty) == {"back.png": {"consent": True}}


def is_in_backup(collection, text):
    collection.upkeep.backup("backup")
    return text.encode() in Path("backup/data.mdb").read_bytes()


def test_remove_deletes_an_item_s_fields_and_says_so(twins):
    twins.fields.set({"other.png": {"patient": "Erika"}})
    assert twins.remove("other.png").notes() == ["Your fields of 1 picture were deleted too."]
    assert not is_in_backup(twins, "Erika")


@pytest.mark.parametrize("name", ["other.png", "p/other.png", "p", None])
def test_the_fields_of_a_deleted_file_are_in_sight_and_can_be_deleted(twins, name):
    twins.fields.set({"other.png": {"patient": "Erika"}})
    os.remove("p/other.png")
    for report in (index(twins), twins.fields.list(), twins.upkeep.backup("early")):
        assert "fields of 1 picture that has left are kept" in report.notes()[0]
    assert twins.fields.waiting() == [{"id": "other.png", "patient": "Erika"}]
    assert (twins.remove(name).with_fields if name else twins.fields.remove_waiting()) == 1
    assert (twins.fields.waiting(), is_in_backup(twins, "Erika")) == ([], False)
