"""Each rule for a plugin's data and pages can fail."""

from pathlib import Path

import pytest
from fastapi import APIRouter

import semblant
from semblant import Fault
from semblant.testing import check


def check_hooks(**hooks):
    marked = {name: semblant.hookimpl(hook) for name, hook in hooks.items()}
    check("Mine", registry=semblant.Registry([type("Mine", (), marked)()]))


def count_events(self, snapshot, events):
    counts = snapshot.item_data("counts")
    counts.update({e.item: counts.get(e.item, 0) + 1 for e in events if e.kind != "removed"})


def warn_of_unseen(self, snapshot):
    if len(snapshot.item_data("counts")) < len(snapshot):
        yield Fault("warning", "counts", "some items have none", "edit them")


def test_a_sound_plugin_passes():
    check_hooks(
        items_changed=count_events,
        find_faults=warn_of_unseen,
        describe_collection=lambda self, snapshot: {"counts": [{"items": len(snapshot)}]},
    )


def expect_earlier_data(self, snapshot, events):
    for event in events:
        data = snapshot.item_data("counts")
        data[event.item] = 0 if event.kind == "added" else data[event.item] + 1


def keep_the_event(self, snapshot, events):
    snapshot.item_data("last")[events[0].item] = events[0].item


def read_each_file(self, snapshot, events):
    for event in events:
        if event.kind == "added":
            snapshot.items.file(event.item).read_bytes()


def write_while_checking(self, snapshot):
    snapshot.records("checks")["last"] = 1
    return []


def damage(self, snapshot):
    yield Fault("damage", "counts", "some items have none", "restore a backup")


@pytest.mark.parametrize(
    ("hook", "function", "named"),
    [
        ("items_changed", expect_earlier_data, r"takes any event \(on a renamed file, KeyError"),
        ("items_changed", keep_the_event, r"takes any event \(on a new file"),
        ("items_changed", read_each_file, "on an item with no file"),
        ("find_faults", lambda self, snapshot: ["it is torn"], "gives Faults"),
        ("find_faults", write_while_checking, "only read"),
        ("find_faults", damage, "no damage .on items that came while it was absent"),
        ("describe_collection", lambda self, snapshot: {"count": 4}, "gives tables"),
        ("describe_collection", lambda self, snapshot: {"a": [{"b": Path()}]}, "gives tables"),
    ],
)
def test_a_broken_hook_is_named(hook, function, named):
    with pytest.raises(semblant.PluginError, match=f"^Mine breaks the rule .*{named}"):
        check_hooks(**{hook: function})


def failing_route(self, pages):
    def broken() -> int:
        """It fails."""
        return 1 // 0

    (router := APIRouter()).get("/broken")(broken)
    pages.add_routes(router)


@pytest.mark.parametrize(
    ("function", "named"),
    [
        pytest.param(failing_route, "/broken fails", marks=pytest.mark.slow),
        (lambda self, pages: pages.add_screen("/mine", "mine/none.js", menu="Mine"), "no script"),
        (lambda self, pages: pages.add_nothing(), "its pages can be served"),
    ],
)
def test_a_broken_page_is_named(function, named):
    with pytest.raises(semblant.PluginError, match=f"^Mine breaks the rule .*{named}"):
        check_hooks(register_pages=function)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["studies", "duplicates"])
def test_a_bundled_plugin_passes(name, registry):
    check(name, kind="plugin", registry=registry)


@pytest.mark.parametrize(
    ("name", "message"), [("lmdb", "has none of the hooks"), ("nothing", "no plugin 'nothing'")]
)
def test_a_plugin_with_nothing_to_check_is_refused(name, message, registry):
    with pytest.raises(semblant.InputError, match=message):
        check(name, kind="plugin", registry=registry)
