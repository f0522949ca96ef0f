"""Every component of a registry, with its settings and what it pairs with."""

import dataclasses
import inspect
from dataclasses import dataclass
from typing import Any

from semblant.plugins import settings
from semblant.plugins.catalogue import Registration
from semblant.plugins.registry import Registry
from semblant.plugins.specs import Spec
from semblant.utils.errors import SemblantError
from semblant.utils.reports import Report, Row
from semblant.views import view


@dataclass(frozen=True)
class Inventory(Report):
    components: list[Row]
    problems: list[str]

    @classmethod
    def of(cls, registry: Registry) -> "Inventory":
        """Loads every component, so that a broken one shows among the problems."""
        components, problems = [], list(registry.problems)
        for catalogue in registry.catalogues().values():
            for entry in sorted(catalogue, key=lambda entry: entry.name):
                try:
                    components.append(_described(entry, registry))
                except SemblantError as error:
                    problems.append(str(error))
        return cls(components, list(dict.fromkeys(problems)))

    def to_json(self) -> Any:
        return self.components

    def rows(self) -> list[Row]:
        return [{k: v for k, v in row.items() if k != "settings"} for row in self.components]

    def tables(self) -> list[list[Row]]:
        tables: dict[str, dict[tuple[str, str], Row]] = {}
        for component in self.components:
            kind, spec, plugin = component["kind"], component["spec"], component["plugin"]
            row = tables.setdefault(kind, {}).setdefault((spec, plugin), {kind: spec})
            if kind in ("extractor", "density", "criterion"):
                row["pairs with"] = row.get("pairs with", []) + component["pairs_with"]
            row["plugin"] = plugin
        return [list(rows.values()) for rows in tables.values()]

    def notes(self) -> list[str]:
        return [f"Problem: {problem}" for problem in self.problems]


def _described(entry: Registration[Any], registry: Registry) -> Row:
    kind = entry.load()
    defaults = {
        name: "<required>" if default is dataclasses.MISSING else default
        for name, default in settings.defaults(kind).items()
    }
    return {
        "kind": entry.kind,
        "name": entry.name,
        "spec": str(Spec(entry.name, settings=defaults)),
        "settings": defaults,
        "pairs_with": _partners(entry, registry),
        "plugin": entry.owner,
        "summary": (inspect.getdoc(kind) or "").partition("\n")[0],
    }


def _partners(entry: Registration[Any], registry: Registry) -> list[str]:
    if entry.kind == "extractor":
        if dataclasses.MISSING in settings.defaults(entry.load()).values():
            return []
        return view.densities_for(registry.extractors.build(entry.name), registry)
    if entry.kind == "density":
        return view.criteria_for(entry.load(), entry.load().family or entry.name, registry)
    if entry.kind == "criterion":
        densities = {name: registry.densities.load(name) for name in registry.densities.names()}
        return [
            name
            for name, density in densities.items()
            if view.criterion_entry(entry.name, density, density.family or name, registry) is entry
        ]
    return []
