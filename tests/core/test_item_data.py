"""What a plugin keeps for items, and the hooks that tell it of them."""

import os
import shutil
import types
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageOps

import semblant
from pictures import poster, save


def index(collection):
    collection.index("p", views="yuv/point", jobs=1)


def note(collection, **notes):
    def change(snapshot):
        items = {snapshot.items.named(f"{name}.png"): text for name, text in notes.items()}
        snapshot.item_data("notes").update(items)

    collection.write(change)


def notes(collection):
    """After a run of `index`: those of the items, and those that wait."""
    index(collection)
    assert collection.upkeep.check().sound
    with collection.snapshot() as snapshot:
        data = snapshot.item_data("notes")
        both = (data, data.waiting())
        return [{item.id.removesuffix(".png"): text for item, text in o.items()} for o in both]


def take_out(collection, name):
    collection.write(lambda snapshot: snapshot.remove([snapshot.items.named(name)]))


def plugin(**hooks):
    return types.SimpleNamespace(**{name: semblant.hookimpl(f) for name, f in hooks.items()})


@pytest.fixture
def noted(empty):
    for seed, name in enumerate("ab"):
        save(poster(seed), Path(f"p/{name}.png"))
    index(empty)
    note(empty, a="first")
    return empty


def test_it_is_a_mapping_of_items(noted):
    def change(snapshot):
        data, (a, b) = snapshot.item_data("notes"), snapshot.items
        data[b] = {"any": ["JSON", None]}
        assert (dict(data), len(data)) == ({a: "first", b: {"any": ["JSON", None]}}, 2)
        del data[a]
        assert (a in data, data.get(a), snapshot.item_data("other").get(b)) == (False, None, None)
        with pytest.raises(KeyError):
            del data[a]
        assert (snapshot.namespaces(), snapshot.namespaces("x")) == (["notes"], [])
        data.clear()
        assert (dict(data), snapshot.namespaces()) == ({}, [])

    noted.write(change)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("a.png", 1, "not an Item"),
        (semblant.Item(99, "gone", b""), 1, "has left"),
        (semblant.Item(0, "a.png", b""), {1}, "not JSON"),
    ],
)
def test_a_wrong_key_or_value_is_refused(noted, key, value, message):
    with pytest.raises(semblant.InputError, match=message):
        noted.write(lambda snapshot: snapshot.item_data("notes").update({key: value}))


def test_a_snapshot_for_reading_refuses_changes():
    with semblant.open(":memory:") as collection:
        collection.add_vectors("mine", ["a"], np.ones((1, 2)))
        with collection.snapshot() as snapshot:
            item = snapshot.items.named("a")
            for data, key in ((snapshot.item_data("x"), item), (snapshot.records("x"), "a")):
                with pytest.raises(semblant.StoreError, match="only reads"):
                    data[key] = 1


def test_it_follows_a_rename_an_edit_and_an_absence(noted):
    os.rename("p/a.png", "p/c.png")
    assert notes(noted) == [{"c": "first"}, {}]
    ImageOps.mirror(poster(0)).save("p/c.png")
    assert notes(noted) == [{"c": "first"}, {}]
    os.rename("p/c.png", "away")
    assert notes(noted) == [{}, {"c": "first"}]
    os.rename("away", "p/d.png")
    assert notes(noted) == [{"d": "first"}, {}]
    take_out(noted, "d.png")
    assert notes(noted) == [{"d": "first"}, {}]


@pytest.mark.parametrize("has_left", [False, True])
def test_remove_deletes_it_and_says_so_but_keeps_links(noted, has_left):
    note(noted, a="a secret")
    [link] = noted.write(lambda s: s.links("pairs").to([s.items.named("a.png")]))
    ImageOps.mirror(poster(0)).save("p/a.png")
    index(noted)
    os.rename("p/a.png", "away")
    if has_left:
        index(noted)
        noted.fields.remove_waiting()
        assert notes(noted) == [{}, {"a": "a secret"}]
    assert noted.remove("a.png").notes() == ["The entries in notes of 1 picture were deleted too."]
    with noted.snapshot() as snapshot:
        assert not any(b"secret" in bytes(snapshot.kv.get(key)) for key in snapshot.kv.keys(""))
    os.rename("away", "p/c.png")
    assert notes(noted) == [{}, {}]
    with noted.snapshot() as snapshot:
        assert snapshot.links("pairs").targets[link].item.id == "c.png"


def test_another_picture_under_its_name_gets_none(noted):
    save(poster(2), Path("p/a.png"))
    assert notes(noted) == [{}, {"a": "first"}]


@pytest.mark.parametrize(("later", "kept"), [({}, {}), ({"a": "second"}, {"a": "second"})])
def test_an_original_takes_back_what_was_said_of_it(noted, later, kept):
    ImageOps.mirror(poster(0)).save("p/a.png")
    index(noted)
    note(noted, **later)
    for name in ("original", "copy"):
        save(poster(0), Path(f"p/{name}.png"))
        assert notes(noted) == [{"original": "first"} | kept, {}]


