"""The rules for a plugin's hooks on items and their data, and for its pages."""

import importlib.metadata
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import semblant
from semblant import Collection, Fault, InputError, Registry
from semblant_testing.pictures import scene
from semblant_testing.rules import require, rule
from semblant_testing.trial import scratch_folder

_DATA_HOOKS = ("items_changed", "find_faults", "describe_collection")


def owner_of(name: str, registry: Registry) -> str | None:
    """The name by which the registry knows a loaded plugin, from that or from its entry point's."""
    modules = {point.name: point.module for point in _entry_points()}
    return next((own for own in (name, modules.get(name)) if own in registry.versions()), None)


def check(owner: str, registry: Registry) -> None:
    names = _DATA_HOOKS if "web" in registry.disabled else (*_DATA_HOOKS, "register_pages")
    hooks = {n: own for n in names if (own := dict(registry.implementations(n)).get(owner))}
    if not hooks:
        raise InputError(f"{owner} has none of the hooks {', '.join(names)}; name a component")
    absent = [*registry.disabled, *(p.name for p in _entry_points() if p.module == owner)]
    with scratch_folder() as scratch:
        (folder := scratch / "pictures").mkdir()
        for number in range(4):
            scene(number).save(folder / f"{number}.png")
        # It is absent at first, as when it is installed later or was disabled for a while.
        with semblant.open(
            scratch / "store", create=True, registry=Registry(disabled=absent)
        ) as old:
            old.index(folder, views=old.registry.defaults.views[:1], jobs=1)
        with semblant.open(scratch / "store", registry=registry) as collection:
            _check_reports(collection, hooks, "items that came while it was absent")
            if "register_pages" in hooks:
                _check_pages(collection, owner)
            for on, change in _changes(collection, folder).items():
                remedy = "allow for every kind, and for items that it has never seen"
                with rule("`items_changed` takes any event", remedy, on=on):
                    change()
                    collection.index(jobs=1)
                _check_reports(collection, hooks, on)


def _changes(collection: Collection, folder: Path) -> dict[str, Callable[[], object]]:
    return {
        "a new file": lambda: scene(10).save(folder / "new.png"),
        "a renamed file": lambda: (folder / "0.png").rename(folder / "renamed.png"),
        "an edited file": lambda: scene(11).save(folder / "1.png"),
        "a deleted file": (folder / "2.png").unlink,
        "a file that is back": lambda: scene(2).save(folder / "back.png"),
        "a copy": lambda: scene(3).save(folder / "copy.png"),
        "an item with no file": lambda: collection.add({"no file": scene(12)}),
        "a removed item": lambda: collection.remove("no file"),
    }


def _check_reports(collection: Collection, hooks: dict[str, Callable[..., Any]], on: str) -> None:
    with collection.snapshot() as snapshot:
        if find_faults := hooks.get("find_faults"):
            with rule("`find_faults` gives Faults", "only read, and yield semblant.Fault", on=on):
                faults = [*find_faults(snapshot=snapshot)]
                require(all(isinstance(fault, Fault) for fault in faults), f"it gave {faults}")
            with rule("a sound store has no damage", 'call what is only behind a "warning"', on=on):
                require(all(f.severity == "warning" for f in faults), f"it gave {faults}")
        if describe := hooks.get("describe_collection"):
            with rule("`describe_collection` gives tables", "give rows of JSON values", on=on):
                json.dumps(
                    {name: [*map(dict, t)] for name, t in describe(snapshot=snapshot).items()}
                )


def _check_pages(collection: Collection, owner: str) -> None:
    from semblant_web import check_pages

    with rule("its pages can be served", "mend `register_pages`"):
        faults = check_pages(collection, owner)
    for problem, _, remedy in (fault.rpartition("; ") for fault in faults):
        with rule("its routes and scripts work", remedy):
            require(False, problem)


def _entry_points() -> importlib.metadata.EntryPoints:
    return importlib.metadata.entry_points(group="semblant")
