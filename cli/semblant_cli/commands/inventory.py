"""The installed plugins, and every component with its settings and what it pairs with."""

import dataclasses
import importlib.metadata
import inspect
from dataclasses import dataclass
from typing import Any

from semblant import Registration, Registry, Report, SemblantError, Spec
from semblant.utils.reports import Row


@dataclass(frozen=True)
class Inventory(Report):
    components: list[Row]
    problems: list[str]
    plugins: list[Row] = dataclasses.field(default_factory=list)
    """Each entry point: its name, which $SEMBLANT_DISABLE takes, its module, version and state."""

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
        return cls(components, list(dict.fromkeys(problems)), _plugins(registry))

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
        return [*(list(rows.values()) for rows in tables.values()), self.plugins]

    def notes(self) -> list[str]:
        return [f"Problem: {problem}" for problem in self.problems]


def _plugins(registry: Registry) -> list[Row]:
    loaded, rows = registry.versions(), []
    for point in sorted(importlib.metadata.entry_points(group="semblant"), key=lambda p: p.name):
        state = "loaded" if point.module in loaded else "not loaded"
        rows.append(
            {
                "entry point": point.name,
                "plugin": point.module,
                "version": point.dist and point.dist.version,
                "state": "disabled" if point.name in registry.disabled else state,
            }
        )
    return rows


def _described(entry: Registration[Any], registry: Registry) -> Row:
    defaults = {
        name: "<required>" if default is dataclasses.MISSING else default
        for name, default in entry.defaults().items()
    }
    return {
        "kind": entry.kind,
        "name": entry.name,
        "spec": str(Spec(entry.name, settings=defaults)),
        "settings": defaults,
        "pairs_with": _partners(entry, registry),
        "plugin": entry.owner,
        "summary": (inspect.getdoc(entry.load()) or "").partition("\n")[0],
    }


def _partners(entry: Registration[Any], registry: Registry) -> list[str]:
    def criterion(name: str, density: Registration[Any]) -> Registration[Any] | None:
        return registry.criterion_for(name, density.load(), density.load().family or density.name)

    if entry.kind == "extractor" and dataclasses.MISSING not in entry.defaults().values():
        return registry.densities_for(registry.extractors.build(entry.name))
    if entry.kind == "density":
        return [name for name in registry.criteria.names() if criterion(name, entry)]
    if entry.kind == "criterion":
        return sorted(d.name for d in registry.densities if criterion(entry.name, d) is entry)
    return []