def test_an_edit_takes_nothing_from_an_original_that_came_back_first(noted):
    ImageOps.mirror(poster(0)).save("p/a.png")
    index(noted)
    os.rename("p/a.png", "edit")
    index(noted)
    save(poster(0), Path("p/original.png"))
    index(noted)
    os.rename("edit", "p/edit.png")
    assert notes(noted) == [{"original": "first"}, {}]


def test_copies_stand_in_one_after_another_until_the_file_returns(noted):
    shutil.copy("p/a.png", "p/x.png"), shutil.copy("p/a.png", "p/y.png")
    index(noted)
    os.rename("p/a.png", "away-a")
    assert notes(noted) == [{"x": "first"}, {}]
    os.rename("p/x.png", "away-x")
    assert notes(noted) == [{"y": "first"}, {}]
    for name in "ax":
        os.rename(f"away-{name}", f"p/{name}.png")
        assert notes(noted) == [{"a": "first"}, {}]


def test_a_twin_with_its_own_does_not_stand_in(noted):
    shutil.copy("p/a.png", "p/x.png")
    index(noted)
    note(noted, x="own")
    os.remove("p/a.png")
    assert notes(noted) == [{"x": "own"}, {"a": "first"}]


def test_an_item_with_no_file_gets_its_data_back(noted):
    os.rename("p/a.png", "away.png")
    index(noted)
    for name in ("given", "again"):
        noted.add({f"{name}.png": Path("away.png")})
        assert notes(noted) == [{name: "first"}, {}]
        take_out(noted, f"{name}.png")
    shutil.copy("away.png", "p/back.png")
    assert notes(noted) == [{"back": "first"}, {}]


def test_an_item_with_no_file_does_not_stand_in_for_a_file_with_fields(noted):
    noted.fields.set({"a.png": {"price": 1}})
    os.rename("p/a.png", "away.png")
    index(noted)
    noted.add({"given": Path("away.png")}), noted.remove("given")
    shutil.copy("away.png", "p/back.png")
    assert (notes(noted), noted.fields.get("back.png")["price"]) == ([{"back": "first"}, {}], 1)


def test_a_value_that_waits_can_be_deleted_for_good(noted):
    os.rename("p/a.png", "away")
    index(noted)

    def prune(snapshot):
        [departed] = (data := snapshot.item_data("notes")).waiting()
        del data[departed]

    noted.write(prune)
    assert b"first" not in Path(noted.upkeep.backup("copy").store, "data.mdb").read_bytes()
    os.rename("away", "p/a.png")
    assert notes(noted) == [{}, {}]


def test_links_lead_to_pictures_and_to_names_that_come_later(noted):
    def link(snapshot):
        links, items = snapshot.links("pairs"), list(snapshot.items)
        assert links.to(items) == links.to(items)
        return [*links.to(items), *links.to_names(["c", "never"])]

    a, b, c, never = noted.write(link)
    os.remove("p/b.png"), save(poster(2), Path("p/c.png"))
    index(noted)
    noted.write(lambda snapshot: snapshot.links("pairs").keep([b, c, never]))
    with noted.snapshot() as snapshot:
        links = snapshot.links("pairs")
        found = {link: (to.item.id, to.has_left) for link, to in links.targets.items()}
        assert (found, links.awaited) == (
            {b: ("b.png", True), c: ("c.png", False)},
            {never: "never"},
        )
        assert a not in found


def test_events_come_inside_the_transaction(noted):
    def items_changed(snapshot, events):
        told = [[kind, item.id, before and before.id] for kind, item, before in events]
        snapshot.records("log")["all"] = snapshot.records("log").get("all", []) + told
        if any(event.item.id == "refused.png" for event in events):
            raise ValueError("no")

    registry = semblant.Registry([plugin(items_changed=items_changed)])
    with semblant.open(noted.path, registry=registry) as watched:
        os.rename("p/a.png", "p/c.png"), save(poster(2), Path("p/d.png"))
        ImageOps.mirror(poster(1)).save("p/b.png")
        index(watched), index(watched), watched.remove("d.png")
        with pytest.raises(semblant.PluginError, match=r"items_changed of .* failed"):
            watched.add({"refused.png": poster(3)})
    assert "refused.png" not in noted
    assert noted.records.get("log", "all") == [
        ["moved", "c.png", "a.png"],
        ["edited", "b.png", "b.png"],
        ["added", "d.png", None],
        ["removed", "d.png", None],
    ]


def test_a_plugin_adds_to_check_and_info(noted):
    fault = semblant.Fault("warning", "mine", "it is late", "hurry")
    hooks = plugin(
        find_faults=lambda: [fault],
        describe_collection=lambda snapshot: {"mine": [{"images": len(snapshot)}]},
    )
    with semblant.open(noted.path, registry=semblant.Registry([hooks])) as collection:
        info = collection.info()
        assert collection.upkeep.check().faults == [fault]
    assert info.mine == info.to_json()["mine"] == info.tables()[-1] == [{"images": 2}]
    assert not hasattr(noted.info(), "mine")
