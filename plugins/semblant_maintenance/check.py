"""Verifying a store. Each rule is a line of `_rules`; a key that no rule asks for is left alone."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from semblant.components.store import Verifiable
from semblant.plugins.registry import Registry
from semblant.storage.cache import Cache
from semblant.storage.manifest import Manifest, StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils.errors import StoreError
from semblant.utils.reports import Progress, counted
from semblant_maintenance import integrity, staleness
from semblant_maintenance.checkup import Checkup, Fault


@dataclass(frozen=True)
class Part:
    """Something in a store that can be at fault."""

    name: str
    record: Any
    """What a rule needs of it, such as its entry in the manifest."""


@dataclass(frozen=True)
class Rule:
    severity: Literal["damage", "warning"]
    parts: Callable[[StoreSnapshot], Iterable[Part]]
    problems: Callable[[StoreSnapshot, Any], Iterable[str]]
    """Given a part's record. It may raise on what it cannot read."""
    remedy: str | Callable[[Manifest, Any], str]


def _items(snapshot: StoreSnapshot) -> list[Part]:
    return [Part("items", snapshot.manifest)]


def _views(snapshot: StoreSnapshot) -> list[Part]:
    return [Part(f"view {view.name}", view) for view in snapshot.manifest.views]


def _studies(snapshot: StoreSnapshot) -> list[Part]:
    return [Part(f"study {study.name}", study) for study in snapshot.manifest.studies]


def _folders(snapshot: StoreSnapshot) -> list[Part]:
    return [Part(f"folder {holding.root}", holding) for holding in staleness.holdings(snapshot)]


def _json_under(prefix: str) -> Callable[[StoreSnapshot], list[Part]]:
    return lambda snapshot: [Part(key, key) for key in snapshot.kv.keys(prefix)]


def _is_json(snapshot: StoreSnapshot, key: str) -> Iterable[str]:
    json.loads(bytes(snapshot.kv.get(key) or b""))
    return ()


def _remake(manifest: Manifest, view: StoredView) -> str:
    remake = {
        "extracted": "add it again with `semblant index --view`",
        "supplied": "add its vectors again",
        "learned": "learn or import it again",
    }[view.origin]
    steps = f"remove it with `semblant remove --view`, then {remake}"
    if learned := ", ".join(other.name for other in manifest.views if view.key in other.sources):
        return f"save {learned} with `semblant views export` and remove that too; {steps}"
    return steps


_RESTORE = "restore a backup, or index into a new store and import the studies there"
_INDEX = "run `semblant index`"
_FOLLOW = "bring it back, follow it with `semblant relocate`, or drop it with `semblant remove`"
_IMPORT = "restore a backup, or remove it with `semblant sorts remove` and import it again"


def _rules(registry: Registry) -> list[Rule]:
    """In order: once a part is found damaged, the later rules pass it over."""
    plugin = partial(staleness.plugin, registry)
    return [
        Rule("damage", _items, integrity.manifest, _RESTORE),
        Rule("damage", _items, integrity.items, _RESTORE),
        Rule("damage", _items, integrity.lookups, _RESTORE),
        Rule("damage", _items, integrity.fields, _RESTORE),
        Rule("damage", _views, integrity.statistics, _remake),
        Rule("damage", _views, integrity.state, _remake),
        Rule("damage", _views, integrity.calibration, "run `semblant index --refresh`"),
        Rule("damage", _studies, integrity.study, _IMPORT),
        Rule("damage", _json_under("record/"), _is_json, "restore a backup"),
        Rule("damage", _json_under("verdict/"), _is_json, "restore a backup"),
        Rule("damage", _json_under("history/"), _is_json, "restore a backup"),
        Rule("warning", _views, plugin, lambda *view: f"install its plugin, or {_remake(*view)}"),
        Rule("warning", _views, staleness.coverage, _INDEX),
        Rule("warning", _folders, staleness.offline, _FOLLOW),
        Rule("warning", _folders, staleness.files, _INDEX),
    ]


def check(workspace: Workspace, progress: Progress) -> Checkup:
    connection = workspace.connection
    broken: list[str] = connection.verify() if isinstance(connection, Verifiable) else []
    with workspace.read() as snapshot:
        # Reading on through broken pages could kill the process.
        faults = [Fault("damage", "files", problem, _RESTORE) for problem in broken[:1]]
        faults = faults or list(_faults(snapshot, _rules(workspace.registry), progress))
        return Checkup(snapshot.manifest.count, [*faults, *_cache_faults(workspace)])


def _cache_faults(workspace: Workspace) -> Iterator[Fault]:
    """A warning, as the search cache holds nothing that cannot be rebuilt."""
    if damaged := workspace.files.damaged():
        workspace.cache = Cache()  # It may have them mapped.
        problem = f"{counted(len(damaged), 'file')} cannot be read or failed the checksum"
        remedy = f"delete {damaged[0].parent}, or leave it to searches to rebuild what they need"
        yield Fault("warning", "search cache", problem, remedy)


def _faults(snapshot: StoreSnapshot, rules: list[Rule], progress: Progress) -> Iterator[Fault]:
    damaged: set[str] = set()
    for done, rule in enumerate(rules, start=1):
        for part in rule.parts(snapshot):
            if part.name in damaged or (problem := _first_problem(snapshot, rule, part)) is None:
                continue
            remedy = rule.remedy
            remedy = remedy if isinstance(remedy, str) else remedy(snapshot.manifest, part.record)
            yield Fault(rule.severity, part.name, problem, remedy)
            if rule.severity == "damage":
                damaged.add(part.name)
        progress("Checking", done, len(rules))
        if "items" in damaged:  # All else is checked against them.
            return


def _first_problem(snapshot: StoreSnapshot, rule: Rule, part: Part) -> str | None:
    try:
        return next(iter(rule.problems(snapshot, part.record)), None)
    except MemoryError:
        raise
    except Exception as error:  # Damaged values raise every kind of error.
        cause = error.__cause__ if isinstance(error, StoreError) and error.__cause__ else error
        return f"it cannot be read ({cause!r})"
